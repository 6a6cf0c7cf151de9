#include "builder/sources/ops.h"

#include "core/base/url.h"

static const PackageOps *const ops_by_kind[] = {
    [PACKAGE_CONDA] = &conda_ops,         [PACKAGE_WHEEL] = &wheel_ops,
    [PACKAGE_INSTALLER] = &installer_ops, [PACKAGE_FILE] = &file_ops,
    [PACKAGE_MODEL] = &model_ops,
};
_Static_assert(COUNT(ops_by_kind) == PACKAGE_KINDS, "each kind has its operations");

const PackageOps *package_ops(const LockedPackage *package) { return ops_by_kind[package->kind]; }

unsigned deflate_cost(const LockedPackage *package) {
    (void)package;
    return 2;
}

const char *purl_escaped(Arena *arena, const char *text) {
    return url_encode(arena, str_from(text), "~");
}

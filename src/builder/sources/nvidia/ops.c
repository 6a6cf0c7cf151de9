#include "builder/sources/files/ops.h"
#include "builder/sources/nvidia/layout.h"

static bool plan(Arena *arena, const PlanRequest *request, PackagePlan *out, Err *err) {
    const LockedPackage *package = request->package;
    ToolkitLayout layout;
    if (package->extra_file->use != USE_LAY_OUT)
        return extra_file_plan(arena, package, &request->archive, out, err);
    if (!toolkit_layout_load(arena, request->archive.context->newer_catalog,
                             request->layout->platform->name, &layout, err))
        return false;
    return part_plan(arena, &layout, package, &request->archive, out, err);
}

const PackageOps installer_ops = {
    .locate = extra_file_locate,
    .decoding_cost = deflate_cost,
    .estimate_memory = extra_file_estimate_memory,
    .plan = plan,
    .purl = extra_file_purl,
    .sbom_type = "library",
};

/* Extensions that were compiled for numpy 1, beside numpy 2. Their metadata rarely says so. */
#include "builder/linkcheck/inspection.h"
#include "core/base/dotted.h"

static Finding finding_of(const Inspection *inspection, size_t owner, const LockedPackage *numpy) {
    Arena *arena = inspection->arena;
    const char *label = inspection->stored_plans[owner].owner;
    Amendments older = {0};
    VEC_PUSH(arena, &older.constraints, (RequestedPackage){.text = "numpy<2", .origin = label});
    VEC_PUSH(arena, &older.conda_constraints,
             (RequestedPackage){.text = "numpy <2", .origin = label});
    list_add(arena, &older.only_binary, "numpy");
    list_add(
        arena, &older.notes,
        msg_format(arena, "numpy is limited to numpy<2, since %s was compiled for numpy 1", label));
    Finding finding = {
        .weight =
            inspection_is_wanted(inspection, owner) ? FINDING_REFUSES : FINDING_WARNS_UNLESS_STRICT,
        .text = msg_format(arena, "%s was compiled for numpy 1, and fails with numpy %s", label,
                           numpy->version),
        .hint = msg_format(arena, "ask for \"numpy<2\", or for a later %s",
                           inspection->lock->packages.items[owner].name),
        .subject = "numpy"};
    VEC_PUSH(arena, &finding.remedies, older);
    return finding;
}

/* Old wheels often forget to ask for numpy. */
static Finding absence_finding(const Inspection *inspection, size_t owner) {
    Arena *arena = inspection->arena;
    const char *label = inspection->stored_plans[owner].owner;
    Amendments added = {0};
    VEC_PUSH(arena, &added.wheels, (RequestedPackage){.text = "numpy<2", .origin = label});
    list_add(arena, &added.only_binary, "numpy");
    list_add(arena, &added.notes,
             msg_format(arena, "added numpy<2, since %s was compiled for numpy 1", label));
    Finding finding = {.weight = FINDING_WARNS,
                       .text = msg_format(arena,
                                          "%s was compiled for numpy 1, and may not import "
                                          "without it",
                                          label),
                       .hint = N_("add \"numpy<2\"")};
    VEC_PUSH(arena, &finding.remedies, added);
    return finding;
}

/* A package with files for both chooses among them. conda's packages say what they need. */
void check_numpy_abi(const Inspection *inspection) {
    const LockedPackages *packages = &inspection->lock->packages;
    const LockedPackage *numpy = packages_find(packages, "numpy");
    NumpyAbi *abis = ARENA_NEW(inspection->arena, NumpyAbi, packages->len);
    if (numpy && dotted_part(numpy->version, 0) < 2)
        return;
    for (size_t i = 0; i < inspection->linkage.files.len; i++) {
        const Linked *file = inspection->linkage.files.items[i];
        if (!linkage_is_optional(&inspection->linkage, file))
            abis[file->owner] = MAX(abis[file->owner], file->binary->numpy);
    }
    for (size_t i = 0; i < packages->len; i++) {
        if (abis[i] != NUMPY_ONLY_1 || packages->items[i].kind != PACKAGE_WHEEL)
            continue;
        if (numpy)
            VEC_PUSH(inspection->arena, inspection->findings, finding_of(inspection, i, numpy));
        else if (inspection_is_wanted(inspection, i))
            VEC_PUSH(inspection->arena, inspection->findings, absence_finding(inspection, i));
    }
}

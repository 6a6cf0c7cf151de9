/* The libraries that packages expect of a desktop, and that the bundle does not have yet. */
#include "builder/linkcheck/inspection.h"
#include "core/base/dotted.h"
#include "core/base/path.h"

#define CXX_RUNTIME "libstdc++.so.6"

/* Python's modules and the programs that were asked for, with all that they load. */
static LinkedFiles files_in_use(const Inspection *inspection) {
    const Linkage *linkage = &inspection->linkage;
    bool *is_seen = ARENA_NEW(inspection->arena, bool, linkage->files.len);
    LinkedFiles used = {0};
    for (size_t i = 0; i < linkage->files.len; i++) {
        const Linked *file = linkage->files.items[i];
        const LockedPackage *package = &inspection->lock->packages.items[file->owner];
        is_seen[i] =
            !linkage_is_optional(linkage, file) && !package->extra_file &&
            (package->kind == PACKAGE_WHEEL || str_has(str_from(file->path), "/site-packages/") ||
             (list_has(&inspection->lock->requested, package->name) &&
              !text_equal(package->name, "python")));
        if (is_seen[i])
            VEC_PUSH(inspection->arena, &used, file);
    }
    for (size_t i = 0; i < used.len; i++) { /* the list grows meanwhile */
        const Linked *file = used.items[i];
        for (size_t k = 0; k < file->binary->libraries.len; k++) {
            const Linked *library =
                linkage_find(linkage, path_name(file->binary->libraries.items[k]), file);
            if (library && !is_seen[library->index]) {
                is_seen[library->index] = true;
                VEC_PUSH(inspection->arena, &used, library);
            }
        }
    }
    return used;
}

static void note_needs(const Inspection *inspection, const Linked *file, TextList *lacking) {
    for (size_t i = 0; i < file->binary->libraries.len; i++) {
        const char *name = file->binary->libraries.items[i];
        const SystemLibrary *row = system_library_named(inspection->facts, name);
        if (!row || linkage_find(&inspection->linkage, name, file))
            continue;
        if (!list_has(&inspection->lock->target.libraries, name))
            list_add_once(inspection->arena, lacking, name);
        if (!row->is_optional)
            inspection_need_library(inspection, name, NULL, file->owner);
        for (size_t k = 0; text_equal(name, CXX_RUNTIME) && k < file->binary->versions.len; k++) {
            Str version = str_from(file->binary->versions.items[k]);
            if (str_eat(&version, CXX_RUNTIME " ") && glibc_of_cxx_version(version.ptr))
                inspection_need_library(inspection, name, version.ptr, file->owner);
        }
    }
}

/* NULL if the target can be expected to have it. */
static const char *doubt_about(const Inspection *inspection, const NeededLibrary *library,
                               TextList *lacking) {
    const SystemLibrary *row = system_library_named(inspection->facts, library->name);
    const char *glibc = inspection->lock->target.glibc;
    if (library->version && glibc &&
        dotted_compare(glibc_of_cxx_version(library->version), glibc) > 0) {
        list_add_once(inspection->arena, lacking, library->name);
        return msg_format(inspection->arena,
                          "%s with %s for %s, which is newer than systems with glibc %s have",
                          library->name, library->version, library->package, glibc);
    }
    return row && !row->is_common && list_has(lacking, library->name)
               ? msg_format(inspection->arena, "%s for %s", library->name, library->package)
               : NULL;
}

void check_system_libraries(const Inspection *inspection) {
    Arena *arena = inspection->arena;
    const Needs *needs = &inspection->manifest->needs;
    bool is_wheels_only = lock_is_wheels_only(inspection->lock);
    LinkedFiles used = files_in_use(inspection);
    TextList lacking = {0}, doubts = {0};
    for (size_t i = 0; i < used.len; i++)
        note_needs(inspection, used.items[i], &lacking);
    for (const NeededLibrary *library = needs->libraries.items;
         library != VEC_END(&needs->libraries); library++)
        if (doubt_about(inspection, library, &lacking))
            list_add(arena, &doubts, doubt_about(inspection, library, &lacking));
    if (lacking.len == 0)
        return;
    Finding finding = {
        .weight = doubts.len > 0 ? FINDING_WARNS : FINDING_QUIET,
        .text = msg_format(arena, "the target must have %s",
                           msg_join(arena, doubts.len > 0 ? &doubts : &lacking, ", and ")),
        .hint = is_wheels_only
                    ? N_("`install` stops if the target lacks that. To bundle it, leave out "
                         "--wheels-only")
                    : N_("`install` stops if the target lacks that. To bundle it, build from the "
                         "spec or recipe, with conda-forge among the channels")};
    if (!is_wheels_only)
        VEC_PUSH(arena, &finding.remedies, (Amendments){.system_libraries = lacking});
    VEC_PUSH(arena, inspection->findings, finding);
}

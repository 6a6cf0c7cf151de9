/* The libraries and the glibc that every other file needs. */
#include "builder/linkcheck/inspection.h"
#include "core/base/dotted.h"
#include "core/base/path.h"

enum { NAMES_SHOWN = 3 };

/* What keeps some files of a package from loading. */
typedef struct {
    TextList missing;
    const Linked *first_importer, *newest_glibc;
    bool has_sound_file;
} Trouble;

/* Says whether all are met. */
static bool note_unmet(const Inspection *inspection, const Linked *file, const TextList *imports,
                       Trouble *trouble) {
    bool is_met = true;
    for (size_t i = 0; i < imports->len; i++) {
        const char *name = linkage_name(inspection->arena, &inspection->linkage, imports->items[i]);
        if (linkage_find_anywhere(&inspection->linkage, name, file) ||
            inspection_is_on_target(inspection, name) ||
            patterns_match(&inspection->facts->optional, name) ||
            (inspection->gpu_code[file->owner].is_settled &&
             patterns_match(&inspection->facts->cuda, name)))
            continue;
        is_met = false;
        trouble->first_importer = trouble->first_importer ? trouble->first_importer : file;
        if (trouble->missing.len <= NAMES_SHOWN)
            list_add_once(inspection->arena, &trouble->missing, name);
    }
    return is_met;
}

static void note_glibc(const Inspection *inspection, const Linked *file, Trouble *trouble) {
    const char *target = inspection->lock->target.glibc, *glibc = file->binary->glibc;
    Needs *needs = &inspection->manifest->needs;
    if (!target || dotted_compare(glibc, target) <= 0)
        needs->glibc = dotted_later(needs->glibc, glibc);
    else if (!trouble->newest_glibc ||
             dotted_compare(glibc, trouble->newest_glibc->binary->glibc) > 0)
        trouble->newest_glibc = file;
}

/* The target may have the library. If none of the package's files loads without, `install` looks.
 */
static Finding unmet_finding(const Inspection *inspection, const Trouble *trouble) {
    Arena *arena = inspection->arena;
    size_t owner = trouble->first_importer->owner;
    const char *first = trouble->missing.items[0];
    TextList others = {trouble->missing.items + 1, MIN(trouble->missing.len, NAMES_SHOWN) - 1};
    const char *more =
        others.len == 0
            ? ""
            : msg_format(arena, "; that package also lacks %s%s", msg_join(arena, &others, ", "),
                         trouble->missing.len > NAMES_SHOWN ? N_(" and more") : "");
    if (!trouble->has_sound_file && inspection_is_wanted(inspection, owner) &&
        inspection->facts->platform->system->has_glibc && path_is_plain_name(first))
        inspection_need_library(inspection, first, NULL, owner);
    return (Finding){.weight = FINDING_WARNS_UNLESS_STRICT,
                     .text =
                         msg_format(arena, "no package has %s, which %s needs%s", first,
                                    inspection_describe(inspection, trouble->first_importer), more),
                     .hint = N_("that file loads only if the target has the library. To bundle the "
                                "library, add the package that has it, as conda:NAME")};
}

static Finding glibc_finding(const Inspection *inspection, const Linked *file) {
    return (Finding){.weight = FINDING_WARNS_UNLESS_STRICT,
                     .text =
                         msg_format(inspection->arena, "%s needs glibc %s, and the target has %s",
                                    inspection_describe(inspection, file), file->binary->glibc,
                                    inspection->lock->target.glibc),
                     .hint = msg_format(inspection->arena,
                                        "that file will not load. If `ldd --version` on the target "
                                        "shows %s or later, add --glibc %s",
                                        file->binary->glibc, file->binary->glibc)};
}

void check_imports(const Inspection *inspection) {
    size_t count = inspection->lock->packages.len;
    Trouble *troubles = ARENA_NEW(inspection->arena, Trouble, count);
    for (size_t i = 0; i < inspection->linkage.files.len; i++) {
        const Linked *file = inspection->linkage.files.items[i];
        Trouble *trouble = &troubles[file->owner];
        if (linkage_is_optional(&inspection->linkage, file))
            continue;
        trouble->has_sound_file |= note_unmet(inspection, file, &file->binary->libraries, trouble);
        note_unmet(inspection, file, &file->binary->delayed, trouble);
        note_glibc(inspection, file, trouble);
    }
    for (size_t i = 0; i < count; i++) {
        if (troubles[i].first_importer)
            VEC_PUSH(inspection->arena, inspection->findings,
                     unmet_finding(inspection, &troubles[i]));
        if (troubles[i].newest_glibc)
            VEC_PUSH(inspection->arena, inspection->findings,
                     glibc_finding(inspection, troubles[i].newest_glibc));
    }
}

/* The files that Python and the frameworks cannot start without. */
#include "builder/linkcheck/inspection.h"
#include "core/base/dotted.h"
#include "core/base/path.h"

enum { LINES_SHOWN = 10 };

typedef struct {
    Arena *arena;
    const Inspection *inspection;
    Needs *needs;
    LinkedFiles essentials;
    bool *is_essential; /* by a file's index */
    TextList missing;   /* names that something essential needs */
    TextList faults;    /* a line for each of those, and for each damaged file */
} Checker;

static void add_essential(Checker *checker, const Linked *file) {
    if (checker->is_essential[file->index])
        return;
    checker->is_essential[file->index] = true;
    VEC_PUSH(checker->arena, &checker->essentials, file);
}

/* `needed_by` is said of a library that has no `importer`. */
static void require(Checker *checker, const char *import, const Linked *importer,
                    const char *needed_by) {
    Arena *arena = checker->arena;
    const char *name = linkage_name(arena, &checker->inspection->linkage, import);
    const Linked *library = linkage_find(&checker->inspection->linkage, name, importer);
    if (inspection_is_on_target(checker->inspection, name)) {
        if (library && library == linkage_shared(&checker->inspection->linkage, name))
            add_essential(checker, library);
    } else if (library) {
        add_essential(checker, library);
    } else if (!list_has(&checker->missing, name)) {
        list_add(arena, &checker->missing, name);
        list_add(
            arena, &checker->faults,
            msg_format(arena, "no package has %s, which %s needs", import,
                       importer ? inspection_describe(checker->inspection, importer) : needed_by));
    }
}

static void add_core(Checker *checker, const Core *core, size_t owner) {
    for (size_t i = 0; i < checker->inspection->linkage.files.len; i++) {
        const Linked *file = checker->inspection->linkage.files.items[i];

        if (file->owner == owner && file->binary &&
            patterns_match(&core->files, path_name(file->path)))
            add_essential(checker, file);
    }
    for (size_t i = 0; checker->inspection->lock->stack.cuda && i < core->opens.len; i++)
        require(checker, core->opens.items[i], NULL,
                checker->inspection->stored_plans[owner].owner);
}

static bool find_essentials(Checker *checker, Err *err) {
    const Lock *lock = checker->inspection->lock;
    for (size_t i = 0; i < lock->stack.libraries.len; i++)
        require(checker, lock->stack.libraries.items[i], NULL,
                lock->stack.framework ? lock->stack.framework : N_("the CUDA stack"));
    for (size_t i = 0; i < lock->packages.len; i++) {
        const Core *core = inspection_core(checker->inspection, i);
        if (core)
            add_core(checker, core, i);
    }
    for (size_t i = 0; i < checker->essentials.len; i++) { /* the list grows meanwhile */
        const Linked *file = checker->essentials.items[i];
        TextList parts = linkage_parts(&checker->inspection->linkage, file);
        if (file->binary->kind == BINARY_DAMAGED)
            list_add(checker->arena, &checker->faults,
                     msg_format(checker->arena, "%s is cut short or damaged",
                                inspection_describe(checker->inspection, file)));
        for (size_t k = 0; k < file->binary->libraries.len; k++)
            require(checker, file->binary->libraries.items[k], file, NULL);
        for (size_t k = 0; k < parts.len; k++)
            require(checker, parts.items[k], file, NULL);
    }
    if (checker->faults.len == 0)
        return true;
    err_set(err, ERR_UNFIT, "the environment would not start, or would leave the GPU unused:\n  %s",
            msg_join_some(checker->arena, checker->faults, LINES_SHOWN, "\n  "));
    return err_hint(err, "add the package that has it, or make the lock again from a source with "
                         "complete packages");
}

static bool check_glibc(Checker *checker, Err *err) {
    const char *target = checker->inspection->lock->target.glibc;
    const Linked *newest = NULL;
    for (size_t i = 0; i < checker->essentials.len; i++)
        if (!newest ||
            dotted_compare(checker->essentials.items[i]->binary->glibc, newest->binary->glibc) > 0)
            newest = checker->essentials.items[i];
    const char *glibc = newest ? newest->binary->glibc : NULL;
    checker->needs->glibc = dotted_later(checker->needs->glibc, glibc);
    if (!target || !glibc || dotted_compare(glibc, target) <= 0)
        return true;
    err_set(err, ERR_UNFIT, "%s needs glibc %s, and the target has %s",
            inspection_describe(checker->inspection, newest), glibc, target);
    return err_hint(err,
                    "if `ldd --version` on the target shows %s or later, make the lock with "
                    "--glibc %s; otherwise choose an older release",
                    glibc, glibc);
}

static bool need_features(Checker *checker, const TextList *features, const char *needed_by,
                          Err *err) {
    const TextList *known = &checker->inspection->lock->target.cpu_features;
    for (size_t i = 0; i < features->len; i++) {
        list_add_once(checker->arena, &checker->needs->cpu_features, features->items[i]);
        if (known->len > 0 && !list_has(known, features->items[i])) {
            err_set(err, ERR_UNFIT, "%s needs a CPU with %s, which the target's CPU lacks",
                    needed_by, features->items[i]);
            return err_hint(err, "choose a build for older CPUs; if the target is a virtual "
                                 "machine, give it the host's CPU type and probe it again");
        }
    }
    return true;
}

static bool need_level(Checker *checker, uint64_t level, const char *needed_by, Err *err) {
    for (uint64_t i = 2; i <= MIN(level, CPU_LEVEL_MAX); i++)
        if (!need_features(checker, &checker->inspection->facts->level_features[i], needed_by, err))
            return false;
    return true;
}

/* Other files may be variants that a package chooses among once it has seen the CPU. */
static bool check_cpu(Checker *checker, Err *err) {
    const SystemFacts *facts = checker->inspection->facts;
    const LockedPackages *packages = &checker->inspection->lock->packages;
    for (size_t i = 0; i < packages->len; i++) {
        const LockedPackage *package = &packages->items[i];
        const Core *core =
            package->kind == PACKAGE_WHEEL ? inspection_core(checker->inspection, i) : NULL;
        const char *owner = checker->inspection->stored_plans[i].owner;
        if ((core && !need_features(checker, &core->wheel_cpu_features, owner, err)) ||
            (text_equal(package->name, facts->level_package) &&
             !need_level(checker, dotted_part(package->version, 0), owner, err)))
            return false;
    }
    for (size_t i = 0; i < checker->essentials.len; i++) {
        const Linked *file = checker->essentials.items[i];
        if (!need_level(checker, file->binary->cpu_level,
                        inspection_describe(checker->inspection, file), err))
            return false;
    }
    list_sort(&checker->needs->cpu_features);
    return true;
}

bool check_essentials(const Inspection *inspection, Err *err) {
    Checker checker = {.arena = inspection->arena,
                       .inspection = inspection,
                       .needs = &inspection->manifest->needs,
                       .is_essential =
                           ARENA_NEW(inspection->arena, bool, inspection->linkage.files.len)};
    return find_essentials(&checker, err) && check_glibc(&checker, err) && check_cpu(&checker, err);
}

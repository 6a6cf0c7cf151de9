#include "builder/linkcheck/link_check.h"

#include "core/base/dotted.h"
#include "core/base/path.h"

enum { LINES_SHOWN = 10, NAMES_SHOWN = 3 };

/* What keeps some files of a package from loading. */
typedef struct {
    TextList missing;
    const Linked *first_importer, *newest_glibc;
} Trouble;

typedef struct {
    Arena *arena;
    const LinkCheckOptions *options;
    Needs *needs;
    Linkage linkage;
    LinkedFiles essentials;
    bool *is_essential; /* by a file's index */
    TextList missing;   /* names that something essential needs */
    TextList faults;    /* a line for each of those, and for each damaged file */
    Trouble *troubles;  /* by pin */
} Checker;

static const char *describe(const Checker *checker, const Linked *file) {
    return str_format(checker->arena, "%s (%s)", file->path,
                      checker->options->stored_plans[file->owner].owner);
}

static bool is_on_target(const Checker *checker, const char *name) {
    const SystemFacts *facts = checker->options->facts;
    const Lock *lock = checker->options->lock;
    return patterns_match(&facts->base, name) || patterns_match(&facts->driver, name) ||
           (lock->stack.host_cuda && patterns_match(&facts->cuda, name)) ||
           (patterns_match(&facts->python, name) && lock_is_wheels_only(lock));
}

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
    const char *name = linkage_name(arena, &checker->linkage, import);
    const Linked *library = linkage_find(&checker->linkage, name, importer);
    if (is_on_target(checker, name)) {
        /* Some package's private copy of a system library is not the one that gets loaded. */
        if (library && text_equal(library->path, str_format(arena, "lib/%s", name)))
            add_essential(checker, library);
    } else if (library) {
        add_essential(checker, library);
    } else if (!list_has(&checker->missing, name)) {
        list_add(arena, &checker->missing, name);
        list_add(arena, &checker->faults,
                 str_format(arena, "no package has %s, which %s needs", import,
                            importer ? describe(checker, importer) : needed_by));
    }
}

static void add_core(Checker *checker, const Core *core, size_t owner) {
    for (size_t i = 0; i < checker->linkage.files.len; i++) {
        const Linked *file = checker->linkage.files.items[i];

        if (file->owner == owner && file->binary &&
            patterns_match(&core->files, path_name(file->path)))
            add_essential(checker, file);
    }
    for (size_t i = 0; checker->options->lock->stack.cuda && i < core->opens.len; i++)
        require(checker, core->opens.items[i], NULL, checker->options->stored_plans[owner].owner);
}

static const Core *core_of(const SystemFacts *facts, const LockedPackage *package) {
    for (size_t i = 0; !package->into && !package->extra_file && i < facts->cores.len; i++) {
        const Core *core = &facts->cores.items[i];
        if (patterns_match(&core->packages, package->name) &&
            (!core->since || dotted_compare(package->version, core->since) >= 0))
            return core;
    }
    return NULL;
}

static bool find_essentials(Checker *checker, Err *err) {
    const Lock *lock = checker->options->lock;
    for (size_t i = 0; i < lock->stack.libraries.len; i++)
        require(checker, lock->stack.libraries.items[i], NULL,
                lock->stack.framework ? lock->stack.framework : "the CUDA stack");
    for (size_t i = 0; i < lock->packages.len; i++) {
        const Core *core = core_of(checker->options->facts, &lock->packages.items[i]);
        if (core)
            add_core(checker, core, i);
    }
    for (size_t i = 0; i < checker->essentials.len; i++) { /* the list grows meanwhile */
        const Linked *file = checker->essentials.items[i];
        TextList parts = linkage_parts(&checker->linkage, file);
        if (file->binary->kind == BINARY_DAMAGED)
            list_add(
                checker->arena, &checker->faults,
                str_format(checker->arena, "%s is cut short or damaged", describe(checker, file)));
        for (size_t k = 0; k < file->binary->libraries.len; k++)
            require(checker, file->binary->libraries.items[k], file, NULL);
        for (size_t k = 0; k < parts.len; k++)
            require(checker, parts.items[k], file, NULL);
    }
    if (checker->faults.len == 0)
        return true;
    err_set(err, ERR_UNFIT, "the environment would not start, or would leave the GPU unused:\n  %s",
            list_join_some(checker->arena, checker->faults, LINES_SHOWN, "\n  "));
    return err_hint(err, "add the package that has it, or make the lock again from a source with "
                         "complete packages");
}

static bool exceeds_target(const Checker *checker, const Linked *file) {
    const char *target = checker->options->lock->target.glibc;
    return target && file->binary->glibc && dotted_compare(file->binary->glibc, target) > 0;
}

static const Linked *newer_glibc(const Linked *known, const Linked *file) {
    return known && dotted_compare(known->binary->glibc, file->binary->glibc) >= 0 ? known : file;
}

static const char *glibc_complaint(const Checker *checker, const Linked *file) {
    return str_format(checker->arena, "%s needs glibc %s, and the target has %s",
                      describe(checker, file), file->binary->glibc,
                      checker->options->lock->target.glibc);
}

static bool check_essential_glibc(Checker *checker, Err *err) {
    const Linked *newest = NULL;
    for (size_t i = 0; i < checker->essentials.len; i++) {
        const Linked *file = checker->essentials.items[i];
        checker->needs->glibc = dotted_later(checker->needs->glibc, file->binary->glibc);
        if (exceeds_target(checker, file))
            newest = newer_glibc(newest, file);
    }
    if (!newest)
        return true;
    err_set(err, ERR_UNFIT, "%s", glibc_complaint(checker, newest));
    return err_hint(err,
                    "if `ldd --version` on the target shows %s or later, make the lock with "
                    "--glibc %s; otherwise choose an older release",
                    newest->binary->glibc, newest->binary->glibc);
}

static bool need_features(Checker *checker, const TextList *features, const char *needed_by,
                          Err *err) {
    const TextList *known = &checker->options->lock->target.cpu_features;
    for (size_t i = 0; i < features->len; i++) {
        list_add_once(checker->arena, &checker->needs->cpu_features, features->items[i]);
        if (known->len > 0 && !list_has(known, features->items[i])) {
            err_set(err, ERR_UNFIT, "%s needs a CPU with %s, which the target's lacks", needed_by,
                    features->items[i]);
            return err_hint(err, "choose a build for older CPUs; if the target is a virtual "
                                 "machine, give it the host's CPU type and probe it again");
        }
    }
    return true;
}

static bool need_level(Checker *checker, uint64_t level, const char *needed_by, Err *err) {
    for (uint64_t i = 2; i <= MIN(level, CPU_LEVEL_MAX); i++)
        if (!need_features(checker, &checker->options->facts->level_features[i], needed_by, err))
            return false;
    return true;
}

/* Other files may be variants that a package chooses among once it has seen the CPU. */
static bool check_cpu(Checker *checker, Err *err) {
    const SystemFacts *facts = checker->options->facts;
    const LockedPackages *packages = &checker->options->lock->packages;
    for (size_t i = 0; i < packages->len; i++) {
        const LockedPackage *package = &packages->items[i];
        const Core *core = package->kind == PACKAGE_WHEEL ? core_of(facts, package) : NULL;
        const char *owner = checker->options->stored_plans[i].owner;
        if ((core && !need_features(checker, &core->wheel_cpu_features, owner, err)) ||
            (text_equal(package->name, facts->level_package) &&
             !need_level(checker, dotted_part(package->version, 0), owner, err)))
            return false;
    }
    for (size_t i = 0; i < checker->essentials.len; i++) {
        const Linked *file = checker->essentials.items[i];
        if (!need_level(checker, file->binary->cpu_level, describe(checker, file), err))
            return false;
    }
    list_sort(&checker->needs->cpu_features);
    return true;
}

static void note_unmet(Checker *checker, const Linked *file, const TextList *imports) {
    Trouble *trouble = &checker->troubles[file->owner];
    for (size_t i = 0; i < imports->len; i++) {
        const char *name = linkage_name(checker->arena, &checker->linkage, imports->items[i]);
        if (linkage_find(&checker->linkage, name, file) || is_on_target(checker, name) ||
            patterns_match(&checker->options->facts->optional, name))
            continue;
        trouble->first_importer = trouble->first_importer ? trouble->first_importer : file;
        if (trouble->missing.len <= NAMES_SHOWN)
            list_add_once(checker->arena, &trouble->missing, name);
    }
}

static void find_troubles(Checker *checker) {
    for (size_t i = 0; i < checker->linkage.files.len; i++) {
        const Linked *file = checker->linkage.files.items[i];
        Trouble *trouble = &checker->troubles[file->owner];
        if (file->is_link || !file->binary ||
            patterns_match(&checker->options->facts->optional_paths, file->path))
            continue;
        note_unmet(checker, file, &file->binary->libraries);
        note_unmet(checker, file, &file->binary->delayed);
        if (exceeds_target(checker, file))
            trouble->newest_glibc = newer_glibc(trouble->newest_glibc, file);
        else
            checker->needs->glibc = dotted_later(checker->needs->glibc, file->binary->glibc);
    }
}

static const char *unmet_complaint(const Checker *checker, const Trouble *trouble) {
    TextList others = {trouble->missing.items + 1, MIN(trouble->missing.len, NAMES_SHOWN) - 1};
    const char *line =
        str_format(checker->arena, "no package has %s, which %s needs", trouble->missing.items[0],
                   describe(checker, trouble->first_importer));
    return others.len == 0 ? line
                           : str_format(checker->arena, "%s; that package also lacks %s%s", line,
                                        list_join(checker->arena, &others, ", "),
                                        trouble->missing.len > NAMES_SHOWN ? " and more" : "");
}

static bool report_troubles(const Checker *checker, Err *err) {
    const LinkCheckOptions *options = checker->options;
    TextList lines = {0};
    for (size_t i = 0; i < options->lock->packages.len; i++) {
        const Trouble *trouble = &checker->troubles[i];
        if (trouble->first_importer)
            list_add(checker->arena, &lines, unmet_complaint(checker, trouble));
        if (trouble->newest_glibc)
            list_add(checker->arena, &lines, glibc_complaint(checker, trouble->newest_glibc));
    }
    if (options->strict && lines.len > 0) {
        err_set(err, ERR_UNFIT, "some files would not load on the target:\n  %s",
                list_join_some(checker->arena, lines, LINES_SHOWN, "\n  "));
        return err_hint(err,
                        "add what they need, or leave out --strict to bundle them as they are");
    }
    for (size_t i = 0; i < lines.len; i++)
        console_warn(options->console, "%s", lines.items[i]);
    return true;
}

bool link_check(Arena *arena, const LinkCheckOptions *options, Needs *needs, Err *err) {
    const LockedPackages *packages = &options->lock->packages;
    Checker checker = {
        .arena = arena,
        .options = options,
        .needs = needs,
        .linkage = linkage_make(arena, options->facts, packages, options->stored_plans, NULL)};
    TextList folders = {0};
    checker.is_essential = ARENA_NEW(arena, bool, checker.linkage.files.len);
    checker.troubles = ARENA_NEW(arena, Trouble, packages->len);
    if (!find_essentials(&checker, err) || !check_essential_glibc(&checker, err) ||
        !check_cpu(&checker, err))
        return false;
    find_troubles(&checker);
    for (size_t i = 0; i < packages->len; i++)
        if (packages->items[i].into)
            list_add_once(arena, &folders, packages->items[i].into);
    for (size_t i = 0; i < folders.len; i++) {
        checker.linkage =
            linkage_make(arena, options->facts, packages, options->stored_plans, folders.items[i]);
        find_troubles(&checker);
    }
    return report_troubles(&checker, err);
}

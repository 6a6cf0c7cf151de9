#include "builder/resolve/wheel_framework.h"

#include "core/base/dotted.h"

typedef struct {
    Arena *arena;
    const Family *family;
    const FrameworkClues *clues;
    StackSpec *stack;
} Lifting;

static bool admits(Arena *arena, const Specifier *specifier, const char *version,
                   const char *label) {
    Version parsed;
    const char *text = label ? str_format(arena, "%s+%s", version, label) : version;
    return version_parse(str_from(text), &parsed) && specifier_admits(specifier, &parsed);
}

bool series_is_admitted(Arena *arena, const Specifier *specifier, const char *series,
                        const char *label) {
    enum { PATCH_RELEASES_MAX = 40 };
    for (int patch = 0; patch <= PATCH_RELEASES_MAX; patch++)
        if (admits(arena, specifier, str_format(arena, "%s.%d", series, patch), label))
            return true;
    return false;
}

const char *series_named(Arena *arena, const Specifier *specifier) {
    const Version *pin = specifier_pin(specifier);
    Str named = specifier->len ? (pin ? pin : &specifier->items[0].version)->release : STR("");
    if (named.len == 0)
        return NULL;
    const char *version = str_format(arena, "%.*s.0", STR_ARG(named));
    unsigned major = (unsigned)dotted_part(version, 0), minor = (unsigned)dotted_part(version, 1);
    bool is_below_series =
        !pin && specifier->items[0].op == OP_BELOW && dotted_part(version, 2) == 0 && minor > 0;
    return str_format(arena, "%u.%u", major, minor - is_below_series);
}

const char *release_pinned(Arena *arena, const Specifier *specifier) {
    const Version *pin = specifier_pin(specifier);
    if (!pin || pin->has_post)
        return NULL;
    const char *release = str_copy(arena, pin->release);
    return dotted_parts(release) > 2 ? release
                                     : str_format(arena, "%s.0", series_named(arena, specifier));
}

static const Requirement *find(const Requirements *requirements, const char *name) {
    for (size_t i = 0; i < requirements->len; i++)
        if (text_equal(requirements->items[i].name, name))
            return &requirements->items[i];
    return NULL;
}

/* Everything that is said about one project's version. */
static Specifier specifier_of(const Lifting *lifting, const char *project) {
    const Requirements *lists[] = {&lifting->clues->wanted, &lifting->clues->limits};
    Specifier all = {0};
    for (size_t list = 0; list < COUNT(lists); list++) {
        for (size_t i = 0; i < lists[list]->len; i++) {
            const Requirement *requirement = &lists[list]->items[i];
            for (size_t k = 0;
                 text_equal(requirement->name, project) && k < requirement->specifier.len; k++)
                VEC_PUSH(lifting->arena, &all, requirement->specifier.items[k]);
        }
    }
    return all;
}

static const char *local_label(Arena *arena, const Specifier *specifier) {
    const Version *pin = specifier_pin(specifier);
    return pin && pin->local.len > 0 ? str_lower(arena, pin->local) : NULL;
}

static void fix_label(StackSpec *stack, const char *label) {
    stack->label_is_fixed = true;
    stack->label = text_equal(label, "cpu") ? NULL : label;
    stack->processor = stack->label ? PROCESSOR_GPU : PROCESSOR_CPU;
}

/* PyTorch's own indexes, and their mirrors, end in the label of their wheels. */
static void take_label_from_indexes(const Lifting *lifting) {
    const Addresses *addresses = &lifting->clues->request->addresses;
    TextList urls = {0};
    if (lifting->clues->torch_index) {
        list_add(lifting->arena, &urls, lifting->clues->torch_index);
    } else {
        list_add_all(lifting->arena, &urls, &addresses->extra_index_urls);
        list_add(lifting->arena, &urls, addresses->index_url);
    }
    for (size_t i = 0; i < urls.len && !lifting->stack->label; i++) {
        Str url = str_from(urls.items[i]), before, last;
        str_eat_end(&url, "/");
        str_cut_last(url, '/', &before, &last);
        if (cuda_of_label(lifting->arena, last))
            lifting->stack->label = str_copy(lifting->arena, last);
        else if (str_is(last, "cpu") && lifting->stack->processor != PROCESSOR_GPU) {
            fix_label(lifting->stack, "cpu");
            return;
        }
    }
}

static bool reaches_below_catalog(const Lifting *lifting, const Specifier *specifier) {
    const char *first = lifting->family->releases.items[0].series;
    return series_is_admitted(lifting->arena, specifier,
                              str_format(lifting->arena, "%u.%u", (unsigned)dotted_part(first, 0),
                                         (unsigned)dotted_part(first, 1) - 1),
                              NULL);
}

/* `series` are those of the catalog that the requirements leave open. */
static void narrow(const Lifting *lifting, const Specifier *specifier, const TextList *series) {
    Arena *arena = lifting->arena;
    StackSpec *stack = lifting->stack;
    const Comparison *only = specifier->len == 1 ? specifier->items : NULL;
    const char *exact = only && only->op == OP_EQUAL && only->wildcard
                            ? str_copy(arena, only->version.release)
                            : release_pinned(arena, specifier);
    if (dotted_parts(exact) > 2)
        stack->framework_version = exact;
    else if (series->len == 0)
        stack->framework_version = series_named(arena, specifier);
    else if (series->len == 1 &&
             (specifier->len == 0 || !reaches_below_catalog(lifting, specifier)))
        stack->framework_version = series->items[0];
    else if (series->len < lifting->family->releases.len)
        stack->framework_series = *series;
}

static bool fail_unpaired(const Lifting *lifting, const Release *release, PairPart part, Err *err) {
    const Pair *pair = &release->pairs.items[release->pairs.len - 1];
    const char *project = pair_projects[part];
    const Requirement *wanted = find(&lifting->clues->wanted, project);
    err_set(err, ERR_UNFIT, "%s does not work with PyTorch %s", wanted->text, release->series);
    return err_hint(err, "torch %s was released with %s %s; leave out the version of %s",
                    pair->versions[PAIR_TORCH], project, pair->versions[part], project);
}

static bool goes_with(Arena *arena, const Release *release, PairPart part,
                      const Specifier *specifier) {
    const char *version = release->pairs.items[0].versions[part];
    return !version || series_is_admitted(arena, specifier, dotted_series(arena, version),
                                          local_label(arena, specifier));
}

/* The companion that is wanted in a series which goes with another release, or else torch. */
static PairPart unpaired_part(const Lifting *lifting, const Release *release,
                              const Specifier *specifiers) {
    const Request *request = lifting->clues->request;
    if (request->overrides.len > 0 || request->no_deps)
        return PAIR_TORCH;
    for (PairPart part = PAIR_TORCHVISION; part < PAIR_COUNT; part++) {
        if (!find(&lifting->clues->wanted, pair_projects[part]) ||
            goes_with(lifting->arena, release, part, &specifiers[part]))
            continue;
        for (size_t i = 0; i < lifting->family->releases.len; i++)
            if (goes_with(lifting->arena, &lifting->family->releases.items[i], part,
                          &specifiers[part]))
                return part;
    }
    return PAIR_TORCH;
}

static void add_admitted_pairs(const Lifting *lifting, const Release *release,
                               const Specifier *specifiers) {
    Arena *arena = lifting->arena;
    for (size_t i = 0; i < release->pairs.len; i++) {
        const Pair *pair = &release->pairs.items[i];
        bool admitted = true;
        for (PairPart part = 0; part < PAIR_COUNT; part++)
            admitted &=
                !pair->versions[part] || admits(arena, &specifiers[part], pair->versions[part],
                                                local_label(arena, &specifiers[part]));
        if (admitted)
            list_add(arena, &lifting->stack->framework_releases, pair->versions[PAIR_TORCH]);
    }
}

static bool lift_pytorch(const Lifting *lifting, Err *err) {
    Arena *arena = lifting->arena;
    Specifier specifiers[PAIR_COUNT];
    TextList open = {0}, paired = {0};
    const Release *newest = NULL;
    for (PairPart part = 0; part < PAIR_COUNT; part++) {
        specifiers[part] = specifier_of(lifting, pair_projects[part]);
        const char *label = local_label(arena, &specifiers[part]);
        if (label && !lifting->stack->label_is_fixed)
            fix_label(lifting->stack, label);
    }
    if (!lifting->stack->label_is_fixed)
        take_label_from_indexes(lifting);
    for (size_t i = 0; i < lifting->family->releases.len; i++) {
        const Release *release = &lifting->family->releases.items[i];
        if (!series_is_admitted(arena, specifiers, release->series, local_label(arena, specifiers)))
            continue;
        newest = release;
        list_add(arena, &open, release->series);
        if (unpaired_part(lifting, release, specifiers) == PAIR_TORCH)
            list_add(arena, &paired, release->series);
        add_admitted_pairs(lifting, release, specifiers);
    }
    if (open.len == 1 && paired.len == 0)
        return fail_unpaired(lifting, newest, unpaired_part(lifting, newest, specifiers), err);
    narrow(lifting, specifiers, paired.len > 0 ? &paired : &open);
    return true;
}

static void lift_jax(const Lifting *lifting) {
    Arena *arena = lifting->arena;
    const Requirement *jax = find(&lifting->clues->wanted, "jax");
    Specifier specifier = specifier_of(lifting, "jax");
    TextList open = {0};
    for (size_t i = 0; jax && i < jax->extras.len; i++) {
        Str extra = str_from(jax->extras.items[i]);
        str_eat_end(&extra, "-pip");
        if (str_is(extra, "cuda"))
            lifting->stack->processor = PROCESSOR_GPU;
        else if (str_is(extra, "cpu") || str_is(extra, "tpu") || str_starts(extra, "cuda"))
            fix_label(lifting->stack, str_copy(arena, extra));
    }
    for (size_t i = 0; i < lifting->family->releases.len; i++)
        if (series_is_admitted(arena, &specifier, lifting->family->releases.items[i].series, NULL))
            list_add(arena, &open, lifting->family->releases.items[i].series);
    narrow(lifting, &specifier, &open);
}

bool wheel_framework_is_wanted(const FrameworkClues *clues, Framework framework) {
    for (PairPart part = 0; framework == FRAMEWORK_PYTORCH && part < PAIR_COUNT; part++)
        if (find(&clues->wanted, pair_projects[part]))
            return true;
    return find(&clues->wanted, framework_project(framework)) != NULL;
}

static Framework wanted_framework(const FrameworkClues *clues) {
    if (wheel_framework_is_wanted(clues, FRAMEWORK_PYTORCH))
        return FRAMEWORK_PYTORCH;
    return wheel_framework_is_wanted(clues, FRAMEWORK_JAX) ? FRAMEWORK_JAX : FRAMEWORK_NONE;
}

bool wheel_framework_lift(Arena *arena, const Catalog *catalog, const FrameworkClues *clues,
                          StackSpec *stack, Err *err) {
    const FoundFramework *found = &clues->found;
    stack->framework = found->framework ? found->framework : wanted_framework(clues);
    Lifting lifting = {.arena = arena,
                       .family = &catalog->families[family_of(stack->framework)],
                       .clues = clues,
                       .stack = stack};
    if (stack->framework == FRAMEWORK_JAX)
        lift_jax(&lifting);
    if (stack->framework == FRAMEWORK_PYTORCH && !lift_pytorch(&lifting, err))
        return false;
    if (!found->version)
        return true;

    stack->framework_version = found->version;
    stack->framework_series = (TextList){0};
    if (found->label) {
        fix_label(stack, found->label);
    } else { /* the main index's wheel, whatever other index was named */
        stack->label = NULL;
        stack->label_is_fixed = stack->framework == FRAMEWORK_PYTORCH &&
                                !catalog_pytorch_is_for_cpu(catalog, clues->found.version);
        stack->processor = stack->label_is_fixed ? PROCESSOR_ANY : stack->processor;
    }
    return true;
}

void wheel_framework_check_withdrawn(Arena *arena, const Catalog *catalog,
                                     const Requirement *requirement, const char *origin,
                                     StackSpec *stack) {
    static const Framework successors[FAMILY_COUNT] = {FRAMEWORK_TENSORFLOW_GPU, FRAMEWORK_PYTORCH,
                                                       FRAMEWORK_JAX};
    for (FamilyId id = 0; id < FAMILY_COUNT; id++) {
        for (size_t i = 0; i < catalog->families[id].withdrawn.len; i++) {
            const Withdrawn *row = &catalog->families[id].withdrawn.items[i];
            if (!text_equal(row->project, requirement->name))
                continue;
            stack->framework = successors[id];
            stack->framework_version = series_named(arena, &requirement->specifier);
            stack->withdrawn =
                msg_format(arena, "%s: %s %s", origin, requirement->text, row->reason);
        }
    }
}

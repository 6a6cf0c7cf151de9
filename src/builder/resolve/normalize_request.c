#include "builder/resolve/normalize_request.h"

#include "builder/resolve/select_python.h"
#include "builder/sources/pypi/resolve.h"
#include "core/base/dotted.h"

#define NAME_BYTES_MAX 80

typedef struct {
    Arena *arena;
    const Catalog *catalog;
    const Request *request;
    Intent *intent;
    FrameworkClues clues;
    TextList names, left_out;
    bool pip_names_framework, conda_names_gpu_framework;
} Reading;

/* Narrows the stack to the catalog's series that the specifier reaches, or else to the one it
 * names. */
static void narrow_series(Arena *arena, const Catalog *catalog, const Specifier *specifier,
                          StackSpec *stack) {
    const Family *family = &catalog->families[FAMILY_TENSORFLOW];
    const Version *pin = specifier_pin(specifier);
    TextList open = {0};
    for (size_t i = 0; !pin && i < family->releases.len; i++) {
        const char *series = family->releases.items[i].series;
        bool open_so_far =
            stack->framework_series.len == 0 || list_has(&stack->framework_series, series);
        if (open_so_far && series_is_admitted(arena, specifier, series, NULL))
            list_add(arena, &open, series);
    }
    stack->framework_series = open;
    if (release_pinned(arena, specifier))
        list_add(arena, &stack->framework_releases, release_pinned(arena, specifier));
    if (open.len == 0)
        stack->framework_version = series_named(arena, specifier);
}

/* Until Python is chosen, a marker sees the preferred one. */
static bool applies(const Reading *reading, const Requirement *requirement) {
    const char *named = reading->intent->stack.python;
    named = dotted_parts(named) >= 2 ? named : reading->catalog->preferred_python;
    Python python = {fit_full_version(reading->arena, named), reading->catalog->windows, NULL};
    return requirement_applies(requirement, &python, "");
}

static void limit_framework(const Reading *reading, const Requirement *requirement,
                            const char *origin) {
    Intent *intent = reading->intent;
    if (requirement->specifier.len == 0)
        return;
    if (!intent->stack.framework_version)
        narrow_series(reading->arena, reading->catalog, &requirement->specifier, &intent->stack);
    VEC_PUSH(reading->arena, &intent->framework_limits,
             (Want){requirement->specifier_text, origin});
}

static bool read_pip_want(Reading *reading, Want want, Err *err) {
    Arena *arena = reading->arena;
    StackSpec *stack = &reading->intent->stack;
    Requirement requirement;
    want.alone = want.alone || reading->request->no_deps;
    if (!want_parse(arena, &want, &requirement, err))
        return false;
    if (catalog_names(&reading->catalog->foreign_projects, requirement.name) &&
        !requirement.marker && !want.address && !reading->request->policy.strict) {
        list_add_once(arena, &reading->left_out, requirement.name);
        return true;
    }
    if (tensorflow_of_project(requirement.name) &&
        str_has(str_from(requirement.marker), "python") && dotted_parts(stack->python) < 2)
        reading->intent->framework_awaits_python = true;
    Framework framework =
        applies(reading, &requirement) ? tensorflow_of_project(requirement.name) : FRAMEWORK_NONE;
    /* Where the very file is named, that one is bundled, whichever project the catalog picks. */
    if (framework == FRAMEWORK_NONE || want.address || want.hashes.len > 0)
        VEC_PUSH(arena, &reading->intent->pip, want);
    if (framework == FRAMEWORK_NONE) {
        list_add_once(arena, &reading->names, requirement.name);
        if (applies(reading, &requirement))
            VEC_PUSH(arena, &reading->clues.wanted, requirement);
        /* Someone who kept a copy can still bundle it. */
        if (!want.address && reading->request->addresses.find_links.len == 0 &&
            applies(reading, &requirement))
            wheel_framework_check_withdrawn(arena, reading->catalog, &requirement, want.origin,
                                            stack);
        return true;
    }
    if (stack->framework == FRAMEWORK_NONE)
        stack->framework = framework;
    if ((framework == FRAMEWORK_TENSORFLOW_CPU) != (stack->framework == FRAMEWORK_TENSORFLOW_CPU)) {
        err_set(err, ERR_INPUT, "%s: both the CPU and the GPU build of TensorFlow are asked for",
                want.origin);
        return err_hint(err, "keep one of them");
    }
    if (requirement.extras.len > 0)
        VEC_PUSH(arena, &reading->intent->framework_extras,
                 (Want){str_format(arena, "[%s]", list_join(arena, &requirement.extras, ",")),
                        want.origin});
    limit_framework(reading, &requirement, want.origin);
    return true;
}

static bool read_limits(Reading *reading, const Wants *limits, Err *err) {
    for (size_t i = 0; i < limits->len; i++) {
        Requirement requirement;
        if (!want_parse(reading->arena, &limits->items[i], &requirement, err))
            return false;
        if (reading->intent->stack.framework && tensorflow_of_project(requirement.name) &&
            applies(reading, &requirement))
            limit_framework(reading, &requirement, limits->items[i].origin);
        if (applies(reading, &requirement))
            VEC_PUSH(reading->arena, &reading->clues.limits, requirement);
    }
    return true;
}

static const char *series_of(Arena *arena, const MatchSpec *spec) {
    const char *version = matchspec_plain_version(arena, spec);
    return dotted_parts(version) >= 2 ? dotted_series(arena, version) : NULL;
}

static bool is_framework(const char *name) {
    return tensorflow_of_project(name) ||
           list_has(&LIST_OF("tensorflow-mkl", "tensorflow-eigen"), name);
}

/* The wheel has these, or brings the releases that go with it. */
static bool is_framework_part(const char *name) {
    return is_framework(name) ||
           list_has(&LIST_OF("tensorflow-base", "tensorflow-estimator", "tensorboard"), name);
}

/* conda's TensorFlow differs from channel to channel, and the catalog describes the wheels. */
static bool take_from_index(Reading *reading, const Want *want, const MatchSpec *spec, Err *err) {
    Arena *arena = reading->arena;
    Str build = str_from(spec->build);

    bool for_cpu = str_has(build, "cpu") || str_has(build, "mkl") || str_has(build, "eigen");
    const char *name =
        for_cpu || !tensorflow_of_project(spec->name) ? "tensorflow-cpu" : spec->name;

    reading->intent->conda_framework = want;
    list_add_once(arena, &reading->intent->notes,
                  "TensorFlow is taken from the Python index and not from conda, so that the "
                  "catalog applies to it");
    bool is_replaced =
        reading->pip_names_framework || (for_cpu && reading->conda_names_gpu_framework);
    return is_replaced ||
           read_pip_want(reading, (Want){matchspec_for_pip(arena, name, spec), want->origin}, err);
}

/* Says whether the want is now part of the stack. */
static bool lift_cuda(const Reading *reading, const Want *want, const MatchSpec *spec) {
    Intent *intent = reading->intent;
    const char *series = series_of(reading->arena, spec);
    bool is_cuda = list_has(&LIST_OF("cudatoolkit", "cuda-version"), spec->name);
    bool names_cuda =
        is_cuda || list_has(&LIST_OF("cuda", "cuda-toolkit", "pytorch-cuda"), spec->name);
    if (series && names_cuda)
        intent->conda_cuda = series;
    else if (!intent->conda_cuda && (names_cuda || str_has(str_from(spec->build), "cuda") ||
                                     str_has(str_from(spec->build), "gpu")))
        intent->conda_cuda = reading->catalog->cuda.items[reading->catalog->cuda.len - 1].series;
    const char **slot = is_cuda                           ? &intent->stack.cuda
                        : text_equal(spec->name, "cudnn") ? &intent->stack.cudnn
                                                          : NULL;
    if (!slot || !intent->stack.framework || intent->stack.framework == FRAMEWORK_TENSORFLOW_CPU ||
        (spec->version && !series) || !dotted_agree(*slot, series))
        return false;
    *slot = series ? series : *slot;
    list_add(reading->arena, &intent->preferred, want->text);
    return true;
}

static bool read_conda_wants(Reading *reading, const MatchSpec *specs, bool lifts_framework,
                             Err *err) {
    const Wants *wants = &reading->request->conda;
    Intent *intent = reading->intent;
    for (size_t i = 0; lifts_framework && i < wants->len; i++)
        if (is_framework(specs[i].name) &&
            !take_from_index(reading, &wants->items[i], &specs[i], err))
            return false;
    for (size_t i = 0; i < wants->len; i++) {
        bool is_overridden = text_equal(specs[i].name, "python") && !intent->python.name;
        if (is_overridden || (intent->conda_framework && is_framework_part(specs[i].name)) ||
            lift_cuda(reading, &wants->items[i], &specs[i]))
            continue;
        VEC_PUSH(reading->arena, &intent->conda, wants->items[i]);
        list_add_once(reading->arena, &reading->names, specs[i].name);
    }
    return true;
}

/* --python overrides the Python of conda's own files. */
static void lift_python(const Reading *reading, const MatchSpec *spec, const char *origin) {
    StackSpec *stack = &reading->intent->stack;
    const char *series = series_of(reading->arena, spec);
    if (dotted_agree(stack->python, series) || reading->request->conda_form == CONDA_AS_WRITTEN)
        reading->intent->python = *spec;
    if (series && dotted_parts(stack->python) < 2) {
        stack->python = series;
        reading->intent->python_origin = origin;
    }
}

static bool survey_conda_wants(Reading *reading, MatchSpec *specs, Err *err) {
    const Request *request = reading->request;
    reading->intent->is_export = request->conda_form >= CONDA_EXPORT;
    for (size_t i = 0; i < request->conda.len; i++) {
        const Want *want = &request->conda.items[i];
        if (!matchspec_parse(reading->arena, str_from(want->text), &specs[i], err))
            return err_wrap(err, "%s", want->origin);
        if (text_equal(specs[i].name, "python"))
            lift_python(reading, &specs[i], want->origin);
        reading->conda_names_gpu_framework |=
            tensorflow_of_project(specs[i].name) == FRAMEWORK_TENSORFLOW_GPU;

        reading->intent->is_export |= request->conda_form == CONDA_ENVIRONMENT &&
                                      specs[i].version &&
                                      catalog_marks_export(reading->catalog, specs[i].name);
    }
    return true;
}

/* The catalog describes wheels, and one framework at a time. */
static bool lift_other_framework(Reading *reading, const MatchSpec *specs, Err *err) {
    Intent *intent = reading->intent;
    for (size_t i = 0; i < reading->request->conda.len; i++)
        if (list_has(&LIST_OF("pytorch", "pytorch-gpu", "pytorch-cpu", "jaxlib", "jax"),
                     specs[i].name))
            return true;
    if (intent->stack.framework == FRAMEWORK_NONE)
        return wheel_framework_lift(reading->arena, reading->catalog, &reading->clues,
                                    &intent->stack, err);
    if (list_has(&reading->names, "torch"))
        list_add(reading->arena, &intent->notes,
                 "with two frameworks only TensorFlow is checked; `gapcrate plan torch` checks the "
                 "other");
    return true;
}

static void add_part(Arena *arena, TextList *parts, const char *label, const char *version) {
    if (version && version[0])
        list_add(arena, parts, str_format(arena, "%s%s", label, version));
}

/* The same for every spelling of a spec, so that all give one lock. */
static const char *default_name(Arena *arena, const StackSpec *stack, TextList *packages) {
    static const char *const labels[FRAMEWORK_COUNT] = {NULL,     "tf",    "tf-gpu",
                                                        "tf-cpu", "torch", "jax"};
    static const char *const processors[] = {NULL, "gpu", "cpu"};
    TextList parts = {0};
    add_part(arena, &parts, "", labels[stack->framework]);
    add_part(arena, &parts, "",
             stack->label_is_fixed && stack->label ? stack->label : processors[stack->processor]);
    add_part(arena, &parts, "", stack->framework_version);
    add_part(arena, &parts, "cuda", stack->cuda);
    add_part(arena, &parts, "cudnn", stack->cudnn);
    add_part(arena, &parts, "py", stack->python);
    list_sort(packages);
    for (size_t i = 0; i < packages->len; i++)
        if (!text_equal(packages->items[i], labels[stack->framework]))
            list_add(arena, &parts, packages->items[i]);
    return str_copy(arena, str_head(str_from(list_join(arena, &parts, "-")), NAME_BYTES_MAX));
}

bool intent_read(Arena *arena, const Catalog *catalog, const Request *request, IntentHints hints,
                 Intent *out, Err *err) {
    Reading reading = {arena, catalog, request, out,
                       .clues = {.request = request, .found = hints.found}};
    MatchSpec *specs = ARENA_NEW(arena, MatchSpec, request->conda.len);
    *out = (Intent){.stack = request->stack};
    if (!survey_conda_wants(&reading, specs, err))
        return false;
    out->stack.python = hints.python ? hints.python : out->stack.python;
    for (size_t i = 0; i < request->pip.len; i++)
        if (!read_pip_want(&reading, request->pip.items[i], err))
            return false;
    reading.pip_names_framework = out->stack.framework != request->stack.framework;
    if (!read_conda_wants(&reading, specs,
                          request->conda_form != CONDA_AS_WRITTEN && !hints.keeps_conda_framework,
                          err) ||
        !read_limits(&reading, &request->constraints, err) ||
        !read_limits(&reading, &request->overrides, err) ||
        !lift_other_framework(&reading, specs, err))
        return false;
    list_add_joined(arena, &out->notes, "left out ", &reading.left_out,
                    ", which only another system has a use for");
    const char *name = default_name(arena, &out->stack, &reading.names);
    name = name[0] || request->cargo.len == 0 ? name : "files";
    out->name = request->name ? request->name : name;
    if (name[0])
        return true;
    err_set(err, ERR_INPUT, "nothing is named to bundle");
    return err_hint(err, "give a stack, as in \"tf-gpu 2.0\", or packages under 'pip' or 'conda'");
}

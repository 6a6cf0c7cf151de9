#include "builder/resolve/normalize_request.h"

#include "builder/resolve/select_python.h"
#include "builder/sources/pypi/resolve.h"
#include "core/base/dotted.h"
#include "core/base/path.h"

#define NAME_BYTES_MAX 80

typedef struct {
    Arena *arena;
    const Catalog *catalog;
    const Request *request;
    NormalizedRequest *normalized;
    FrameworkClues clues;
    TextList names, left_out;
    bool pip_names_framework, conda_names_gpu_framework;
} Normalizer;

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
static bool applies(const Normalizer *normalizer, const Requirement *requirement) {
    const char *named = normalizer->normalized->stack.python;
    named = dotted_parts(named) >= 2 ? named : normalizer->catalog->preferred_python;
    Python python = {.version = python_full_version(normalizer->arena, named),
                     .platform = normalizer->catalog->platform,
                     .glibc = NULL};
    return requirement_applies(requirement, &python, "");
}

static void limit_framework(const Normalizer *normalizer, const Requirement *requirement,
                            const char *origin) {
    NormalizedRequest *normalized = normalizer->normalized;
    if (requirement->specifier.len == 0)
        return;
    if (!normalized->stack.framework_version)
        narrow_series(normalizer->arena, normalizer->catalog, &requirement->specifier,
                      &normalized->stack);
    VEC_PUSH(normalizer->arena, &normalized->framework_limits,
             (RequestedPackage){.text = requirement->specifier_text, .origin = origin});
}

static bool read_pip_requirement(Normalizer *normalizer, RequestedPackage requested, Err *err) {
    Arena *arena = normalizer->arena;
    StackSpec *stack = &normalizer->normalized->stack;
    Requirement requirement;
    requested.alone = requested.alone || normalizer->request->no_deps;
    if (!requested_parse(arena, &requested, &requirement, err))
        return false;
    if (patterns_match(&normalizer->catalog->foreign_projects, requirement.name) &&
        !requirement.marker && !requested.address && !requested.from_lock &&
        !normalizer->request->policy.strict) {
        list_add_once(arena, &normalizer->left_out, requirement.name);
        return true;
    }
    if (tensorflow_of_project(requirement.name) &&
        str_has(str_from(requirement.marker), "python") && dotted_parts(stack->python) < 2)
        normalizer->normalized->framework_awaits_python = true;
    Framework framework = applies(normalizer, &requirement)
                              ? tensorflow_of_project(requirement.name)
                              : FRAMEWORK_NONE;
    /* Where the very file is named, that one is bundled, whichever project the catalog picks. */
    if (framework == FRAMEWORK_NONE || requested.address || requested.hashes.len > 0 ||
        requested.from_lock)
        VEC_PUSH(arena, &normalizer->normalized->pip, requested);
    if (framework == FRAMEWORK_NONE) {
        list_add_once(arena, &normalizer->names, requirement.name);
        if (applies(normalizer, &requirement))
            VEC_PUSH(arena, &normalizer->clues.wanted, requirement);
        /* Someone who kept a copy can still bundle it. */
        if (!requested.address && normalizer->request->addresses.find_links.len == 0 &&
            applies(normalizer, &requirement))
            wheel_framework_check_withdrawn(arena, normalizer->catalog, &requirement,
                                            requested.origin, stack);
        return true;
    }
    if (stack->framework == FRAMEWORK_NONE)
        stack->framework = framework;
    if ((framework == FRAMEWORK_TENSORFLOW_CPU) != (stack->framework == FRAMEWORK_TENSORFLOW_CPU)) {
        err_set(err, ERR_INPUT, "%s: both the CPU and the GPU build of TensorFlow are asked for",
                requested.origin);
        return err_hint(err, "keep one of them");
    }
    if (requirement.extras.len > 0)
        VEC_PUSH(arena, &normalizer->normalized->framework_extras,
                 (RequestedPackage){
                     .text = str_format(arena, "[%s]", list_join(arena, &requirement.extras, ",")),
                     .origin = requested.origin});
    limit_framework(normalizer, &requirement, requested.origin);
    return true;
}

static bool read_limits(Normalizer *normalizer, const RequestedPackages *limits, Err *err) {
    for (size_t i = 0; i < limits->len; i++) {
        Requirement requirement;
        if (!requested_parse(normalizer->arena, &limits->items[i], &requirement, err))
            return false;
        if (normalizer->normalized->stack.framework && tensorflow_of_project(requirement.name) &&
            applies(normalizer, &requirement))
            limit_framework(normalizer, &requirement, limits->items[i].origin);
        if (applies(normalizer, &requirement))
            VEC_PUSH(normalizer->arena, &normalizer->clues.limits, requirement);
    }
    return true;
}

static bool read_sources(Normalizer *normalizer, Err *err) {
    const RequestedPackages *sources = &normalizer->request->sources;
    for (size_t i = 0; i < sources->len; i++) {
        Requirement source;
        if (!requested_parse(normalizer->arena, &sources->items[i], &source, err))
            return false;
        if (text_equal(source.name, "torch") && applies(normalizer, &source))
            normalizer->clues.torch_index = sources->items[i].index;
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
static bool take_from_index(Normalizer *normalizer, const RequestedPackage *requested,
                            const MatchSpec *spec, Err *err) {
    Arena *arena = normalizer->arena;
    Str build = str_from(spec->build);

    bool for_cpu = str_has(build, "cpu") || str_has(build, "mkl") || str_has(build, "eigen");
    const char *name =
        for_cpu || !tensorflow_of_project(spec->name) ? "tensorflow-cpu" : spec->name;

    normalizer->normalized->conda_framework = requested;
    list_add_once(arena, &normalizer->normalized->notes,
                  N_("TensorFlow is taken from the Python index and not from conda, so that "
                     "gapcrate can match its CUDA and dependencies"));
    bool is_replaced =
        normalizer->pip_names_framework || (for_cpu && normalizer->conda_names_gpu_framework);
    return is_replaced ||
           read_pip_requirement(normalizer,
                                (RequestedPackage){.text = matchspec_for_pip(arena, name, spec),
                                                   .origin = requested->origin},
                                err);
}

/* Says whether the requirement is now part of the stack. */
static bool lift_cuda(const Normalizer *normalizer, const RequestedPackage *requested,
                      const MatchSpec *spec) {
    NormalizedRequest *normalized = normalizer->normalized;
    const char *series = series_of(normalizer->arena, spec);
    const char *variant = conda_build_variant(normalizer->arena, spec->build);
    bool is_cuda = list_has(&LIST_OF("cudatoolkit", "cuda-version"), spec->name);
    bool names_cuda =
        is_cuda || list_has(&LIST_OF("cuda", "cuda-toolkit", "pytorch-cuda"), spec->name);
    if (series && names_cuda)
        normalized->conda_cuda = series;
    else if (!normalized->conda_cuda && (names_cuda || (variant && !text_equal(variant, "cpu"))))
        normalized->conda_cuda =
            normalizer->catalog->cuda.items[normalizer->catalog->cuda.len - 1].series;
    const char **slot = is_cuda                           ? &normalized->stack.cuda
                        : text_equal(spec->name, "cudnn") ? &normalized->stack.cudnn
                                                          : NULL;
    if (!slot || !normalized->stack.framework ||
        normalized->stack.framework == FRAMEWORK_TENSORFLOW_CPU || (spec->version && !series) ||
        !dotted_agree(*slot, series))
        return false;
    *slot = series ? series : *slot;
    list_add(normalizer->arena, &normalized->preferred, requested->text);
    return true;
}

static bool read_conda_requirements(Normalizer *normalizer, const MatchSpec *specs,
                                    bool lifts_framework, Err *err) {
    const RequestedPackages *requirements = &normalizer->request->conda;
    NormalizedRequest *normalized = normalizer->normalized;
    for (size_t i = 0; lifts_framework && i < requirements->len; i++)
        if (is_framework(specs[i].name) &&
            !take_from_index(normalizer, &requirements->items[i], &specs[i], err))
            return false;
    for (size_t i = 0; i < requirements->len; i++) {
        bool is_overridden = text_equal(specs[i].name, "python") && !normalized->python.name;
        if (is_overridden || (normalized->conda_framework && is_framework_part(specs[i].name)) ||
            lift_cuda(normalizer, &requirements->items[i], &specs[i]))
            continue;
        VEC_PUSH(normalizer->arena, &normalized->conda, requirements->items[i]);
        list_add_once(normalizer->arena, &normalizer->names, specs[i].name);
    }
    return true;
}

/* --python overrides the Python of conda's own files. */
static void lift_python(const Normalizer *normalizer, const MatchSpec *spec, const char *origin) {
    StackSpec *stack = &normalizer->normalized->stack;
    const char *series = series_of(normalizer->arena, spec);
    if (dotted_agree(stack->python, series) || normalizer->request->conda_form == CONDA_AS_WRITTEN)
        normalizer->normalized->python = *spec;
    if (series && dotted_parts(stack->python) < 2) {
        stack->python = series;
        normalizer->normalized->python_origin = origin;
    }
}

static bool parse_conda_requirements(Normalizer *normalizer, MatchSpec *specs, Err *err) {
    const Request *request = normalizer->request;
    normalizer->normalized->is_export = request->conda_form >= CONDA_EXPORT;
    for (size_t i = 0; i < request->conda.len; i++) {
        const RequestedPackage *requested = &request->conda.items[i];
        if (!matchspec_parse(normalizer->arena, str_from(requested->text), &specs[i], err))
            return err_wrap(err, "%s", requested->origin);
        if (text_equal(specs[i].name, "python"))
            lift_python(normalizer, &specs[i], requested->origin);
        normalizer->conda_names_gpu_framework |=
            tensorflow_of_project(specs[i].name) == FRAMEWORK_TENSORFLOW_GPU;

        normalizer->normalized->is_export |=
            request->conda_form == CONDA_ENVIRONMENT && specs[i].version &&
            catalog_marks_export(normalizer->catalog, specs[i].name);
    }
    return true;
}

static bool lift_further(Normalizer *normalizer, Framework framework, Err *err) {
    NormalizedRequest *normalized = normalizer->normalized;
    FrameworkClues clues = normalizer->clues;
    StackSpec spec = {.python = normalized->stack.python,
                      .processor = normalizer->request->stack.processor};
    clues.found = (FoundFramework){.framework = framework};
    if (normalized->stack.framework == framework || !wheel_framework_is_wanted(&clues, framework) ||
        list_has(&normalizer->request->cpu_only, framework_project(framework)))
        return true;
    if (!wheel_framework_lift(normalizer->arena, normalizer->catalog, &clues, &spec, err))
        return false;
    VEC_PUSH(normalizer->arena, &normalized->others, spec);
    return true;
}

/* The catalog describes wheels. conda's builds are judged once they are chosen. */
static bool lift_other_framework(Normalizer *normalizer, const MatchSpec *specs, Err *err) {
    NormalizedRequest *normalized = normalizer->normalized;
    for (size_t i = 0; i < normalizer->request->conda.len; i++)
        if (list_has(&LIST_OF("pytorch", "pytorch-gpu", "pytorch-cpu", "jaxlib", "jax"),
                     specs[i].name))
            return true;
    if (normalized->stack.framework == FRAMEWORK_NONE &&
        !wheel_framework_lift(normalizer->arena, normalizer->catalog, &normalizer->clues,
                              &normalized->stack, err))
        return false;
    return lift_further(normalizer, FRAMEWORK_PYTORCH, err) &&
           lift_further(normalizer, FRAMEWORK_JAX, err);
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

bool request_normalize(Arena *arena, const Catalog *catalog, const Request *request,
                       RequestHints hints, NormalizedRequest *out, Err *err) {
    Normalizer normalizer = {.arena = arena,
                             .catalog = catalog,
                             .request = request,
                             .normalized = out,
                             .clues = {.request = request, .found = hints.found}};
    MatchSpec *specs = ARENA_NEW(arena, MatchSpec, request->conda.len);
    *out = (NormalizedRequest){.stack = request->stack, .conda_cuda = request->project_cuda};
    if (!parse_conda_requirements(&normalizer, specs, err))
        return false;
    out->stack.python = hints.python ? hints.python : out->stack.python;
    for (size_t i = 0; i < request->pip.len; i++)
        if (!read_pip_requirement(&normalizer, request->pip.items[i], err))
            return false;
    normalizer.pip_names_framework = out->stack.framework != request->stack.framework;
    if (!read_conda_requirements(
            &normalizer, specs,
            request->conda_form != CONDA_AS_WRITTEN && !hints.keeps_conda_framework, err) ||
        !read_limits(&normalizer, &request->constraints, err) ||
        !read_limits(&normalizer, &request->overrides, err) || !read_sources(&normalizer, err) ||
        !lift_other_framework(&normalizer, specs, err))
        return false;
    msg_add_listing(arena, &out->notes, "left out %s, which only another operating system needs",
                    &normalizer.left_out);
    const char *name = default_name(arena, &out->stack, &normalizer.names);
    out->names = normalizer.names;
    for (size_t i = 0; i < request->models.len; i++) {
        const char *model = str_lower(arena, str_from(path_name(request->models.items[i].name)));
        name = str_copy(
            arena, str_head(str_from(str_format(arena, "%s%s%s", name, name[0] ? "-" : "", model)),
                            NAME_BYTES_MAX));
    }
    name = name[0] || request->extra_files.len == 0 ? name : "files";
    out->name = request->name ? request->name : name;
    if (name[0])
        return true;
    err_set(err, ERR_INPUT, "there is nothing to bundle");
    return err_hint(err, "give a stack, as in \"tf-gpu 2.0\", or packages under 'pip' or 'conda'");
}

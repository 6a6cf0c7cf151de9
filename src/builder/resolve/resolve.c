#include "builder/resolve/steps.h"

#include "builder/sources/hub/pin.h"

static ResolveInputs inputs_of(Arena *arena, const ResolveOptions *options) {
    ResolveInputs inputs = {.arena = arena,
                            .options = options,
                            .request = options->request,
                            .context = options->context,
                            .target = options->request->target,
                            .channels = ARENA_NEW(arena, LazyChannels, 1)};
    inputs.target.platform = target_platform(&inputs.target)->name;
    return inputs;
}

static bool load_catalog(ResolveInputs *inputs, Err *err) {
    const json_t *newer = inputs->context->newer_catalog;
    Target target = inputs->target;
    target_upgrade_driver(&target, input_files_driver(inputs));
    return catalog_load(inputs->arena, newer, target.platform, &inputs->catalog, err) &&
           machine_of_target(inputs->arena, newer, &target, &inputs->machine, err);
}

/* The name follows what the user wrote, whatever solving finds later. */
static bool read_as_written(const ResolveInputs *inputs, NormalizedRequest *out, Err *err) {
    RequestHints hints = {.keeps_conda_framework = inputs->request->conda_form == CONDA_EXPLICIT};
    return request_normalize(inputs->arena, &inputs->catalog, inputs->request, hints, out, err);
}

bool resolve_name(Arena *arena, const ResolveOptions *options, const char **out, Err *err) {
    ResolveInputs inputs = inputs_of(arena, options);
    NormalizedRequest written;
    if (!load_catalog(&inputs, err) || !read_as_written(&inputs, &written, err))
        return false;
    *out = written.name;
    return true;
}

bool resolve_verdict(Arena *arena, const ResolveOptions *options, Verdict *out, TextList *warnings,
                     Err *err) {
    ResolveInputs inputs = inputs_of(arena, options);
    Judgement judgement = {0};
    *out = (Verdict){0};
    if (!load_catalog(&inputs, err))
        return false;
    if (!request_normalize(arena, &inputs.catalog, inputs.request, judgement.hints,
                           &judgement.normalized, err))
        return false;
    Machine machine = judge_machine_for(&inputs, judgement.normalized.stack.framework);
    if (!verdict_for_all(arena, &inputs.catalog, &judgement.normalized.stack,
                         &judgement.normalized.others, &machine, inputs.request->policy.strict, out,
                         err))
        return false;
    judgement.verdict = *out;
    if (!extra_files_preview(&inputs, &judgement, &out->notes, err))
        return false;
    list_add_all(arena, &out->notes, &judgement.normalized.notes);
    list_add_all(arena, warnings, &out->warnings);
    return verdict_check_target(arena, &machine, &out->gpu, out->cuda, warnings, err);
}

static bool load_inputs(Arena *arena, const ResolveOptions *options, ResolveInputs *out, Err *err) {
    *out = inputs_of(arena, options);
    if (!input_files_acquire(arena, options, &out->target, &out->acquired, err))
        return false;
    if (!load_catalog(out, err))
        return false;
    return finder_open(arena, options->context, &out->finder, err);
}

bool resolve_lock(Arena *arena, const ResolveOptions *options, Lock *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    ResolveInputs inputs;
    NormalizedRequest written;
    Attempt best;
    ListedModels models;
    Lock lock;
    if (!load_inputs(&scratch, options, &inputs, err) || !read_as_written(&inputs, &written, err))
        return false;
    if (!models_list(&scratch, options->context, &options->request->models, &options->kept_models,
                     &models, err))
        return false;
    if (!solve_and_review(&inputs, &written, &best, err) ||
        !system_libraries_add(&best.inputs, &best.lock, err))
        return false;
    if (!extra_files_add(&best.inputs, &best.solution.judgement, best.lock, &lock, err))
        return false;
    if (!models_pin(&models, &lock, err))
        return false;
    lock.name = written.name;
    /* Going through the lock's text makes a build from a spec and from its lock the same build. */
    if (!lock_parse(arena, json_render(&scratch, lock_to_json(&lock), JSON_ONE_LINE), out, err))
        return false;
    for (size_t i = 0; i < lock.packages.len; i++)
        if (lock.packages.items[i].url)
            out->packages.items[i].url = str_copy(arena, str_from(lock.packages.items[i].url));
    return true;
}

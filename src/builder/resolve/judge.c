/* From a request to the catalog's verdict on it. */
#include "builder/resolve/steps.h"
#include "core/base/dotted.h"

/* Where a site's own channels stand in for conda-forge, they do so for "conda-forge::name" too. */
static void drop_absent_channel(const Remotes *channels, RequestedPackages *requirements) {
    for (size_t i = 0; i < channels->len; i++)
        if (text_equal(channels->items[i].name, MAIN_CHANNEL))
            return;
    for (size_t i = 0; i < requirements->len; i++)
        if (str_starts(str_from(requirements->items[i].text), MAIN_CHANNEL "::"))
            requirements->items[i].text += strlen(MAIN_CHANNEL "::");
}

static bool normalize(const ResolveInputs *inputs, Judgement *out, Err *err) {
    return request_normalize(inputs->arena, &inputs->catalog, inputs->request, out->hints,
                             &out->normalized, err);
}

bool judge_is_cpu_only(const ResolveInputs *inputs, const char *project) {
    return project && lock_is_cpu_only(&(Lock){.cpu_only = inputs->request->cpu_only}, project);
}

Machine judge_machine_for(const ResolveInputs *inputs, Framework framework) {
    return judge_is_cpu_only(inputs, framework_project(framework))
               ? (Machine){.glibc = inputs->machine.glibc}
               : inputs->machine;
}

static bool give_verdict(const ResolveInputs *inputs, Judgement *out, Err *err) {
    Machine machine = judge_machine_for(inputs, out->normalized.stack.framework);
    StackSpec *stack = &out->normalized.stack;
    if (stack->framework == FRAMEWORK_JAX && !stack->processor && !stack->label &&
        judge_is_cpu_only(inputs, "jax"))
        stack->processor = PROCESSOR_CPU;
    return verdict_for_all(inputs->arena, &inputs->catalog, stack, &out->normalized.others,
                           &machine, inputs->request->policy.strict, &out->verdict, err);
}

/* The series that an earlier lock had of the framework, or NULL. */
static const char *kept_series(const ResolveInputs *inputs, Framework framework) {
    const LockedPackages *kept = &inputs->options->kept;
    const char *project = framework_project(framework), *series = NULL;
    for (size_t i = 0; i < kept->len; i++) {
        const char *name = kept->items[i].name;
        if (tensorflow_of_project(project) ? tensorflow_of_project(name) != FRAMEWORK_NONE
                                           : text_equal(name, project))
            series = dotted_series(inputs->arena, kept->items[i].version);
    }
    return series;
}

bool judge_request(const ResolveInputs *inputs, RequestHints hints, Judgement *out, Err *err) {
    StackSpec *stack = &out->normalized.stack;
    *out = (Judgement){.hints = hints};
    if (!normalize(inputs, out, err))
        return false;
    if (out->normalized.framework_awaits_python) {
        if (!problem_choose_python(inputs, &out->normalized, &out->hints.python, err))
            return false;
        if (!normalize(inputs, out, err))
            return false;
    }
    drop_absent_channel(&inputs->context->network.channels.remotes, &out->normalized.conda);
    const char *kept = kept_series(inputs, stack->framework);
    if (kept)
        stack->preferred_series = kept;
    *stack = input_files_complete_stack(inputs, *stack);
    if (!give_verdict(inputs, out, err))
        return false;
    stack->has_own_cudnn = input_files_have_cudnn(inputs, out->verdict.cuda);
    return !stack->has_own_cudnn || give_verdict(inputs, out, err);
}

/* Solves, reviews the result, and solves again with each remedy that the review offers. */
#include "builder/resolve/steps.h"

/* Of an export, only what nothing else needs was asked for. */
static bool is_needed_by_another(const Lock *lock, const char *name) {
    for (const LockedPackage *package = lock->packages.items; package != VEC_END(&lock->packages);
         package++) {
        const json_t *depends = json_object_get(package->record, "depends");
        for (size_t i = 0; i < json_array_size(depends); i++) {
            Str line = str_from(json_string_value(json_array_get(depends, i)));
            if (str_is(str_take_while(&line, is_name_char), name))
                return true;
        }
    }
    return false;
}

static void note_requested(const ResolveInputs *own, const NormalizedRequest *written, Lock *lock) {
    for (const LockedPackage *package = lock->packages.items; package != VEC_END(&lock->packages);
         package++) {
        bool is_named =
            list_has(&written->names, package->name) ||
            (text_equal(package->name, "pytorch") && list_has(&written->names, "torch")) ||
            (tensorflow_of_project(framework_project(written->stack.framework)) &&
             tensorflow_of_project(package->name)) ||
            (package->kind == PACKAGE_WHEEL && text_equal(package->source, SOURCE_DIRECT));
        if (is_named && !package->into &&
            !(written->is_export && is_needed_by_another(lock, package->name)))
            list_add_once(own->arena, &lock->requested, package->name);
    }
    list_sort(&lock->requested);
}

static bool attempt(const ResolveInputs *own, const NormalizedRequest *written,
                    Amendments amendments, Attempt *out, Err *err) {
    *out = (Attempt){.inputs = amend_inputs(own, amendments)};
    if (!solve_request(&out->inputs, &out->solution, err) ||
        !stack_make_lock(&out->inputs, &out->solution, &out->lock, err))
        return false;
    note_requested(own, written, &out->lock);
    LockReview review = {.inputs = &out->inputs,
                         .solution = &out->solution,
                         .arena = own->arena,
                         .lock = &out->lock,
                         .names_gpu = machine_has_gpu(&own->machine) || written->stack.cuda ||
                                      written->conda_cuda};
    review_frameworks(&review);
    if (!review_conda(&review, err))
        return false;
    review_wheels(&review);
    out->findings = review.findings;
    return true;
}

static bool asks_for_gpu(const ResolveInputs *own, const NormalizedRequest *written) {
    for (size_t i = 0; i < written->names.len; i++) {
        const KnownPackage *row = catalog_package(&own->catalog, written->names.items[i], "9999");
        if (row && row->cuda && !judge_is_cpu_only(own, row->project))
            return true;
    }
    return machine_has_gpu(&own->machine) || written->stack.cuda;
}

/* For a request that has no solution as it stands, because of one of our defaults. */
static bool attempt_otherwise(const ResolveInputs *own, const NormalizedRequest *written,
                              Str failure, Attempt *out) {
    Arena *arena = own->arena;
    Amendments base = own->options->amendments;
    Err again;
    /* PyTorch's CPU wheels for Linux are only on its own index, which few mirrors have. */
    if (own->request->stack.processor == PROCESSOR_CPU && !own->request->policy.wheels_only &&
        str_has(failure, "+cpu")) {
        Amendments condas = {.takes_condas_pytorch = true};
        list_add(arena, &condas.notes,
                 N_("PyTorch's CPU build is taken from conda, since the indexes do not have it"));
        base = amendments_joined(arena, &base, &condas);
        if (attempt(own, written, base, out, &again))
            return true;
    } else if (!str_has(failure, "glibc") || !asks_for_gpu(own, written)) {
        return false;
    }
    Amendments later = amendments_for_glibc(arena, GPU_BUILDS_GLIBC,
                                            base.takes_condas_pytorch ? N_("conda's PyTorch")
                                                                      : N_("the GPU builds"));
    return !own->request->target.glibc &&
           attempt(own, written, amendments_joined(arena, &base, &later), out, &again);
}

static bool has_finding(const Findings *findings, const char *text) {
    for (size_t i = 0; i < findings->len; i++)
        if (text_equal(findings->items[i].text, text))
            return true;
    return false;
}

bool solve_and_review(const ResolveInputs *own, const NormalizedRequest *written, Attempt *best,
                      Err *err) {
    Arena *arena = own->arena;
    RemedyLog log = {0};
    const Finding *finding = NULL;
    if (!attempt(own, written, own->options->amendments, best, err) &&
        !(err->kind == ERR_UNFIT && attempt_otherwise(own, written, str_from(err->text), best)))
        return false;
    for (const Amendments *remedy = NULL;
         (remedy = remedies_next(arena, &log, &best->findings, &finding));) {
        Attempt next;
        if (!attempt(own, written, amendments_joined(arena, &best->inputs.amendments, remedy),
                     &next, err)) {
            if (!remedies_note_failure(arena, &log, finding, err))
                return false;
        } else if (!has_finding(&next.findings, finding->text)) {
            *best = next;
        }
    }
    return findings_conclude(arena, &best->findings, &log, own->request->policy.strict,
                             &best->lock.warnings, err);
}

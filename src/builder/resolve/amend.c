/* Lays amendments over a request. Those that no user could write are read by problem.c. */
#include "builder/resolve/steps.h"

/* conda's CPU builds, in place of the wheels that only PyTorch's own index has. */
static void move_pytorch_to_conda(Arena *arena, Request *request) {
    RequestedPackages wheels = {0};
    bool has_pytorch = false;
    for (const RequestedPackage *requested = request->pip.items;
         requested != VEC_END(&request->pip); requested++) {
        Requirement wheel;
        Err malformed;
        if (requested->address || requested->hashes.len > 0 || requested->from_lock ||
            !requested_parse(arena, requested, &wheel, &malformed) ||
            !list_has(&LIST_OF("torch", "torchvision", "torchaudio"), wheel.name)) {
            VEC_PUSH(arena, &wheels, *requested);
            continue;
        }
        const char *name = text_equal(wheel.name, "torch") ? "pytorch" : wheel.name;
        has_pytorch |= name != wheel.name;
        VEC_PUSH(arena, &request->conda,
                 (RequestedPackage){
                     .text = str_format(arena, "%s[version='%s',build='*cpu*']", name,
                                        wheel.specifier.len > 0 ? wheel.specifier_text : "*"),
                     .origin = requested->origin});
    }
    if (!has_pytorch)
        VEC_PUSH(arena, &request->conda,
                 (RequestedPackage){.text = "pytorch * *cpu*", .origin = N_("the stack")});
    request->pip = wheels;
}

static RequestedPackages joined(Arena *arena, const RequestedPackages *own,
                                const RequestedPackages *more) {
    RequestedPackages all = {0};
    requested_add_all(arena, &all, own);
    requested_add_all(arena, &all, more);
    return all;
}

ResolveInputs amend_inputs(const ResolveInputs *inputs, Amendments amendments) {
    Arena *arena = inputs->arena;
    const Request *own = inputs->request;
    Request *request = ARENA_NEW(arena, Request, 1);
    ResolveInputs amended = *inputs;
    *request = *own;
    request->pip = joined(arena, &own->pip, &amendments.frameworks);
    request->conda = joined(arena, &own->conda, &(RequestedPackages){0});
    request->constraints = joined(arena, &own->constraints, &amendments.constraints);
    request->conda_constraints =
        joined(arena, &own->conda_constraints, &amendments.conda_constraints);
    request->policy.only_binary = (TextList){0};
    list_add_all(arena, &request->policy.only_binary, &own->policy.only_binary);
    list_add_all(arena, &request->policy.only_binary, &amendments.only_binary);
    request->stack.cuda_from = own->stack.cuda_from ? own->stack.cuda_from : amendments.cuda_from;
    if (amendments.takes_condas_pytorch)
        move_pytorch_to_conda(arena, request);
    amended.request = request;
    amended.amendments = amendments;
    return amended;
}

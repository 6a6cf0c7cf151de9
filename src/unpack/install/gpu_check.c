#include "unpack/install/gpu_check.h"

static void record(Arena *arena, GpuFindings *findings, Fitness fitness) {
    if (fitness.fit != FIT_GOOD)
        list_add_once(arena, fitness.fit == FIT_BAD ? &findings->faults : &findings->doubts,
                      fitness.reason);
}

static void judge_cards(Arena *arena, const CardTable *table, const GpuNeeds *needs,
                        const Probe *probe, GpuFindings *findings) {
    const Target *machine = &probe->target;
    const char *platform = probe->wsl ? PLATFORM_WINDOWS : machine->platform;
    TextList unfit = {0};
    bool one_may_fit = false;
    for (size_t i = 0; i < machine->cards.len; i++) {
        Card card = machine->cards.items[i];
        Fitness fitness = card_fitness(arena, needs, card, machine->driver);
        if (!card.compute_capability)
            fitness = (Fitness){FIT_DOUBTFUL,
                                msg_format(arena, "cannot tell whether %s can run this stack",
                                           card_label(arena, card))};
        if (fitness.fit == FIT_BAD && probe->details.items[i].recalled)
            fitness.fit = FIT_DOUBTFUL;
        one_may_fit |= fitness.fit != FIT_BAD;
        if (fitness.fit == FIT_BAD)
            list_add_once(arena, &unfit, fitness.reason);
        else
            record(arena, findings, fitness);
        /* A card that nvidia-smi lists is one that its driver runs. */
        if (probe->status != GPU_OK)
            record(arena, findings,
                   card_driver_fitness(arena, table, card, platform, machine->driver));
    }
    if (one_may_fit && unfit.len > 0)
        list_add(arena, &findings->doubts,
                 msg_format(arena, "%s; choose the other cards with CUDA_VISIBLE_DEVICES",
                            msg_join(arena, &unfit, "; ")));
    if (!one_may_fit)
        list_add_all(arena, &findings->faults, &unfit);
}

Fit gpu_judge(Arena *arena, const CardTable *table, const Stack *stack, const Probe *probe,
              GpuFindings *findings) {
    Fitness fitness =
        driver_fitness(arena, &stack->gpu, stack->cuda ? stack->cuda : "", probe->target.driver);
    record(arena, findings, fitness);
    judge_cards(arena, table, &stack->gpu, probe, findings);
    return fitness.fit;
}

bool gpu_check(Arena *arena, const Manifest *manifest, Console *console, DriverState *driver,
               Err *err) {
    const Stack *stack = &manifest->stack;
    bool expects_gpu = stack_expects_gpu(stack, &manifest->target);
    GpuFindings findings = {0};
    CardTable table;
    Probe probe;
    if (!stack->cuda && !gpu_needs_exist(&stack->gpu))
        return true;
    if (!host_probe(arena, NULL, &probe, err) || !cards_load(arena, NULL, &table, err))
        return false;
    /* Some package could use a GPU, but nobody has said that it should. */
    if (probe.status != GPU_OK && !expects_gpu)
        return true;
    if (probe.status != GPU_OK)
        console_warn(console, "%s, so the GPU cannot be used here yet; %s",
                     probe_problem(arena, &probe), probe_remedy(&probe));
    for (size_t i = 0; stack->cuda && i < probe.system_cudas.len; i++)
        console_note(console, "PATH has %s. It can stay: this environment loads its own first",
                     system_cuda_label(arena, probe.system_cudas.items[i]));
    /* The driver of a login node is not the one that will run the stack, and after a mismatch the
     * next boot brings another. */
    if (probe.status == GPU_NO_CARD || probe.status == GPU_MISMATCH)
        probe.target.driver = NULL;
    Fit fit = gpu_judge(arena, &table, stack, &probe, &findings);
    /* Under WSL2 the driver is Windows', and a Linux one would break it. */
    driver->wants_newer = !probe.wsl && (fit != FIT_GOOD || probe.status == GPU_NO_DRIVER);
    driver->version = probe.target.driver;
    driver->cards = probe.target.cards;
    for (size_t i = 0; i < findings.doubts.len; i++)
        console_warn(console, "%s", findings.doubts.items[i]);
    if (findings.faults.len == 0)
        return true;
    err_set(err, ERR_UNFIT, "%s", msg_join(arena, &findings.faults, "; "));
    return err_hint(err, "run `probe -o machine.json` here and build again with --target "
                         "machine.json; if the bundle is to run on other nodes, add --force");
}

/* The layers below the prefix: card and driver. */
#include "unpack/doctor/check.h"

static const char *fix_by_planning(const CheckContext *check, const char *lead) {
    return msg_format(check->arena,
                      "%s Run `gapcrate-unpack probe -o machine.json` here, and build with "
                      "--target machine.json.",
                      lead);
}

static Fitness judge_card(const CheckContext *check, size_t index) {
    const Target *target = &check->probe.target;
    Fitness fitness =
        card_fitness(check->arena, &check->stack.gpu, target->cards.items[index], target->driver);
    if (fitness.fit == FIT_BAD && check->probe.details.items[index].recalled)
        fitness.fit = FIT_DOUBTFUL;
    return fitness;
}

/* One unfit card among others, such as an old one that drives the screen, is only a warning. */
static void judge_cards(CheckContext *check) {
    const Cards *cards = &check->probe.target.cards;
    bool all_bad = true;
    for (size_t i = 0; i < cards->len; i++)
        all_bad = all_bad && judge_card(check, i).fit == FIT_BAD;
    for (size_t i = 0; i < cards->len; i++) {
        Fitness fitness = judge_card(check, i);
        const char *fix = fitness.fit == FIT_BAD && !all_bad
                              ? N_("Leave that card out of CUDA_VISIBLE_DEVICES.")
                              : fix_by_planning(check, N_("Bundle a stack that suits the card."));
        if (fitness.fit == FIT_GOOD)
            check_note(check, LAYER_CARD, HEALTH_OK, NULL, "%s",
                       card_label(check->arena, cards->items[i]));
        else
            check_note(check, LAYER_CARD, all_bad ? HEALTH_FAILED : HEALTH_WARNING, fix, "%s",
                       fitness.reason);
    }
}

void check_card(CheckContext *check) {
    const Probe *probe = &check->probe;
    const Cards *cards = &probe->target.cards;
    check_fact(check, LAYER_CARD, "gpus", cards_to_json(cards));
    if (!check->report->needs_gpu && cards->len > 0)
        check_note(check, LAYER_CARD, HEALTH_WARNING,
                   fix_by_planning(check, N_("Bundle a GPU stack.")),
                   "this bundle is for the CPU only, so %s goes unused",
                   card_label(check->arena, cards->items[0]));
    else if (!check->report->needs_gpu)
        check_note(check, LAYER_CARD, HEALTH_SKIPPED, NULL, "this bundle is for the CPU only");
    else if (probe->status == GPU_NO_CARD)
        check_note(check, LAYER_CARD, HEALTH_FAILED, probe_remedy(&check->probe), "%s",
                   probe_problem(check->arena, probe));
    else if (cards->len == 0)
        check_note(check, LAYER_CARD, HEALTH_SKIPPED, NULL,
                   "only a working driver can name the card");
    else
        judge_cards(check);
}

static void judge_driver(CheckContext *check) {
    const Target *target = &check->probe.target;
    const char *cuda = check->stack.cuda ? check->stack.cuda : N_("for this stack");
    const char *fix =
        fix_by_planning(check, N_("Update the driver, or bundle a stack that suits it."));
    Fitness fitness = driver_fitness(check->arena, &check->stack.gpu, cuda, target->driver);
    if (fitness.fit == FIT_GOOD)
        check_note(check, LAYER_DRIVER, HEALTH_OK, NULL, "%s",
                   target->driver ? target->driver : N_("running, of an unknown version"));
    else
        check_note(check, LAYER_DRIVER, fitness.fit == FIT_BAD ? HEALTH_FAILED : HEALTH_WARNING,
                   fix, "%s", fitness.reason);
    for (size_t i = 0; i < target->cards.len; i++) {
        fitness = card_driver_fitness(check->arena, &check->cards, target->cards.items[i],
                                      target->platform, target->driver);
        if (fitness.fit != FIT_GOOD)
            check_note(check, LAYER_DRIVER, HEALTH_WARNING,
                       N_("Install a driver that supports the card."), "%s", fitness.reason);
    }
    if (check->probe.max_cuda)
        check_note(check, LAYER_DRIVER, HEALTH_OK, NULL,
                   "nvidia-smi's \"CUDA Version: %s\" is only the newest CUDA that this "
                   "driver supports in full, not one that is installed. Older ones work too.",
                   check->probe.max_cuda);
}

void check_driver(CheckContext *check) {
    const Probe *probe = &check->probe;
    check_fact(check, LAYER_DRIVER, "driver", json_text(probe->target.driver));
    check_fact(check, LAYER_DRIVER, "max_cuda", json_text(probe->max_cuda));
    if (!check->report->needs_gpu)
        check_note(check, LAYER_DRIVER, HEALTH_SKIPPED, NULL, "none is needed");
    else if (probe->status == GPU_NO_CARD)
        check_note(check, LAYER_DRIVER, HEALTH_SKIPPED, NULL, "there is no card");
    else if (probe->status != GPU_OK)
        check_note(check, LAYER_DRIVER, HEALTH_FAILED, probe_remedy(&check->probe), "%s",
                   probe_problem(check->arena, probe));
    else
        judge_driver(check);
}

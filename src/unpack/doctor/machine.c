/* The layers below the prefix: card and driver. */
#include "unpack/doctor/check.h"

#include <ctype.h>

static const char *fix_by_planning(const Exam *exam, const char *lead) {
    return str_format(exam->arena,
                      "%s Run `gapcrate-unpack probe -o machine.json` here, and build with "
                      "--target machine.json.",
                      lead);
}

static const char *remedy(const Exam *exam) {
    char *sentence = str_format(exam->arena, "%s.", probe_remedy(&exam->probe));
    sentence[0] = (char)toupper((unsigned char)sentence[0]);
    return sentence;
}

static Fitness judge_card(const Exam *exam, size_t index) {
    const Target *target = &exam->probe.target;
    Fitness fitness =
        card_fitness(exam->arena, &exam->stack.gpu, target->cards.items[index], target->driver);
    if (fitness.fit == FIT_BAD && exam->probe.details.items[index].recalled)
        fitness.fit = FIT_DOUBTFUL;
    return fitness;
}

/* One unfit card among others, such as an old one that drives the screen, is only a warning. */
static void judge_cards(Exam *exam) {
    const Cards *cards = &exam->probe.target.cards;
    bool all_bad = true;
    for (size_t i = 0; i < cards->len; i++)
        all_bad = all_bad && judge_card(exam, i).fit == FIT_BAD;
    for (size_t i = 0; i < cards->len; i++) {
        Fitness fitness = judge_card(exam, i);
        const char *fix = fitness.fit == FIT_BAD && !all_bad
                              ? "Leave that card out of CUDA_VISIBLE_DEVICES."
                              : fix_by_planning(exam, "Bundle a stack that suits the card.");
        if (fitness.fit == FIT_GOOD)
            exam_note(exam, LAYER_CARD, HEALTH_OK, NULL, "%s",
                      card_label(exam->arena, cards->items[i]));
        else
            exam_note(exam, LAYER_CARD, all_bad ? HEALTH_FAILED : HEALTH_WARNING, fix, "%s",
                      fitness.reason);
    }
}

void check_card(Exam *exam) {
    const Probe *probe = &exam->probe;
    const Cards *cards = &probe->target.cards;
    exam_fact(exam, LAYER_CARD, "gpus", cards_to_json(cards));
    if (!exam->checkup->needs_gpu && cards->len > 0)
        exam_note(exam, LAYER_CARD, HEALTH_WARNING, fix_by_planning(exam, "Bundle a GPU stack."),
                  "this bundle is for the CPU only, so %s goes unused",
                  card_label(exam->arena, cards->items[0]));
    else if (!exam->checkup->needs_gpu)
        exam_note(exam, LAYER_CARD, HEALTH_SKIPPED, NULL, "this bundle is for the CPU only");
    else if (probe->status == GPU_NO_CARD)
        exam_note(exam, LAYER_CARD, HEALTH_FAILED, remedy(exam), "%s",
                  probe_problem(exam->arena, probe));
    else if (cards->len == 0)
        exam_note(exam, LAYER_CARD, HEALTH_SKIPPED, NULL, "only a working driver can name it");
    else
        judge_cards(exam);
}

static void judge_driver(Exam *exam) {
    const Target *target = &exam->probe.target;
    const char *cuda = exam->stack.cuda ? exam->stack.cuda : "for this stack";
    const char *fix = fix_by_planning(exam, "Update the driver, or bundle a stack that suits it.");
    Fitness fitness = driver_fitness(exam->arena, &exam->stack.gpu, cuda, target->driver);
    if (fitness.fit == FIT_GOOD)
        exam_note(exam, LAYER_DRIVER, HEALTH_OK, NULL, "%s",
                  target->driver ? target->driver : "running, of an unknown version");
    else
        exam_note(exam, LAYER_DRIVER, fitness.fit == FIT_BAD ? HEALTH_FAILED : HEALTH_WARNING, fix,
                  "%s", fitness.reason);
    for (size_t i = 0; i < target->cards.len; i++) {
        fitness = card_driver_fitness(exam->arena, &exam->cards, target->cards.items[i],
                                      target->platform, target->driver);
        if (fitness.fit != FIT_GOOD)
            exam_note(exam, LAYER_DRIVER, HEALTH_WARNING,
                      "Install a driver that supports the card.", "%s", fitness.reason);
    }
    if (exam->probe.max_cuda)
        exam_note(exam, LAYER_DRIVER, HEALTH_OK, NULL,
                  "nvidia-smi's \"CUDA Version: %s\" is only a ceiling: the newest CUDA that this "
                  "driver supports in full, not one that is installed. Older ones work too.",
                  exam->probe.max_cuda);
}

void check_driver(Exam *exam) {
    const Probe *probe = &exam->probe;
    exam_fact(exam, LAYER_DRIVER, "driver", json_text(probe->target.driver));
    exam_fact(exam, LAYER_DRIVER, "max_cuda", json_text(probe->max_cuda));
    if (!exam->checkup->needs_gpu)
        exam_note(exam, LAYER_DRIVER, HEALTH_SKIPPED, NULL, "none is needed");
    else if (probe->status == GPU_NO_CARD)
        exam_note(exam, LAYER_DRIVER, HEALTH_SKIPPED, NULL, "there is no card");
    else if (probe->status != GPU_OK)
        exam_note(exam, LAYER_DRIVER, HEALTH_FAILED, remedy(exam), "%s",
                  probe_problem(exam->arena, probe));
    else
        judge_driver(exam);
}

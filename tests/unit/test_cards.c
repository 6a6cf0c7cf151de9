#include "check.h"

#include "core/catalog/cards.h"

static CardTable load(Arena *arena, Err *err) {
    CardTable table;
    CHECK(cards_load(arena, NULL, &table, err), "%s", err->text);
    return table;
}

TEST(names_give_capabilities) {
    static const struct {
        const char *capability, *names;
    } cases[] = {
        {"8.6",
         "RTX 3090|rtx3090|3090|3060ti|GTX 3090|RTX 30|RTX 30 series|RTX 30xx|30系|"
         "RTX 3000 series|ＲＴＸ　３０９０|8.6|８．６|sm_86|compute_86|RTX A6000|A6000|rtxa6000|"
         "Quadro RTX A6000|NVIDIA A10-24Q|RTX 2050|NVIDIA RTX A40...|RTX 3080 10G"},
        {"8.9", "NVIDIA GeForce RTX 4060 Laptop GPU|RTX 6000 Ada|NVIDIA RTX 6000 Ada Generation|"
                "NVIDIA RTX 3500 Ada Generation|RTX 8000 Ada|NVIDIA RTX 4000 ...|4090D|L40S"},
        {"7.5", "Quadro RTX 6000|Quadro T1000 wi...|2080Ti|1660S|T4|NVIDIA TITAN RTX|RTX Titan|"
                "GeForce RTX 208...|Turing"},
        {"7.0", "Tesla V100-SXM2-32GB|V100|Tesla V100-PCIE...|GRID V100D-16Q|TITAN V"},
        {"8.0", "A100|A800|Tesla A100|NVIDIA A100 80GB PCIe|NVIDIA A100-SXM..."},
        {"9.0", "H20|NVIDIA H100 80GB HBM3|sm90"},
        {"12.0", "RTX PRO 6000|NVIDIA RTX PRO 6000 Blackwell Server Edition|sm_120|12.0"},
        {"6.1", "TITAN X (Pascal)|TITAN Xp|GeForce GTX 108...|GTX 1060 6GB|P4000"},
        {"5.2", "GeForce GTX TITAN X|GTX 960"},
        {"5.0", "GTX 960M|Quadro K2200"},
        {"3.5", "Tesla K40m|Tesla K20Xm|GeForce GTX TITAN"},
        {NULL, "RTX 6000|RTX 3000|TITAN X|Titan|GTX TITAN Xp|Quadro 2000|Quadro K2200M|RTX 3095|"
               "A1|11.2|GeForce GTX TIT...|NVIDIA GeForce ...|NVIDIA A10...|GeForce RTX 20...|...|"
               "Radeon RX 6800|NVIDIA|Ampere|\xff"},
    };
    CardTable table = load(arena, err);
    for (size_t i = 0; i < COUNT(cases); i++) {
        for (Str rest = str_from(cases[i].names), piece; str_next(&rest, '|', &piece);) {
            const char *name = str_copy(arena, piece);
            CHECK_TEXT(card_identify(arena, &table, name).compute_capability, cases[i].capability,
                       name);
        }
    }
}

TEST(no_model_is_taken_for_another) {
    CardTable table = load(arena, err);
    for (size_t i = 0; i < table.models.len; i++) {
        const CardModel *model = &table.models.items[i];
        CHECK_TEXT(card_identify(arena, &table, model->name).compute_capability,
                   model->compute_capability, model->name);
        CHECK(card_is_recalled(&table, model->name) == model->recalled, "%s", model->name);
    }
}

TEST(near_misses_get_suggestions) {
    static const struct {
        const char *typed, *meant;
    } cases[] = {
        {"RXT 3090", "RTX 3090"},
        {"RTX 3091", "RTX 3090"},
        {"RTX 6000", "Quadro RTX 6000 or RTX 6000 Ada"},
        {"Radeon RX 6800", NULL},
    };
    CardTable table = load(arena, err);
    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK_TEXT(card_suggest(arena, &table, cases[i].typed), cases[i].meant, cases[i].typed);
}

TEST(drivers_predate_and_drop_cards) {
    static const struct {
        const char *card, *platform, *driver;
        Fit fit;
    } cases[] = {
        {"RTX 3090", "linux-64", "450.80.02", FIT_DOUBTFUL},
        {"RTX 3090", "linux-64", "455", FIT_GOOD},
        {"RTX 3090", "win-64", "455.41", FIT_DOUBTFUL},
        {"RTX 3090", "linux-64", NULL, FIT_GOOD},
        {"K80", "win-64", "474.30", FIT_GOOD},
        {"K80", "linux-64", "495.29", FIT_DOUBTFUL},
        {"unheard of", "linux-64", "390", FIT_GOOD},
    };
    CardTable table = load(arena, err);
    for (size_t i = 0; i < COUNT(cases); i++) {
        Card card = card_identify(arena, &table, cases[i].card);
        Fitness got = card_driver_fitness(arena, &table, card, cases[i].platform, cases[i].driver);
        CHECK(got.fit == cases[i].fit, "%s on %s", cases[i].card, shown(cases[i].driver));
    }
}

RUN_TESTS(USE(names_give_capabilities), USE(no_model_is_taken_for_another),
          USE(near_misses_get_suggestions), USE(drivers_predate_and_drop_cards))

/* What users paste: nvidia-smi's output, a card's name and a framework's log. */
#include "harness.h"

#include "core/base/text.h"
#include "unpack/doctor/explain.h"
#include "unpack/host/smi.h"

void fuzz_one(Arena *arena, Str bytes) {
    static Arena lasting;
    static CardTable cards;
    static LogCatalog logs;
    Err err = {0};
    if (!lasting.blocks)
        REQUIRE(cards_load(&lasting, NULL, &cards, &err) && logs_load(&lasting, NULL, &logs, &err));
    smi_read(arena, &cards, text_decode(arena, bytes));
    LogFindings findings = explain_text(arena, &logs, bytes);
    json_decref(findings_to_json(&findings));
}

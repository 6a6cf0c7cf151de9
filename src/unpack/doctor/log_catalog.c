#include "unpack/doctor/log_catalog.h"

#include "core/base/dotted.h"
#include "core/catalog/section.h"
#include "unpack/doctor/log_pattern.h"

#include <inttypes.h>

/* Stands for the section's "cuda_libraries" in a rule's "libraries". */
#define ALL_CUDA_LIBRARIES "CUDA"

const char *const severity_names[SEVERITY_COUNT] = {
    "fatal", "gpu_unusable", "falls_back_to_cpu", "may_be_fatal", "warning", "harmless"};

static TextList read_patterns(Fields *fields, const json_t *object, const char *key) {
    TextList patterns = field_text_list(fields, object, key);
    for (size_t i = 0; i < patterns.len; i++)
        field_require(fields, pattern_valid(patterns.items[i]), key);
    return patterns;
}

static LogRule read_rule(Fields *fields, const json_t *row, const LogCatalog *catalog) {
    LogRule rule = {.id = field_text(fields, row, "id")};
    rule.rank = field_size(fields, row, "rank");
    rule.severity = (Severity)field_choice(fields, row, "severity", severity_names, SEVERITY_COUNT);
    rule.patterns = read_patterns(fields, row, "patterns");
    rule.details = read_patterns(fields, row, "details");
    rule.fatal_if = read_patterns(fields, row, "fatal_if");
    rule.libraries = field_text_list(fields, row, "libraries");
    rule.explains = field_text_list(fields, row, "explains");
    rule.cause = field_text_list(fields, row, "cause");
    rule.fix = field_text_list(fields, row, "fix");
    if (list_has(&rule.libraries, ALL_CUDA_LIBRARIES))
        list_add_all(fields->arena, &rule.libraries, &catalog->cuda_libraries);
    field_require(fields, rule.patterns.len + rule.libraries.len > 0, "patterns");
    field_require(fields, rule.cause.len > 0, "cause");
    field_require(fields, rule.fix.len > 0 || rule.severity == SEVERITY_HARMLESS, "fix");
    return rule;
}

static const char *read_hex(Fields *fields, const json_t *row, const char *key) {
    Str hex = str_from(field_text(fields, row, key));
    char *bytes = ARENA_NEW(fields->arena, char, hex.len / 2 + 1);
    for (size_t i = 0; i + 1 < hex.len; i += 2) {
        int high = hex_value(hex.ptr[i]), low = hex_value(hex.ptr[i + 1]);
        field_require(fields, high >= 0 && low >= 0, key);
        bytes[i / 2] = (char)(high * 16 + low);
    }
    field_require(fields, bytes[0] != '\0' && hex.len % 2 == 0, key);
    return bytes;
}

static void read_translations(Fields *fields, const json_t *rows, LogCatalog *catalog) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *english = field_text(fields, row, "english");
        const char *text = field_text(fields, row, "text");
        field_require(fields, str_from(text).len > 0, "text");
        VEC_PUSH(fields->arena, &catalog->translations, (Translation){text, english});
        VEC_PUSH(fields->arena, &catalog->translations,
                 (Translation){read_hex(fields, row, "gbk"), english});
    }
}

static int by_rank(const void *left, const void *right) {
    const LogRule *a = left, *b = right;
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : strcmp(a->id, b->id);
}

bool logs_load(Arena *arena, const json_t *newer, LogCatalog *out, Err *err) {
    Fields fields = {.arena = arena};
    const json_t *root = NULL;
    *out = (LogCatalog){0};
    if (!section_load(arena, newer, "logs", &root, err) ||
        !catalog_load(arena, newer, PLATFORM_LINUX, &out->stacks[0], err) ||
        !catalog_load(arena, newer, PLATFORM_WINDOWS, &out->stacks[1], err))
        return false;
    out->missing_patterns = read_patterns(&fields, root, "missing_library");
    out->cuda_libraries = field_text_list(&fields, root, "cuda_libraries");
    out->capability_facts = field_text_list(&fields, root, "capability_facts");
    out->cudnn_facts = field_text_list(&fields, root, "cudnn_facts");
    read_translations(&fields, json_object_get(root, "translations"), out);
    const json_t *rows = field_array(&fields, root, "rules");
    if (!section_check(&fields, "logs", err))
        return false;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        VEC_PUSH(arena, &out->rules, read_rule(&fields, json_array_get(rows, i), out));
        if (!section_check(&fields, "logs", err))
            return err_wrap(err, "rule %zu", i + 1);
    }
    VEC_SORT(&out->rules, by_rank);
    return true;
}

/* A rule for any name at all, "*", comes last whatever its rank. */
const LogRule *logs_rule_for_library(const LogCatalog *catalog, const char *name) {
    const LogRule *general = NULL;
    for (size_t i = 0; i < catalog->rules.len; i++) {
        const LogRule *rule = &catalog->rules.items[i];
        if (list_has(&rule->libraries, "*"))
            general = rule;
        else if (patterns_match(&rule->libraries, name))
            return rule;
    }
    return general;
}

const char *logs_fact_value(Arena *arena, const LogCatalog *catalog, const char *name,
                            const char *captured) {
    uint64_t number = 0;
    if (!str_to_u64(str_from(captured), &number))
        return captured;
    if (list_has(&catalog->capability_facts, name))
        return str_format(arena, "%" PRIu64 ".%" PRIu64, number / 10, number % 10);
    if (!list_has(&catalog->cudnn_facts, name))
        return captured;
    uint64_t major = number < 10000 ? 1000 : 10000; /* cuDNN 9 added a digit */
    return str_format(arena, "%" PRIu64 ".%" PRIu64 ".%" PRIu64, number / major,
                      number % major / 100, number % 100);
}

/* libcudnn_ops_infer.so.8 and cudnn64_8.dll give "8". */
static const char *cudnn_major(Arena *arena, const char *library) {
    Str name = str_from(library), before, after;
    if (!str_has(name, "cudnn") ||
        (!str_cut(name, ".so.", &before, &after) && !str_cut(name, "64_", &before, &after)))
        return NULL;
    Str digits = str_take_while(&after, is_digit);
    return digits.len ? str_copy(arena, digits) : NULL;
}

static TextList toolkits_with(Arena *arena, const LogCatalog *catalog, const char *name) {
    TextList series = {0};
    for (size_t i = 0; i < COUNT(catalog->stacks); i++)
        for (size_t j = 0; j < catalog->stacks[i].cuda.len; j++)
            if (list_has(&catalog->stacks[i].cuda.items[j].libraries, name))
                list_add_once(arena, &series, catalog->stacks[i].cuda.items[j].series);
    return series;
}

/* A name that no toolkit in the catalog has rules none out. */
static TextList toolkits_with_all(Arena *arena, const LogCatalog *catalog, const TextList *names) {
    TextList common = {0};
    bool first = true;
    for (size_t i = 0; i < names->len; i++) {
        TextList own = toolkits_with(arena, catalog, names->items[i]), both = {0};
        if (own.len == 0)
            continue;
        for (size_t j = 0; j < own.len; j++)
            if (first || list_has(&common, own.items[j]))
                list_add(arena, &both, own.items[j]);
        common = both;
        first = false;
    }
    return common;
}

static const char *span(Arena *arena, const TextList *series) {
    if (series->len <= 1)
        return series->len ? series->items[0] : NULL;
    return msg_format(arena, series->len == 2 ? N_("%s or %s") : N_("%s to %s"), series->items[0],
                      series->items[series->len - 1]);
}

static bool is_built_for(const Release *release, const TextList *toolkits, const char *cudnn) {
    for (size_t i = 0; i < release->builds.len; i++) {
        const Build *build = &release->builds.items[i];
        if (list_has(toolkits, build->cuda) &&
            (!cudnn || !build->cudnn || dotted_agree(build->cudnn, cudnn)))
            return true;
    }
    return false;
}

LibraryOwners logs_library_owners(Arena *arena, const LogCatalog *catalog, const TextList *names) {
    TextList toolkits = toolkits_with_all(arena, catalog, names), releases = {0};
    LibraryOwners owners = {.cuda = span(arena, &toolkits)};
    for (size_t i = 0; i < names->len && !owners.cudnn; i++)
        owners.cudnn = cudnn_major(arena, names->items[i]);
    bool windows = names->len > 0 && str_ends(str_from(names->items[0]), ".dll");
    const Family *tensorflow = &catalog->stacks[windows].families[FAMILY_TENSORFLOW];
    for (size_t i = 0; i < tensorflow->releases.len; i++) {
        const Release *release = &tensorflow->releases.items[i];
        if ((!windows || release->gpu_on_windows) && is_built_for(release, &toolkits, owners.cudnn))
            list_add_once(arena, &releases, release->series);
    }
    owners.tensorflow = span(arena, &releases);
    return owners;
}

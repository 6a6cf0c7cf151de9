#include "core/catalog/cards.h"

#include "core/base/dotted.h"
#include "core/base/text.h"
#include "core/catalog/section.h"
#include "core/model/target.h"

static void read_architectures(Fields *fields, const json_t *rows, CardTable *table) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i), *first = json_object_get(row, "first_driver");
        Architecture architecture = {
            .compute_capability = field_text(fields, row, "compute_capability"),
            .name = field_text(fields, row, "name"),
            .last_branch = field_optional_dotted(fields, row, "last_branch"),
        };
        for (size_t k = 0; k < PLATFORM_COUNT; k++)
            architecture.first_driver[k] =
                field_optional_dotted(fields, first, platforms[k].catalog_name);
        field_require(fields, dotted_valid(architecture.compute_capability), "compute_capability");
        VEC_PUSH(fields->arena, &table->architectures, architecture);
    }
    field_require(fields, table->architectures.len > 0, "architectures");
}

static void read_models(Fields *fields, const json_t *rows, CardTable *table) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *capability = field_text(fields, row, "compute_capability");
        bool recalled = text_equal(field_text(fields, row, "source"), "recalled");
        TextList names = field_text_list(fields, row, "models");
        field_require(fields, dotted_valid(capability), "compute_capability");
        for (size_t j = 0; j < names.len; j++)
            VEC_PUSH(fields->arena, &table->models,
                     (CardModel){.name = names.items[j],
                                 .compute_capability = capability,
                                 .recalled = recalled});
    }
}

static void read_early_cuda(Fields *fields, const json_t *rows, CardTable *table) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        EarlyCuda early = {.series = field_text(fields, row, "series")};
        for (size_t k = 0; k < PLATFORM_COUNT; k++)
            early.driver[k] = field_text(fields, row, platforms[k].catalog_name);
        VEC_PUSH(fields->arena, &table->early_cuda, early);
    }
}

bool cards_load(Arena *arena, const json_t *newer, CardTable *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Fields fields = {.arena = arena};
    const json_t *root = NULL;
    *out = (CardTable){0};
    if (!section_load(&scratch, newer, "gpus", &root, err))
        return false;
    read_architectures(&fields, field_array(&fields, root, "architectures"), out);
    read_models(&fields, field_array(&fields, root, "cards"), out);
    read_early_cuda(&fields, json_object_get(root, "early_cuda"), out);
    if (json_object_get(root, "other_makers"))
        out->other_makers = section_groups(&fields, root, "other_makers");
    return section_check(&fields, "gpus", err);
}

/* Removes `start`, whatever spaces either side has. */
static bool eat_letters(Str *words, Str start) {
    Str rest = *words;
    for (size_t i = 0; i < start.len; i++) {
        if (start.ptr[i] == ' ')
            continue;
        rest = str_trim_start(rest);
        if (rest.len == 0 || rest.ptr[0] != start.ptr[i])
            return false;
        rest = str_skip(rest, 1);
    }
    *words = rest;
    return true;
}

/* Lower-case runs of letters and of digits, without the words that tell no two cards apart:
 * "NVIDIA GeForce RTX3060Ti" gives "rtx 3060 ti". */
static Str words_of(Arena *arena, const char *name) {
    static const char *const makers[] = {"nvidia", "geforce", "tesla", "grid"};
    AUTO(buf_free) Buf out = {0};
    Str rest = str_from(text_make_utf8(arena, str_from(name)));
    char last = ' ';
    for (uint32_t code = 0; utf8_next(&rest, &code);) {
        code -= code >= 0xff01 && code <= 0xff5e ? 0xfee0 : 0; /* the full-width forms */
        char c = to_lower((char)(code < 0x80 ? code : ' '));
        if (is_alnum(c) && (!is_alnum(last) || is_digit(last) != is_digit(c)))
            buf_add_char(&out, ' ');
        if (is_alnum(c))
            buf_add_char(&out, c);
        last = c;
    }
    Str words = buf_str(&out);
    for (size_t i = 0; i < COUNT(makers); i++)
        eat_letters(&words, str_from(makers[i]));
    return str_from(str_copy(arena, str_trim(words)));
}

bool card_name_is_cut(const char *name) {
    Str text = str_trim(str_from(name));
    return str_ends(text, "...") || str_ends(text, "\xe2\x80\xa6");
}

static bool eat_brand(Str *words) {
    return str_eat(words, "quadro ") || str_eat(words, "rtx ") || str_eat(words, "gtx ") ||
           str_eat(words, "gt ");
}

static bool is_not_digit(char c) { return !is_digit(c); }

/* How much of `typed` names `model`; zero if it is another card. Words such as "laptop" or
 * "sxm 2" may follow, but not the "m" or "a" of a notebook's card, which is often another chip. */
static size_t named_length(Str typed, Str model) {
    Str rest = typed, next = {0};
    if (!eat_letters(&rest, model) || (rest.len > 0 && rest.ptr[0] != ' '))
        return 0;
    size_t length = typed.len - rest.len;
    if (!str_next_word(&rest, " ", &next))
        return length;
    bool other_titan = str_all(model, is_not_digit) && !str_all(next, is_digit);
    return other_titan || str_is(next, "m") || str_is(next, "a") ? 0 : length;
}

/* People leave out the brand and the architecture: "6000" may be any card of that number. */
static size_t loosely_named_length(Str typed, Str model) {
    size_t longest = 0;
    do {
        Str bare = model;
        longest = MAX(longest, named_length(typed, model));
        if (str_eat_end(&bare, " ada") || str_eat_end(&bare, " blackwell") ||
            str_eat_end(&bare, " pascal"))
            longest = MAX(longest, named_length(typed, bare));
    } while (eat_brand(&model) && !str_is(model, "titan"));
    return longest;
}

typedef VEC(CardModel) Models;

static Models models_named(Arena *arena, const CardTable *table, Str typed, bool cut) {
    Models found = {0};
    size_t longest = 1;
    for (size_t i = 0; i < table->models.len; i++) {
        Str model = words_of(arena, table->models.items[i].name), rest = model;
        size_t length = cut ? named_length(typed, model) > 0 || eat_letters(&rest, typed)
                            : loosely_named_length(typed, model);
        if (length > longest)
            found.len = 0;
        longest = MAX(longest, length);
        if (length == longest)
            VEC_PUSH(arena, &found, table->models.items[i]);
    }
    return found;
}

/* An architecture's name outranks the number: "RTX 8000 Ada" is no Quadro RTX 8000. */
static Models within_architecture(Arena *arena, const CardTable *table, Str typed, Models named) {
    const char *padded = str_format(arena, " %.*s ", STR_ARG(typed));
    Models generation = {0}, both = {0};
    for (size_t i = 0; i < table->architectures.len; i++) {
        const Architecture *row = &table->architectures.items[i];
        if (!strstr(padded, str_format(arena, " %s ", str_lower(arena, str_from(row->name)))))
            continue;
        VEC_PUSH(arena, &generation,
                 (CardModel){.name = row->compute_capability,
                             .compute_capability = row->compute_capability,
                             .recalled = false});
        for (size_t j = 0; j < named.len; j++)
            if (text_equal(named.items[j].compute_capability, row->compute_capability))
                VEC_PUSH(arena, &both, named.items[j]);
    }
    return both.len > 0 ? both : generation.len > 0 ? generation : named;
}

static Models candidates(Arena *arena, const CardTable *table, const char *name) {
    Str typed = words_of(arena, name), bare = typed;
    bool cut = card_name_is_cut(name);
    Models named = models_named(arena, table, typed, cut);
    /* The wrong brand is common, as in "GTX 3090" and "Quadro A6000". But a Quadro with only a
     * number is an old card of its own, and among Titans the brand tells the generation. */
    bool quadro = str_starts(typed, "quadro");
    if (named.len == 0 && eat_brand(&bare) && bare.len > 0 && is_digit(bare.ptr[0]) != quadro)
        named = models_named(arena, table, bare, cut);
    return within_architecture(arena, table, typed, named);
}

static const char *agreed_capability(const Models *models) {
    for (size_t i = 1; i < models->len; i++)
        if (!text_equal(models->items[i].compute_capability, models->items[0].compute_capability))
            return NULL;
    return models->len > 0 ? models->items[0].compute_capability : NULL;
}

static const Architecture *architecture_of(const CardTable *table, const char *capability) {
    for (size_t i = 0; capability && i < table->architectures.len; i++)
        if (dotted_compare(table->architectures.items[i].compute_capability, capability) == 0)
            return &table->architectures.items[i];
    return NULL;
}

/* Only a known capability counts, or one past the table, so that CUDA's "11.2" is not one. */
static const char *bare_capability(Arena *arena, const CardTable *table, Str words) {
    bool labelled = str_eat(&words, "sm ") || str_eat(&words, "compute capability ") ||
                    str_eat(&words, "compute ") || str_eat(&words, "cc ");
    Str major, minor;
    if (!str_cut(words, " ", &major, &minor) && labelled && words.len > 1) {
        major = str_head(words, words.len - 1);
        minor = str_skip(words, major.len);
    }
    const char *capability = str_format(arena, "%.*s.%.*s", STR_ARG(major), STR_ARG(minor));
    if (major.len > 2 || minor.len != 1 || !dotted_valid(capability))
        return NULL;
    const Architecture *newest = &table->architectures.items[table->architectures.len - 1];
    bool is_later = dotted_compare(capability, newest->compute_capability) > 0;
    return labelled || is_later || architecture_of(table, capability) ? capability : NULL;
}

Card card_identify(Arena *arena, const CardTable *table, const char *name) {
    AUTO(arena_free) Arena scratch = {0};
    const char *bare = bare_capability(&scratch, table, words_of(&scratch, name));
    if (bare)
        return (Card){.compute_capability = str_copy(arena, str_from(bare))};
    Models found = candidates(&scratch, table, name);
    return (Card){name, agreed_capability(&found)};
}

bool card_is_recalled(const CardTable *table, const char *name) {
    AUTO(arena_free) Arena scratch = {0};
    Models found = candidates(&scratch, table, name);
    for (size_t i = 0; i < found.len; i++)
        if (!found.items[i].recalled)
            return false;
    return found.len > 0;
}

static const char *spelling_of(Arena *arena, Str words) {
    return str_replace(arena, words, " ", "");
}

const char *card_suggest(Arena *arena, const CardTable *table, const char *name) {
    AUTO(arena_free) Arena scratch = {0};
    TextList names = {0}, spellings = {0};
    if (card_name_is_cut(name))
        return NULL;
    Models found = candidates(&scratch, table, name);
    for (size_t i = 0; i < found.len; i++)
        list_add(&scratch, &names, found.items[i].name);
    if (names.len > 0)
        return msg_join(arena, &names, " or ");
    for (size_t i = 0; i < table->models.len; i++) {
        Str words = words_of(&scratch, table->models.items[i].name);
        do {
            list_add(&scratch, &names, table->models.items[i].name);
            list_add(&scratch, &spellings, spelling_of(&scratch, words));
        } while (eat_brand(&words));
    }
    Str typed = str_from(spelling_of(&scratch, words_of(&scratch, name)));
    const char *near = typed.len > 2 ? text_suggest(typed, spellings.items, spellings.len) : NULL;
    for (size_t i = 0; i < spellings.len; i++)
        if (spellings.items[i] == near)
            return names.items[i];
    return NULL;
}

Fitness card_driver_fitness(Arena *arena, const CardTable *table, Card card, const char *platform,
                            const char *driver) {
    const Architecture *row = architecture_of(table, card.compute_capability);
    if (!row || !driver)
        return (Fitness){.fit = FIT_GOOD};
    const char *first = row->first_driver[platform_index(platform_named(platform))];
    if (dotted_is_older(driver, first))
        return (Fitness){
            FIT_DOUBTFUL,
            msg_format(arena,
                       "driver %s is probably too old for %s, which was released with driver %s",
                       driver, card_label(arena, card), first)};
    /* A branch has ten numbers: 470 runs on as 471 to 475 on Windows. */
    if (row->last_branch && dotted_part(driver, 0) / 10 > dotted_part(row->last_branch, 0) / 10)
        return (Fitness){FIT_DOUBTFUL,
                         msg_format(arena,
                                    "driver %s probably no longer runs %s: branch %s was the last "
                                    "for %s cards",
                                    driver, card_label(arena, card), row->last_branch, row->name)};
    return (Fitness){.fit = FIT_GOOD};
}

#include "builder/input/conda/selector.h"

#include "core/base/limits.h"

typedef struct {
    Str rest;
    bool failed, has_known_word;
} Selector;

static bool is_word_char(char c) { return is_alnum(c) || c == '_'; }

static bool eat_word(Selector *selector, const char *word) {
    Str ahead = str_trim_start(selector->rest);
    if (!str_is_any_case(str_take_while(&ahead, is_word_char), word))
        return false;
    selector->rest = ahead;
    return true;
}

static bool word_holds(const char *word, const Platform *platform) {
    AUTO(arena_free) Arena scratch = {0};
    Str name = str_from(platform->name), system = str_take_until(&name, "-");
    return str_is(system, word) || text_equal(word, platform->cpu) ||
           text_equal(word, str_replace(&scratch, str_from(platform->name), "-", "")) ||
           (text_equal(word, "unix") && !platform->system->is_windows) ||
           (text_equal(word, "x86") && str_starts(str_from(platform->cpu), word));
}

static PlatformSet take_word(Selector *selector) {
    AUTO(arena_free) Arena scratch = {0};
    const char *word = str_lower(&scratch, str_take_while(&selector->rest, is_word_char));
    Str python = str_from(word);
    PlatformSet set = 0;
    for (size_t i = 0; i < PLATFORM_COUNT; i++)
        set |= word_holds(word, &platforms[i]) ? platform_bit(&platforms[i]) : 0;
    bool is_known = set || list_has(&LIST_OF("osx", "osx64", "win32", "linux32", "arm64", "armv7l",
                                             "ppc64le", "s390x"),
                                    word);
    selector->has_known_word |= is_known || (str_eat(&python, "py") && str_all(python, is_digit));
    selector->failed |= !is_known;
    return set;
}

static PlatformSet take_alternatives(Selector *selector, size_t depth);

static PlatformSet take_term(Selector *selector, size_t depth) {
    PlatformSet flipped = 0;
    while (eat_word(selector, "not"))
        flipped ^= ALL_PLATFORMS;
    selector->rest = str_trim_start(selector->rest);
    if (depth >= LIMIT_NESTING || !str_eat(&selector->rest, "("))
        return take_word(selector) ^ flipped;
    PlatformSet set = take_alternatives(selector, depth + 1);
    selector->rest = str_trim_start(selector->rest);
    selector->failed |= !str_eat(&selector->rest, ")");
    return set ^ flipped;
}

static PlatformSet take_alternatives(Selector *selector, size_t depth) {
    PlatformSet any = 0;
    do {
        PlatformSet all = ALL_PLATFORMS;
        do
            all &= take_term(selector, depth);
        while (eat_word(selector, "and"));
        any |= all;
    } while (eat_word(selector, "or"));
    return any;
}

bool selector_parse(Str expression, PlatformSet *skipped_on, Err *err) {
    Selector selector = {.rest = expression};
    *skipped_on = ALL_PLATFORMS ^ take_alternatives(&selector, 0);
    if (!selector.failed && str_trim(selector.rest).len == 0)
        return true;
    err_set(err, ERR_INPUT, "the selector '%.*s' asks about more than the platform",
            STR_ARG(expression));
    return err_hint(err, "use only words such as linux, win and osx, with and, or and not");
}

bool selector_of_line(Str line, PlatformSet *skipped_on, Err *err) {
    Str before, comment;
    *skipped_on = 0;
    if (!str_cut(line, " #", &before, &comment) && !str_cut(line, "\t#", &before, &comment))
        return true;
    comment = str_trim(comment);
    if (!str_eat_end(&comment, "]") || !str_cut_last(comment, '[', &before, &comment))
        return true;
    Selector trial = {.rest = comment};
    take_alternatives(&trial, 0);
    /* After other words, brackets are a selector only if they can be nothing else. */
    bool is_selector = trial.has_known_word &&
                       (before.len == 0 || (!trial.failed && str_trim(trial.rest).len == 0));
    return !is_selector || selector_parse(comment, skipped_on, err);
}

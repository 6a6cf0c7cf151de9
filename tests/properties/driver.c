/* Answers questions about versions, specifiers, markers and wheel names, for test_packaging.py.
 * Each line of the file is a kind and its arguments, between "|"; each gets one line back. */
#include "builder/sources/pypi/tags.h"
#include "core/os/file.h"

#include <inttypes.h>
#include <stdio.h>

#define WORDS_MAX 5

/* Its place against a second version, and whether it is a pre-release. */
static const char *answer_version(Arena *arena, const Str *words) {
    Version a, b;
    if (!version_parse(words[0], &a) || !version_parse(words[1], &b))
        return NULL;
    return str_format(arena, "%d %d", COMPARE(version_compare(&a, &b), 0),
                      version_is_prerelease(&a));
}

static const char *answer_specifier(Arena *arena, const Str *words) {
    Specifier specifier;
    Version version;
    if (!specifier_parse(arena, words[0], &specifier) || !version_parse(words[1], &version))
        return NULL;
    return specifier_admits(&specifier, &version) ? "yes" : "no";
}

/* No glibc means Windows. */
static Python python_from(Arena *arena, Str version, Str glibc) {
    return (Python){str_copy(arena, version),
                    platform_named(glibc.len ? PLATFORM_LINUX : PLATFORM_WINDOWS),
                    glibc.len ? str_copy(arena, glibc) : NULL};
}

static const char *answer_marker(Arena *arena, const Str *words) {
    Python python = python_from(arena, words[1], words[2]);
    bool holds = false;
    if (!marker_evaluate(words[0], &python, project_name(arena, words[3]), &holds))
        return NULL;
    return holds ? "yes" : "no";
}

static const char *answer_wheel(Arena *arena, const Str *words) {
    Python python = python_from(arena, words[1], words[2]);
    WheelName name;
    if (!wheel_name_parse(words[0], &name))
        return NULL;
    uint64_t rank = wheel_rank(&name, &python);
    return rank == WHEEL_UNFIT ? "unfit" : str_format(arena, "%" PRIu64, rank);
}

static bool answer(Str line) {
    static const struct {
        const char *kind;
        const char *(*answer)(Arena *arena, const Str *words); /* NULL for malformed input */
    } kinds[] = {{"version", answer_version},
                 {"specifier", answer_specifier},
                 {"marker", answer_marker},
                 {"wheel", answer_wheel}};
    AUTO(arena_free) Arena scratch = {0};
    Str words[WORDS_MAX];
    for (size_t i = 0; i < WORDS_MAX; i++)
        str_cut(line, "|", &words[i], &line);
    for (size_t i = 0; i < COUNT(kinds); i++) {
        if (str_is(words[0], kinds[i].kind)) {
            const char *text = kinds[i].answer(&scratch, words + 1);
            return puts(text ? text : "invalid") >= 0;
        }
    }
    return false;
}

int main(int count, char **arguments) {
    AUTO(arena_free) Arena arena = {0};
    Err err = {0};
    Str text;
    if (count != 2 || !os_read_file(&arena, arguments[1], GIB, &text, &err)) {
        fprintf(stderr, "usage: properties-driver QUESTIONS\n%s\n", err.text);
        return 2;
    }
    for (Str line; str_next(&text, '\n', &line);)
        if (!answer(line))
            return 1;
    return 0;
}

#include "builder/sources/conda/version.h"

#define SEPARATORS "._-"

typedef struct {
    Str epoch, main, local;
} VersionParts;

/* In rising order. */
typedef enum { ATOM_DEV, ATOM_WORD, ATOM_NUMBER, ATOM_POST } AtomKind;

typedef struct {
    AtomKind kind;
    Str text;
} Atom;

/* One part between separators, read as runs of digits and of letters. */
typedef struct {
    Str rest;
    bool started;
} VersionSegment;

static VersionParts split(Str version) {
    VersionParts parts;
    if (!str_cut(version, "!", &parts.epoch, &version)) {
        version = parts.epoch;
        parts.epoch = STR("");
    }
    str_cut(version, "+", &parts.main, &parts.local);
    return parts;
}

bool conda_version_valid(Str version) {
    VersionParts parts = split(version);
    return str_all(parts.epoch, is_digit) && parts.main.len > 0 && is_alnum(parts.main.ptr[0]) &&
           str_all(parts.main, is_name_char) && str_all(parts.local, is_name_char);
}

/* A final underscore is a letter of the last segment, as in openssl's "1.1.1_". */
static VersionSegment next_segment(Str *rest) {
    Str text = str_take_until(rest, SEPARATORS);
    if (rest->len == 1 && rest->ptr[0] != '.')
        text.len++;
    *rest = str_skip(*rest, 1);
    return (VersionSegment){text, false};
}

static bool is_not_digit(char c) { return !is_digit(c); }

/* A segment starts with a number, if only an implied zero, and goes on with zeros for ever. */
static Atom next_atom(VersionSegment *segment) {
    bool number = !segment->started || segment->rest.len == 0 || is_digit(segment->rest.ptr[0]);
    segment->started = true;
    if (number)
        return (Atom){ATOM_NUMBER, str_take_while(&segment->rest, is_digit)};
    Str word = str_take_while(&segment->rest, is_not_digit);
    return (Atom){str_is_any_case(word, "dev")    ? ATOM_DEV
                  : str_is_any_case(word, "post") ? ATOM_POST
                                                  : ATOM_WORD,
                  word};
}

static int compare_atoms(Atom a, Atom b) {
    if (a.kind != b.kind)
        return COMPARE(a.kind, b.kind);
    return a.kind == ATOM_NUMBER ? str_compare_digits(a.text, b.text)
                                 : str_compare_any_case(a.text, b.text);
}

static int compare_segments(VersionSegment a, VersionSegment b) {
    int order = 0;
    while (order == 0 && (a.rest.len || b.rest.len))
        order = compare_atoms(next_atom(&a), next_atom(&b));
    return order;
}

static int compare_lists(Str a, Str b) {
    int order = 0;
    while (order == 0 && (a.len || b.len))
        order = compare_segments(next_segment(&a), next_segment(&b));
    return order;
}

int conda_version_compare(Str a, Str b) {
    VersionParts left = split(a), right = split(b);
    int order = str_compare_digits(left.epoch, right.epoch);
    order = order ? order : compare_lists(left.main, right.main);
    return order ? order : compare_lists(left.local, right.local);
}

static bool segment_starts(VersionSegment segment, VersionSegment prefix) {
    while (prefix.rest.len > 0) {
        Atom have = next_atom(&segment), requested = next_atom(&prefix);
        if (prefix.rest.len == 0 && requested.kind == ATOM_WORD)
            have.text = str_head(have.text, requested.text.len);
        if (compare_atoms(have, requested) != 0)
            return false;
    }
    return true;
}

static bool list_starts(Str list, Str prefix) {
    for (;;) {
        VersionSegment have = next_segment(&list), requested = next_segment(&prefix);
        if (prefix.len == 0)
            return segment_starts(have, requested);
        if (compare_segments(have, requested) != 0)
            return false;
    }
}

bool conda_version_starts(Str version, Str prefix) {
    VersionParts have = split(version), requested = split(prefix);
    if (str_compare_digits(have.epoch, requested.epoch) != 0)
        return false;
    if (requested.local.len == 0)
        return list_starts(have.main, requested.main);
    return compare_lists(have.main, requested.main) == 0 &&
           list_starts(have.local, requested.local);
}

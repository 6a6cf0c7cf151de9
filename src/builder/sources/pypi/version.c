#include "builder/sources/pypi/version.h"

#define SEPARATORS "-_."

static bool eat_separator(Str *rest) {
    bool found = rest->len > 0 && is_one_of(rest->ptr[0], SEPARATORS);
    *rest = str_skip(*rest, found);
    return found;
}

/* Takes a label such as ".post2" if it is next; the separators and the number are optional. */
static bool eat_label(Str *rest, const char *label, Str *number) {
    Str ahead = *rest;
    eat_separator(&ahead);
    if (!str_is_any_case(str_head(ahead, strlen(label)), label))
        return false;
    *rest = str_skip(ahead, strlen(label));
    eat_separator(rest);
    *number = str_take_while(rest, is_digit);
    return true;
}

static bool eat_before_number(Str *rest, char mark) {
    bool found = rest->len >= 2 && rest->ptr[0] == mark && is_digit(rest->ptr[1]);
    *rest = str_skip(*rest, found);
    return found;
}

static void take_suffixes(Str *rest, Version *version) {
    static const struct {
        const char *label;
        Phase phase;
    } phases[] = {{"alpha", PHASE_ALPHA},  {"a", PHASE_ALPHA},           {"beta", PHASE_BETA},
                  {"b", PHASE_BETA},       {"preview", PHASE_CANDIDATE}, {"pre", PHASE_CANDIDATE},
                  {"rc", PHASE_CANDIDATE}, {"c", PHASE_CANDIDATE}};
    for (size_t i = 0; i < COUNT(phases) && version->phase == PHASE_FINAL; i++)
        if (eat_label(rest, phases[i].label, &version->pre))
            version->phase = phases[i].phase;
    if (eat_before_number(rest, '-')) {
        version->post = str_take_while(rest, is_digit);
        version->has_post = true;
    } else {
        version->has_post = eat_label(rest, "post", &version->post) ||
                            eat_label(rest, "rev", &version->post) ||
                            eat_label(rest, "r", &version->post);
    }
    version->has_dev = eat_label(rest, "dev", &version->dev);
}

/* Nearly every release has four small numbers at most, or starts with a date. */
static uint64_t order_of(Str release) {
    static const unsigned widths[] = {25, 13, 13, 12};
    uint64_t order = 1;
    size_t at = 0;
    for (size_t part = 0; part < COUNT(widths); part++, at++) {
        uint64_t number = 0;
        for (; at < release.len && release.ptr[at] != '.'; at++) {
            number = number * 10 + (uint64_t)(release.ptr[at] - '0');
            if (number >> widths[part])
                return 0;
        }
        order = order << widths[part] | number;
    }
    return at > release.len ? order : 0;
}

bool version_parse(Str text, Version *out) {
    Str rest = str_trim(text);
    *out = (Version){.text = rest, .phase = PHASE_FINAL};
    rest = str_skip(rest, rest.len > 0 && to_lower(rest.ptr[0]) == 'v');
    Str start = rest, number = str_take_while(&rest, is_digit);
    if (number.len > 0 && str_eat(&rest, "!")) {
        out->epoch = number;
        start = rest;
        number = str_take_while(&rest, is_digit);
    }
    if (number.len == 0)
        return false;
    while (eat_before_number(&rest, '.'))
        str_take_while(&rest, is_digit);
    out->release = str_head(start, start.len - rest.len);
    out->order = out->epoch.len == 0 ? order_of(out->release) : 0;
    if (rest.len == 0)
        return true;
    take_suffixes(&rest, out);
    if (str_eat(&rest, "+")) {
        out->local = rest;
        do {
            if (str_take_while(&rest, is_alnum).len == 0)
                return false;
        } while (eat_separator(&rest));
    }
    return rest.len == 0;
}

bool version_is_prerelease(const Version *version) {
    return version->phase != PHASE_FINAL || version->has_dev;
}

/* Without its leading zeros. */
static Str next_number(Str *release) {
    size_t start = 0;
    while (start < release->len && release->ptr[start] == '0')
        start++;
    size_t end = start;
    while (end < release->len && release->ptr[end] != '.')
        end++;
    Str number = end > start ? (Str){release->ptr + start, end - start} : STR("");
    *release = end < release->len ? (Str){release->ptr + end + 1, release->len - end - 1} : STR("");
    return number;
}

static int compare_next_numbers(Str *left, Str *right) {
    Str a = next_number(left), b = next_number(right);
    for (size_t i = 0; a.len == b.len && i < a.len; i++)
        if (a.ptr[i] != b.ptr[i])
            return COMPARE(a.ptr[i], b.ptr[i]);
    return COMPARE(a.len, b.len);
}

static int compare_numbers(Str a, Str b) {
    int order = 0;
    while (order == 0 && (a.len || b.len))
        order = compare_next_numbers(&a, &b);
    return order;
}

/* 1.0.dev1 comes before 1.0a1. */
static int phase_rank(const Version *version) {
    bool only_dev = version->phase == PHASE_FINAL && !version->has_post && version->has_dev;
    return only_dev ? -1 : (int)version->phase;
}

static int compare_releases(const Version *a, const Version *b) {
    int order = compare_numbers(a->epoch, b->epoch);
    return order ? order : compare_numbers(a->release, b->release);
}

static int compare_public(const Version *a, const Version *b) {
    int order = a->order && b->order ? COMPARE(a->order, b->order) : compare_releases(a, b);
    order = order ? order : COMPARE(phase_rank(a), phase_rank(b));
    order = order ? order : compare_numbers(a->pre, b->pre);
    order = order ? order : COMPARE(a->has_post, b->has_post);
    order = order ? order : compare_numbers(a->post, b->post);
    order = order ? order : COMPARE(b->has_dev, a->has_dev);
    return order ? order : compare_numbers(a->dev, b->dev);
}

static int compare_local_part(Str a, Str b) {
    bool a_numeric = str_all(a, is_digit), b_numeric = str_all(b, is_digit);
    if (a_numeric || b_numeric)
        return a_numeric && b_numeric ? str_compare_digits(a, b) : COMPARE(a_numeric, b_numeric);
    return str_compare_any_case(a, b);
}

int version_compare(const Version *a, const Version *b) {
    int order = compare_public(a, b);
    for (Str left = a->local, right = b->local, x, y; order == 0 && (left.len || right.len);) {
        bool has_left = str_next_word(&left, SEPARATORS, &x);
        bool has_right = str_next_word(&right, SEPARATORS, &y);
        order = has_left && has_right ? compare_local_part(x, y) : COMPARE(has_left, has_right);
    }
    return order;
}

static Str take_bound(Str *rest, Operator op) {
    *rest = str_trim_start(*rest);
    if (op == OP_IDENTICAL)
        return str_take_until(rest, " \t;)");
    Str text = str_take_until(rest, ", \t<>=~");
    if (str_ends(text, "!") && str_starts(*rest, "=")) { /* the start of a "!=" with no comma */
        text.len--;
        *rest = (Str){rest->ptr - 1, rest->len + 1};
    }
    return text;
}

/* Clears `*standard` if it reads something that PEP 440 does not allow. */
static bool parse_comparison(Str *rest, Comparison *out, bool *standard) {
    static const char *const spellings[] = {"===", "~=", "==", "!=", "<=", ">=", "<", ">"};
    size_t op = 0;
    while (op < COUNT(spellings) && !str_eat(rest, spellings[op]))
        op++;
    if (op == COUNT(spellings))
        return false;
    Str typed = take_bound(rest, (Operator)op), text = typed;
    *out = (Comparison){.op = (Operator)op};
    if (op == OP_IDENTICAL) /* any text will do, but its numbers are of use where it has them */
        return version_parse(text, &out->version) || text.len > 0;
    bool is_equality = op == OP_EQUAL || op == OP_NOT_EQUAL;
    while (str_eat_end(&text, ".*") || str_eat_end(&text, "*"))
        out->wildcard = is_equality;
    if (!version_parse(text, &out->version))
        return false;
    Str release = out->version.release;
    bool is_series = str_is(str_skip(typed, (size_t)(release.ptr - typed.ptr) + release.len), ".*");
    if (text.len < typed.len ? !is_equality || !is_series : !is_equality && out->version.local.len)
        *standard = false;
    return op != OP_COMPATIBLE || str_has(release, ".");
}

bool comparison_parse_strictly(Str text, Comparison *out) {
    bool standard = true;
    text = str_trim(text);
    return parse_comparison(&text, out, &standard) && standard && text.len == 0;
}

bool specifier_parse(Arena *arena, Str text, Specifier *out) {
    *out = (Specifier){0};
    for (Str rest; str_next(&text, ',', &rest);) {
        for (rest = str_trim(rest); rest.len > 0; rest = str_trim_start(rest)) {
            Comparison comparison;
            bool standard = true;
            if (!parse_comparison(&rest, &comparison, &standard))
                return false;
            VEC_PUSH(arena, out, comparison);
        }
    }
    return true;
}

static bool has_release_prefix(const Version *version, Str epoch, Str prefix) {
    for (Str release = version->release; prefix.len > 0;)
        if (compare_next_numbers(&release, &prefix) != 0)
            return false;
    return str_compare_digits(version->epoch, epoch) == 0;
}

static bool equals(const Comparison *comparison, const Version *version) {
    const Version *named = &comparison->version;
    if (comparison->wildcard)
        return has_release_prefix(version, named->epoch, named->release);
    return (named->local.len ? version_compare(version, named) : compare_public(version, named)) ==
           0;
}

/* "<2.0" leaves out 2.0's own pre-releases, so its bound is in effect 2.0.dev0. */
static bool is_below(const Version *version, Version bound) {
    if (!version_is_prerelease(&bound))
        bound.has_dev = true;
    return compare_public(version, &bound) < 0;
}

/* ">2.0" leaves out 2.0's own post-releases. */
static bool is_above(Version version, const Version *bound) {
    if (version.has_post && !bound->has_post && !bound->has_dev) {
        version.has_post = version.has_dev = false;
        version.post = version.dev = STR("");
    }
    return compare_public(&version, bound) > 0;
}

bool comparison_admits(const Comparison *comparison, const Version *version) {
    const Version *named = &comparison->version;
    Str series, last;
    switch (comparison->op) {
    case OP_IDENTICAL:
        return str_compare_any_case(version->text, named->text) == 0;
    case OP_COMPATIBLE:
        str_cut_last(named->release, '.', &series, &last);
        return compare_public(version, named) >= 0 &&
               has_release_prefix(version, named->epoch, series);
    case OP_EQUAL:
        return equals(comparison, version);
    case OP_NOT_EQUAL:
        return !equals(comparison, version);
    case OP_AT_MOST:
        return compare_public(version, named) <= 0;
    case OP_AT_LEAST:
        return compare_public(version, named) >= 0;
    case OP_BELOW:
        return is_below(version, *named);
    case OP_ABOVE:
        return is_above(*version, named);
    }
    return false;
}

bool specifier_admits(const Specifier *specifier, const Version *version) {
    for (size_t i = 0; i < specifier->len; i++)
        if (!comparison_admits(&specifier->items[i], version))
            return false;
    return true;
}

bool specifier_names_prerelease(const Specifier *specifier) {
    for (size_t i = 0; i < specifier->len; i++) {
        Operator op = specifier->items[i].op;
        bool wants_it = op != OP_IDENTICAL && op != OP_NOT_EQUAL;
        if (wants_it && version_is_prerelease(&specifier->items[i].version))
            return true;
    }
    return false;
}

const Version *specifier_pin(const Specifier *specifier) {
    for (size_t i = 0; i < specifier->len; i++) {
        const Comparison *comparison = &specifier->items[i];
        if (comparison->op == OP_IDENTICAL || (comparison->op == OP_EQUAL && !comparison->wildcard))
            return &comparison->version;
    }
    return NULL;
}

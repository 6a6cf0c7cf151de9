#include "builder/sources/pypi/tags.h"

#include "core/base/dotted.h"

#include <inttypes.h>

/* Wider than any count of Python or glibc minor versions. */
#define SPAN UINT64_C(1000)
#define OLDEST_MANYLINUX 5
#define OLDEST_ABI3 2

/* As str_next, which costs too much for the tens of thousands of names on a page. */
static bool next_piece(Str *rest, char separator, Str *piece) {
    if (rest->len == 0)
        return false;
    const char *end = memchr(rest->ptr, separator, rest->len);
    *piece = (Str){rest->ptr, end ? (size_t)(end - rest->ptr) : rest->len};
    *rest = end ? (Str){end + 1, rest->len - piece->len - 1} : STR("");
    return true;
}

static bool has_no_empty_tag(Str tags) {
    for (Str rest = tags, tag; next_piece(&rest, '.', &tag);)
        if (tag.len == 0)
            return false;
    return tags.len > 0 && tags.ptr[tags.len - 1] != '.';
}

static bool is_interpreter_char(char c) { return is_alnum(c) || c == '_'; }

static bool has_valid_tags(const WheelName *wheel) {
    for (Str pythons = wheel->python, tag; next_piece(&pythons, '.', &tag);)
        if (tag.len == 0 || is_digit(tag.ptr[0]) || !str_all(tag, is_interpreter_char))
            return false;
    return has_no_empty_tag(wheel->python) && has_no_empty_tag(wheel->abi) &&
           has_no_empty_tag(wheel->platform);
}

bool wheel_name_parse(Str file, WheelName *out) {
    Str parts[7];
    size_t count = 0;
    if (!str_eat_end(&file, ".whl") || str_ends(file, "-"))
        return false;
    while (count < COUNT(parts) && next_piece(&file, '-', &parts[count]))
        count++;
    if (count != 5 && count != 6)
        return false;
    *out = (WheelName){.name = parts[0],
                       .version = parts[1],
                       .build = count == 6 ? parts[2] : STR(""),
                       .python = parts[count - 3],
                       .abi = parts[count - 2],
                       .platform = parts[count - 1]};
    return (count == 5 || (out->build.len > 0 && is_digit(out->build.ptr[0]))) &&
           has_valid_tags(out);
}

/* Tags ignore case. Hardly any has a capital, so this seldom copies. */
static Str in_lower_case(Arena *arena, Str tags) {
    for (size_t i = 0; i < tags.len; i++)
        if (tags.ptr[i] != to_lower(tags.ptr[i]))
            return str_from(str_lower(arena, tags));
    return tags;
}

/* Tags are matched as text, so "cp307" is not "cp37". */
static bool read_minor(Str digits, uint64_t *out) {
    return str_to_u64(digits, out) && (digits.len == 1 || digits.ptr[0] != '0');
}

/* The N of the glibc 2.N that a manylinux tag needs; zero unless it is one for the platform. */
static uint64_t manylinux_minor(Str tag, const Platform *platform) {
    uint64_t minor = 0;
    if (!platform->system->has_glibc || !str_eat(&tag, "manylinux") ||
        !str_eat_end(&tag, platform->cpu) || !str_eat_end(&tag, "_"))
        return 0;
    if (str_eat(&tag, "_2_"))
        return read_minor(tag, &minor) && minor >= OLDEST_MANYLINUX && minor < SPAN / 2 ? minor : 0;
    return str_is(tag, "1") ? 5 : str_is(tag, "2010") ? 12 : str_is(tag, "2014") ? 17 : 0;
}

static uint64_t platform_rank(Str tag, const Python *python) {
    const Platform *platform = python->platform;
    if (!platform->system->has_glibc)
        return str_is(tag, platform->wheel_tag) ? 0 : WHEEL_UNFIT;
    /* Last, though pip has it first: such a wheel promises to run only where it was built. */
    if (str_is(tag, platform->wheel_tag))
        return SPAN - 1;
    uint64_t needed = manylinux_minor(tag, platform);
    if (needed == 0 || needed > dotted_part(python->glibc, 1))
        return WHEEL_UNFIT;
    /* An old name, such as manylinux2014, comes just after its twin of PEP 600. */
    return SPAN - 2 * needed + !str_starts(tag, "manylinux_");
}

/* How many minor versions older than ours a tag such as "cp36" is; WHEEL_UNFIT if it is newer. */
static uint64_t age_of(Str tag, const char *prefix, uint64_t ours) {
    uint64_t minor = 0;
    if (!str_eat(&tag, prefix) || !read_minor(tag, &minor) || minor > ours || ours >= SPAN - 2)
        return WHEEL_UNFIT;
    return ours - minor;
}

static uint64_t interpreter_rank(Str tag, Str abi, uint64_t ours) {
    uint64_t cpython_age = age_of(tag, "cp3", ours), generic_age = age_of(tag, "py3", ours);
    if (str_is(abi, "abi3")) {
        if (cpython_age == WHEEL_UNFIT || cpython_age + OLDEST_ABI3 > ours)
            return WHEEL_UNFIT;
        return cpython_age == 0 ? 1 : 2 + cpython_age;
    }
    if (!str_is(abi, "none")) {
        bool needs_m = ours < 8;
        bool own_abi = str_eat_end(&abi, "m") == needs_m && str_equal(abi, tag);
        return cpython_age == 0 && own_abi ? 0 : WHEEL_UNFIT;
    }
    if (cpython_age == 0)
        return 2;
    if (str_is(tag, "py3"))
        return SPAN + 1;
    return generic_age == WHEEL_UNFIT ? WHEEL_UNFIT : SPAN + (generic_age ? 1 + generic_age : 0);
}

static uint64_t best_interpreter_rank(Str interpreters, Str abis, const Python *python) {
    uint64_t best = WHEEL_UNFIT, ours = dotted_part(python->version, 1);
    for (Str interpreter; next_piece(&interpreters, '.', &interpreter);) {
        for (Str rest = abis, abi; next_piece(&rest, '.', &abi);) {
            uint64_t rank = interpreter_rank(interpreter, abi, ours);
            best = MIN(best, rank);
        }
    }
    return best;
}

static bool has_tag(Str tags, Str wanted) {
    for (Str tag; next_piece(&tags, '.', &tag);)
        if (str_equal(tag, wanted))
            return true;
    return false;
}

/* Platforms go first, since they rule out most of a project's wheels. */
uint64_t wheel_rank(const WheelName *wheel, const Python *python) {
    AUTO(arena_free) Arena scratch = {0};
    Str platform_tags = in_lower_case(&scratch, wheel->platform);
    uint64_t minor = WHEEL_UNFIT;
    for (Str rest = platform_tags, platform; next_piece(&rest, '.', &platform);) {
        uint64_t rank = platform_rank(platform, python);
        minor = MIN(minor, rank);
    }
    Str interpreters = in_lower_case(&scratch, wheel->python);
    Str abis = in_lower_case(&scratch, wheel->abi);
    uint64_t major =
        minor == WHEEL_UNFIT ? WHEEL_UNFIT : best_interpreter_rank(interpreters, abis, python);
    if (major != WHEEL_UNFIT)
        return major * SPAN + minor;
    if (has_tag(platform_tags, STR("any")) && has_tag(abis, STR("none")))
        major = best_interpreter_rank(interpreters, STR("none"), python);
    return major == WHEEL_UNFIT ? WHEEL_UNFIT : (2 * SPAN + major) * SPAN;
}

bool wheel_is_foreign(const WheelName *wheel) {
    AUTO(arena_free) Arena scratch = {0};
    for (Str rest = in_lower_case(&scratch, wheel->platform), tag; next_piece(&rest, '.', &tag);)
        for (size_t i = 0; i < PLATFORM_COUNT; i++)
            if (str_is(tag, "any") || str_is(tag, platforms[i].wheel_tag) ||
                manylinux_minor(tag, &platforms[i]) > 0)
                return false;
    return true;
}

const char *wheel_glibc(Arena *arena, const WheelName *wheel) {
    uint64_t oldest = 0;
    for (Str rest = in_lower_case(arena, wheel->platform), tag; next_piece(&rest, '.', &tag);) {
        for (size_t i = 0; i < PLATFORM_COUNT; i++) {
            uint64_t minor = manylinux_minor(tag, &platforms[i]);
            if (minor > 0 && (oldest == 0 || minor < oldest))
                oldest = minor;
        }
    }
    return oldest ? str_format(arena, "2.%" PRIu64, oldest) : NULL;
}

const char *python_label(Arena *arena, const Python *python) {
    const char *series = dotted_series(arena, python->version);
    const OperatingSystem *system = python->platform->system;
    if (!system->has_glibc)
        return msg_format(arena, "Python %s on %s", series, python->platform->wheel_tag);
    return msg_format(arena, "Python %s on %s with glibc %s", series,
                      python->platform == &platforms[0] ? system->platform_system
                                                        : python->platform->name,
                      python->glibc);
}

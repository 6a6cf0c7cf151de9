#include "core/base/text.h"

#include "core/base/reader.h"

#include <inttypes.h>
#include <stdio.h>

#define REPLACEMENT_CHARACTER 0xfffd
#define LITTLE_ENDIAN_MARK "\xff\xfe"
#define BIG_ENDIAN_MARK "\xfe\xff"
#define SUGGEST_MAX_LEN 48

static bool is_surrogate(uint32_t code) { return code >= 0xd800 && code <= 0xdfff; }

bool utf8_next(Str *rest, uint32_t *code) {
    static const uint32_t lowest[] = {0, 0x80, 0x800, 0x10000};
    if (rest->len == 0)
        return false;
    uint32_t lead = (unsigned char)rest->ptr[0];
    size_t extra = lead < 0x80 ? 0 : lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
    if ((lead >= 0x80 && lead < 0xc0) || lead > 0xf4 || extra >= rest->len)
        return false;
    uint32_t value = extra ? lead & (0x3fU >> extra) : lead;
    for (size_t i = 1; i <= extra; i++) {
        uint32_t byte = (unsigned char)rest->ptr[i];
        if ((byte & 0xc0) != 0x80)
            return false;
        value = value << 6 | (byte & 0x3f);
    }
    if (value < lowest[extra] || value > 0x10ffff || is_surrogate(value))
        return false;
    *code = value;
    *rest = str_skip(*rest, extra + 1);
    return true;
}

bool utf8_valid(Str text) {
    for (uint32_t code = 0; utf8_next(&text, &code);)
        continue;
    return text.len == 0;
}

void utf8_add(Buf *out, uint32_t code) {
    static const uint32_t lead_bits[] = {0, 0xc0, 0xe0, 0xf0};
    if (code > 0x10ffff || is_surrogate(code))
        code = REPLACEMENT_CHARACTER;
    size_t extra = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    buf_add_le(out, lead_bits[extra] | code >> (6 * extra), 1);
    for (size_t i = extra; i > 0; i--)
        buf_add_le(out, 0x80 | (code >> (6 * (i - 1)) & 0x3f), 1);
}

bool code_in_ranges(uint32_t code, const uint32_t (*ranges)[2], size_t count) {
    for (size_t i = 0; i < count; i++)
        if (code >= ranges[i][0] && code <= ranges[i][1])
            return true;
    return false;
}

static uint32_t utf16_unit(Reader *reader, bool big_endian) {
    uint32_t unit = (uint32_t)reader_le(reader, 2);
    return big_endian ? (unit >> 8 | unit << 8) & 0xffff : unit;
}

static void add_utf16(Buf *out, Str bytes, bool big_endian) {
    Reader reader = reader_over(bytes);
    while (reader.rest.len >= 2) {
        uint32_t code = utf16_unit(&reader, big_endian);
        if (code >= 0xd800 && code < 0xdc00)
            code = 0x10000 + ((code & 0x3ff) << 10) + (utf16_unit(&reader, big_endian) & 0x3ff);
        utf8_add(out, code);
    }
}

/* Without a mark, UTF-16 shows in the zero byte of its first, ASCII, character. */
const char *utf16_mark_of(Str bytes) {
    bool one_zero = bytes.len >= 2 && (bytes.ptr[0] == '\0') != (bytes.ptr[1] == '\0');
    if (str_starts(bytes, BIG_ENDIAN_MARK) || (one_zero && bytes.ptr[0] == '\0'))
        return BIG_ENDIAN_MARK;
    return one_zero || str_starts(bytes, LITTLE_ENDIAN_MARK) ? LITTLE_ENDIAN_MARK : "";
}

Str text_decode(Arena *arena, Str bytes) {
    AUTO(buf_free) Buf converted = {0};
    const char *mark = utf16_mark_of(bytes);
    if (mark[0]) {
        add_utf16(&converted, bytes, text_equal(mark, BIG_ENDIAN_MARK));
        bytes = buf_str(&converted);
    }
    str_eat(&bytes, "\xef\xbb\xbf");
    char *text = ARENA_NEW(arena, char, bytes.len + 1);
    size_t len = 0;
    for (size_t i = 0; i < bytes.len; i++)
        if (bytes.ptr[i] != '\r' || !str_starts(str_skip(bytes, i), "\r\n"))
            text[len++] = (char)(bytes.ptr[i] == '\r' ? '\n' : bytes.ptr[i]);
    return (Str){text, len};
}

Str text_plain_spaces(Arena *arena, Str text) {
    text = str_from(str_replace(arena, text, "\xc2\xa0", " "));
    return str_from(str_replace(arena, text, "\xe3\x80\x80", " "));
}

const char *text_make_utf8(Arena *arena, Str text) {
    AUTO(buf_free) Buf out = {0};
    while (text.len) {
        uint32_t code = REPLACEMENT_CHARACTER;
        if (!utf8_next(&text, &code))
            text = str_skip(text, 1);
        utf8_add(&out, code);
    }
    return str_copy(arena, buf_str(&out));
}

void text_escape(Buf *out, Str text) {
    while (text.len) {
        uint32_t code = (unsigned char)text.ptr[0];
        bool valid = utf8_next(&text, &code);
        if (!valid)
            text = str_skip(text, 1);
        if (!valid || (code < ' ' && code != '\n') || (code >= 0x7f && code < 0xa0))
            buf_format(out, "\\x%02" PRIx32, code);
        else
            utf8_add(out, code);
    }
}

void text_quote_shell(Buf *out, const char *text) {
    buf_add_char(out, '\'');
    for (; *text; text++)
        buf_add(out, *text == '\'' ? STR("'\\''") : (Str){text, 1});
    buf_add_char(out, '\'');
}

Label size_label(uint64_t bytes) {
    static const char *const units[] = {"kB", "MB", "GB", "TB"};
    Label label;
    double value = (double)bytes / 1000;
    size_t unit = 0;
    for (; value >= 999.95 && unit + 1 < COUNT(units); unit++)
        value /= 1000;
    if (bytes < 1000)
        snprintf(label.text, sizeof label.text, "%" PRIu64 " B", bytes);
    else
        snprintf(label.text, sizeof label.text, "%.*f %s", unit >= 2 ? 2 : 1, value, units[unit]);
    return label;
}

Label duration_label(uint64_t seconds) {
    Label label;
    unsigned minutes = (unsigned)MIN(seconds / 60, 999999);
    if (minutes == 0)
        snprintf(label.text, sizeof label.text, "%u s", (unsigned)seconds);
    else if (minutes < 60)
        snprintf(label.text, sizeof label.text, "%u min %u s", minutes, (unsigned)(seconds % 60));
    else
        snprintf(label.text, sizeof label.text, "%u h %u min", minutes / 60, minutes % 60);
    return label;
}

/* Insertions, deletions, changes and swaps of neighbours each cost one; case is ignored. Past
 * `bound`, the result is only too large. */
static size_t edit_distance(Str a, Str b, size_t bound) {
    size_t cost[SUGGEST_MAX_LEN + 1][SUGGEST_MAX_LEN + 1];
    for (size_t i = 0; i <= a.len; i++) {
        for (size_t j = 0; j <= b.len; j++) {
            if (i == 0 || j == 0 || MAX(i, j) - MIN(i, j) > bound) {
                cost[i][j] = i + j;
                continue;
            }
            char left = to_lower(a.ptr[i - 1]), right = to_lower(b.ptr[j - 1]);
            size_t best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + (left != right));
            if (i > 1 && j > 1 && left == to_lower(b.ptr[j - 2]) && right == to_lower(a.ptr[i - 2]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a.len][b.len];
}

static size_t common_start(Str word, const char *choice) {
    size_t len = 0;
    while (len < word.len && choice[len] && to_lower(word.ptr[len]) == to_lower(choice[len]))
        len++;
    return len;
}

const char *text_suggest(Str word, const char *const *choices, size_t count) {
    const char *nearest = NULL;
    size_t bound = word.len >= 8 ? 3 : 2;
    for (size_t i = 0; i < count && word.len <= SUGGEST_MAX_LEN; i++) {
        Str choice = str_from(choices[i]);
        if (choice.len > SUGGEST_MAX_LEN ||
            MAX(word.len, choice.len) - MIN(word.len, choice.len) > bound)
            continue;
        size_t distance = edit_distance(word, choice, bound);
        bool starts_better =
            nearest && common_start(word, choices[i]) > common_start(word, nearest);
        if (distance < bound || (distance == bound && starts_better)) {
            bound = distance;
            nearest = choices[i];
        }
    }
    return nearest;
}

const char *plain_label(Arena *arena, const char *name, const char *fallback) {
    AUTO(buf_free) Buf label = {0};
    char separator = 0;
    for (const char *c = name; *c; c++) {
        if (!is_alnum(*c)) {
            separator = (char)(is_name_char(*c) && !separator ? *c : '-');
            continue;
        }
        if (separator && label.len > 0)
            buf_add_char(&label, separator);
        buf_add_char(&label, to_lower(*c));
        separator = 0;
    }
    return label.len > 0 ? str_copy(arena, buf_str(&label)) : fallback;
}

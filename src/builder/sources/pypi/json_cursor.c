#include "builder/sources/pypi/json_cursor.h"

#include "core/base/limits.h"
#include "core/base/text.h"

static void give_up(JsonCursor *cursor) {
    cursor->failed = true;
    cursor->rest = STR("");
}

static void advance(JsonCursor *cursor, size_t count) {
    cursor->rest.ptr += count;
    cursor->rest.len -= count;
}

char cursor_peek(JsonCursor *cursor) {
    while (cursor->rest.len > 0 && is_space(cursor->rest.ptr[0]))
        advance(cursor, 1);
    return (char)(cursor->rest.len > 0 ? cursor->rest.ptr[0] : '\0');
}

bool cursor_eat(JsonCursor *cursor, const char *word) {
    return cursor_peek(cursor) == word[0] && str_eat(&cursor->rest, word);
}

static bool eat_mark(JsonCursor *cursor, char mark) {
    bool found = cursor_peek(cursor) == mark;
    if (found)
        advance(cursor, 1);
    return found;
}

static void expect(JsonCursor *cursor, char mark) {
    if (!eat_mark(cursor, mark))
        give_up(cursor);
}

void cursor_enter(JsonCursor *cursor, char bracket) {
    expect(cursor, bracket);
    cursor->at_first = true;
}

static bool next_before(JsonCursor *cursor, char closing) {
    bool at_first = cursor->at_first;
    cursor->at_first = false;
    if (eat_mark(cursor, closing))
        return false;
    if (!at_first)
        expect(cursor, ',');
    return !cursor->failed;
}

bool cursor_next_item(JsonCursor *cursor) { return next_before(cursor, ']'); }

bool cursor_next_field(JsonCursor *cursor, Str *key) {
    if (!next_before(cursor, '}'))
        return false;
    *key = cursor_string(cursor);
    expect(cursor, ':');
    return !cursor->failed;
}

/* Zero if the four digits are not there. */
static uint32_t take_utf16_unit(Str *rest) {
    uint32_t unit = 0;
    for (size_t i = 0; i < 4; i++) {
        int digit = i < rest->len ? hex_value(rest->ptr[i]) : -1;
        if (digit < 0)
            return 0;
        unit = unit << 4 | (uint32_t)digit;
    }
    *rest = str_skip(*rest, 4);
    return unit;
}

/* What follows a backslash. Zero if it is malformed; a real zero would cut the text short. */
static uint32_t take_escape(Str *rest) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    if (rest->len > 0 && is_one_of(rest->ptr[0], letters)) {
        char meaning = meanings[strchr(letters, rest->ptr[0]) - letters];
        *rest = str_skip(*rest, 1);
        return (uint32_t)meaning;
    }
    uint32_t high = str_eat(rest, "u") ? take_utf16_unit(rest) : 0;
    if (high < 0xd800 || high > 0xdfff)
        return high;
    uint32_t low = high < 0xdc00 && str_eat(rest, "\\u") ? take_utf16_unit(rest) : 0;
    return low >= 0xdc00 && low <= 0xdfff ? 0x10000 + ((high & 0x3ff) << 10) + (low & 0x3ff) : 0;
}

/* Whether none of eight bytes is a quote, a backslash or a control character. Subtracting from
 * each byte sets its top bit if it was smaller, and the XORs make the two marks zero. */
static bool is_plain_word(const char *bytes) {
    const uint64_t ones = UINT64_MAX / 0xff;
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    uint64_t below =
        ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones) | (word - ones * ' ');
    return (below & ~word & ones * 0x80) == 0;
}

static Str take_plain_run(JsonCursor *cursor) {
    Str run = {cursor->rest.ptr, 0};
    while (cursor->rest.len - run.len >= sizeof(uint64_t) && is_plain_word(run.ptr + run.len))
        run.len += sizeof(uint64_t);
    for (; run.len < cursor->rest.len; run.len++) {
        unsigned char c = (unsigned char)run.ptr[run.len];
        if (c == '"' || c == '\\' || c < ' ')
            break;
    }
    advance(cursor, run.len);
    return run;
}

static Str take_escaped(JsonCursor *cursor, Str start) {
    AUTO(buf_free) Buf text = {0};
    buf_add(&text, start);
    while (!str_eat(&cursor->rest, "\"")) {
        uint32_t code = str_eat(&cursor->rest, "\\") ? take_escape(&cursor->rest) : 0;
        if (code == 0) {
            give_up(cursor);
            return STR("");
        }
        utf8_add(&text, code);
        buf_add(&text, take_plain_run(cursor));
    }
    return (Str){str_copy(cursor->arena, buf_str(&text)), text.len};
}

Str cursor_string(JsonCursor *cursor) {
    expect(cursor, '"');
    Str run = take_plain_run(cursor);
    if (cursor->rest.len == 0 || cursor->rest.ptr[0] != '"')
        return take_escaped(cursor, run);
    advance(cursor, 1);
    return run;
}

static bool is_number_char(char c) { return is_digit(c) || is_one_of(c, "+-.eE"); }

static Str take_number(JsonCursor *cursor) {
    cursor_peek(cursor);
    return str_take_while(&cursor->rest, is_number_char);
}

uint64_t cursor_size(JsonCursor *cursor) {
    uint64_t size = 0;
    if (str_to_u64(take_number(cursor), &size) && size <= INT64_MAX)
        return size;
    give_up(cursor);
    return 0;
}

static void skip_value(JsonCursor *cursor, size_t depth) {
    char first = cursor_peek(cursor);
    Str key;
    if (first == '"') {
        cursor_string(cursor);
    } else if ((first == '{' || first == '[') && depth < LIMIT_NESTING) {
        cursor_enter(cursor, first);
        while (first == '{' ? cursor_next_field(cursor, &key) : cursor_next_item(cursor))
            skip_value(cursor, depth + 1);
    } else if (!cursor_eat(cursor, "null") && !cursor_eat(cursor, "false") &&
               !cursor_eat(cursor, "true") && take_number(cursor).len == 0) {
        give_up(cursor);
    }
}

void cursor_skip(JsonCursor *cursor) { skip_value(cursor, 0); }

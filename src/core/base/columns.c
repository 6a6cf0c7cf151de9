#include "core/base/columns.h"

#include "core/base/text.h"

/* Moves one character out of `*rest`. A byte that is not UTF-8 counts as one. */
static uint32_t next_character(Str *rest) {
    uint32_t code = '?';
    if (!utf8_next(rest, &code))
        *rest = str_skip(*rest, 1);
    return code;
}

/* The large blocks that Unicode's annex 11 calls wide. wcwidth needs an installed locale. */
static bool is_wide(uint32_t code) {
    static const uint32_t blocks[][2] = {{0x2e80, 0xa4cf}, {0xac00, 0xd7a3}, {0xf900, 0xfaff},
                                         {0xfe30, 0xfe6f}, {0xff01, 0xff60}, {0x20000, 0x3fffd}};
    return code_in_ranges(code, blocks, COUNT(blocks));
}

bool text_starts_wide(Str text) { return is_wide(next_character(&text)); }

/* The wide characters of our own messages take three bytes. */
bool text_ends_wide(Str text) {
    return text.len >= 3 && text_starts_wide(str_skip(text, text.len - 3));
}

size_t text_width(Str text) {
    size_t width = 0;
    while (text.len > 0)
        width += is_wide(next_character(&text)) ? 2 : 1;
    return width;
}

const char *text_pad(Arena *arena, const char *text, size_t width) {
    size_t missing = width - MIN(width, text_width(str_from(text)));
    return str_format(arena, "%s%*s", text, (int)missing, "");
}

/* Chinese has no spaces, so a line may end between any two of its characters, but no line starts
 * with a closing mark or ends with an opening one. A path is kept whole, so that it can be copied.
 */
static Str take_unbreakable(Str *word) {
    Str rest = *word, next = rest;
    bool is_path = false;
    for (uint32_t last = 0; rest.len > 0; rest = next) {
        uint32_t code = next_character(&next);
        bool follows_mark = last == U'，' || last == U'。' || last == U'；' || last == U'：';
        bool is_closing = code == U'，' || code == U'。' || code == U'；' || code == U'：' ||
                          code == U'、' || code == U'）' || code == U'？';
        if (follows_mark ||
            (is_wide(last) && is_wide(code) && !is_closing && last != U'（' && !is_path))
            break;
        is_path = is_path || code == '/' || code == '\\';
        last = code;
    }
    Str taken = str_head(*word, word->len - rest.len);
    *word = rest;
    return taken;
}

TextList text_wrap(Arena *arena, const char *text, size_t width) {
    AUTO(buf_free) Buf line = {0};
    TextList lines = {0};
    for (Str rest = str_from(text), word; str_next_word(&rest, " ", &word);) {
        for (const char *gap = " "; word.len > 0; gap = "") {
            Str piece = take_unbreakable(&word);
            if (line.len > 0 &&
                text_width(buf_str(&line)) + strlen(gap) + text_width(piece) > width) {
                list_add(arena, &lines, str_copy(arena, buf_str(&line)));
                line.len = 0;
            }
            buf_add_text(&line, line.len ? gap : "");
            buf_add(&line, piece);
        }
    }
    list_add(arena, &lines, str_copy(arena, buf_str(&line)));
    return lines;
}

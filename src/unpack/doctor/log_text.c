#include "unpack/doctor/log_text.h"

#include "core/base/text.h"

/* Zero bytes go too: PowerShell's >> appends UTF-16 to a file of any encoding. Returns whether all
 * was ASCII. */
static bool add_without_escapes(LogText *state, Str bytes, Buf *text) {
    char *out = buf_extend(text, bytes.len);
    size_t kept = 0;
    bool ascii = true;
    for (size_t i = 0; i < bytes.len; i++) {
        char c = bytes.ptr[i];
        ascii = ascii && (unsigned char)c < 0x80;
        if (c == '\033')
            state->escape = ESCAPE_BEGUN;
        else if (state->escape == ESCAPE_BEGUN)
            state->escape = c == '[' ? ESCAPE_PARAMETERS : ESCAPE_NONE;
        else if (state->escape == ESCAPE_PARAMETERS)
            state->escape = is_digit(c) || is_one_of(c, ";?") ? ESCAPE_PARAMETERS : ESCAPE_NONE;
        else if (c != '\0')
            out[kept++] = c;
    }
    text->len -= bytes.len - kept;
    return ascii;
}

/* All of `text`, since a message may have begun in the last piece. */
static void translate(const LogCatalog *catalog, Buf *text) {
    AUTO(arena_free) Arena scratch = {0};
    Str plain = text_plain_spaces(&scratch, buf_str(text));
    for (size_t i = 0; i < catalog->translations.len; i++) {
        Translation translation = catalog->translations.items[i];
        if (str_has(plain, translation.bytes))
            plain = str_from(str_replace(&scratch, plain, translation.bytes, translation.english));
    }
    text->len = 0;
    buf_add(text, plain);
}

void log_text_add(LogText *state, Str bytes, Buf *text) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(buf_free) Buf marked = {0};
    if (!state->utf16_mark) {
        state->utf16_mark = utf16_mark_of(bytes);
        if (!str_eat(&bytes, "\xef\xbb\xbf"))
            str_eat(&bytes, state->utf16_mark);
    }
    if (state->utf16_mark[0]) {
        buf_add_text(&marked, state->utf16_mark);
        buf_add(&marked, bytes);
        bytes = text_decode(&scratch, buf_str(&marked));
    }
    if (bytes.len > 0 && !add_without_escapes(state, bytes, text))
        translate(state->catalog, text);
}

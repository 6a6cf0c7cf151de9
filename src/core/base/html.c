#include "core/base/html.h"

#include "core/base/text.h"

const char *html_escape(Arena *arena, const char *text) {
    AUTO(buf_free) Buf out = {0};
    for (const char *c = text_make_utf8(arena, str_from(text)); *c; c++) {
        if (is_one_of(*c, "<>&\"'"))
            buf_add_text(&out, *c == '<'   ? "&lt;"
                               : *c == '>' ? "&gt;"
                               : *c == '&' ? "&amp;"
                               : *c == '"' ? "&quot;"
                                           : "&#39;");
        else
            buf_add_char(&out, (char)(is_control(*c) ? ' ' : *c));
    }
    return str_copy(arena, buf_str(&out));
}

/* Text as people save it and read it: encodings, escaping, sizes and spelling suggestions. */
#pragma once

#include "core/base/buf.h"
#include "core/base/err.h"

/* Moves one character out of `*rest`. False, with nothing moved, at the end or on bad UTF-8. */
bool utf8_next(Str *rest, uint32_t *code);
bool utf8_valid(Str text);
void utf8_add(Buf *out, uint32_t code);
/* Each range is its first and its last character. */
bool code_in_ranges(uint32_t code, const uint32_t (*ranges)[2], size_t count);
/* The byte order mark that text which starts so has, or would have; "" unless it is UTF-16. */
const char *utf16_mark_of(Str bytes);

/* Turns a saved file into terminated text with "\n" line ends: converts UTF-16, drops a byte
 * order mark, and leaves other bytes alone. */
Str text_decode(Arena *arena, Str bytes);
/* Makes spaces of the no-break and ideographic ones that come with text copied from a web page. */
Str text_plain_spaces(Arena *arena, Str text);
/* Replaces each byte that is not UTF-8 with U+FFFD. */
const char *text_make_utf8(Arena *arena, Str text);
/* Adds `text` so that it cannot steer a terminal: only newlines stay as control characters. */
void text_escape(Buf *out, Str text);
/* One word for sh, csh and fish. fish also needs `text` to be free of backslashes. */
void text_quote_shell(Buf *out, const char *text);

typedef struct {
    char text[32];
} Label;

/* Decimal units, as download sizes are given: "380.8 MB". */
Label size_label(uint64_t bytes);
Label duration_label(uint64_t seconds);

/* Its letters and digits in lower case, with one of ".-_" between them; `fallback` if there are
 * none. Such a name suits a module, a Jupyter kernel and an image. */
const char *plain_label(Arena *arena, const char *name, const char *fallback);

/* The choice that `word` is most likely a misspelling of, or NULL. */
const char *text_suggest(Str word, const char *const *choices, size_t count);

/* Text for people, in their language.
 *
 * A message is plain English text wherever it is kept: in an Err, in JSON, in a lock and in a
 * bundle. So the reader's language cannot change any of those. msg_format remembers the format and
 * the arguments of each text, and msg_translate uses them when the text is shown.
 *
 * The formats of msg_*, err_* and console_* are gettext's ids, and po/update collects them; of a
 * choice between two formats, each needs N_. An argument is translated too if it has a space in
 * it; a single word may be a name, and stays. Use %ju for a uint64_t, since PRIu64 differs between
 * systems, and give no field widths. */
#pragma once

#include "core/base/str.h"

/* Marks a fixed text for translation. */
#define N_(text) text

/* English text that lives in `arena`. */
PRINTF_LIKE(2, 3) const char *msg_format(Arena *arena, const char *format, ...);
PRINTF_LIKE(2, 0) const char *msg_vformat(Arena *arena, const char *format, va_list args);
const char *msg_join(Arena *arena, const TextList *items, const char *separator);
/* The first `most`, and then how many more there are. */
const char *msg_join_some(Arena *arena, TextList items, size_t most, const char *separator);

/* Adds one message to `list`, whose only %s is `items` between commas, unless there are none. */
void msg_add_listing(Arena *arena, TextList *list, const char *id, const TextList *items);

/* These are only for showing. A text that has no translation stays as it is. */
const char *msg_translate(Arena *arena, const char *text);
PRINTF_LIKE(2, 3) const char *msg_localize(Arena *arena, const char *format, ...);
PRINTF_LIKE(2, 0) const char *msg_vlocalize(Arena *arena, const char *format, va_list args);

/* What a text was made of: a format and its arguments, or else a separator and the items. */
typedef struct {
    const char *id, *separator;
    TextList args;
} Message;

/* NULL unless `text` was made here. The result lives as long as the program. */
const Message *msg_parts(const char *text);
/* The English text of a message that was stored, which is remembered like a new one. */
const char *msg_restore(Arena *arena, const Message *message);

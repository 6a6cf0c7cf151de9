/* Private to report: writing elements. Whatever text goes through here stays text. */
#pragma once

#include "core/base/buf.h"
#include "core/base/message.h"

typedef struct {
    Arena *arena;
    Buf *out;
} Markup;

/* How much of the reader's attention a fact needs. Each has a sign as well as a colour. */
typedef enum { TONE_PLAIN, TONE_GOOD, TONE_CARE, TONE_BAD } Tone;

/* A `tag` is ours, and may have attributes, as in "p class=muted". */
void markup_open(Markup *html, const char *tag);
void markup_close(Markup *html, const char *tag);
/* An element with `text` as it is. Characters that hide or reorder text are spelled out. */
void markup_put(Markup *html, const char *tag, const char *text);
/* The same for a message, which is translated first. */
void markup_say(Markup *html, const char *tag, const char *message);
/* `tag` with the class of a tone. */
const char *markup_toned(Markup *html, const char *tag, Tone tone);

/* A paragraph that stands out. */
void markup_callout(Markup *html, Tone tone, const char *message);
/* A term of a "dl", whose value is a message or is put as code. A NULL value gives nothing. */
void markup_fact(Markup *html, const char *label, const char *message);
void markup_code_fact(Markup *html, const char *label, const char *text);
/* A list of the first `most` names, and then how many more there are. */
void markup_names(Markup *html, const char *tag, const TextList *names, size_t most);
/* Opens a table and its body. Its headings are messages. */
void markup_open_table(Markup *html, const char *tag, const TextList *headings);
void markup_close_table(Markup *html);

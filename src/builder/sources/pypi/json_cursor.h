/* Reads JSON front to back and builds no tree. An index page can list tens of thousands of files,
 * and Jansson takes several times as long over one.
 *
 * Text that is malformed, or is not the kind of value asked for, gives an empty value and sets
 * `failed` for good, so one check covers a document. Bytes in strings need not be UTF-8. */
#pragma once

#include "core/base/str.h"

typedef struct {
    Arena *arena; /* for strings that have escapes; the others are views */
    Str rest;
    bool failed;
    bool at_first; /* of the object or array that was entered last */
} JsonCursor;

/* The first character of the next value, or zero. */
char cursor_peek(JsonCursor *cursor);
/* Moves past `word`, such as "null", if it is next. */
bool cursor_eat(JsonCursor *cursor, const char *word);

/* `bracket` is '{' or '['. */
void cursor_enter(JsonCursor *cursor, char bracket);
/* Each moves to the next value, which the caller must take or skip. False past the last. */
bool cursor_next_field(JsonCursor *cursor, Str *key);
bool cursor_next_item(JsonCursor *cursor);

Str cursor_string(JsonCursor *cursor);
/* A whole number that is not negative. */
uint64_t cursor_size(JsonCursor *cursor);
void cursor_skip(JsonCursor *cursor);

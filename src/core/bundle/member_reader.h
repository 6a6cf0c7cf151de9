/* Reads a bundle's members. Every byte comes from a frame whose hash was checked in that buffer. */
#pragma once

#include "core/bundle/reader.h"

#define CURSOR_FRAMES_MAX 4

/* One thread's view, holding the frame that it read last, and those after it that idle workers
 * decoded meanwhile. Set `bundle`; the rest is zero. */
typedef struct {
    Bundle *bundle;
    size_t first, count;
    size_t last; /* of the latest member */
    Buf contents[CURSOR_FRAMES_MAX];
} Cursor;

/* The member at `path`. The source borrows `cursor`. */
MUST_USE bool cursor_member(Cursor *cursor, const char *path, Source *out, Err *err);
void cursor_free(Cursor *cursor);

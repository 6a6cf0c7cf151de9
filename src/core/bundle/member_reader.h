/* Reads a bundle's members. Every byte comes from a frame whose hash was checked in that buffer. */
#pragma once

#include "core/bundle/reader.h"

#define MEMBER_READER_FRAMES_MAX 4

/* One thread's view, holding the frame that it read last, and those after it that idle workers
 * decoded meanwhile. Set `bundle`; the rest is zero. */
typedef struct {
    Bundle *bundle;
    size_t first, count;
    size_t last; /* of the latest member */
    Buf contents[MEMBER_READER_FRAMES_MAX];
} MemberReader;

/* The member at `path`. The source borrows `member_reader`. */
MUST_USE bool member_reader_open(MemberReader *member_reader, const char *path, Source *out,
                                 Err *err);
void member_reader_free(MemberReader *member_reader);

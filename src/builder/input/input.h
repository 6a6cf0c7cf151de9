/* Tells what the INPUT of a command is, and reads it. */
#pragma once

#include "builder/model/request.h"
#include "core/model/lock.h"

typedef struct {
    bool is_lock;
    Lock lock;
    Request request;
    const Lock *earlier;         /* whose pins to keep, in place of the last lock's; may be NULL */
    const json_t *newer_catalog; /* that of --catalog or the user's settings; may be NULL */
} Input;

/* Each of `operands` is a file, or a word of a spec. A lock stands alone. Fails with ERR_INPUT. */
MUST_USE bool input_read(Arena *arena, const TextList *operands, Input *out, Err *err);
/* Fails with ERR_INPUT unless the file is a lock. */
MUST_USE bool input_read_lock(Arena *arena, const char *path, Lock *out, Err *err);
/* The bundle's name that a file's name gives, or NULL. */
const char *input_name_from_file(Arena *arena, const char *path);

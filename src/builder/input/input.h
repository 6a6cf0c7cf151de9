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

/* Each of `operands` is a file, or a word of a spec. A lock stands alone. `*out` is zero, but for
 * its request's `parts`. Fails with ERR_INPUT. */
MUST_USE bool input_read(Arena *arena, const TextList *operands, Input *out, Err *err);
/* The last step, once the options have been laid over the request: leaves what is for the target,
 * and adds what pip's and conda's settings and local projects say. Fails with ERR_INPUT, or with
 * ERR_UNFIT if a file is not for the target's platform. */
MUST_USE bool input_settle(Arena *arena, Request *request, Err *err);
/* Fails with ERR_INPUT if files were read, and none of the inputs names anything to bundle. */
MUST_USE bool input_check_not_empty(const Request *request, Err *err);
/* Fails with ERR_INPUT unless the file is a lock. */
MUST_USE bool input_read_lock(Arena *arena, const char *path, Lock *out, Err *err);
/* The bundle's name that a file's name gives, or NULL. */
const char *input_name_from_file(Arena *arena, const char *path);

/* The one error type: a cause, the context that callers add, and a hint for the user. */
#pragma once

#include "core/base/message.h"

/* The values are the programs' exit codes. */
typedef enum {
    ERR_NONE = 0,
    ERR_OTHER = 1,
    ERR_INPUT = 2,
    ERR_UNFIT = 3,
    ERR_INTEGRITY = 4,
    ERR_NETWORK = 5,
} ErrKind;

typedef struct {
    ErrKind kind;
    char text[4096];
    char hint[1024];
} Err;

PRINTF_LIKE(3, 4) Err *err_put_cause(Err *err, ErrKind kind, const char *format, ...);
PRINTF_LIKE(2, 3) Err *err_put_context(Err *err, const char *format, ...);
PRINTF_LIKE(2, 3) Err *err_put_hint(Err *err, const char *format, ...);

/* Inline, so that compilers and analysers see that the macros below are always false. */
static inline bool err_false(const Err *err) {
    (void)err;
    return false;
}

#define err_set(...) err_false(err_put_cause(__VA_ARGS__))
#define err_wrap(...) err_false(err_put_context(__VA_ARGS__))
#define err_hint(...) err_false(err_put_hint(__VA_ARGS__))

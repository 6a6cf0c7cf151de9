#include "core/base/err.h"

#include <stdio.h>

/* The text is whole before it is copied, since its arguments may point into the Err. */
PRINTF_LIKE(3, 0) static void put(char *field, size_t size, const char *format, va_list args) {
    AUTO(arena_free) Arena scratch = {0};
    snprintf(field, size, "%s", msg_vformat(&scratch, format, args));
}

Err *err_put_cause(Err *err, ErrKind kind, const char *format, ...) {
    va_list args;
    va_start(args, format);
    put(err->text, sizeof err->text, format, args);
    va_end(args);
    err->kind = kind;
    err->hint[0] = '\0';
    return err;
}

Err *err_put_context(Err *err, const char *format, ...) {
    AUTO(arena_free) Arena scratch = {0};
    char context[sizeof err->text / 4];
    va_list args;
    va_start(args, format);
    put(context, sizeof context, format, args);
    va_end(args);
    snprintf(err->text, sizeof err->text, "%s", msg_format(&scratch, "%s: %s", context, err->text));
    return err;
}

Err *err_put_hint(Err *err, const char *format, ...) {
    va_list args;
    va_start(args, format);
    put(err->hint, sizeof err->hint, format, args);
    va_end(args);
    return err;
}

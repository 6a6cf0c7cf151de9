#include "core/base/err.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

Err *err_put_cause(Err *err, ErrKind kind, const char *format, ...) {
    char text[sizeof err->text]; /* the arguments may point into `err` */
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    memcpy(err->text, text, strlen(text) + 1);
    err->kind = kind;
    err->hint[0] = '\0';
    return err;
}

Err *err_put_context(Err *err, const char *format, ...) {
    char self[sizeof err->text / 4];
    va_list args;
    va_start(args, format);
    vsnprintf(self, sizeof self, format, args);
    va_end(args);
    size_t lead = strlen(self);
    size_t kept = MIN(strlen(err->text), sizeof err->text - lead - 3);
    memmove(err->text + lead + 2, err->text, kept);
    memcpy(err->text, self, lead);
    err->text[lead] = ':';
    err->text[lead + 1] = ' ';
    err->text[lead + 2 + kept] = '\0';
    return err;
}

Err *err_put_hint(Err *err, const char *format, ...) {
    va_list args;
    va_start(args, format);
    vsnprintf(err->hint, sizeof err->hint, format, args);
    va_end(args);
    return err;
}

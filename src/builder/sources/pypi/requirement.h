/* Requirements and their environment markers (PEP 508). */
#pragma once

#include "builder/sources/pypi/version.h"
#include "core/base/err.h"
#include "core/model/platform.h"
#include "core/model/python_text.h"

/* The Python that requirements and wheels are judged for. It is always CPython. */
typedef struct {
    const char *version; /* in full, such as "3.7.12" */
    const Platform *platform;
    const char *glibc; /* NULL on Windows */
} Python;

typedef struct {
    const char *name; /* normalised, as are the extras */
    TextList extras;
    Specifier specifier;
    const char *url;    /* of "name @ url", or NULL */
    const char *marker; /* or NULL */
    const char *specifier_text;
    const char *text; /* name, extras and specifier, for messages */
} Requirement;

/* `*out` lives in `arena`. Fails with ERR_INPUT. */
MUST_USE bool requirement_parse(Arena *arena, Str text, Requirement *out, Err *err);
/* Whether its marker holds when `extra` is asked for; "" is no extra. */
bool requirement_applies(const Requirement *requirement, const Python *python, const char *extra);

/* False if `marker` is malformed. */
bool marker_evaluate(Str marker, const Python *python, const char *extra, bool *out);

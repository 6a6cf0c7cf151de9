/* Private to input: the place that is being read, and the request that it adds to. */
#pragma once

#include "builder/model/request.h"

typedef struct Reading Reading;
struct Reading {
    Arena *arena;
    Request *request;
    RequestedPackages *requirements; /* where pip's requirements go */
    const char *path;                /* NULL on the command line */
    const char *label;               /* the file or the option, for messages */
    size_t line;
    const Reading *parent; /* the place that named this file */
};

/* "requirements.txt, line 3". */
const char *reading_origin(const Reading *reading);
/* Puts the place before an error. Always false. */
bool reading_fail(const Reading *reading, Err *err);
PRINTF_LIKE(2, 3) void reading_warn(const Reading *reading, const char *format, ...);
/* `path` as seen from the file's folder. It may have Windows' backslashes. */
const char *reading_path(const Reading *reading, const char *path);
/* Gives the requirement its origin. */
MUST_USE bool reading_add(const Reading *reading, RequestedPackages *requirements,
                          RequestedPackage requested, Err *err);
MUST_USE bool reading_switch(bool *out, const char *text, Err *err);
MUST_USE bool reading_check_text(const Reading *reading, Str text, Err *err);
/* Reads and decodes the file that `from` names, unless that would go round in a circle. */
MUST_USE bool reading_open(const Reading *from, const char *path, Reading *out, Str *text,
                           Err *err);

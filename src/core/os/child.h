/* Runs another program and waits for it. */
#pragma once

#include "core/base/err.h"
#include "core/base/str.h"

typedef struct {
    TextList argv;      /* the first is a path, or a name to look up in PATH */
    TextList variables; /* each NAME=VALUE */
    bool inherits;      /* whether it also gets our own variables */
    uint64_t limit_ms;  /* after which it is killed; zero for no limit */
} OsCommand;

typedef struct {
    bool succeeded, timed_out;
    Str output; /* the last megabyte of standard output and standard error together */
} OsOutcome;

/* Fails only if the program cannot be started, or after Ctrl-C. It gets no standard input. */
MUST_USE bool os_run(Arena *arena, const OsCommand *command, OsOutcome *out, Err *err);
/* The path of the program that PATH gives for `name`, or NULL. */
const char *os_find_program(Arena *arena, const char *name);

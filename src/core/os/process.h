/* This process and its surroundings. */
#pragma once

#include "core/base/buf.h"
#include "core/base/err.h"

/* Call first. After it, Ctrl-C makes os_keep_going fail, so that work unwinds and cleans up. */
void os_init(void);
bool os_interrupted(void);

/* What follows the program's name. */
TextList os_arguments(Arena *arena, int count, char **words);

/* NULL if unset or empty. */
const char *os_env(const char *name);
/* Those of all variables. */
TextList os_env_names(Arena *arena);
/* A NULL value unsets. */
void os_set_env(const char *name, const char *value);
/* The folders in a variable such as PATH. */
TextList os_folder_list(Arena *arena, const char *variable);
/* NULL if unknown. */
const char *os_home(void);
const char *os_own_path(Arena *arena);

typedef enum {
    OS_FOLDER_CONFIG,
    OS_FOLDER_CACHE,
    OS_FOLDER_MACHINE_CONFIG,
    OS_FOLDER_DATA,
    OS_FOLDER_MACHINE_DATA,
    OS_FOLDER_PUBLIC, /* where every user can add a file that lasts */
} OsFolder;
/* The folder of that kind that all programs share (XDG_*, /etc), or NULL if there is none. */
const char *os_user_folder(Arena *arena, OsFolder kind);

/* In conda's spelling, such as "linux-64". */
const char *os_platform(Arena *arena);
bool os_is_windows(void);
/* A file that was linked into this program, as Windows can do; empty if there is none. */
Str os_resource(const char *name);
/* Never on Windows. */
bool os_is_root(void);
uint64_t os_milliseconds(void);
/* The running programs that keep an absolute folder from being moved or removed. */
TextList os_programs_holding(Arena *arena, const char *folder);
/* Becomes the program `argv[0]`, looked up in PATH. Returns only on failure. */
MUST_USE bool os_exec(const char *const *argv, Err *err);

/* Memory that is read at random, in huge pages where the system gives them. Release it with free.
 */
void *os_huge_new(size_t bytes);

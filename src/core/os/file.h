/* Files. Paths are UTF-8. Errors name the path and the system's reason. */
#pragma once

#include "core/base/source.h"

typedef enum { OS_MISSING, OS_FILE, OS_DIRECTORY, OS_LINK, OS_SPECIAL } OsKind;

typedef struct {
    OsKind kind;
    uint64_t size;
    bool executable;
    bool is_private;      /* its mode keeps other users from reading or entering it */
    uint64_t age;         /* seconds since it was changed */
    int64_t time;         /* of that, in seconds since 1970 */
    uint32_t nanoseconds; /* after `time` */
} OsStat;

/* What cannot be looked at counts as missing. os_stat follows a final link; os_lstat does not. */
OsStat os_stat(const char *path);
OsStat os_lstat(const char *path);
/* Whether two paths are hard links to one file. */
bool os_same_file(const char *a, const char *b);

typedef enum { OS_MODE_PLAIN, OS_MODE_EXECUTABLE, OS_MODE_SECRET } OsMode;

/* Zero is a closed file. Reads and writes at an offset are safe from several threads. */
typedef struct {
    intptr_t handle;
    char *path;
} OsFile;

/* Fails with ERR_INPUT. */
MUST_USE bool os_file_open(OsFile *file, const char *path, Err *err);
/* Opens for reading and writing, creating the file if need be, once no other process or thread
 * holds it this way. Without `wait`, a held file is left closed, and that is no error. */
MUST_USE bool os_file_open_locked(OsFile *file, const char *path, bool wait, Err *err);
/* A nameless file in `folder` that vanishes when closed. */
MUST_USE bool os_file_open_scratch(OsFile *file, const char *folder, Err *err);
/* For reading and writing, creating the file if need be, and keeping its content. */
MUST_USE bool os_file_open_to_update(OsFile *file, const char *path, Err *err);
bool os_file_is_open(const OsFile *file);
/* A file, not yet open, that is closed when `arena` is freed. */
OsFile *os_file_new(Arena *arena);

/* The file as long as it is now. The source borrows `file`. */
MUST_USE bool os_file_source(OsFile *file, Source *out, Err *err);
Sink os_file_sink(OsFile *file);
RandomWriter os_file_writer(OsFile *file);
MUST_USE bool os_file_write(OsFile *file, Str bytes, Err *err);
MUST_USE bool os_file_write_at(OsFile *file, uint64_t offset, Str bytes, Err *err);
/* Fills the empty file `to` with the same blocks on disk, if the file system can. */
bool os_file_clone(OsFile *from, OsFile *to);
/* Fills the empty file `to`: with a clone where the file system can make one. */
MUST_USE bool os_file_copy(OsFile *from, OsFile *to, Err *err);
MUST_USE bool os_file_truncate(OsFile *file, uint64_t size, Err *err);
MUST_USE bool os_file_set_time(OsFile *file, int64_t seconds, Err *err);
/* Both are hints: that so much will be written, and that the disk may start on what has been. */
void os_file_reserve(OsFile *file, uint64_t size);
void os_file_start_sync(OsFile *file);
MUST_USE bool os_file_sync(OsFile *file, Err *err);
/* Closes a written file, reporting what a network file system held back until then. */
MUST_USE bool os_file_finish(OsFile *file, Err *err);
void os_file_close(OsFile *file);

/* Opens `path` for as long as `arena` lives. */
MUST_USE bool os_open_source(Arena *arena, const char *path, Source *out, Err *err);
/* Also reads pipes. `*out` is terminated. Fails with ERR_INPUT, also past `limit` bytes. */
MUST_USE bool os_read_file(Arena *arena, const char *path, uint64_t limit, Str *out, Err *err);

/* A file that appears under its name whole, or not at all. Unless it is secret, it has the access
 * of the file that it replaces. */
typedef struct {
    OsFile file;
    char *temporary, *final; /* the former is NULL for a device or a pipe */
} OsTemp;

MUST_USE bool os_temp_open(OsTemp *temp, const char *path, OsMode mode, Err *err);
/* Where nothing is replaced, it has the access of the file `model`, unless that is NULL. */
MUST_USE bool os_temp_open_like(OsTemp *temp, const char *path, const char *model, Err *err);
MUST_USE bool os_temp_commit(OsTemp *temp, Err *err);
/* Fails, and leaves the other file alone, if one has the name already. */
MUST_USE bool os_temp_commit_new(OsTemp *temp, Err *err);
void os_temp_discard(OsTemp *temp);
MUST_USE bool os_write_file(const char *path, Str bytes, OsMode mode, Err *err);

MUST_USE bool os_replace(const char *from, const char *to, Err *err);
/* Both are best effort. */
void os_remove_file(const char *path);
void os_touch(const char *path);

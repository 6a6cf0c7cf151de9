/* Private to os: what the portable files share with those of posix/ and win32/. */
#pragma once

#include "core/base/buf.h"
#include "core/os/dir.h"

/* file.c */

/* For free(). */
char *owned_copy(const char *text);
void file_adopt(OsFile *file, intptr_t handle, const char *path);

/* Adds to what a child has printed, of which only the end is kept. */
void child_keep_output(Buf *output, Str more);

/* dir.c */

#define STAGE_ROLE "stage"

/* The name beside `path` that starts with a dot and ends with `role`. */
const char *sibling_named(Arena *arena, const char *path, const char *role);
/* The same with a suffix that no other has. */
const char *sibling_new(Arena *arena, const char *path, const char *role);
/* Removes those of the latter that no living process holds. */
void siblings_remove_abandoned(const char *path, const char *role);

/* access.c */

/* Gives all below the stage the access of what it replaces, or else of the folder that it joins. */
MUST_USE bool stage_pass_on_access(const OsStage *stage, Err *err);

/* serving.c. Both are always false. */

bool listen_fail_address(const char *address, Err *err);
bool listen_fail(const char *address, uint16_t port, const char *reason, bool is_foreign, Err *err);

/* stage.c */

/* Forgets a stage whose tree has been moved away. */
void stage_end(OsStage *stage);

/* Each platform's. One that returns false and takes no `err` leaves its reason for platform_fail.
 */

/* Reports "FAILURE 'PATH': REASON", as in "cannot read". Always false. */
bool platform_fail(Err *err, const char *failure, const char *path);
/* From the file's own position. `*count` is zero at its end. Fails with ERR_INPUT. */
MUST_USE bool platform_read(OsFile *file, void *out, size_t room, size_t *count, Err *err);
/* A new file, which is not abandoned while it is open. Errors call it `shown`. */
MUST_USE bool platform_create_held(OsFile *file, const char *path, const char *shown, OsMode mode,
                                   Err *err);
/* For writing. Fails with ERR_INPUT for a disk. */
MUST_USE bool platform_open_device(OsFile *file, const char *path, Err *err);
bool platform_is_abandoned(const char *path);
/* A lock of that name, which ends with this process at the latest. One that another has is left
 * closed, and that is no error. */
MUST_USE bool platform_hold(OsFile *lock, const char *path, Err *err);
void platform_release(OsFile *lock);
bool platform_hard_link(const char *from, const char *to);
/* A new file with the same content and time, which only its owner can read for now. Errors call it
 * `shown`. */
MUST_USE bool platform_copy_file(const char *from, const char *to, const char *shown, Err *err);

/* What this user may do with an entry of a folder. */
typedef struct {
    bool can_remove, can_read, can_keep_owner, can_keep_group;
} Rights;

Rights platform_rights(const char *path);
/* Makes `path` as open as `folder`, whatever the umask was. Best effort. */
void platform_derive_access(const char *folder, const char *path);

bool platform_make_dir(const char *path);
/* `to` is missing, or an empty folder. */
bool platform_move_dir(const char *from, const char *to);
/* Swaps two folders in one step, where the system and the file system can. */
bool platform_exchange(const char *a, const char *b);
/* Makes and holds the folder, and sets the stage's `path` and `handle`. */
MUST_USE bool platform_stage_open(OsStage *stage, const char *path, Err *err);
/* Flushes the tree to disk, and lets others in. */
MUST_USE bool platform_stage_finish(const OsStage *stage, Err *err);
void platform_stage_close(OsStage *stage);

unsigned platform_process_id(void);
/* Zero if not known. */
size_t platform_cores(void);

/* Who may use a file: its mode, owner, group, ACL and extended attributes. */
#pragma once

#include "core/os/console.h"
#include "core/os/dir.h"

/* Best effort, and follows no link. A program stays executable. If the group cannot be kept, the
 * new one gets no more than everybody has. */
void os_copy_access(const char *from, const char *to);
/* By mode and group. Always true on Windows, where a file follows its folder by itself. */
bool os_same_access(const char *a, const char *b);
/* From now on, what this process and its children create is as open as `folder` is. */
void os_create_like(const char *folder);
bool os_can_write(const char *folder);
/* Whether its mode, or that of a folder above it, keeps other users out. */
bool os_is_private(const char *path);
/* Best effort. On Windows the folder decides, and the cache's is private as a whole. */
void os_make_private(const char *path);

/* From now on, all may read what this process and its children create. */
void os_create_for_all(void);
/* Lets all read a file or enter a folder. Best effort; on Windows the folder above decides. */
void os_open_to_all(const char *path);
/* For its owner, or for nobody. Best effort, and nothing on Windows. */
void os_set_writable(const char *path, bool is_writable);
/* Makes `to` a hard link, but only to a read-only file of our own that all may read. Never on
 * Windows. */
bool os_link_read_only(const char *from, const char *to);
/* Whether os_link_read_only would take it. */
bool os_is_linkable(const char *path);

/* Fails with ERR_OTHER if os_remove_tree would leave something. A missing tree passes. */
MUST_USE bool os_check_removable(const char *tree, Err *err);
/* The same, and that all of it can be taken into a stage. Warns of each kind of access that
 * os_stage_swap cannot keep. */
MUST_USE bool os_check_replaceable(const char *tree, Console *console, Err *err);

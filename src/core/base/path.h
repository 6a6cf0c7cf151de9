/* Path text, and the rules that keep a package's paths and links inside the prefix. */
#pragma once

#include "core/base/err.h"
#include "core/base/str.h"

/* An empty or NULL side gives the other one. */
const char *path_join(Arena *arena, const char *folder, const char *name);
/* From the root, or from a drive as in C:/data. */
bool path_is_absolute(const char *path);
const char *path_name(const char *path);
/* "." for a bare name. */
const char *path_parent(Arena *arena, const char *path);
/* Drops empty and "." parts, and resolves ".." where the text allows. For relative paths. */
const char *path_tidy(Arena *arena, Str path);
/* The way from `folder` to `path`; both are tidy and start from the same place. */
const char *path_relative(Arena *arena, const char *folder, const char *path);

/* Where `path` lies once the folder `from` has become `to`; NULL if it is not in `from`. */
const char *path_moved(Arena *arena, const char *path, const char *from, const char *to);

/* Accepts only relative UTF-8 paths with no empty, "." or ".." part, backslash or control
 * character. Fails with ERR_INTEGRITY. */
MUST_USE bool path_check(const char *path, Err *err);
/* Accepts a link at `path` only if ".." appears just at the start of `target` and does not climb
 * out of the tree. While every link's own folder is real, no chain of such links can leave it. */
MUST_USE bool path_check_link(const char *path, const char *target, Err *err);
/* Whether a name from metadata is safe as one file name on every system. */
bool path_is_plain_name(const char *name);

/* The paths that a tree has or will have, for looking them up. */
#pragma once

#include "core/base/map.h"
#include "core/model/manifest.h"
#include "core/model/plan.h"

/* A map whose keys are paths, compared as the target's system compares them. */
typedef struct {
    Arena *arena;
    bool ignores_case;
    Map map;
} PathMap;

PathMap path_map_new(Arena *arena, const Manifest *manifest);
void *path_map_get(const PathMap *map, const char *path);
void path_map_put(PathMap *map, const char *path, void *value);
/* Gives `value` to each folder above `path` that has none. */
void path_map_put_parents(PathMap *map, const char *path, void *value);

typedef struct {
    bool is_folder;
    bool has_hash; /* a file whose bytes do not depend on the prefix */
    Digest blake2b;
} IndexedPath;

typedef struct {
    const char *python; /* the series, or NULL */
    PathMap paths;      /* IndexedPath */
    Map projects;       /* in site-packages: the path of its metadata, by normalised name */
} TreeIndex;

TreeIndex tree_index_new(Arena *arena, const Manifest *manifest);
/* Also adds the folders above it. */
void tree_index_add(TreeIndex *index, const char *path, IndexedPath what);
/* All that installing `plan` makes, except the paths in `without`, which may be NULL. */
MUST_USE bool tree_index_of_plan(Arena *arena, const Manifest *manifest, Source plan,
                                 const PathMap *without, TreeIndex *out, Err *err);

/* NULL if it has nothing there. */
const IndexedPath *tree_index_find(const TreeIndex *index, const char *path);
bool tree_index_has_folder(const TreeIndex *index, const char *path);
/* Whether it has a file or a link where `path` needs a folder. */
bool tree_index_blocks(const TreeIndex *index, const char *path);

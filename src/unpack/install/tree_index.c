#include "unpack/install/tree_index.h"

#include "core/base/dotted.h"
#include "unpack/install/context.h"
#include "unpack/install/site_packages.h"

PathMap path_map_new(Arena *arena, const Manifest *manifest) {
    return (PathMap){.arena = arena,
                     .ignores_case = target_system(&manifest->target)->ignores_case};
}

static Str key_of(Arena *arena, const PathMap *map, const char *path) {
    return str_from(map->ignores_case ? str_lower(arena, str_from(path)) : path);
}

void *path_map_get(const PathMap *map, const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    return map_get(&map->map, key_of(&scratch, map, path));
}

void path_map_put(PathMap *map, const char *path, void *value) {
    AUTO(arena_free) Arena scratch = {0};
    map_put(map->arena, &map->map, key_of(&scratch, map, path), value);
}

void path_map_put_parents(PathMap *map, const char *path, void *value) {
    AUTO(arena_free) Arena scratch = {0};
    Str key = key_of(&scratch, map, path), name;
    while (str_cut_last(key, '/', &key, &name) && !map_get(&map->map, key))
        map_put(map->arena, &map->map, key, value);
}

TreeIndex tree_index_new(Arena *arena, const Manifest *manifest) {
    const char *python = manifest->stack.python;
    return (TreeIndex){.python = python ? dotted_series(arena, python) : NULL,
                       .paths = path_map_new(arena, manifest)};
}

void tree_index_add(TreeIndex *index, const char *path, IndexedPath what) {
    static IndexedPath folder = {.is_folder = true};
    AUTO(arena_free) Arena scratch = {0};
    Arena *arena = index->paths.arena;
    IndexedPath *kept = ARENA_NEW(arena, IndexedPath, 1);
    *kept = what;
    path_map_put(&index->paths, path, kept);
    path_map_put_parents(&index->paths, path, &folder);
    const char *project = what.is_folder ? NULL : described_project(&scratch, path);
    if (project)
        map_put(arena, &index->projects, str_from(project), str_copy(arena, str_from(path)));
}

bool tree_index_of_plan(Arena *arena, const Manifest *manifest, Source plan, const PathMap *without,
                        TreeIndex *out, Err *err) {
    AUTO(plan_reader_free) PlanReader reader = {.lines.source = plan};
    *out = tree_index_new(arena, manifest);
    TextList own = venv_files(arena, manifest);
    for (size_t i = 0; i < own.len; i++)
        tree_index_add(out, own.items[i], (IndexedPath){0});
    for (const PlanEntry *entry = NULL; plan_next(&reader, &entry, err);) {
        if (!entry)
            return true;
        if (entry->op == PLAN_STREAM || (without && path_map_get(without, entry->path)))
            continue;
        tree_index_add(
            out, entry->path,
            (IndexedPath){.is_folder = entry->op == PLAN_DIRECTORY,
                          .has_hash = entry->op == PLAN_FILE && !plan_depends_on_prefix(entry),
                          .blake2b = entry->blake2b});
    }
    return false;
}

const IndexedPath *tree_index_find(const TreeIndex *index, const char *path) {
    return path_map_get(&index->paths, path);
}

bool tree_index_has_folder(const TreeIndex *index, const char *path) {
    const IndexedPath *found = tree_index_find(index, path);
    return found && found->is_folder;
}

bool tree_index_blocks(const TreeIndex *index, const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    for (Str key = key_of(&scratch, &index->paths, path), name;
         str_cut_last(key, '/', &key, &name);) {
        const IndexedPath *above = map_get(&index->paths.map, key);
        if (above)
            return !above->is_folder;
    }
    return false;
}

#include "builder/planner/linkage.h"

#include "core/base/path.h"

enum { LINK_HOPS_MAX = 40 }; /* as in Linux */

bool linkage_wants(const SystemFacts *facts, const PlanEntry *entry) {
    if (entry->op != PLAN_FILE)
        return entry->op == PLAN_SYMLINK;
    if (entry->binary)
        return entry->binary->kind == BINARY_DAMAGED || entry->binary->platform == facts->platform;
    for (size_t i = 0; i < facts->xla_files.len; i++)
        if (patterns_match(&facts->xla_files.items[i].from, entry->path))
            return true;
    return false;
}

/* `path` with its first link, be that a folder or the file, replaced. NULL if it has none. */
static const char *follow_link(Arena *arena, const Map *by_path, const char *path) {
    for (size_t end = 1, len = strlen(path); end <= len; end++) {
        const Linkable *link =
            end == len || path[end] == '/' ? map_get(by_path, (Str){path, end}) : NULL;
        if (link && link->target)
            return path_tidy(arena,
                             str_from(str_format(arena, "%s/%s%s", path_parent(arena, link->path),
                                                 link->target, path + end)));
    }
    return NULL;
}

/* NULL if the links lead to no file that we know of. */
static const Linkable *resolve(const Map *by_path, const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    for (int hops = 0; hops < LINK_HOPS_MAX; hops++) {
        const char *next = follow_link(&scratch, by_path, path);
        if (!next)
            return map_get(by_path, str_from(path));
        path = next;
    }
    return NULL;
}

static void add_file(Arena *arena, Linkage *linkage, const Map *by_path, const Linkable *linkable,
                     size_t owner) {
    const TextList *unsearched = &linkage->facts->unsearched_paths;
    const Linkable *real = resolve(by_path, linkable->path);
    if (map_get(by_path, str_from(linkable->path)) != linkable || !real ||
        patterns_match(unsearched, linkable->path) || patterns_match(unsearched, real->path))
        return;
    Linked *file = ARENA_NEW(arena, Linked, 1);
    *file = (Linked){.path = linkable->path,
                     .name = linkage_name(arena, linkage, linkable->path),
                     .owner = owner,
                     .binary = real->binary,
                     .is_link = real != linkable,
                     .index = linkage->files.len};
    VEC_PUSH(arena, &linkage->files, file);
    if (!file->binary)
        return;
    map_put(arena, &linkage->files_by_path, str_from(file->path), file);
    LinkedFiles *namesakes = map_get(&linkage->libraries_by_name, str_from(file->name));
    if (!namesakes) {
        namesakes = ARENA_NEW(arena, LinkedFiles, 1);
        map_put(arena, &linkage->libraries_by_name, str_from(file->name), namesakes);
    }
    VEC_PUSH(arena, namesakes, file);
}

Linkage linkage_make(Arena *arena, const SystemFacts *facts, const LockedPackages *packages,
                     const StoredPlan *stored_plans, const char *into) {
    AUTO(arena_free) Arena scratch = {0};
    Linkage linkage = {.facts = facts,
                       .library_folder =
                           path_join(arena, into, facts->platform->system->library_folder)};
    Map by_path = {0};
    const size_t *order = plans_by_precedence(&scratch, stored_plans, packages->len);
    /* The first pass settles clashes as the merge does. */
    for (int pass = 0; pass < 2; pass++) {
        for (size_t turn = 0; turn < packages->len; turn++) {
            size_t owner = order[turn];
            if (!text_equal(packages->items[owner].into, into))
                continue;
            for (size_t i = 0; i < stored_plans[owner].linkables.len; i++) {
                Linkable *linkable = &stored_plans[owner].linkables.items[i];
                if (pass == 0)
                    map_put(&scratch, &by_path, str_from(linkable->path), linkable);
                else
                    add_file(arena, &linkage, &by_path, linkable, owner);
            }
        }
    }
    linkage.python = map_get(&linkage.files_by_path, STR("bin/python"));
    for (size_t i = 0; !into && !linkage.extra_cuda && i < packages->len; i++) {
        if (!text_equal(packages->items[i].into, EXTRA_CUDA_FOLDER))
            continue;
        Linkage *extra = ARENA_NEW(arena, Linkage, 1);
        *extra = linkage_make(arena, facts, packages, stored_plans, EXTRA_CUDA_FOLDER);
        linkage.extra_cuda = extra;
    }
    return linkage;
}

const char *linkage_name(Arena *arena, const Linkage *linkage, const char *import) {
    const char *name = path_name(import);
    return linkage->facts->platform->system->ignores_case ? str_lower(arena, str_from(name)) : name;
}

static Str folder_of(const Linked *file) {
    Str folder, name;
    return str_cut_last(str_from(file->path), '/', &folder, &name) ? folder : STR("");
}

static const Linked *on_run_path(const Linkage *linkage, const char *name, const Linked *file) {
    AUTO(arena_free) Arena scratch = {0};
    const Linked *found = NULL;
    for (size_t i = 0; !found && i < file->binary->run_paths.len; i++) {
        Str rest = str_from(file->binary->run_paths.items[i]), folder = folder_of(file);
        if (str_eat(&rest, "$ORIGIN") || str_eat(&rest, "${ORIGIN}"))
            found = map_get(&linkage->files_by_path,
                            str_from(path_tidy(
                                &scratch, str_from(str_format(&scratch, "%.*s/%s/%s",
                                                              STR_ARG(folder), rest.ptr, name)))));
    }
    return found;
}

const Linked *linkage_reach(const Linkage *linkage, const char *name, const Linked *importer) {
    const Linked *found = on_run_path(linkage, name, importer), *python = linkage->python;
    bool inherits = !importer->binary->has_runpath && python && !python->binary->has_runpath;
    return !found && inherits ? on_run_path(linkage, name, python) : found;
}

const Linked *linkage_shared(const Linkage *linkage, const char *name) {
    AUTO(arena_free) Arena scratch = {0};
    return map_get(&linkage->files_by_path,
                   str_from(path_join(&scratch, linkage->library_folder, name)));
}

bool linkage_is_optional(const Linkage *linkage, const Linked *file) {
    return file->is_link || !file->binary ||
           (patterns_match(&linkage->facts->optional_paths, file->path) &&
            !patterns_match(&linkage->facts->used_paths, file->path));
}

/* Lower is nearer. Packages also open libraries by path, and so does our import hook. */
static int distance(const Linkage *linkage, const Linked *file, const Linked *importer) {
    if (importer && str_equal(folder_of(file), folder_of(importer)))
        return 0;
    if (importer && file->owner == importer->owner)
        return 1;
    return str_is(folder_of(file), linkage->library_folder) ? 2 : 3;
}

static bool is_better(const Linkage *linkage, const Linked *file, const Linked *best,
                      const Linked *importer) {
    int order = COMPARE(distance(linkage, file, importer), distance(linkage, best, importer));
    return order ? order < 0 : strlen(file->path) < strlen(best->path);
}

const Linked *linkage_find(const Linkage *linkage, const char *name, const Linked *importer) {
    const LinkedFiles *files =
        strchr(name, '*') ? &linkage->files : map_get(&linkage->libraries_by_name, str_from(name));
    const Linked *best = importer ? linkage_reach(linkage, name, importer) : NULL;
    if (best)
        return best;
    /* Some package's private copy of a system library is not the one that gets loaded. */
    if (system_library_named(linkage->facts, name))
        return linkage_shared(linkage, name);
    for (size_t i = 0; files && i < files->len; i++) {
        const Linked *file = files->items[i];
        if (file->binary && pattern_matches(str_from(name), str_from(file->name)) &&
            (!best || is_better(linkage, file, best, importer)))
            best = file;
    }
    return best;
}

const Linked *linkage_at(const Linkage *linkage, const char *pattern) {
    for (size_t i = 0; i < linkage->files.len; i++)
        if (pattern_matches(str_from(pattern), str_from(linkage->files.items[i]->path)))
            return linkage->files.items[i];
    return NULL;
}

TextList linkage_parts(const Linkage *linkage, const Linked *library) {
    for (size_t i = 0; i < linkage->facts->split_libraries.len; i++) {
        const SplitLibrary *split = &linkage->facts->split_libraries.items[i];
        for (size_t k = 0; text_equal(split->library, library->name) && k < split->parts.len; k++) {
            const Linked *part = linkage_find(linkage, split->parts.items[k], library);
            if (part && str_equal(folder_of(part), folder_of(library)))
                return split->parts;
        }
    }
    return (TextList){0};
}

const Linked *linkage_find_anywhere(const Linkage *linkage, const char *name,
                                    const Linked *importer) {
    const Linked *own = linkage_find(linkage, name, importer);
    return own || !linkage->extra_cuda || !patterns_match(&linkage->facts->cuda, name)
               ? own
               : linkage_find(linkage->extra_cuda, name, NULL);
}

#include "builder/input/project/uv.h"
#include "core/base/glob.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/os/dir.h"

#define PYPROJECT "pyproject.toml"

static const char *tidy_pattern(Arena *arena, const char *pattern) {
    return str_format(arena, "/%s", path_tidy(arena, str_from(pattern)));
}

/* Adds the folders at or below `folder` that the rest of a pattern matches. */
static void find_folders(Arena *arena, const char *folder, Str rest, size_t depth, TextList *out) {
    TextList names = {0};
    Str whole = rest, part;
    Err unreadable;
    if (!str_next(&rest, '/', &part)) {
        if (document_exists(folder, PYPROJECT))
            list_add_once(arena, out, os_absolute_path(arena, folder));
        return;
    }
    const char *pattern = str_copy(arena, part);
    bool spans = str_is(part, "**");
    if (spans || !strpbrk(pattern, "*?["))
        find_folders(arena, spans ? folder : path_join(arena, folder, pattern), rest, depth, out);
    if (!strpbrk(pattern, "*?[") || depth >= LIMIT_NESTING ||
        !os_list_dir(arena, folder, &names, &unreadable))
        return;
    for (size_t i = 0; i < names.len; i++) {
        const char *child = path_join(arena, folder, names.items[i]);
        if (names.items[i][0] != '.' &&
            (spans ? os_lstat(child) : os_stat(child)).kind == OS_DIRECTORY &&
            (spans || glob_matches(pattern, names.items[i], true)))
            find_folders(arena, child, spans ? whole : rest, depth + 1, out);
    }
}

static TextList member_folders(const Document *root) {
    Arena *arena = root->reading.arena;
    const ConfigNode *table = config_find(root->root, "tool.uv.workspace");
    TextList patterns = config_texts(arena, config_get(table, "members")),
             excluded = config_texts(arena, config_get(table, "exclude"));
    TextList found = {0}, kept = {0};
    for (size_t i = 0; i < patterns.len; i++)
        find_folders(arena, root->folder, str_from(patterns.items[i]), 0, &found);
    for (size_t i = 0; i < found.len; i++) {
        const char *relative = path_relative(arena, root->folder + 1, found.items[i] + 1);
        bool is_excluded = text_equal(found.items[i], root->folder);
        for (size_t k = 0; k < excluded.len; k++)
            is_excluded |= glob_matches(tidy_pattern(arena, excluded.items[k]), relative, true);
        if (!is_excluded)
            list_add(arena, &kept, found.items[i]);
    }
    return kept;
}

/* Only the nearest project above can be the root. */
static bool find_root(const Document *project, const Document **out, Err *err) {
    Arena *arena = project->reading.arena;
    const char *folder = project->folder;
    *out = project;
    if (config_find(project->root, "tool.uv.workspace"))
        return true;
    while (!text_equal(folder, "/") && strchr(folder, '/')) {
        folder = path_parent(arena, folder);
        Str text;
        Err unreadable;
        if (!document_exists(folder, PYPROJECT))
            continue;
        /* A file that is no workspace's is none of our business, even if it is malformed. */
        if (!os_read_file(arena, path_join(arena, folder, PYPROJECT), LIMIT_RECIPE_BYTES, &text,
                          &unreadable) ||
            !str_has(text_decode(arena, text), "workspace"))
            return true;
        Document *above = ARENA_NEW(arena, Document, 1);
        if (!document_open(&project->reading, folder, PYPROJECT, above, err))
            return false;
        TextList members = member_folders(above);
        *out = list_has(&members, project->folder) ? above : project;
        return true;
    }
    return true;
}

bool uv_find_root_folder(const Document *project, const char **out, Err *err) {
    const Document *root = NULL;
    if (!find_root(project, &root, err))
        return false;
    *out = root->folder;
    return true;
}

bool uv_workspace_find(const Document *project, UvWorkspace *out, Err *err) {
    Arena *arena = project->reading.arena;
    *out = (UvWorkspace){0};
    if (!find_root(project, &out->root, err))
        return false;
    TextList folders = member_folders(out->root);
    if (config_find(out->root->root, "project.name"))
        VEC_PUSH(arena, &out->members, out->root);
    for (size_t i = 0; i < folders.len; i++) {
        Document *member = ARENA_NEW(arena, Document, 1);
        if (!document_open(&project->reading, folders.items[i], PYPROJECT, member, err))
            return false;
        if (config_find(member->root, "project.name") &&
            !config_is_false(config_find(member->root, "tool.uv"), "managed"))
            VEC_PUSH(arena, &out->members, member);
    }
    return true;
}

const Document *uv_workspace_member(const UvWorkspace *workspace, const char *name) {
    for (size_t i = 0; i < workspace->members.len; i++)
        if (text_equal(pyproject_name(workspace->members.items[i]), name))
            return workspace->members.items[i];
    return NULL;
}

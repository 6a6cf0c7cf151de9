#include "builder/sources/conda/env_vars.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/model/env.h"

bool is_env_vars_file(Str path) {
    return str_eat(&path, "etc/conda/env_vars.d/") && !str_has(path, "/");
}

/* NULL if it cannot be had. */
static const char *line_of(Arena *arena, const char *name, const char *value,
                           const char *placeholder) {
    Str folder = str_from(value);
    Err outside;
    if (!value || !env_name_valid(name) || !env_value_valid(value) || text_equal(name, "PATH"))
        return NULL;
    if (!placeholder || !str_has(folder, placeholder))
        return str_format(arena, "%s=%s", name, value);
    if (!str_eat(&folder, placeholder) || str_has(folder, placeholder) || str_has(folder, ":") ||
        !(folder.len == 0 || str_starts(folder, "/")))
        return NULL;
    str_eat(&folder, "/");
    str_eat_end(&folder, "/");
    const char *tidy = str_copy(arena, folder);
    return !tidy[0] || path_check(tidy, &outside) ? str_format(arena, "%s/%s", name, tidy) : NULL;
}

void env_vars_plan(Arena *arena, const char *path, Str text, const char *placeholder,
                   PackagePlan *plan) {
    json_t *root = NULL;
    Err malformed;
    if (!json_parse(arena, text_decode(arena, text), &root, &malformed)) {
        list_add(
            arena, &plan->warnings,
            msg_format(
                arena,
                "its %s is not a JSON object, so its variables are not set; give them with --env",
                path));
        return;
    }
    for (void *at = json_object_iter(root); at; at = json_object_iter_next(root, at)) {
        const char *name = json_object_iter_key(at),
                   *line = line_of(arena, name, json_get_text(root, name), placeholder);
        if (line)
            list_add(arena, &plan->variables, line);
        else
            list_add(arena, &plan->warnings,
                     msg_format(arena,
                                "the variable %s in its %s is not set, since gapcrate cannot write "
                                "its value; set it on the target",
                                name, path));
    }
}

bool is_activation_script(Str path) {
    return str_eat(&path, "etc/conda/activate.d/") && !str_has(path, "/") &&
           (str_ends(path, ".sh") || str_ends(path, ".bat"));
}

static bool has_folder(const Contents *contents, Str folder) {
    for (size_t i = 0; i < contents->tarballs.len; i++) {
        const ScannedFiles *files = &contents->tarballs.items[i].files;
        for (const Scanned *file = files->items; file != VEC_END(files); file++) {
            Str path = str_from(file->path);
            if (str_equal(str_head(path, folder.len), folder) &&
                str_starts(str_skip(path, folder.len), "/"))
                return true;
        }
    }
    return false;
}

static bool is_folder_char(char c) { return is_name_char(c) || c == '/'; }

/* A name that ends in PATH or DIRS is a list, which the script may extend. */
void env_vars_plan_folders(Arena *arena, Str script, const Contents *contents, PackagePlan *plan) {
    for (Str line; str_next(&script, '\n', &line);) {
        AUTO(arena_free) Arena scratch = {0};
        AUTO(buf_free) Buf plain = {0};
        Str name, folder;
        for (Str piece; str_next_word(&line, "\"{}@", &piece);)
            buf_add(&plain, piece);
        line = str_trim(str_from(str_replace(&scratch, buf_str(&plain), "\\", "/")));
        if (!(str_eat(&line, "export ") || str_eat(&line, "set ")) ||
            !str_cut(line, "=", &name, &folder) ||
            !(str_eat(&folder, "$CONDA_PREFIX/") || str_eat(&folder, "%CONDA_PREFIX%/")))
            continue;
        str_eat_end(&folder, "/");
        if (env_name_valid(str_copy(&scratch, name)) && !str_ends(name, "PATH") &&
            !str_ends(name, "DIRS") && str_all(folder, is_folder_char) &&
            has_folder(contents, folder))
            list_add_once(arena, &plan->variables,
                          str_format(arena, "%.*s/%.*s", STR_ARG(name), STR_ARG(folder)));
    }
}

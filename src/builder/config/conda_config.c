#include "builder/config/conda_config.h"

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/os/dir.h"
#include "core/os/file.h"
#include "core/os/process.h"

static void add_path(Arena *arena, TextList *paths, const char *folder, const char *name) {
    if (folder)
        list_add_once(arena, paths, path_join(arena, folder, name));
}

/* Of its files, the later name is the stronger. */
static void add_drop_ins(Arena *arena, TextList *paths, const char *folder) {
    TextList names = {0};
    Err unreadable;
    if (!folder || os_stat(folder).kind != OS_DIRECTORY ||
        !os_list_dir(arena, folder, &names, &unreadable))
        return;
    for (size_t i = names.len; i > 0; i--)
        if (str_ends(str_from(names.items[i - 1]), ".yml") ||
            str_ends(str_from(names.items[i - 1]), ".yaml"))
            add_path(arena, paths, folder, names.items[i - 1]);
}

static void add_folder(Arena *arena, TextList *paths, const char *parent, const char *name) {
    if (!parent)
        return;
    const char *folder = path_join(arena, parent, name);
    add_drop_ins(arena, paths, path_join(arena, folder, "condarc.d"));
    add_path(arena, paths, folder, "condarc");
    add_path(arena, paths, folder, ".condarc");
}

/* Strongest first, as conda's and mamba's documentation give them. */
static TextList config_paths(Arena *arena) {
    TextList paths = {0};
    const char *conda = os_env("CONDA_EXE") ? os_plain_path(arena, os_env("CONDA_EXE")) : NULL;
    add_path(arena, &paths, os_env("MAMBARC"), NULL);
    add_path(arena, &paths, os_env("CONDARC"), NULL);
    add_drop_ins(arena, &paths, os_env("CONDARC"));
    add_folder(arena, &paths, os_env("CONDA_PREFIX"), NULL);
    add_path(arena, &paths, os_home(), ".mambarc");
    add_path(arena, &paths, os_home(), ".condarc");
    add_folder(arena, &paths, os_home(), ".conda");
    add_folder(arena, &paths, os_home(), ".config/conda");
    add_folder(arena, &paths, os_user_folder(arena, OS_FOLDER_CONFIG), "conda");
    add_folder(arena, &paths, os_env("MAMBA_ROOT_PREFIX"), NULL);
    add_folder(arena, &paths, os_env("CONDA_ROOT"), NULL);
    add_folder(arena, &paths, conda ? path_parent(arena, path_parent(arena, conda)) : NULL, NULL);
    if (os_is_windows()) {
        add_folder(arena, &paths, os_env("ProgramData"), "conda");
    } else {
        add_folder(arena, &paths, "/var/lib/conda", NULL);
        add_folder(arena, &paths, "/etc/conda", NULL);
    }
    return paths;
}

static bool is_variable_char(char c) { return is_alnum(c) || c == '_'; }

const char *conda_expand_variables(Arena *arena, const char *text) {
    AUTO(buf_free) Buf out = {0};
    Str rest = str_from(text), before;
    if (!text)
        return NULL;
    while (str_cut(rest, "$", &before, &rest)) {
        Str after = rest;
        bool has_braces = str_eat(&after, "{");
        const char *name = str_copy(arena, str_take_while(&after, is_variable_char));
        const char *value = name[0] && (!has_braces || str_eat(&after, "}")) ? os_env(name) : NULL;
        buf_add(&out, before);
        buf_add_text(&out, value ? value : "$");
        rest = value ? after : rest;
    }
    buf_add(&out, before);
    return str_copy(arena, buf_str(&out));
}

bool conda_config_load(Arena *arena, CondaConfig *out, Err *err) {
    TextList paths = config_paths(arena);
    *out = (CondaConfig){.arena = arena};
    for (size_t i = 0; i < paths.len; i++) {
        const ConfigNode *root = NULL;
        Str text;
        if (os_stat(paths.items[i]).kind != OS_FILE)
            continue;
        if (!os_read_file(arena, paths.items[i], LIMIT_RECIPE_BYTES, &text, err))
            return false;
        if (!config_from_yaml(arena, text_decode(arena, text), &root, err))
            return err_wrap(err, "%s", paths.items[i]);
        if (root->kind != NODE_MAP && root->kind != NODE_NULL)
            return err_set(err, ERR_INPUT, "%s: expected 'key: value' lines", paths.items[i]);
        VEC_PUSH(arena, &out->files, root);
    }
    return true;
}

static const char *from_environment(const char *key) {
    AUTO(arena_free) Arena scratch = {0};
    const char *value = os_env(str_env_name(&scratch, "CONDA_", key));
    return value ? value : os_env(str_env_name(&scratch, "MAMBA_", key));
}

const char *conda_config_get(const CondaConfig *config, const char *key) {
    const char *value = from_environment(key);
    for (size_t i = 0; !value && i < config->files.len; i++)
        value = config_text(config_get(config->files.items[i], key));
    return conda_expand_variables(config->arena, value);
}

TextList conda_config_entry(const CondaConfig *config, const char *key, const char *name) {
    TextList values = {0};
    for (size_t i = 0; i < config->files.len && values.len == 0; i++)
        values =
            config_texts(config->arena, config_get(config_get(config->files.items[i], key), name));
    for (size_t i = 0; i < values.len; i++)
        values.items[i] = conda_expand_variables(config->arena, values.items[i]);
    return values;
}

TextList conda_config_list(Arena *arena, const CondaConfig *config, const char *key) {
    TextList items = {0};
    const char *separators = text_equal(key, "pinned_packages") ? "&" : ", ";
    for (Str rest = str_from(from_environment(key)), item; str_next_word(&rest, separators, &item);)
        list_add_once(arena, &items, conda_expand_variables(arena, str_copy(arena, item)));
    for (size_t i = 0; !from_environment(key) && i < config->files.len; i++) {
        TextList more = config_texts(arena, config_get(config->files.items[i], key));
        for (size_t k = 0; k < more.len; k++)
            list_add_once(arena, &items, conda_expand_variables(arena, more.items[k]));
    }
    return items;
}

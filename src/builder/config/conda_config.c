#include "builder/config/conda_config.h"

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/os/file.h"
#include "core/os/process.h"

static void add_path(Arena *arena, TextList *paths, const char *folder, const char *name) {
    if (folder)
        list_add_once(arena, paths, path_join(arena, folder, name));
}

/* Strongest first, as conda's and mamba's documentation give them. */
static TextList config_paths(Arena *arena) {
    TextList paths = {0};
    const char *config = os_user_folder(arena, OS_FOLDER_CONFIG), *conda = os_env("CONDA_EXE");
    add_path(arena, &paths, os_env("MAMBARC"), NULL);
    add_path(arena, &paths, os_env("CONDARC"), NULL);
    add_path(arena, &paths, os_env("CONDA_PREFIX"), ".condarc");
    add_path(arena, &paths, os_home(), ".mambarc");
    add_path(arena, &paths, os_home(), ".condarc");
    add_path(arena, &paths, os_home(), ".conda/.condarc");
    add_path(arena, &paths, os_home(), ".conda/condarc");
    add_path(arena, &paths, config, "conda/.condarc");
    add_path(arena, &paths, config, "conda/condarc");
    add_path(arena, &paths, os_env("MAMBA_ROOT_PREFIX"), ".condarc");
    add_path(arena, &paths, conda ? path_parent(arena, path_parent(arena, conda)) : NULL,
             ".condarc");
    add_path(arena, &paths, "/etc/conda", ".condarc");
    add_path(arena, &paths, "/etc/conda", "condarc");
    return paths;
}

bool conda_config_load(Arena *arena, CondaConfig *out, Err *err) {
    TextList paths = config_paths(arena);
    *out = (CondaConfig){0};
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
    return value;
}

const char *conda_config_entry(const CondaConfig *config, const char *key, const char *name) {
    for (size_t i = 0; i < config->files.len; i++) {
        const ConfigNode *entry = config_get(config_get(config->files.items[i], key), name);
        if (entry && entry->kind == NODE_LIST && entry->children.len > 0)
            entry = entry->children.items[0].value;
        if (entry && entry->text)
            return entry->text;
    }
    return NULL;
}

TextList conda_config_list(Arena *arena, const CondaConfig *config, const char *key) {
    TextList items = {0};
    for (Str rest = str_from(from_environment(key)), item; str_next_word(&rest, ", ", &item);)
        list_add_once(arena, &items, str_copy(arena, item));
    for (size_t i = 0; !from_environment(key) && i < config->files.len; i++) {
        TextList more = config_texts(arena, config_get(config->files.items[i], key));
        for (size_t k = 0; k < more.len; k++)
            list_add_once(arena, &items, more.items[k]);
    }
    return items;
}

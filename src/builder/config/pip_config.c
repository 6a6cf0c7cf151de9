#include "builder/config/pip_config.h"

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/os/dir.h"
#include "core/os/process.h"

/* The sections that `pip install` and `pip download` read, strongest first. */
static const char *const sections[] = {"install", "download", "global"};

static const char *folded_key(Arena *arena, Str key) {
    key = str_trim(key);
    str_eat(&key, "--");
    return str_replace(arena, str_from(str_lower(arena, key)), "_", "-");
}

static bool parse_file(Arena *arena, const char *path, Str text, PipConfig *config, Err *err) {
    Map *values = &config->values;
    const char *section = NULL;
    Str key = {0}, line;
    size_t key_indent = 0;
    for (size_t number = 1; str_next(&text, '\n', &line); number++) {
        size_t indent = line.len - str_trim_start(line).len;
        line = str_trim(line);
        if (line.len == 0 || is_one_of(line.ptr[0], "#;"))
            continue;
        if (key.len && indent > key_indent) {
            const char *so_far = map_get(values, key);
            map_put(arena, values, key, str_format(arena, "%s\n%.*s", so_far, STR_ARG(line)));
        } else if (str_eat(&line, "[")) {
            section = folded_key(arena, str_take_until(&line, "]"));
            key = (Str){0};
        } else {
            Str name = str_take_until(&line, "=:");
            if (!section || line.len == 0) {
                err_set(err, ERR_INPUT, "line %zu is not a setting under a section", number);
                return err_hint(err, "the file starts with [global], then has 'key = value' lines");
            }
            key = str_from(str_format(arena, "%s.%s", section, folded_key(arena, name)));
            key_indent = indent;
            map_put(arena, &config->file_by_key, key, (void *)path);
            map_put(arena, values, key, str_copy(arena, str_trim(str_skip(line, 1))));
        }
    }
    return true;
}

static void add_in(Arena *arena, TextList *paths, const char *folder, const char *name) {
    if (folder)
        list_add(arena, paths, path_join(arena, os_plain_path(arena, folder), name));
}

static TextList machine_paths(Arena *arena) {
    TextList paths = {0};
    const char *shared = os_env("XDG_CONFIG_DIRS");
    if (os_is_windows()) {
        add_in(arena, &paths, os_env("ProgramData"), "pip/pip.ini");
        return paths;
    }
    for (Str rest = str_from(shared ? shared : "/etc/xdg"), dir; str_next_word(&rest, ":", &dir);)
        add_in(arena, &paths, str_copy(arena, dir), "pip/pip.conf");
    list_add(arena, &paths, "/etc/pip.conf");
    return paths;
}

/* Weakest first, as pip's documentation gives them. */
static TextList config_paths(Arena *arena) {
    const char *chosen = os_env("PIP_CONFIG_FILE"),
               *name = os_is_windows() ? "pip.ini" : "pip.conf";
    if (text_equal(chosen, os_is_windows() ? "nul" : "/dev/null"))
        return (TextList){0};
    TextList paths = machine_paths(arena);
    if (!chosen || os_stat(chosen).kind == OS_MISSING) {
        add_in(arena, &paths, os_home(), os_is_windows() ? "pip/pip.ini" : ".pip/pip.conf");
        add_in(arena, &paths, os_user_folder(arena, OS_FOLDER_CONFIG),
               path_join(arena, "pip", name));
    }
    add_in(arena, &paths, os_env("VIRTUAL_ENV") ? os_env("VIRTUAL_ENV") : os_env("CONDA_PREFIX"),
           name);
    add_in(arena, &paths, chosen, NULL);
    return paths;
}

bool pip_config_load(Arena *arena, PipConfig *out, Err *err) {
    TextList paths = config_paths(arena);
    *out = (PipConfig){0};
    for (size_t i = 0; i < paths.len; i++) {
        Str text;
        if (os_stat(paths.items[i]).kind != OS_FILE)
            continue;
        if (!os_read_file(arena, paths.items[i], LIMIT_RECIPE_BYTES, &text, err))
            return false;
        if (!parse_file(arena, paths.items[i], text_plain_spaces(arena, text_decode(arena, text)),
                        out, err))
            return err_wrap(err, "%s", paths.items[i]);
    }
    return true;
}

const char *pip_config_get(const PipConfig *config, const char *key) {
    AUTO(arena_free) Arena scratch = {0};
    const char *value = os_env(str_env_name(&scratch, "PIP_", key));
    for (size_t i = 0; !(value && value[0]) && i < COUNT(sections); i++)
        value = map_get(&config->values, str_from(str_format(&scratch, "%s.%s", sections[i], key)));
    return value && value[0] ? value : NULL;
}

const char *pip_config_origin(Arena *arena, const PipConfig *config, const char *key) {
    const char *variable = str_env_name(arena, "PIP_", key);
    if (str_from(os_env(variable)).len > 0)
        return variable;
    for (size_t i = 0; i < COUNT(sections); i++) {
        Str full = str_from(str_format(arena, "%s.%s", sections[i], key));
        if (str_from(map_get(&config->values, full)).len > 0)
            return msg_format(arena, "%s in %s", key,
                              (const char *)map_get(&config->file_by_key, full));
    }
    return NULL;
}

TextList pip_config_list(Arena *arena, const PipConfig *config, const char *key) {
    TextList words = {0};
    for (Str rest = str_from(pip_config_get(config, key)), word;
         str_next_word(&rest, " \t\n", &word);)
        list_add(arena, &words, str_copy(arena, word));
    return words;
}

bool pip_config_is_on(const PipConfig *config, const char *key) {
    Str value = str_from(pip_config_get(config, key));
    return str_is_any_case(value, "on") || (value.len > 0 && is_one_of(value.ptr[0], "1tTyY"));
}

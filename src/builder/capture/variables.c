#include "builder/capture/variables.h"

#include "builder/secrets/logins.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/model/manifest.h"
#include "core/model/plan.h"
#include "core/os/dir.h"

/* What `conda env config vars unset` leaves. */
#define CONDA_UNSET "***unset***"

static void take_variable(Arena *arena, const char *folder, EnvVariable variable,
                          Capture *capture) {
    const char *fault = !env_name_valid(variable.name) || !env_value_valid(variable.value)
                            ? N_("a recipe cannot hold it")
                        : variable_is_credential(variable.name, variable.value)
                            ? N_("it is a credential; set it on the target")
                            : NULL;
    if (fault) {
        list_add(arena, &capture->doubts,
                 msg_format(arena, "the variable %s is left out, since %s", variable.name, fault));
        return;
    }
    if (str_has(str_from(variable.value), folder))
        list_add(
            arena, &capture->doubts,
            msg_format(
                arena,
                "the variable %s names the old environment's folder, which the target will lack",
                variable.name));
    env_set(arena, &capture->env, variable);
}

static bool read_json(Arena *arena, const char *folder, const char *name, const char *key,
                      Capture *capture, Err *err) {
    const char *path = path_join(arena, folder, name);
    json_t *root = NULL;
    Str text;
    if (os_stat(path).kind != OS_FILE || os_stat(path).size == 0)
        return true;
    if (!os_read_file(arena, path, LIMIT_DOCUMENT_BYTES, &text, err) ||
        !json_parse(arena, text_decode(arena, text), &root, err))
        return err_wrap(err, "%s", path);
    json_t *object = json_object_get(root, key);
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        json_t *value = json_object_iter_value(at);
        const char *shown =
            json_is_string(value)
                ? json_string_value(value)
                : str_copy(arena, str_trim(json_render(arena, json_incref(value), JSON_ONE_LINE)));
        if (!text_equal(shown, CONDA_UNSET))
            take_variable(arena, folder,
                          (EnvVariable){.name = json_object_iter_key(at), .value = shown}, capture);
    }
    return true;
}

/* A script may do anything, so it is only named. */
static bool note_own_scripts(Arena *arena, const char *folder, const char *name, Capture *capture,
                             Err *err) {
    const char *scripts = path_join(arena, folder, name);
    TextList names = {0};
    if (os_stat(scripts).kind == OS_DIRECTORY && !os_list_dir(arena, scripts, &names, err))
        return false;
    for (size_t i = 0; i < names.len; i++) {
        const char *path = path_join(arena, name, names.items[i]);
        if (!map_get(&capture->condas_files, str_from(path)))
            list_add(arena, &capture->doubts,
                     msg_format(
                         arena,
                         "%s belongs to no package, and is left out; put its variables under 'env'",
                         path));
    }
    return true;
}

bool variables_read(Arena *arena, const char *folder, Capture *capture, Err *err) {
    if (!read_json(arena, folder, RECEIPT_FOLDER "/" MANIFEST_NAME, "env", capture, err))
        return false;
    if (!read_json(arena, folder, "conda-meta/state", "env_vars", capture, err))
        return false;
    return note_own_scripts(arena, folder, "etc/conda/activate.d", capture, err) &&
           note_own_scripts(arena, folder, "etc/conda/env_vars.d", capture, err);
}

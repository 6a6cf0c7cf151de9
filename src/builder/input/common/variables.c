#include "builder/input/common/variables.h"

#include "builder/secrets/logins.h"
#include "core/base/path.h"
#include "core/base/text.h"

#define VARIABLES_MAX 1000

static bool is_set_by_activation(const char *name) {
    AUTO(arena_free) Arena scratch = {0};
    return list_has(&LIST_OF("path", "ps1", "prompt", "pythonhome", "conda_prefix", "virtual_env"),
                    str_lower(&scratch, str_from(name)));
}

/* Also as it is written for Windows: %PREFIX%\share. */
static bool settle_folder(Arena *arena, EnvVariable *variable, Err *err) {
    const char *value = str_replace(arena, str_from(variable->value), "\\", "/");
    const char *folder =
        env_prefix_folder(str_replace(arena, str_from(value), "%PREFIX%", "$PREFIX"));
    if (!folder)
        return true;
    folder = path_tidy(arena, str_from(folder));
    folder = text_equal(folder, ".") ? "" : folder;
    variable->value = path_join(arena, "$PREFIX", folder);
    if (env_folder_valid(folder))
        return true;
    err_set(err, ERR_INPUT, "the value of %s is not one folder within the prefix", variable->name);
    return err_hint(
        err, "write it as in $PREFIX/share/torch, with only letters, digits, '.', '-' and '_'");
}

bool variable_add(const Reading *reading, EnvVariables *into, EnvVariable variable, Err *err) {
    bool is_bundled = into == &reading->request->env;
    if (!env_name_valid(variable.name)) {
        err_set(err, ERR_INPUT, "a variable's name may have only letters, digits and _");
        return err_hint(err, "write NAME=VALUE, or in a file 'NAME: VALUE'");
    }
    if (!env_value_valid(variable.value) || !utf8_valid(str_from(variable.value))) {
        err_set(err, ERR_INPUT, "the value of %s is not one line of UTF-8 text", variable.name);
        return err_hint(err, "put such a value in a file, and carry that under 'files'");
    }
    if (is_bundled && !settle_folder(reading->arena, &variable, err))
        return false;
    if (into->len >= VARIABLES_MAX)
        return err_set(err, ERR_INPUT, "there are more variables than the limit of 1,000");
    if (is_bundled && variable_is_credential(variable.name, variable.value))
        reading_warn(reading,
                     "the variable %s stays out of the bundle, since it is a credential; set it on "
                     "the target",
                     variable.name);
    else if (is_bundled && is_set_by_activation(variable.name))
        reading_warn(reading, "the variable %s is left out, since activation sets it",
                     variable.name);
    else
        env_set(reading->arena, into, variable);
    return true;
}

bool variable_add_text(const Reading *reading, EnvVariables *into, const char *text, Err *err) {
    Str name, value;
    bool has_value = str_cut(str_from(text), "=", &name, &value);
    return variable_add(
        reading, into,
        (EnvVariable){.name = has_value ? str_copy(reading->arena, str_trim(name)) : "",
                      .value = str_copy(reading->arena, value)},
        err);
}

bool variables_add(Reading *reading, EnvVariables *into, const ConfigNode *node, Err *err) {
    if (node->kind == NODE_TEXT)
        return variable_add_text(reading, into, node->text, err);
    for (size_t i = 0; i < node->children.len; i++) {
        ConfigItem item = node->children.items[i];
        reading->line = item.value->line;
        if (item.value->kind == NODE_LIST || (item.key && item.value->kind == NODE_MAP))
            return err_set(err, ERR_INPUT, "a variable takes one value");
        if (item.key ? !variable_add(reading, into,
                                     (EnvVariable){.name = item.key->text,
                                                   .value = str_from(item.value->text).ptr},
                                     err)
                     : !variables_add(reading, into, item.value, err))
            return false;
    }
    return true;
}

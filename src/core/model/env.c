#include "core/model/env.h"

#include "core/base/path.h"

static bool is_variable_char(char c) { return is_alnum(c) || c == '_'; }

static bool is_printable(char c) { return !is_control(c); }

bool env_name_valid(const char *name) {
    return name[0] && !is_digit(name[0]) && str_all(str_from(name), is_variable_char);
}

static bool is_folder_char(char c) { return is_name_char(c) || c == '/'; }

bool env_folder_valid(const char *folder) {
    Err outside;
    return str_all(str_from(folder), is_folder_char) &&
           (!folder[0] || path_check(folder, &outside));
}

bool env_value_valid(const char *value) { return str_all(str_from(value), is_printable); }

static int by_name(const void *a, const void *b) {
    return strcmp(((const EnvVariable *)a)->name, ((const EnvVariable *)b)->name);
}

void env_set(Arena *arena, EnvVariables *variables, EnvVariable variable) {
    size_t at = 0;
    while (at < variables->len && by_name(&variables->items[at], &variable) < 0)
        at++;
    if (at == variables->len || by_name(&variables->items[at], &variable) != 0) {
        VEC_PUSH(arena, variables, variable);
        memmove(variables->items + at + 1, variables->items + at,
                (variables->len - 1 - at) * sizeof variable);
    }
    variables->items[at] = variable;
}

void env_to_json(const EnvVariables *variables, json_t *root) {
    if (variables->len == 0)
        return;
    json_t *object = json_object();
    for (size_t i = 0; i < variables->len; i++)
        json_put_text(object, variables->items[i].name, variables->items[i].value);
    json_put(root, "env", object);
}

EnvVariables env_from_json(Fields *fields, const json_t *root) {
    EnvVariables variables = {0};
    json_t *object = json_object_get(root, "env");
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *name = str_copy(fields->arena, str_from(json_object_iter_key(at)));
        EnvVariable variable = {.name = name, .value = field_text(fields, object, name)};
        field_require(fields, env_name_valid(name) && env_value_valid(variable.value), "env");
        env_set(fields->arena, &variables, variable);
    }
    return variables;
}

const char *env_prefix_folder(const char *value) {
    static const char *const names[] = {"$PREFIX", "${PREFIX}", "$CONDA_PREFIX", "${CONDA_PREFIX}"};
    for (size_t i = 0; i < COUNT(names); i++) {
        Str rest = str_from(value);
        if (str_eat(&rest, names[i]) && (rest.len == 0 || str_eat(&rest, "/")))
            return rest.ptr;
    }
    return NULL;
}

bool env_has(const EnvVariables *variables, const char *name) {
    for (size_t i = 0; i < variables->len; i++)
        if (text_equal(variables->items[i].name, name))
            return true;
    return false;
}

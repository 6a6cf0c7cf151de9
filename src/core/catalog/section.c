#include "core/catalog/section.h"

#define SECTION_FORMAT 1

extern const Str embedded_cuda_json, embedded_downloads_json, embedded_exports_json,
    embedded_gpus_json, embedded_jax_json, embedded_logs_json, embedded_packages_json,
    embedded_python_json, embedded_pytorch_json, embedded_system_json, embedded_tensorflow_json,
    embedded_toolkit_json;

static const struct {
    const char *name;
    const Str *text;
} sections[] = {
    {"cuda", &embedded_cuda_json},       {"downloads", &embedded_downloads_json},
    {"exports", &embedded_exports_json}, {"gpus", &embedded_gpus_json},
    {"jax", &embedded_jax_json},         {"logs", &embedded_logs_json},
    {"python", &embedded_python_json},   {"pytorch", &embedded_pytorch_json},
    {"system", &embedded_system_json},   {"tensorflow", &embedded_tensorflow_json},
    {"toolkit", &embedded_toolkit_json}, {"packages", &embedded_packages_json},
};

static const Str *built_in(Arena *arena, const char *name, Err *err) {
    TextList names = {0};
    for (size_t i = 0; i < COUNT(sections); i++) {
        if (text_equal(sections[i].name, name))
            return sections[i].text;
        list_add(arena, &names, sections[i].name);
    }
    err_set(err, ERR_INPUT, "its \"section\" is not one of %s", msg_join(arena, &names, ", "));
    err_hint(err, "start from a file of gapcrate's recipes/catalog/");
    return NULL;
}

bool section_load(Arena *arena, const json_t *newer, const char *name, const json_t **out,
                  Err *err) {
    json_t *root = json_object_get(newer, name);
    const Str *text = built_in(arena, name, err);
    if (!root && (!text || !json_parse(arena, *text, &root, err)))
        return err_wrap(err, "the catalog's %s.json", name);
    *out = root;
    return true;
}

bool section_replace(Arena *arena, json_t *newer, Str text, Err *err) {
    json_t *root = NULL;
    if (!json_parse(arena, text, &root, err) ||
        !built_in(arena, json_get_text(root, "section"), err))
        return false;
    if (json_integer_value(json_object_get(root, "format")) > SECTION_FORMAT) {
        err_set(err, ERR_INPUT, "it has a later catalog format than this program reads");
        return err_hint(err, "use a newer gapcrate");
    }
    json_put(newer, json_get_text(root, "section"), json_incref(root));
    return true;
}

bool section_check(const Fields *fields, const char *name, Err *err) {
    return fields_check(fields, err) || section_fail(name, err);
}

bool section_fail(const char *name, Err *err) {
    err_wrap(err, "the catalog's %s section", name);
    return err_hint(err, "compare it with recipes/catalog/%s.json, or leave out --catalog", name);
}

TextList section_groups(Fields *fields, const json_t *object, const char *key) {
    const json_t *groups = field_array(fields, object, key);
    TextList all = {0};
    for (size_t i = 0; i < json_array_size(groups); i++) {
        TextList names = field_text_list(fields, json_array_get(groups, i), "names");
        field_require(fields, names.len > 0, "names");
        list_add_all(fields->arena, &all, &names);
    }
    return all;
}

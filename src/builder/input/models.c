#include "builder/input/models.h"

#include "builder/input/common/model_name.h"
#include "builder/input/common/spec.h"
#include "builder/input/files.h"
#include "core/base/text.h"

#define EXAMPLE N_("for example: - {name: ORG/NAME, revision: v1.0, include: [onnx/model.onnx]}")

static Str plain(const Reading *recipe, const char *text) {
    return str_trim(str_from(spec_to_ascii(recipe->arena, str_from(text))));
}

bool models_read_text(Reading *recipe, const char *text, Err *err) {
    RequestedModel model = {.origin = reading_origin(recipe)};
    return model_name_parse(recipe->arena, plain(recipe, text), &model, err) &&
           model_add(recipe->arena, recipe->request, model, err);
}

static bool set_field(Reading *recipe, RequestedModel *model, const char *key,
                      const ConfigNode *value, Err *err) {
    static const char *const keys[] = {"name", "revision", "include", "exclude"};
    if (text_equal(key, "include") || text_equal(key, "exclude"))
        return files_read_patterns(
            recipe, key[0] == 'i' ? &model->patterns.include : &model->patterns.exclude, value,
            err);
    /* YAML reads "- hf: ORG/NAME" as a key. */
    bool is_name = list_has(&LIST_OF("name", "hf", "repo", "id"), key);
    if (!is_name && !text_equal(key, "revision")) {
        const char *near = text_suggest(str_from(key), keys, COUNT(keys));
        err_set(err, ERR_INPUT, "a model has no key '%s'", key);
        return near ? err_hint(err, "did you mean '%s'?", near) : err_hint(err, "%s", EXAMPLE);
    }
    if (value->kind != NODE_TEXT || (is_name && model->name)) {
        err_set(err, ERR_INPUT, "'%s' takes one value; start each model with '- '", key);
        return err_hint(err, "%s", EXAMPLE);
    }
    return is_name ? model_name_parse(recipe->arena, plain(recipe, value->text), model, err)
                   : model_set_revision(recipe->arena, plain(recipe, value->text), model, err);
}

bool models_read_map(Reading *recipe, const ConfigNode *map, Err *err) {
    RequestedModel model = {.origin = reading_origin(recipe)};
    for (size_t i = 0; i < map->children.len; i++) {
        ConfigItem item = map->children.items[i];
        recipe->line = item.key->line;
        if (!set_field(recipe, &model, str_lower(recipe->arena, str_from(item.key->text)),
                       item.value, err))
            return false;
    }
    recipe->line = map->line;
    if (model.name)
        return model_add(recipe->arena, recipe->request, model, err);
    err_set(err, ERR_INPUT, "a model needs a 'name'");
    return err_hint(err, "%s", EXAMPLE);
}

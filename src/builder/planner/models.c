#include "builder/planner/models.h"

#include "core/base/path.h"

void models_plan(Arena *arena, const Lock *lock, const Layout *layout, Manifest *manifest,
                 PackagePlan *plan) {
    for (const HubModel *model = lock->models.items; model != VEC_END(&lock->models); model++) {
        TextList refs = hub_refs(arena, &lock->models, model);
        for (size_t i = 0; i < refs.len; i++)
            VEC_PUSH(arena, &plan->entries,
                     template_of_text(arena,
                                      str_format(arena, "%s/refs/%s",
                                                 hub_model_folder(arena, model), refs.items[i]),
                                      model->commit));
    }
    if (lock->models.len == 0 || layout->site_packages)
        return;
    VEC_PUSH(arena, &manifest->variables, (Variable){"HF_HUB_CACHE", HUB_CACHE_FOLDER});
    if (!env_has(&lock->env, "HF_HUB_OFFLINE"))
        env_set(arena, &manifest->env, (EnvVariable){"HF_HUB_OFFLINE", "1"});
    list_add_once(arena, &manifest->features, FEATURE_ENV);
}

const char *models_listing(Arena *arena, const Lock *lock, const Layout *layout) {
    json_t *models = json_array();
    for (const HubModel *model = lock->models.items; model != VEC_END(&lock->models); model++) {
        TextList refs = hub_refs(arena, &lock->models, model);
        json_t *object = hub_model_to_json(model);
        json_put(object, "refs", json_text_list(&refs));
        json_put(object, "info", hub_info_answer(model));
        json_put(object, "tree", hub_tree_answer(model, "", true));
        json_push(models, object);
    }
    json_t *root = json_pack(
        "{so so}", "cache",
        json_text(path_relative(arena, layout->site_packages, HUB_CACHE_FOLDER)), "models", models);
    return str_copy(arena, json_render(arena, root, JSON_ONE_LINE));
}

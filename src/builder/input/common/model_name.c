#include "builder/input/common/model_name.h"

#include "core/base/url.h"
#include "core/model/hub_model.h"

bool model_set_revision(Arena *arena, Str text, RequestedModel *model, Err *err) {
    const char *lower = str_lower(arena, text);
    const char *revision = hub_is_object_id(str_from(lower)) ? lower : str_copy(arena, text);
    if (model->revision && !text_equal(model->revision, revision)) {
        err_set(err, ERR_INPUT, "the model has two revisions, '%s' and '%s'", model->revision,
                revision);
        return err_hint(err, "keep one of them");
    }
    model->revision = revision;
    if (hub_revision_valid(revision))
        return true;
    err_set(err, ERR_INPUT, "'%s' is not a revision of a model", revision);
    return err_hint(err, "name a branch, a tag or a commit, as in hf:ORG/NAME@v1.0");
}

bool model_name_parse(Arena *arena, Str text, RequestedModel *out, Err *err) {
    Str name, revision;
    if (str_is_any_case(str_head(text, 3), "hf:"))
        text = str_trim(str_skip(text, 3));
    if (!str_eat(&text, "https://huggingface.co/"))
        str_eat(&text, "//");
    if (str_has(text, "://")) {
        err_set(err, ERR_INPUT, "a model is named as ORG/NAME, not by the address %s",
                url_shown(arena, str_copy(arena, text)));
        return err_hint(err, "put a mirror's address in the variable HF_ENDPOINT");
    }
    str_eat_end(&text, "/");
    bool has_revision =
        str_cut(text, "@", &name, &revision) || str_cut(text, "/tree/", &name, &revision);
    out->name = str_copy(arena, name);
    if (str_starts(name, "datasets/") || str_starts(name, "spaces/")) {
        err_set(err, ERR_INPUT, "'%s' is a data set or a Space, not a model", out->name);
        return err_hint(err, "download it into a folder, and name that under 'files'");
    }
    if (!hub_name_valid(out->name)) {
        err_set(err, ERR_INPUT, "'%s' is not the name of a model", out->name);
        return err_hint(
            err, "write it as the Hub shows it, as in hf:sentence-transformers/all-MiniLM-L6-v2");
    }
    return !has_revision || model_set_revision(arena, revision, out, err);
}

static bool has_patterns(const RequestedModel *model) {
    return model->patterns.include.len + model->patterns.exclude.len > 0;
}

bool model_add(Arena *arena, Request *request, RequestedModel model, Err *err) {
    model.revision = model.revision ? model.revision : HUB_MAIN_BRANCH;
    for (size_t i = 0; i < request->models.len; i++) {
        RequestedModel *earlier = &request->models.items[i];
        if (!str_is_any_case(str_from(earlier->name), model.name))
            continue;
        model.name = earlier->name; /* the Hub ignores case */
        if (!text_equal(earlier->revision, model.revision))
            continue;
        if (has_patterns(earlier) && has_patterns(&model)) {
            err_set(err, ERR_INPUT, "the model %s is named twice, also in %s", model.name,
                    earlier->origin);
            return err_hint(err, "name it once, with all its patterns");
        }
        if (has_patterns(&model))
            *earlier = model;
        return true;
    }
    VEC_PUSH(arena, &request->models, model);
    return true;
}

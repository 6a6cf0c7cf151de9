#include "core/model/features.h"

/* docs/reference/bundle-format.md defines each. */
static const char *const known_features[] = {FEATURE_ENV, FEATURE_MODELS, FEATURE_SCRIPTS,
                                             FEATURE_ZIP_LZMA};

static bool is_known(const char *feature) {
    for (size_t i = 0; i < COUNT(known_features); i++)
        if (text_equal(known_features[i], feature))
            return true;
    return false;
}

unsigned features_format(const TextList *features) {
    return features->len > 0 ? FORMAT_WITH_FEATURES : FORMAT_PLAIN;
}

void features_to_json(const TextList *features, json_t *root) {
    json_put(root, "format", json_size(features_format(features)));
    if (features->len > 0)
        json_put(root, "requires", json_text_list(features));
}

bool features_from_json(Fields *fields, const json_t *root, const char *what, TextList *out,
                        Err *err) {
    uint64_t format = field_size(fields, root, "format");
    TextList unknown = {0};
    *out = field_text_list(fields, root, "requires");
    for (size_t i = 0; i < out->len; i++)
        if (!is_known(out->items[i]))
            list_add(fields->arena, &unknown, out->items[i]);
    if (unknown.len > 0)
        return err_set(err, ERR_INPUT, "%s requires %s, which gapcrate %s does not support", what,
                       msg_join(fields->arena, &unknown, " and "), GAPCRATE_VERSION);
    if (format > features_format(out))
        return err_set(err, ERR_INPUT, "%s has format %ju, which gapcrate %s cannot read", what,
                       format, GAPCRATE_VERSION);
    field_require(fields, format == features_format(out), "format");
    return true;
}

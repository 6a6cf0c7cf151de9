#include "builder/sources/nvidia/redistrib.h"

#include "builder/http/url.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/catalog/system.h"

static NvidiaFile read_component(Fields *fields, const char *name, const json_t *component,
                                 const json_t *file, const char *manifest_url) {
    NvidiaFile nvidia_file = {.role = ROLE_COMPONENT,
                              .name = str_copy(fields->arena, str_from(name)),
                              .version = field_dotted(fields, component, "version"),
                              .has_sha256 = true};
    const char *path = field_text(fields, file, "relative_path");
    Err ignored;
    nvidia_file.file = path_name(path);
    nvidia_file.url = url_resolve(fields->arena, manifest_url, path);
    nvidia_file.sha256 = field_digest(fields, file, "sha256");
    field_require(fields, path_is_plain_name(name), "name");
    field_require(fields,
                  nvidia_file.url && url_same_origin(nvidia_file.url, manifest_url) &&
                      path_check(path, &ignored) && path_is_plain_name(nvidia_file.file),
                  "relative_path");
    field_require(fields, str_to_u64(str_from(field_text(fields, file, "size")), &nvidia_file.size),
                  "size");
    return nvidia_file;
}

bool redistrib_parse(Arena *arena, Str text, const char *url, const ToolkitLayout *layout,
                     NvidiaFiles *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    json_t *root = NULL;
    *out = (NvidiaFiles){0};
    if (!json_parse(&scratch, text, &root, err))
        return false;
    for (void *at = json_object_iter(root); at; at = json_object_iter_next(root, at)) {
        const char *name = json_object_iter_key(at);
        const json_t *component = json_object_iter_value(at);
        const json_t *file = json_object_get(component, layout->platform->nvidia_name);
        Fields fields = {.arena = arena};
        if (!json_object_get(file, "relative_path") ||
            patterns_match(&layout->left_out_components, name))
            continue;
        NvidiaFile nvidia_file = read_component(&fields, name, component, file, url);
        nvidia_file.platform = layout->platform->name;
        if (!fields_check(&fields, err))
            return err_wrap(err, "%s", name);
        VEC_PUSH(arena, out, nvidia_file);
    }
    return true;
}

const NvidiaFile *redistrib_find(const NvidiaFiles *components, const char *name) {
    for (size_t i = 0; i < components->len; i++)
        if (text_equal(components->items[i].name, name))
            return &components->items[i];
    return NULL;
}

/* A name is followed once, so the recursion ends. */
static void add_with_needs(Arena *arena, const NvidiaFiles *components, const ToolkitLayout *layout,
                           const char *name, TextList *chosen) {
    if (!redistrib_find(components, name) || list_has(chosen, name))
        return;
    list_add(arena, chosen, name);
    for (size_t i = 0; i < layout->needs.len; i++) {
        const ComponentNeeds *needs = &layout->needs.items[i];
        for (size_t k = 0; text_equal(needs->component, name) && k < needs->others.len; k++)
            add_with_needs(arena, components, layout, needs->others.items[k], chosen);
    }
}

bool redistrib_choose(Arena *arena, const NvidiaFiles *components, const ToolkitLayout *layout,
                      const char *typed, TextList *chosen, Err *err) {
    static const char *const starts[] = {"", "cuda_", "lib"};
    const char *word = str_replace(arena, str_from(str_lower(arena, str_from(typed))), "-", "_");
    TextList names = {0};
    const char *near = NULL;
    for (size_t i = 0; i < components->len; i++)
        list_add(arena, &names, components->items[i].name);
    for (size_t i = 0; i < COUNT(starts); i++) {
        const char *name = str_format(arena, "%s%s", starts[i], word);
        if (list_has(&names, name)) {
            add_with_needs(arena, components, layout, name, chosen);
            return true;
        }
        near = near ? near : text_suggest(str_from(name), names.items, names.len);
    }
    err_set(err, ERR_INPUT,
            patterns_match(&layout->left_out_components, word)
                ? N_("'%s' belongs to the driver or to a desktop, and is never installed")
                : N_("there is no component '%s'"),
            typed);
    return near ? err_hint(err, "did you mean '%s'?", near)
                : err_hint(err, "the components are %s", msg_join(arena, &names, ", "));
}

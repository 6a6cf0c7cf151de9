#include "builder/sources/nvidia/toolkit_layout.h"

#include "core/base/dotted.h"
#include "core/catalog/section.h"
#include "core/model/target.h"

bool toolkit_layout_load(Arena *arena, const json_t *newer, const char *platform,
                         ToolkitLayout *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Fields fields = {.arena = arena};
    const json_t *root = NULL;
    if (!section_load(&scratch, newer, "toolkit", &root, err))
        return false;
    const json_t *own = field_object(&fields, root, platform_named(platform)->catalog_name);
    const json_t *components = field_object(&fields, root, "components");
    const json_t *left_out = field_object(&fields, root, "left_out");
    json_t *needs = field_object(&fields, components, "needs");
    *out = (ToolkitLayout){.platform = platform_named(platform)};
    out->nested = field_text_list(&fields, json_object_get(own, "nested"), "names");
    out->roots = section_groups(&fields, own, "roots");
    out->left_out_components = field_text_list(&fields, left_out, "components");
    out->left_out_paths = field_text_list(&fields, left_out, "paths");
    out->essentials = section_groups(&fields, own, "essentials");
    out->runtime = field_text_list(&fields, components, "runtime");
    out->compiler = field_text(&fields, components, "compiler");
    for (void *at = json_object_iter(needs); at; at = json_object_iter_next(needs, at)) {
        const char *name = str_copy(arena, str_from(json_object_iter_key(at)));
        VEC_PUSH(arena, &out->needs, (ComponentNeeds){name, field_text_list(&fields, needs, name)});
    }
    const json_t *steps = json_object_get(own, "glibc");
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *row = json_array_get(steps, i);
        bool is_cudnn = json_object_get(row, "cudnn") != NULL;
        VEC_PUSH(arena, &out->glibc_steps,
                 (GlibcStep){.is_cudnn = is_cudnn,
                             .first = field_dotted(&fields, row, is_cudnn ? "cudnn" : "cuda"),
                             .glibc = field_dotted(&fields, row, "glibc")});
    }
    return section_check(&fields, "toolkit", err);
}

const char *toolkit_glibc(const ToolkitLayout *layout, const char *cuda, const char *cudnn) {
    const char *glibc = NULL;
    for (size_t i = 0; i < layout->glibc_steps.len; i++) {
        GlibcStep step = layout->glibc_steps.items[i];
        if (dotted_compare(step.is_cudnn ? cudnn : cuda, step.first) >= 0)
            glibc = dotted_later(glibc, step.glibc);
    }
    return glibc;
}

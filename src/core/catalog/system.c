#include "core/catalog/system.h"

#include "core/base/path.h"
#include "core/catalog/section.h"
#include "core/model/target.h"

static void read_cores(Fields *fields, const json_t *rows, SystemFacts *out) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        Core core = {.packages = field_text_list(fields, row, "packages"),
                     .files = field_text_list(fields, row, "files"),
                     .since = field_optional_dotted(fields, row, "since"),
                     .opens = field_text_list(fields, row, "opens"),
                     .wheel_cpu_features = field_text_list(fields, row, "wheel_cpu_features")};
        field_require(fields, core.packages.len > 0, "packages");
        if (!text_equal(out->platform->cpu, "x86_64"))
            core.wheel_cpu_features.len = 0;
        VEC_PUSH(fields->arena, &out->cores, core);
    }
}

static void read_split_libraries(Fields *fields, const json_t *rows, SystemFacts *out) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        SplitLibrary split = {field_text(fields, row, "library"),
                              field_text_list(fields, row, "parts")};
        VEC_PUSH(fields->arena, &out->split_libraries, split);
    }
}

static void read_xla_files(Fields *fields, const json_t *rows, SystemFacts *out) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        XlaFile file = {field_text(fields, row, "path"), field_text_list(fields, row, "from")};
        Err unsafe;
        field_require(fields, path_check(file.path, &unsafe), "path");
        VEC_PUSH(fields->arena, &out->xla_files, file);
    }
}

static void read_system_libraries(Fields *fields, const json_t *rows, SystemFacts *out) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        SystemLibrary library = {.names = field_text_list(fields, row, "names"),
                                 .conda = field_text_list(fields, row, "conda"),
                                 .is_common = json_is_true(json_object_get(row, "common")),
                                 .is_optional = json_is_true(json_object_get(row, "optional"))};
        field_require(fields, library.names.len > 0 && library.conda.len > 0, "system_libraries");
        VEC_PUSH(fields->arena, &out->system_libraries, library);
    }
}

const SystemLibrary *system_library_named(const SystemFacts *facts, const char *name) {
    for (size_t i = 0; i < facts->system_libraries.len; i++)
        if (list_has(&facts->system_libraries.items[i].names, name))
            return &facts->system_libraries.items[i];
    return NULL;
}

bool system_load(Arena *arena, const json_t *newer, const char *platform, SystemFacts *out,
                 Err *err) {
    Fields fields = {.arena = arena};
    const json_t *root = NULL;
    if (!section_load(arena, newer, "system", &root, err))
        return false;
    const json_t *own = field_object(&fields, root, platform_named(platform)->catalog_name);
    const json_t *levels = field_object(&fields, root, "cpu_levels");
    *out = (SystemFacts){.platform = platform_named(platform)};
    out->base = section_groups(&fields, own, "base");
    out->driver = section_groups(&fields, own, "driver");
    out->python = section_groups(&fields, own, "python");
    out->cuda = section_groups(&fields, own, "cuda");
    out->optional = section_groups(&fields, own, "optional");
    out->unsearched_paths = section_groups(&fields, root, "unsearched_paths");
    out->optional_paths = section_groups(&fields, root, "optional_paths");
    out->used_paths = field_text_list(&fields, root, "used_paths");
    out->companions = section_groups(&fields, root, "companions");
    read_system_libraries(&fields, json_object_get(own, "system_libraries"), out);
    read_cores(&fields, field_array(&fields, root, "cores"), out);
    read_split_libraries(&fields, field_array(&fields, root, "split_libraries"), out);
    read_xla_files(&fields, field_array(&fields, root, "xla_files"), out);
    out->level_package = field_text(&fields, levels, "package");
    for (unsigned level = 2; level <= CPU_LEVEL_MAX; level++)
        out->level_features[level] =
            field_text_list(&fields, levels, str_format(arena, "v%u", level));
    return section_check(&fields, "system", err);
}

#include "core/catalog/nvidia_files.h"

#include "core/base/dotted.h"
#include "core/base/path.h"
#include "core/base/url.h"
#include "core/catalog/section.h"

static Original read_row(Fields *fields, const json_t *row) {
    Original original = {
        .role = (CargoRole)field_choice(fields, row, "kind", role_names, CARGO_ROLE_COUNT)};
    field_require(fields, original.role != ROLE_NONE, "kind");
    original.name = original.role == ROLE_COMPONENT ? field_text(fields, row, "name")
                                                    : role_package(original.role);
    original.version = field_dotted(fields, row, "version");
    original.cuda = original.role == ROLE_CUDNN ? field_dotted(fields, row, "cuda") : NULL;
    if (original.role != ROLE_MANIFEST) {
        const char *platform = original.platform = field_text(fields, row, "platform");
        field_require(
            fields, text_equal(platform, PLATFORM_LINUX) || text_equal(platform, PLATFORM_WINDOWS),
            "platform");
    }
    original.url = field_text(fields, row, "url");
    original.file = url_file_name(fields->arena, original.url);
    field_require(
        fields, str_has(str_from(original.url), "://") && path_is_plain_name(original.file), "url");
    original.has_sha256 = field_optional_text(fields, row, "sha256") != NULL;
    if (original.has_sha256)
        original.sha256 = field_digest(fields, row, "sha256");
    original.size = field_optional_size(fields, row, "size");
    return original;
}

bool originals_load(Arena *arena, const json_t *newer, Originals *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Fields fields = {.arena = arena};
    const json_t *root = NULL;
    *out = (Originals){0};
    if (!section_load(&scratch, newer, "downloads", &root, err))
        return false;
    const json_t *rows = field_array(&fields, root, "files");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        VEC_PUSH(arena, out, read_row(&fields, json_array_get(rows, i)));
        if (!fields_check(&fields, err)) {
            err_wrap(err, "file %zu", i + 1);
            return section_fail("downloads", err);
        }
    }
    return section_check(&fields, "downloads", err);
}

const Original *original_with_hash(const Originals *originals, Digest sha256) {
    for (size_t i = 0; i < originals->len; i++)
        if (originals->items[i].has_sha256 && digest_equal(originals->items[i].sha256, sha256))
            return &originals->items[i];
    return NULL;
}

static Str without_copy_number(Str name) {
    Str before, after;
    if (str_cut_last(name, '(', &before, &after) && str_eat_end(&after, ")") &&
        str_all(after, is_digit))
        return str_trim(before);
    return name;
}

/* Windows has been seen to save a .tgz as .solitairetheme8, and CUDA 10.0's files have no ending
 * until someone gives them one. */
static Str stem_of(Arena *arena, const char *file) {
    static const char *const endings[] = {".tgz", ".gz",  ".xz",   ".zip",
                                          ".run", ".exe", ".json", ".solitairetheme8"};
    Str name = without_copy_number(str_from(str_lower(arena, str_from(file))));
    for (size_t i = 0; i < COUNT(endings) && !str_eat_end(&name, endings[i]); i++)
        continue;
    name = without_copy_number(name);
    str_eat_end(&name, ".tar");
    return without_copy_number(name);
}

const Original *original_with_name(const Originals *originals, const char *file) {
    AUTO(arena_free) Arena scratch = {0};
    Str stem = stem_of(&scratch, file);
    for (size_t i = 0; i < originals->len; i++)
        if (str_equal(stem_of(&scratch, originals->items[i].file), stem))
            return &originals->items[i];
    return NULL;
}

const char *original_label(Arena *arena, const Original *original) {
    static const char *const titles[CARGO_ROLE_COUNT] = {[ROLE_TOOLKIT] = "the installer of CUDA",
                                                         [ROLE_CUDNN] = "cuDNN",
                                                         [ROLE_DRIVER] = "the driver",
                                                         [ROLE_MANIFEST] = "the manifest of CUDA"};
    const char *facts[][2] = {
        {" ", original->version}, {" for CUDA ", original->cuda}, {" on ", original->platform}};
    const char *label = titles[original->role] ? titles[original->role] : original->name;
    for (size_t i = 0; i < COUNT(facts); i++)
        if (facts[i][1])
            label = str_format(arena, "%s%s%s", label, facts[i][0], facts[i][1]);
    return label;
}

static const char *take_driver(Arena *arena, Str *rest) {
    const char *version = dotted_take(arena, rest);
    return dotted_parts(version) >= 2 && dotted_part(version, 0) >= 300 ? version : NULL;
}

const char *driver_of_file_name(Arena *arena, const char *file, const char **platform) {
    Str rest = str_from(str_lower(arena, str_from(file)));
    bool is_linux = str_eat(&rest, "nvidia-linux-x86_64-") && str_has(rest, ".run");
    const char *version = take_driver(arena, &rest);
    *platform = is_linux ? PLATFORM_LINUX : PLATFORM_WINDOWS;
    return is_linux || (str_has(rest, "-win") && str_ends(rest, ".exe")) ? version : NULL;
}

const char *driver_of_toolkit_name(Arena *arena, const char *file) {
    Str rest = str_from(file);
    if (!str_eat(&rest, "cuda_") || str_take_while(&rest, is_digit_or_dot).len == 0 ||
        !str_eat(&rest, "_"))
        return NULL;
    return take_driver(arena, &rest);
}

#include "core/catalog/nvidia_files.h"

#include "core/base/dotted.h"
#include "core/base/path.h"
#include "core/base/url.h"
#include "core/catalog/section.h"

static NvidiaFile read_row(Fields *fields, const json_t *row) {
    NvidiaFile nvidia_file = {
        .role = (NvidiaRole)field_choice(fields, row, "kind", role_names, NVIDIA_ROLE_COUNT)};
    field_require(fields, nvidia_file.role != ROLE_NONE, "kind");
    nvidia_file.name = nvidia_file.role == ROLE_COMPONENT ? field_text(fields, row, "name")
                                                          : role_package(nvidia_file.role);
    nvidia_file.version = field_dotted(fields, row, "version");
    nvidia_file.cuda = nvidia_file.role == ROLE_CUDNN ? field_dotted(fields, row, "cuda") : NULL;
    if (nvidia_file.role != ROLE_MANIFEST) {
        const char *platform = nvidia_file.platform = field_text(fields, row, "platform");
        field_require(fields, platform_find(platform) != NULL, "platform");
    }
    nvidia_file.url = field_text(fields, row, "url");
    nvidia_file.file = url_file_name(fields->arena, nvidia_file.url);
    field_require(fields,
                  str_has(str_from(nvidia_file.url), "://") && path_is_plain_name(nvidia_file.file),
                  "url");
    nvidia_file.has_sha256 = field_optional_text(fields, row, "sha256") != NULL;
    if (nvidia_file.has_sha256)
        nvidia_file.sha256 = field_digest(fields, row, "sha256");
    nvidia_file.size = field_optional_size(fields, row, "size");
    return nvidia_file;
}

bool nvidia_files_load(Arena *arena, const json_t *newer, NvidiaFiles *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Fields fields = {.arena = arena};
    const json_t *root = NULL;
    *out = (NvidiaFiles){0};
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

const NvidiaFile *nvidia_file_with_hash(const NvidiaFiles *nvidia_files, Digest sha256) {
    for (size_t i = 0; i < nvidia_files->len; i++)
        if (nvidia_files->items[i].has_sha256 &&
            digest_equal(nvidia_files->items[i].sha256, sha256))
            return &nvidia_files->items[i];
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

const NvidiaFile *nvidia_file_with_name(const NvidiaFiles *nvidia_files, const char *file) {
    AUTO(arena_free) Arena scratch = {0};
    Str stem = stem_of(&scratch, file);
    for (size_t i = 0; i < nvidia_files->len; i++)
        if (str_equal(stem_of(&scratch, nvidia_files->items[i].file), stem))
            return &nvidia_files->items[i];
    return NULL;
}

const char *nvidia_file_label(Arena *arena, const NvidiaFile *nvidia_file) {
    static const char *const titles[NVIDIA_ROLE_COUNT] = {
        [ROLE_TOOLKIT] = N_("the installer of CUDA"),
        [ROLE_CUDNN] = "cuDNN",
        [ROLE_DRIVER] = N_("the driver"),
        [ROLE_MANIFEST] = N_("the manifest of CUDA")};
    const char *label = titles[nvidia_file->role] ? titles[nvidia_file->role] : nvidia_file->name;
    if (nvidia_file->version)
        label = msg_format(arena, "%s %s", label, nvidia_file->version);
    if (nvidia_file->cuda)
        label = msg_format(arena, "%s for CUDA %s", label, nvidia_file->cuda);
    if (nvidia_file->platform)
        label = msg_format(arena, "%s on %s", label, nvidia_file->platform);
    return label;
}

static const char *take_driver(Arena *arena, Str *rest) {
    const char *version = dotted_take(arena, rest);
    return dotted_parts(version) >= 2 && dotted_part(version, 0) >= 300 ? version : NULL;
}

const char *driver_of_file_name(Arena *arena, const char *file, const char **platform) {
    Str rest = str_from(str_lower(arena, str_from(file)));
    bool is_arm = str_eat(&rest, "nvidia-linux-aarch64-");
    bool is_linux = (is_arm || str_eat(&rest, "nvidia-linux-x86_64-")) && str_has(rest, ".run");
    const char *version = take_driver(arena, &rest);
    *platform = is_arm ? PLATFORM_ARM : is_linux ? PLATFORM_LINUX : PLATFORM_WINDOWS;
    return is_linux || (str_has(rest, "-win") && str_ends(rest, ".exe")) ? version : NULL;
}

const char *driver_of_toolkit_name(Arena *arena, const char *file) {
    Str rest = str_from(file);
    if (!str_eat(&rest, "cuda_") || str_take_while(&rest, is_digit_or_dot).len == 0 ||
        !str_eat(&rest, "_"))
        return NULL;
    return take_driver(arena, &rest);
}

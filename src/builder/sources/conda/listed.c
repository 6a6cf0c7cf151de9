#include "builder/sources/conda/listed.h"

#include "core/base/limits.h"
#include "core/base/path.h"

/* What conda-build wrote before placeholders were recorded. */
#define FIRST_PLACEHOLDER "/opt/anaconda1anaconda2anaconda3"

static Patch patch_for(const char *placeholder, const char *mode) {
    if (!placeholder || !placeholder[0])
        return (Patch){0};
    return (Patch){.kind = text_equal(mode, "binary") ? PATCH_BINARY : PATCH_TEXT,
                   .placeholder = placeholder};
}

static bool read_paths_json(Arena *arena, Str text, ListedFiles *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Fields fields = {.arena = arena};
    json_t *root = NULL;
    if (!json_parse(&scratch, text, &root, err))
        return false;
    const json_t *paths = field_array(&fields, root, "paths");
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const json_t *entry = json_array_get(paths, i);
        const char *placeholder = field_optional_text(&fields, entry, "prefix_placeholder");
        field_require(&fields, str_from(placeholder).len <= LIMIT_PATH_BYTES, "prefix_placeholder");
        VEC_PUSH(
            arena, out,
            (ListedFile){.path = field_text(&fields, entry, "_path"),
                         .is_directory = text_equal(json_get_text(entry, "path_type"), "directory"),
                         .patch = patch_for(placeholder, json_get_text(entry, "file_mode"))});
    }
    return fields_check(&fields, err);
}

static const char *take_word(Arena *arena, Str *rest) {
    *rest = str_trim_start(*rest);
    Str word = STR("");
    const char *end = str_eat(rest, "\"") ? "\"" : " ";
    str_cut(*rest, end, &word, rest);
    return str_copy(arena, word);
}

/* A line is "PLACEHOLDER MODE PATH", or a path alone. */
static Map read_has_prefix(Arena *arena, const Scanned *file) {
    Map patches = {0};
    for (Str rest = file ? file->content : STR(""), line; str_next(&rest, '\n', &line);) {
        Str words = str_trim(line);
        const char *first = take_word(arena, &words), *mode = take_word(arena, &words);
        const char *path = take_word(arena, &words);
        Patch *patch = ARENA_NEW(arena, Patch, 1);
        *patch = path[0] ? patch_for(first, mode) : patch_for(FIRST_PLACEHOLDER, "text");
        map_put(arena, &patches, str_from(path[0] ? path : first), patch);
    }
    return patches;
}

static void read_old_lists(Arena *arena, const Contents *contents, Str files, ListedFiles *out) {
    Map patches = read_has_prefix(arena, contents_find(contents, "info/has_prefix"));
    for (Str line; str_next_word(&files, "\r\n", &line);) {
        const Patch *patch = map_get(&patches, line);
        VEC_PUSH(arena, out,
                 (ListedFile){.path = str_copy(arena, line),
                              .is_directory = false,
                              .patch = patch ? *patch : (Patch){0}});
    }
}

bool listed_read(Arena *arena, const Contents *contents, ListedFiles *out, Err *err) {
    const Scanned *paths = contents_find(contents, "info/paths.json");
    const Scanned *files = contents_find(contents, "info/files");
    *out = (ListedFiles){0};
    if (!paths && !files)
        return err_set(err, ERR_INTEGRITY, "it has neither info/paths.json nor info/files");
    if (!paths) {
        read_old_lists(arena, contents, files->content, out);
    } else if (!read_paths_json(arena, paths->content, out, err)) {
        err->kind = ERR_INTEGRITY;
        return err_wrap(err, "info/paths.json");
    }
    for (size_t i = 0; i < out->len; i++) {
        out->items[i].path = path_tidy(arena, str_from(out->items[i].path));
        if (!path_check(out->items[i].path, err))
            return false;
    }
    return true;
}

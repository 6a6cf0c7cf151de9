/* PyPA's "Recording installed projects". */
#include "unpack/install/site_packages.h"

#include "core/base/buf.h"
#include "core/base/path.h"
#include "core/model/python_text.h"
#include "core/os/dir.h"

/* `*rest` becomes what follows site-packages. */
static bool skip_site_packages(Str *rest) {
    Str part;
    if (!str_next(rest, '/', &part) || !str_is_any_case(part, "lib") || !str_next(rest, '/', &part))
        return false;
    if (str_starts(part, "python") && !str_next(rest, '/', &part))
        return false;
    return str_is(part, "site-packages");
}

static const char *before(Arena *arena, const char *path, Str rest) {
    Str head = {path, strlen(path) - rest.len};
    str_eat_end(&head, "/");
    return str_copy(arena, head);
}

const char *site_packages_of(Arena *arena, const char *path) {
    Str rest = str_from(path);
    return skip_site_packages(&rest) ? before(arena, path, rest) : NULL;
}

static bool is_egg_info(const char *folder) { return str_ends(str_from(folder), ".egg-info"); }

const char *metadata_folder_of(Arena *arena, const char *path) {
    Str rest = str_from(path), name;
    if (!skip_site_packages(&rest) || !str_next(&rest, '/', &name))
        return NULL;
    return str_ends(name, ".dist-info") || str_ends(name, ".egg-info") ? before(arena, path, rest)
                                                                       : NULL;
}

const char *described_project(Arena *arena, const char *path) {
    const char *folder = metadata_folder_of(arena, path);
    if (!folder)
        return NULL;
    const char *rest = path + strlen(folder);
    /* distutils writes the .egg-info as one file. */
    if (is_egg_info(folder) ? rest[0] && !text_equal(rest, "/PKG-INFO")
                            : !text_equal(rest, "/METADATA"))
        return NULL;
    Str stem, ending;
    str_cut_last(str_from(path_name(folder)), '.', &stem, &ending);
    return project_name(arena, str_take_until(&stem, "-"));
}

const char *record_of(Arena *arena, const char *metadata_folder) {
    return path_join(arena, metadata_folder,
                     is_egg_info(metadata_folder) ? "installed-files.txt" : "RECORD");
}

/* RFC 4180. */
static const char *first_field(Arena *arena, Str line) {
    AUTO(buf_free) Buf field = {0};
    if (!str_eat(&line, "\""))
        return str_copy(arena, str_take_until(&line, ","));
    for (buf_add(&field, str_take_until(&line, "\"")); str_eat(&line, "\"\"");) {
        buf_add_char(&field, '"');
        buf_add(&field, str_take_until(&line, "\""));
    }
    return str_copy(arena, buf_str(&field));
}

TextList record_paths(Arena *arena, const char *prefix, const char *metadata_folder, Str text) {
    bool is_egg = is_egg_info(metadata_folder);
    const char *start = is_egg ? metadata_folder : path_parent(arena, metadata_folder);
    TextList paths = {0};
    for (Str line; str_next_word(&text, "\r\n", &line);) {
        AUTO(arena_free) Arena scratch = {0};
        const char *listed = os_plain_path(&scratch, is_egg ? str_copy(&scratch, line)
                                                            : first_field(&scratch, line));
        const char *inside = os_path_within(listed, prefix);
        if (inside || listed[0] != '/')
            list_add(
                arena, &paths,
                path_tidy(arena, str_from(inside ? inside : path_join(&scratch, start, listed))));
    }
    return paths;
}

static Str template_text(Arena *arena, const PlanEntry *template) {
    AUTO(buf_free) Buf text = {0};
    for (size_t i = 0; i < template->parts.len; i++)
        if (template->parts.items[i].kind == PART_TEXT)
            buf_add_text(&text, template->parts.items[i].text);
    return str_from(str_copy(arena, buf_str(&text)));
}

TextList template_lists(Arena *arena, const PlanEntry *template) {
    const char *folder = metadata_folder_of(arena, template->path);
    json_t *record = NULL;
    Err not_a_record;
    if (folder && text_equal(template->path, record_of(arena, folder)))
        return record_paths(arena, "/", folder, template_text(arena, template));
    if (str_starts(str_from(template->path), "conda-meta/") &&
        json_parse(arena, template_text(arena, template), &record, &not_a_record))
        return field_text_list(&(Fields){.arena = arena}, record, "files");
    return (TextList){0};
}

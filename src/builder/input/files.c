#include "builder/input/files.h"

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/url.h"
#include "core/model/extra_file.h"

static bool set_source(const Reading *recipe, RequestedFile *requested, const char *text,
                       Err *err) {
    Str typed = str_from(text);
    if (requested->path || requested->url)
        return err_set(err, ERR_INPUT,
                       "a file has one 'path' or one 'url'; start the next with '- '");
    if (str_has(typed, "://")) {
        requested->url = text;
        return url_is_file(text) || url_check_names_file(text, err);
    }
    requested->path = reading_path(recipe, text);
    list_add(recipe->arena, &recipe->request->files, requested->path);
    return true;
}

/* certutil prints a hash in capitals, and on older Windows with spaces. */
static bool set_hash(Arena *arena, const char **out, const char *key, size_t digits,
                     const char *text, Err *err) {
    *out = str_lower(arena, str_from(str_replace(arena, str_from(text), " ", "")));
    if (strlen(*out) == digits && str_all(str_from(*out), is_hex_digit))
        return true;
    err_set(err, ERR_INPUT, "'%s' is not a hash for '%s'", text, key);
    return err_hint(err, "it has %zu hexadecimal digits, as `%ssum FILE` prints them", digits, key);
}

static bool set_place(Arena *arena, RequestedFile *requested, const char *text, Err *err) {
    Str typed = str_from(str_replace(arena, str_from(text), "\\", "/"));
    const char *tidy = path_tidy(arena, typed);
    if (is_one_of(text[0], "~$") || (is_letter(text[0]) && text[1] == ':')) {
        err_set(err, ERR_INPUT, "'to' starts from the prefix, and cannot be '%s'", text);
        return err_hint(err, "name a place within the prefix, such as share/data/");
    }
    tidy = text_equal(tidy, ".") ? "" : tidy;
    requested->to = str_format(arena, "%s%s", tidy, tidy[0] && str_ends(typed, "/") ? "/" : "");
    return extra_file_check_place(tidy, err);
}

static bool set_field(const Reading *recipe, RequestedFile *requested, const char *key,
                      const char *text, Err *err) {
    static const char *const keys[] = {"path",   "url",   "sha256", "md5",     "to",
                                       "unpack", "strip", "carry",  "exclude", "include"};
    Arena *arena = recipe->arena;
    if (text_equal(key, "path") || text_equal(key, "url"))
        return set_source(recipe, requested, text, err);
    if (text_equal(key, "sha256"))
        return set_hash(arena, &requested->sha256, key, 64, text, err);
    if (text_equal(key, "md5"))
        return set_hash(arena, &requested->md5, key, 32, text, err);
    if (text_equal(key, "to"))
        return set_place(arena, requested, text, err);
    if (text_equal(key, "unpack") || text_equal(key, "carry"))
        return reading_switch(text_equal(key, "carry") ? &requested->carry : &requested->unpack,
                              text, err);
    if (text_equal(key, "strip"))
        return (str_to_u64(str_from(text), &requested->strip) &&
                requested->strip < LIMIT_PATH_BYTES) ||
               err_set(err, ERR_INPUT, "'strip' takes a number of folders, not '%s'", text);
    const char *near = text_suggest(str_from(key), keys, COUNT(keys));
    err_set(err, ERR_INPUT, "a file has no key '%s'", key);
    return near ? err_hint(err, "did you mean '%s'?", near)
                : err_hint(err, "its keys are %s",
                           msg_join(arena, &(TextList){(const char **)keys, COUNT(keys)}, ", "));
}

static bool add_pattern(Arena *arena, TextList *patterns, const ConfigNode *node, Err *err) {
    Str text = str_trim(str_from(config_text(node)));
    text = str_from(str_replace(arena, text, "\\", "/"));
    bool is_from_top = str_eat(&text, "./");
    const char *pattern = str_format(arena, "%s%s", is_from_top ? "/" : "", text.ptr);
    if (text.len == 0 || text.ptr[0] == '!' || str_starts(text, "../")) {
        err_set(err, ERR_INPUT, "'%s' is not a pattern for files within the folder", pattern);
        return err_hint(err, "write them as in exclude: ['*.log', data/raw/], and put exceptions "
                             "under 'include'");
    }
    list_add(arena, patterns, pattern);
    return true;
}

bool files_read_patterns(Reading *recipe, TextList *patterns, const ConfigNode *value, Err *err) {
    if (value->kind != NODE_LIST)
        return value->kind == NODE_NULL || add_pattern(recipe->arena, patterns, value, err);
    for (size_t i = 0; i < config_length(value); i++) {
        recipe->line = config_at(value, i)->line;
        if (!add_pattern(recipe->arena, patterns, config_at(value, i), err))
            return false;
    }
    return true;
}

static bool add(const Reading *recipe, RequestedFile requested, Err *err) {
    RequestedFiles *requirements = &recipe->request->extra_files;
    const char *fault = !requested.path && !requested.url ? N_("a file needs a 'path' or a 'url'")
                        : requested.carry && requested.to
                            ? N_("a file is either only carried or goes 'to' a place, not both")
                        : requested.unpack && !requested.to
                            ? N_("'unpack' needs 'to', the folder of the prefix to unpack into")
                        : requested.strip && !requested.unpack ? N_("'strip' needs 'unpack: true'")
                        : requirements->len >= LIMIT_PACKAGES
                            ? N_("there are more files than the limit of 20,000")
                            : NULL;
    requested.origin = reading_origin(recipe);
    VEC_PUSH(recipe->arena, requirements, requested);
    if (!fault)
        return true;
    err_set(err, ERR_INPUT, "%s", fault);
    return err_hint(err, "for example: - {path: data.zip, to: share/data, unpack: true}");
}

bool files_read_text(Reading *recipe, const char *text, Err *err) {
    RequestedFile requested = {0};
    return set_source(recipe, &requested, text, err) && add(recipe, requested, err);
}

bool files_read_carried(Reading *recipe, const char *text, Err *err) {
    RequestedFile requested = {.carry = true};
    return set_source(recipe, &requested, text, err) && add(recipe, requested, err);
}

bool files_read_map(Reading *recipe, const ConfigNode *map, Err *err) {
    RequestedFile requested = {0};
    TextList seen = {0};
    for (size_t i = 0; i < map->children.len; i++) {
        ConfigItem item = map->children.items[i];
        const char *key = str_lower(recipe->arena, str_from(item.key->text));
        Str value = str_trim(str_from(item.value->text));
        recipe->line = item.key->line;
        TextList *patterns = text_equal(key, "exclude")   ? &requested.patterns.exclude
                             : text_equal(key, "include") ? &requested.patterns.include
                                                          : NULL;
        if (!patterns && (item.value->kind != NODE_TEXT || value.len == 0)) {
            err_set(err, ERR_INPUT, "'%s' takes one value", item.key->text);
            return err_hint(err, "write 'key: value', with an ASCII colon and a space");
        }
        if (list_has(&seen, key))
            return err_set(err, ERR_INPUT, "the key '%s' is given twice; start each file with '- '",
                           key);
        list_add(recipe->arena, &seen, key);
        if (patterns ? !files_read_patterns(recipe, patterns, item.value, err)
                     : !set_field(recipe, &requested, key, str_copy(recipe->arena, value), err))
            return false;
    }
    recipe->line = map->line;
    return add(recipe, requested, err);
}

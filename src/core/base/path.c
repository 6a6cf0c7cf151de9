#include "core/base/path.h"

#include "core/base/limits.h"
#include "core/base/text.h"

const char *path_join(Arena *arena, const char *folder, const char *name) {
    if (!folder || !folder[0])
        return name;
    if (!name || !name[0])
        return folder;
    return str_format(arena, "%s%s%s", folder, str_ends(str_from(folder), "/") ? "" : "/", name);
}

bool path_is_absolute(const char *path) {
    return path[0] == '/' || (is_letter(path[0]) && path[1] == ':' && is_one_of(path[2], "/\\"));
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_parent(Arena *arena, const char *path) {
    Str parent, name;
    if (!str_cut_last(str_from(path), '/', &parent, &name))
        return ".";
    return parent.len ? str_copy(arena, parent) : "/";
}

const char *path_tidy(Arena *arena, Str path) {
    AUTO(arena_free) Arena scratch = {0};
    TextList parts = {0};
    if (str_starts(path, "/"))
        return str_copy(arena, path);
    for (Str part; str_next_word(&path, "/", &part);) {
        if (str_is(part, "..") && parts.len && !text_equal(parts.items[parts.len - 1], ".."))
            parts.len--;
        else if (!str_is(part, "."))
            list_add(&scratch, &parts, str_copy(&scratch, part));
    }
    return parts.len ? list_join(arena, &parts, "/") : ".";
}

const char *path_relative(Arena *arena, const char *folder, const char *path) {
    AUTO(buf_free) Buf way = {0};
    Str from = str_from(folder), to = str_from(path);
    for (Str part; str_next(&from, '/', &part);) {
        Str first, rest;
        if (way.len == 0 && str_cut(to, "/", &first, &rest) && str_equal(first, part))
            to = rest;
        else
            buf_add_text(&way, "../");
    }
    buf_add(&way, to);
    return str_copy(arena, buf_str(&way));
}

static bool is_path_char(char c) { return !is_control(c) && c != '\\'; }

static const char *find_fault(Str path) {
    if (path.len > LIMIT_PATH_BYTES)
        return N_("is longer than the limit of 4,096 bytes");
    if (!str_all(path, is_path_char) || !utf8_valid(path))
        return N_("has a backslash, a control character or bytes that are not UTF-8");
    if (str_starts(path, "/"))
        return N_("is absolute");
    if (path.len == 0 || str_ends(path, "/"))
        return N_("has no file name");
    for (Str part; str_next(&path, '/', &part);) {
        if (str_is(part, ".."))
            return N_("leads out of its folder");
        if (part.len == 0 || str_is(part, "."))
            return N_("has an empty part");
    }
    return NULL;
}

const char *path_moved(Arena *arena, const char *path, const char *from, const char *to) {
    Str rest = str_from(path);
    return str_eat(&rest, from) && str_eat(&rest, "/") ? path_join(arena, to, rest.ptr) : NULL;
}

bool path_check(const char *path, Err *err) {
    const char *fault = find_fault(str_from(path));
    return !fault || err_set(err, ERR_INTEGRITY, "the path '%.300s' %s", path, fault);
}

bool path_check_link(const char *path, const char *target, Err *err) {
    size_t depth = 0, climbed = 0;
    for (const char *c = path; *c; c++)
        depth += *c == '/';
    Str rest = str_from(target);
    bool plain = rest.len > 0 && rest.ptr[0] != '/';
    bool descending = false;
    for (Str part; plain && str_next_word(&rest, "/", &part);) {
        if (str_is(part, "..")) {
            plain = !descending && ++climbed <= depth;
        } else if (!str_is(part, ".")) {
            plain = !find_fault(part);
            descending = true;
        }
    }
    return plain ||
           err_set(err, ERR_INTEGRITY, "the link '%.300s' -> '%.300s' points outside the prefix",
                   path, target);
}

static bool is_plain_char(char c) { return is_name_char(c) || is_one_of(c, "+!"); }

bool path_is_plain_name(const char *name) {
    Str text = str_from(name);
    return text.len > 0 && text.len <= 240 && name[0] != '.' && str_all(text, is_plain_char);
}

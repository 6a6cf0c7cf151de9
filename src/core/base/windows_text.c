#include "core/base/windows_text.h"

#include "core/base/text.h"

#define NAME_UNITS_MAX 255

/* Microsoft's "Naming Files, Paths, and Namespaces". An ending does not help: aux.h is AUX too. */
static bool is_device(Str name) {
    static const char *const devices[] = {"con", "prn", "aux", "nul", "conin$", "conout$"};
    Str stem = str_take_until(&name, ".");
    while (str_eat_end(&stem, " "))
        continue;
    for (size_t i = 0; i < COUNT(devices); i++)
        if (str_is_any_case(stem, devices[i]))
            return true;
    Str number = str_skip(stem, 3);
    return (str_is_any_case(str_head(stem, 3), "com") ||
            str_is_any_case(str_head(stem, 3), "lpt")) &&
           ((number.len == 1 && is_digit(number.ptr[0])) || str_is(number, "\u00b9") ||
            str_is(number, "\u00b2") || str_is(number, "\u00b3"));
}

static bool is_allowed(char c) { return !is_one_of(c, "<>\"|?*"); }

static const char *find_fault(Str name) {
    if (is_device(name))
        return N_("is the name of a device on Windows");
    if (str_has(name, ":"))
        return N_("has a colon, which names an alternate stream on Windows");
    if (!str_all(name, is_allowed))
        return N_("has one of < > \" | ? *");
    if (str_ends(name, ".") || str_ends(name, " "))
        return N_("ends in a dot or a space, which Windows drops");
    return windows_length(name) > NAME_UNITS_MAX ? N_("is longer than 255 characters") : NULL;
}

bool windows_check_path(const char *path, Err *err) {
    for (Str rest = str_from(path), name; str_next(&rest, '/', &name);)
        if (find_fault(name))
            return err_set(err, ERR_INTEGRITY, "Windows cannot have the path '%.300s': '%.*s' %s",
                           path, STR_ARG(str_head(name, 100)), find_fault(name));
    return true;
}

uint64_t windows_length(Str text) {
    uint64_t units = 0;
    for (uint32_t code = 0; utf8_next(&text, &code);)
        units += code > 0xffff ? 2 : 1;
    return units + text.len;
}

const char *windows_path(Arena *arena, const char *path) {
    return str_replace(arena, str_from(path), "/", "\\");
}

/* Windows does not look into a \\?\ path, so "." and ".." are resolved here. */
const char *windows_long_path(Arena *arena, const char *path) {
    Str rest = str_from(windows_path(arena, path)), part;
    TextList parts = {0};
    bool is_share = str_eat(&rest, "\\\\?\\") ? str_eat(&rest, "UNC\\") : str_eat(&rest, "\\\\");
    bool has_drive = rest.len >= 2 && is_letter(rest.ptr[0]) && rest.ptr[1] == ':' &&
                     (rest.len == 2 || rest.ptr[2] == '\\');
    size_t root_parts = is_share ? 2 : 1;
    if (is_share ? str_starts(rest, ".\\") : !has_drive)
        return NULL;
    while (str_next_word(&rest, "\\", &part)) {
        if (str_is(part, ".."))
            parts.len -= parts.len > root_parts;
        else if (!str_is(part, "."))
            list_add(arena, &parts, str_copy(arena, part));
    }
    return str_format(arena, "\\\\?\\%s%s%s", is_share ? "UNC\\" : "",
                      list_join(arena, &parts, "\\"), parts.len == root_parts ? "\\" : "");
}

/* Backslashes are doubled only before a quote. */
void windows_quote(Buf *out, const char *word) {
    if (word[0] && !strpbrk(word, " \t\n\v\"")) {
        buf_add_text(out, word);
        return;
    }
    buf_add_char(out, '"');
    for (size_t slashes = 0;; word++) {
        for (size_t i = 0; (*word == '"' || !*word) && i < slashes + (*word == '"'); i++)
            buf_add_char(out, '\\');
        if (!*word)
            break;
        slashes = *word == '\\' ? slashes + 1 : 0;
        buf_add_char(out, *word);
    }
    buf_add_char(out, '"');
}

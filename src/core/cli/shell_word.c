#include "core/cli/shell_word.h"

#include "core/base/text.h"
#include "core/base/windows_text.h"
#include "core/model/target.h"
#include "core/os/process.h"

static bool needs_no_quotes(char c) {
    return is_name_char(c) || is_one_of(c, "/+") || (unsigned char)c > 127;
}

static bool needs_none_on_windows(char c) { return needs_no_quotes(c) || c == ':'; }

const char *shell_word(Arena *arena, const char *path) {
    return shell_word_on(arena, os_platform(arena), path);
}

const char *shell_word_on(Arena *arena, const char *platform, const char *path) {
    AUTO(buf_free) Buf quoted = {0};
    if (platform_named(platform)->system->is_windows)
        return str_format(arena, str_all(str_from(path), needs_none_on_windows) ? "%s" : "\"%s\"",
                          windows_path(arena, path));
    if (str_all(str_from(path), needs_no_quotes))
        return path;
    text_quote_shell(&quoted, path);
    return str_copy(arena, buf_str(&quoted));
}

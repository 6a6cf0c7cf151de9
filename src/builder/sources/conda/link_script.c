#include "builder/sources/conda/link_script.h"

#include "core/base/buf.h"

static bool take_echo(Arena *arena, Str *rest, Buf *notice) {
    Str text;
    if (!str_eat(rest, "echo "))
        return false;
    *rest = str_trim_start(*rest);
    const char *quote = str_eat(rest, "\"") ? "\"" : str_eat(rest, "'") ? "'" : NULL;
    if (!quote || !str_cut(*rest, quote, &text, rest) || str_has(text, "$") || str_has(text, "`"))
        return false;
    AUTO(buf_free) Buf target = {0};
    for (Str line = str_take_until(rest, "\n"), piece; str_next_word(&line, " \t\r\"{}", &piece);)
        buf_add(&target, piece);
    if (!list_has(&LIST_OF(">>$PREFIX/.messages.txt", ">>%PREFIX%\\.messages.txt",
                           ">>%PREFIX%/.messages.txt"),
                  buf_text(&target)))
        return false;
    buf_format(notice, "%s%s", notice->len ? "\n" : "", str_copy(arena, text));
    return true;
}

const char *link_script_notice(Arena *arena, Str script) {
    AUTO(buf_free) Buf notice = {0};
    for (Str rest = str_trim_start(script); rest.len > 0; rest = str_trim_start(rest)) {
        if (str_starts(rest, "#") || str_starts(rest, "::") || str_starts(rest, "@echo off"))
            str_take_until(&rest, "\n");
        else if (!take_echo(arena, &rest, &notice))
            return NULL;
    }
    return str_copy(arena, buf_str(&notice));
}

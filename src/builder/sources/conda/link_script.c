#include "builder/sources/conda/link_script.h"

#include "core/base/buf.h"
#include "core/base/glob.h"

static bool is_fixed_text(Str text) {
    return !str_has(text, "$") && !str_has(text, "`") && !str_has(text, "%");
}

/* Whether the rest of a line sends text to the terminal or to conda's file of messages. */
static bool only_prints(Str line) {
    AUTO(buf_free) Buf target = {0};
    for (Str piece; str_next_word(&line, " \t\r\"{}", &piece);)
        buf_add(&target, piece);
    return list_has(&LIST_OF("", ">&2", "1>&2", ">>$PREFIX/.messages.txt",
                             ">>%PREFIX%\\.messages.txt", ">>%PREFIX%/.messages.txt"),
                    buf_text(&target));
}

static void add_line(Buf *notice, Str text) {
    buf_add_text(notice, notice->len ? "\n" : "");
    buf_add(notice, text);
}

static bool take_echo(Str *rest, Buf *notice) {
    Str text;
    *rest = str_trim_start(*rest);
    const char *quote = str_eat(rest, "\"") ? "\"" : str_eat(rest, "'") ? "'" : NULL;
    if (!quote)
        text = str_trim(str_take_until(rest, ">;|&\n"));
    else if (!str_cut(*rest, quote, &text, rest))
        return false;
    add_line(notice, text);
    return is_fixed_text(text) && only_prints(str_take_until(rest, "\n"));
}

/* "cat <<EOF >> FILE", with the two in either order. */
static bool take_here_document(Arena *arena, Str *rest, Buf *notice) {
    Str before, after, line;
    if (!str_cut(str_take_until(rest, "\n"), "<<", &before, &after))
        return false;
    after = str_trim_start(after);
    const char *end = str_replace(
        arena, str_from(str_replace(arena, str_take_until(&after, " >\r"), "'", "")), "\"", "");
    if (!only_prints(str_from(str_format(arena, "%.*s%.*s", STR_ARG(before), STR_ARG(after)))))
        return false;
    str_eat(rest, "\n");
    while (str_next(rest, '\n', &line) && is_fixed_text(line)) {
        if (str_is(str_trim(line), end))
            return true;
        add_line(notice, line);
    }
    return false;
}

static bool is_remark(Str line) {
    return str_starts(line, "#") || str_starts(line, "::") ||
           str_is_any_case(str_head(line, 4), "rem ");
}

const char *link_script_notice(Arena *arena, Str script) {
    AUTO(buf_free) Buf notice = {0};
    for (Str rest = str_trim_start(script); rest.len > 0; rest = str_trim_start(rest)) {
        Str ahead = rest, line = str_trim(str_take_until(&ahead, "\n"));
        if (is_remark(line) || patterns_match(&LIST_OF("@echo off", "set -e", "set -eu", "exit 0"),
                                              str_lower(arena, line)))
            rest = ahead;
        else if (!(str_eat(&rest, "echo ")
                       ? take_echo(&rest, &notice)
                       : str_eat(&rest, "cat ") && take_here_document(arena, &rest, &notice)))
            return NULL;
    }
    return str_copy(arena, buf_str(&notice));
}

/* `words` are those of one command, in lower case and without their folders. */
static const char *downloader_in(Arena *arena, const TextList *words) {
    TextList programs =
        LIST_OF("curl", "wget", "aria2c", "bitsadmin", "invoke-webrequest", "invoke-restmethod",
                "installbiocdatapackage.sh", "*urlretrieve", "*urlopen", "*download.file",
                "*install.packages", "*.downloadfile");
    TextList pairs = LIST_OF("git clone", "pip* install", "pip* download", "*conda install",
                             "*mamba install", "npm install", "certutil -urlcache");
    bool is_local = list_has(words, "--no-index") || list_has(words, "--offline");
    if (words->len == 0 || list_has(&LIST_OF("echo", "@echo", "printf", "which", "type", "command",
                                             "ln", "rm", "cp", "mv", "chmod", "test", "["),
                                    words->items[0]))
        return NULL;
    for (size_t i = 0; i < words->len; i++) {
        const char *pair = str_format(arena, "%s %s", words->items[i],
                                      i + 1 < words->len ? words->items[i + 1] : "");
        if (patterns_match(&programs, words->items[i]))
            return words->items[i];
        if (patterns_match(&pairs, pair) && !is_local)
            return pair;
    }
    return NULL;
}

static const char *downloader_of_line(Arena *arena, Str line) {
    const char *found = NULL;
    for (Str command; !found && str_next_word(&line, ";|&", &command);) {
        TextList words = {0};
        for (Str word, folder, name;
             str_next_word(&command, " \t\r\"'`()=", &word) && !str_starts(word, "#");) {
            name = str_cut_last(word, '/', &folder, &name) ? name : word;
            str_eat_end(&name, ".exe");
            if (words.len > 0 ||
                !list_has(&LIST_OF("if", "then", "else", "do", "!"), str_copy(arena, name)))
                list_add(arena, &words, str_lower(arena, name));
        }
        found = downloader_in(arena, &words);
    }
    return found;
}

/* What a here-document holds is mostly advice to the user, unless a program reads it. */
const char *link_script_downloader(Arena *arena, Str script) {
    Str end = STR("");
    for (Str line, before, after; str_next(&script, '\n', &line);) {
        line = str_trim(line);
        if (end.len > 0 || is_remark(line)) {
            end = str_equal(line, end) ? STR("") : end;
            continue;
        }
        if (str_starts(line, "cat") && str_cut(line, "<<", &before, &after))
            str_next_word(&after, " -'\">", &end);
        const char *found = downloader_of_line(arena, line);
        if (found)
            return found;
    }
    return NULL;
}

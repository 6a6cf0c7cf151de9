#include "unpack/install/patch.h"

#include "core/base/path.h"
#include "core/base/text.h"

/* Kernels before Linux 5.1 read only this much of a "#!" line. */
#define SHEBANG_MAX 127
#define FIRST_LINES_BYTES (16 * KIB)

/* sh runs the second line, failing quietly to find the command "\f#". To Python that line is a
 * comment, so the script's docstring and __future__ imports stay its first statements. */
static void add_python_trampoline(Buf *out, const char *interpreter, Str argument, Str next_line) {
    AUTO(arena_free) Arena scratch = {0};
    buf_add_text(out, "#!/bin/sh\n\f# 2>/dev/null; exec ");
    text_quote_shell(out, interpreter);
    if (argument.len) {
        buf_add_char(out, ' ');
        text_quote_shell(out, str_copy(&scratch, argument));
    }
    buf_add_text(out, " \"$0\" \"$@\"");
    /* PEP 263: a source encoding counts only on the first two lines. */
    if (str_starts(next_line, "#") && str_has(next_line, "coding")) {
        buf_add_char(out, ' ');
        buf_add(out, next_line);
    }
    buf_add_char(out, '\n');
}

void shebang_add(Buf *out, const char *interpreter, Str argument, Str next_line) {
    const char *gap = argument.len ? " " : "";
    Str name = str_from(path_name(interpreter));
    if (str_ends(name, ".exe")) /* for Windows' launchers, which know quotes */
        buf_format(out, "#!\"%s\"%s%.*s\n", interpreter, gap, STR_ARG(argument));
    else if (!strchr(interpreter, ' ') && 3 + strlen(interpreter) + argument.len <= SHEBANG_MAX)
        buf_format(out, "#!%s%s%.*s\n", interpreter, gap, STR_ARG(argument));
    else if (str_starts(name, "python") || str_starts(name, "pypy"))
        add_python_trampoline(out, interpreter, argument, next_line);
    else
        buf_format(out, "#!/usr/bin/env %s%.*s%s%.*s\n", argument.len ? "-S " : "", STR_ARG(name),
                   gap, STR_ARG(argument));
}

bool patcher_start(Patcher *patcher, const Patch *patch, const char *prefix, Sink out, Err *err) {
    const char *inside = patch->kind == PATCH_SHEBANG ? patch->interpreter : patch->folder;
    *patcher = (Patcher){.patch = patch, .out = out};
    const char *mark = patch->kind == PATCH_LAUNCHER ? "#!" : "";
    patcher->past_first_lines = patch->kind == PATCH_BINARY || patch->kind == PATCH_LAUNCHER;
    buf_format(&patcher->placeholder, "%s%s", mark, str_from(patch->placeholder).ptr);
    buf_format(&patcher->replacement, "%s%s%s%s", mark, prefix, inside ? "/" : "",
               inside ? inside : "");
    if (patch->kind == PATCH_BINARY && patcher->replacement.len > strlen(patch->placeholder))
        return err_set(err, ERR_INPUT,
                       "the prefix is longer than the %zu bytes that this file has room for",
                       strlen(patch->placeholder));
    return true;
}

static bool emit(Patcher *patcher, Str bytes, Err *err) {
    return bytes.len == 0 || patcher->out.write(patcher->out.self, bytes, err);
}

/* Replaces the "#!" line, if the patch concerns it, and drops it from `pending`. */
static bool rewrite_shebang(Patcher *patcher, Err *err) {
    AUTO(buf_free) Buf interpreter = {0}, lines = {0};
    Str line, rest;
    str_cut(buf_str(&patcher->pending), "\n", &line, &rest);
    size_t line_bytes = patcher->pending.len - rest.len;
    patcher->past_first_lines = true;
    if (!str_eat(&line, "#!"))
        return true;
    line = str_trim(line);
    buf_add(&interpreter, buf_str(&patcher->replacement));
    if (patcher->patch->kind == PATCH_SHEBANG) {
        str_take_until(&line, " \t");
    } else {
        const char *placeholder = patcher->patch->placeholder;
        if (!str_eat(&line, placeholder) || str_has(line, placeholder))
            return true;
        buf_add(&interpreter, str_take_until(&line, " \t"));
    }
    shebang_add(&lines, buf_text(&interpreter), str_trim(line), str_take_until(&rest, "\r\n"));
    buf_drop_front(&patcher->pending, line_bytes);
    return emit(patcher, buf_str(&lines), err);
}

static bool pay_zeros(Patcher *patcher, Err *err) {
    static const char zeros[256] = {0};
    while (patcher->zeros_owed > 0) {
        size_t count = MIN(patcher->zeros_owed, sizeof zeros);
        patcher->zeros_owed -= count;
        if (!emit(patcher, (Str){zeros, count}, err))
            return false;
    }
    return true;
}

/* A shortened C string is padded at its end, so that everything after it keeps its offset. */
static bool emit_unmatched(Patcher *patcher, Str bytes, Err *err) {
    size_t end = patcher->zeros_owed ? str_find(bytes, STR("\0")) : STR_NOT_FOUND;
    if (end == STR_NOT_FOUND)
        return emit(patcher, bytes, err);
    return emit(patcher, str_head(bytes, end), err) && pay_zeros(patcher, err) &&
           emit(patcher, str_skip(bytes, end), err);
}

static bool drain(Patcher *patcher, bool at_end, Err *err) {
    if (!patcher->past_first_lines) {
        if (!at_end && patcher->pending.len < FIRST_LINES_BYTES)
            return true;
        if (!rewrite_shebang(patcher, err))
            return false;
    }
    Str rest = buf_str(&patcher->pending), placeholder = buf_str(&patcher->placeholder);
    for (size_t at = 0; placeholder.len && (at = str_find(rest, placeholder)) != STR_NOT_FOUND;) {
        if (!emit_unmatched(patcher, str_head(rest, at), err) ||
            !emit(patcher, buf_str(&patcher->replacement), err))
            return false;
        if (patcher->patch->kind == PATCH_BINARY)
            patcher->zeros_owed += placeholder.len - patcher->replacement.len;
        rest = str_skip(rest, at + placeholder.len);
    }
    /* The tail may be the start of a placeholder that the next write completes. */
    size_t held = at_end ? 0 : MIN(rest.len, placeholder.len);
    if (!emit_unmatched(patcher, str_head(rest, rest.len - held), err))
        return false;
    buf_drop_front(&patcher->pending, patcher->pending.len - held);
    return true;
}

bool patcher_write(Patcher *patcher, Str bytes, Err *err) {
    buf_add(&patcher->pending, bytes);
    return drain(patcher, false, err);
}

bool patcher_finish(Patcher *patcher, Err *err) {
    return drain(patcher, true, err) && pay_zeros(patcher, err);
}

void patcher_free(Patcher *patcher) {
    buf_free(&patcher->placeholder);
    buf_free(&patcher->replacement);
    buf_free(&patcher->pending);
}

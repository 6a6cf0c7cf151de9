#include "core/cli/command.h"

#include "core/base/text.h"
#include "core/bundle/volumes.h"
#include "core/cli/args.h"
#include "core/cli/shell_word.h"
#include "core/hash/blake2b.h"
#include "core/os/file.h"
#include "core/os/process.h"
#include "core/os/terminal.h"

static const Command *find_command(Arena *arena, const Program *program, const char *name,
                                   Err *err) {
    TextList names = {0};
    for (const Command *const *row = program->commands; *row; row++) {
        if (text_equal((*row)->name, name))
            return *row;
        list_add(arena, &names, (*row)->name);
    }
    const char *near = text_suggest(str_from(name), names.items, names.len);
    err_set(err, ERR_INPUT, "%s has no command '%s'", program->name, name);
    if (near)
        err_hint(err, "did you mean '%s'?", near);
    else
        err_hint(err, "its commands are %s", msg_join(arena, &names, ", "));
    return NULL;
}

static bool show_help(const Program *program, const Command *command, FILE *stream,
                      CommandContext *cli) {
    AUTO(buf_free) Buf text = {0};
    args_help(&text, program, command);
    os_print(stream, buf_text(&text));
    cli->json = false;
    return true;
}

static bool dispatch(const Program *program, TextList words, CommandContext *cli, Err *err) {
    if (words.len == 0) {
        show_help(program, NULL, stderr, cli);
        return err_set(err, ERR_INPUT, "no command was given");
    }
    const char *first = words.items[0];
    if (text_equal(first, "--version") || text_equal(first, "-V")) {
        console_result(cli->console, "%s %s", program->name, GAPCRATE_VERSION);
        cli->json = false;
        return true;
    }
    bool wants_help =
        text_equal(first, "--help") || text_equal(first, "-h") || text_equal(first, "help");
    if (wants_help && words.len == 1)
        return show_help(program, NULL, stdout, cli);
    const Command *command = find_command(cli->arena, program, words.items[wants_help], err);
    TextList rest = {words.items + 1, words.len - 1, 0};
    cli->command = command;
    if (!command || (!wants_help && !args_parse(&rest, cli, err)))
        return false;
    if (wants_help || cli_has(cli, "help"))
        return show_help(program, command, stdout, cli);
    cli->json = cli_has(cli, "json");
    cli->console->quiet = cli_has(cli, "quiet");
    cli->console->no_results = cli->console->quiet || cli->json;
    uint64_t threads = UINT16_MAX;
    if (!cli_number(cli, "threads", 1, UINT16_MAX, &threads, err))
        return false;
    os_limit_workers(threads);
    console_step(cli->console, command->runs_command ? NULL
                               : command->step       ? command->step
                                                     : N_("Working"));
    bool is_done = command->run(cli, err);
    console_step(cli->console, NULL);
    return is_done;
}

const char *cli_own_command(const CommandContext *cli) {
    const char *path = os_own_path(cli->arena);
    return shell_word(cli->arena, path ? path : cli->program);
}

static json_t *error_to_json(const Err *err) {
    json_t *object = json_object();
    json_put(object, "code", json_size(err->kind));
    json_put_text(object, "message", err->text);
    json_put_text(object, "hint", err->hint[0] ? err->hint : NULL);
    return object;
}

/* JSON allows the C1 controls as they are, and some terminals obey them. */
static void print_json(const json_t *result) {
    AUTO(buf_free) Buf json = {0};
    AUTO(buf_free) Buf safe = {0};
    json_write(&json, result, JSON_INDENTED);
    Str rest = buf_str(&json);
    for (uint32_t code = 0; utf8_next(&rest, &code);)
        if (code >= 0x7f && code < 0xa0)
            buf_format(&safe, "\\u%04x", (unsigned)code);
        else
            utf8_add(&safe, code);
    os_print(stdout, buf_text(&safe));
}

bool program_run(const Program *program, const CommandContext *outer, TextList words, Err *err) {
    CommandContext cli = {.arena = outer->arena,
                          .program = program->name,
                          .console = outer->console,
                          .is_in_wizard = true,
                          .words = words,
                          .result = json_keep(outer->arena, json_object())};
    return dispatch(program, words, &cli, err);
}

/* On failure the language is the system's, so that the error can be read. */
static bool choose_language(Err *err) {
    const char *asked = os_env("GAPCRATE_LANG");
    Language language = LANGUAGE_ENGLISH;
    bool is_known = language_parse(str_trim(str_from(asked)), &language);
    language_set(is_known ? language : os_language());
    if (is_known || !asked)
        return true;
    err_set(err, ERR_INPUT, "GAPCRATE_LANG is '%s', which is not a language that gapcrate has",
            asked);
    return err_hint(err, "set it to en for English or zh for Simplified Chinese, or unset it");
}

int program_main(const Program *program, int argc, char **argv) {
    AUTO(arena_free) Arena arena = {0};
    CommandContext cli = {
        .arena = &arena, .program = program->name, .result = json_keep(&arena, json_object())};
    Err err = {0};
    os_init();
    bool done = choose_language(&err);
    cli.console = console_new(&arena);
    cli.words = os_arguments(&arena, argc, argv);
    cli.json = list_has(&cli.words, "--json"); /* so that a usage error is JSON too */
    bool uses_wizard = program->wizard && os_has_own_window() &&
                       (cli.words.len == 0 ||
                        (cli.words.len == 1 && os_stat(cli.words.items[0]).kind != OS_MISSING));
    done = done && hash_init(&err) && (!uses_wizard || program->wizard(&cli, &cli.words, &err)) &&
           dispatch(program, cli.words, &cli, &err);
    if (!done && err.kind == ERR_INTEGRITY && cli.volumes)
        volumes_explain(cli.volumes, &err);
    if (!done && os_interrupted())
        err_set(&err, ERR_OTHER, "interrupted; nothing was left half-finished");
    if (!done) {
        console_error(cli.console, &err);
        json_put(cli.result, "error", error_to_json(&err));
    }
    if (cli.json)
        print_json(cli.result);
    if (done && (fflush(stdout) != 0 || ferror(stdout))) {
        done = err_set(&err, ERR_OTHER, "cannot write the result to standard output");
        console_error(cli.console, &err);
    }
    if (uses_wizard) {
        console_status(cli.console, "Press a key to close this window.");
        os_wait_for_key();
    }
    return done ? 0 : (int)err.kind;
}

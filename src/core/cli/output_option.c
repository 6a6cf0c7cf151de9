#include "core/cli/output_option.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/bundle/own_files.h"
#include "core/os/dir.h"

bool cli_check_not_input(CommandContext *cli, const char *output, const TextList *inputs,
                         Err *err) {
    for (size_t i = 0; i < inputs->len; i++) {
        if (text_equal(os_absolute_path(cli->arena, output),
                       os_absolute_path(cli->arena, inputs->items[i]))) {
            err_set(err, ERR_INPUT, "the output would replace the input, '%s'", output);
            return err_hint(err, "name another file with -o");
        }
    }
    return true;
}

bool output_is_blank(const char *path) {
    OsStat stat = os_stat(path);
    return stat.kind == OS_FILE ? stat.size == 0 : stat.kind != OS_DIRECTORY;
}

bool output_fail_other_kind(const char *path, const char *kind, Err *err) {
    err_set(err, ERR_INPUT, "'%s' exists and is not %s, so it was not changed", path, kind);
    return err_hint(err, "name another file with -o, or delete this one first");
}

bool output_check_text(const char *path, const TextKind *kind, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    if (output_is_blank(path) ||
        (kind && kind->starts(text_decode(&scratch, file_start(&scratch, path)))))
        return true;
    if (kind)
        return output_fail_other_kind(path, kind->name, err);
    err_set(err, ERR_INPUT, "'%s' exists already, and was not changed", path);
    return err_hint(err, "name another file with -o");
}

void cli_report_written(CommandContext *cli, const char *path) {
    if (os_stat(path).kind != OS_SPECIAL)
        console_result(cli->console, "Wrote %s", path);
}

bool cli_write_text(CommandContext *cli, const char *path, Str text, const TextKind *kind,
                    Err *err) {
    AUTO(os_temp_discard) OsTemp temp = {0};
    console_step(cli->console, NULL); /* it may go to the terminal */
    if (text_equal(path, "-")) {
        json_put_text(cli->result, "text", str_copy(cli->arena, text));
        if (!cli->json)
            fwrite(text.ptr, 1, text.len, stdout);
        return true;
    }
    /* A link, such as /dev/stdout, stays one. */
    const char *real = os_absolute_path(cli->arena, path);
    bool replaces = os_lstat(real).kind != OS_MISSING;
    if (!output_check_text(path, kind, err) || !os_make_dirs(path_parent(cli->arena, real), err) ||
        !os_temp_open(&temp, real, OS_MODE_PLAIN, err) || !os_file_write(&temp.file, text, err) ||
        !(replaces ? os_temp_commit : os_temp_commit_new)(&temp, err))
        return false;
    json_put_text(cli->result, "file", path);
    cli_report_written(cli, path);
    return true;
}

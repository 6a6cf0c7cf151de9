#include "unpack/cmd/prefix.h"

#include "core/base/path.h"
#include "core/cli/shell_word.h"
#include "core/os/process.h"
#include "unpack/install/scripts.h"

const char *cli_prefix(CommandContext *cli, const char *typed) {
    const char *prefix = os_absolute_path(cli->arena, typed);
    os_swap_recover(prefix);
    scripts_recover(prefix, cli->console);
    return prefix;
}

bool cli_take_prefix(CommandContext *cli, const char *prefix, OsTreeLock *tree_lock, Receipt *out,
                     Err *err) {
    if ((receipt_exists(prefix) && !os_tree_lock(tree_lock, prefix, err)) ||
        !receipt_load(cli->arena, prefix, out, err))
        return false;
    out->console = cli->console;
    return os_check_unused(prefix, err);
}

void cli_report_set_aside(CommandContext *cli, const char *prefix, const SetAside *aside) {
    Arena *arena = cli->arena;
    const char *folder = aside->folder ? aside->folder : SET_ASIDE_FOLDER;
    if (!json_object_get(cli->result, "set_aside"))
        json_put(cli->result, "set_aside", json_array());
    for (size_t i = 0; i < aside->paths.len; i++) {
        json_t *file = json_object();
        json_put_text(file, "path", aside->paths.items[i]);
        json_put_text(file, "folder", path_join(arena, prefix, folder));
        json_push(json_object_get(cli->result, "set_aside"), file);
    }
    if (aside->paths.len > 0)
        console_warn(cli->console,
                     aside->folder ? N_("what you changed or added was set aside in %s: %s")
                                   : N_("what you changed or added would be set aside in %s: %s"),
                     path_join(arena, prefix, folder),
                     msg_join_some(arena, aside->names, PATHS_SHOWN, ", "));
}

void cli_report_user_files(CommandContext *cli, const char *prefix, const UserFiles *files) {
    json_put(cli->result, "added", json_text_list(&files->added));
    json_put(cli->result, "changed", json_text_list(&files->changed));
    cli_report_set_aside(cli, prefix, &files->rescued);
    cli_report_set_aside(cli, prefix, &files->set_aside);
}

void cli_report_replaced(CommandContext *cli, const char *prefix, const UserFiles *files) {
    Arena *arena = cli->arena;
    cli_report_user_files(cli, prefix, files);
    json_put_text(cli->result, "previous", os_previous_tree(arena, prefix));
    if (files->added.len > 0)
        console_row(cli->console, ROW_MARGIN, N_("Kept:"), "%s",
                    msg_join_some(arena, files->added, PATHS_SHOWN, ", "));
    console_row(cli->console, ROW_MARGIN, N_("Undo:"), "%s rollback %s", cli_own_command(cli),
                shell_word(arena, prefix));
}

bool cli_stands_in(CommandContext *cli, const char *folder) {
    return os_path_within(os_absolute_path(cli->arena, "."), folder) != NULL;
}

void cli_warn_folder_replaced(CommandContext *cli, const char *folder) {
    console_warn(cli->console, "the current folder was replaced; to see the new one, type: cd %s",
                 shell_word(cli->arena, folder));
}

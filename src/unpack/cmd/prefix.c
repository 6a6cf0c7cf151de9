#include "unpack/cmd/prefix.h"

#include "core/base/path.h"
#include "core/cli/shell_word.h"
#include "core/os/process.h"

const char *call_prefix(Call *call, const char *typed) {
    const char *prefix = os_absolute_path(call->arena, typed);
    os_swap_recover(prefix);
    return prefix;
}

bool call_take_prefix(Call *call, const char *prefix, OsTurn *turn, Receipt *out, Err *err) {
    return (!receipt_exists(prefix) || os_turn_take(turn, prefix, err)) &&
           receipt_load(call->arena, prefix, out, err) && os_check_unused(prefix, err);
}

void call_report_set_aside(Call *call, const char *prefix, const SetAside *aside) {
    Arena *arena = call->arena;
    const char *folder = aside->folder ? aside->folder : SET_ASIDE_FOLDER;
    if (!json_object_get(call->result, "set_aside"))
        json_put(call->result, "set_aside", json_array());
    for (size_t i = 0; i < aside->paths.len; i++) {
        json_t *file = json_object();
        json_put_text(file, "path", aside->paths.items[i]);
        json_put_text(file, "folder", path_join(arena, prefix, folder));
        json_push(json_object_get(call->result, "set_aside"), file);
    }
    if (aside->paths.len > 0)
        console_warn(call->console, "what you changed or added %s set aside in %s: %s",
                     aside->folder ? "was" : "would be", path_join(arena, prefix, folder),
                     list_join_some(arena, aside->names, PATHS_SHOWN, ", "));
}

void call_report_user_files(Call *call, const char *prefix, const UserFiles *files) {
    json_put(call->result, "added", json_text_list(&files->added));
    json_put(call->result, "changed", json_text_list(&files->changed));
    call_report_set_aside(call, prefix, &files->rescued);
    call_report_set_aside(call, prefix, &files->set_aside);
}

void call_report_replaced(Call *call, const char *prefix, const UserFiles *files) {
    Arena *arena = call->arena;
    call_report_user_files(call, prefix, files);
    json_put_text(call->result, "previous", os_previous_tree(arena, prefix));
    if (files->added.len > 0)
        console_result(call->console, "Kept:      %s",
                       list_join_some(arena, files->added, PATHS_SHOWN, ", "));
    console_result(call->console, "Undo:      %s rollback %s", call->program,
                   shell_word(arena, prefix));
}

bool call_stands_in(Call *call, const char *folder) {
    return os_path_within(os_absolute_path(call->arena, "."), folder) != NULL;
}

void call_warn_folder_replaced(Call *call, const char *folder) {
    console_warn(call->console, "the current folder was replaced; to see the new one, type: cd %s",
                 shell_word(call->arena, folder));
}

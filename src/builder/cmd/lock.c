#include "builder/cmd/commands.h"
#include "builder/cmd/online.h"
#include "core/cli/catalog_option.h"
#include "core/cli/output_option.h"
#include "core/os/file.h"

static const Option options[] = {
    {"output", "FILE", "The lock to write, or - for standard output (default: NAME.lock.json)",
     .letter = 'o'},
    {0},
};

static bool run(Call *call, Err *err) {
    Input input;
    Locked locked;
    const char *path = NULL;
    if (!call_read_input(call, &input, err) || !call_lock_input(call, &input, true, &locked, err))
        return false;
    json_t *json = json_keep(call->arena, lock_to_json(&locked.lock));
    if (text_equal(call_value(call, "output"), "-")) {
        call->json = true;
    } else {
        if (!call_output_path(call, &input, &locked.lock, ".lock.json", &path, err) ||
            !check_lock_output(path, err) ||
            !os_write_file(path, json_render(call->arena, json_incref(json), JSON_INDENTED),
                           OS_MODE_PLAIN, err))
            return false;
        call_report_written(call, path);
    }
    call->result = json;
    return true;
}

const Command cmd_lock = {
    .name = "lock",
    .usage = "SPEC_OR_FILE...",
    .about = "Pin every file of an environment",
    .example = "\"tf-gpu 2.1 + pandas\" -o tf2.lock.json",
    .max_operands = SIZE_MAX,
    .options = {options, input_options, target_options, catalog_options, address_options},
    .run = run,
};

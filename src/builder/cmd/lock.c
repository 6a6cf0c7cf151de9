#include "builder/cmd/commands.h"
#include "builder/cmd/online.h"
#include "core/cli/catalog_option.h"
#include "core/cli/output_option.h"
#include "core/os/file.h"

static const Option own_options[] = {
    {"output", "FILE", N_("The lock to write, or - for standard output (default: NAME.lock.json)"),
     .letter = 'o'},
    {0},
};

static bool run(CommandContext *cli, Err *err) {
    Input input;
    Locked locked;
    const char *path = NULL;
    if (!cli_read_input(cli, &input, err) || !cli_lock_input(cli, &input, true, &locked, err))
        return false;
    if (!input.is_lock && (locked.lock.target.gpu || locked.lock.target.driver))
        console_note(
            cli->console,
            "`build` also checks the GPU code inside the packages. If you give it the spec, it may "
            "then choose older releases; if you give it this lock, it only checks");
    json_t *json = json_keep(cli->arena, lock_to_json(&locked.lock));
    if (text_equal(cli_value(cli, "output"), "-")) {
        cli->json = true;
    } else {
        if (!cli_output_path(cli, &input, &locked.lock, ".lock.json", &path, err) ||
            !check_lock_output(path, err) ||
            !os_write_file(path, json_render(cli->arena, json_incref(json), JSON_INDENTED),
                           OS_MODE_PLAIN, err))
            return false;
        cli_report_written(cli, path);
    }
    cli->result = json;
    return true;
}

const Command cmd_lock = {
    .name = "lock",
    .usage = "SPEC_OR_FILE...",
    .about = N_("Write a lock, which pins every file of an environment"),
    .example = "\"tf-gpu 2.1 + pandas\" -o tf2.lock.json",
    .max_operands = SIZE_MAX,
    .options = {own_options, input_options, target_options, catalog_options, address_options},
    .step = N_("Locking"),
    .run = run,
};

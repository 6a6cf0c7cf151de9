#include "builder/capture/capture.h"
#include "builder/cmd/commands.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/cli/output_option.h"
#include "core/model/lock.h"

static const Option own_options[] = {
    {"output", "FILE", N_("The new recipe to write (default: standard output)"), .letter = 'o'},
    {0},
};

static bool run(CommandContext *cli, Err *err) {
    Arena *arena = cli->arena;
    const char *folder = capture_find(arena, cli->operands.items[0]),
               *output = cli_value(cli, "output");
    Capture capture;
    if (!capture_read(arena, folder, &capture, err))
        return false;
    for (size_t i = 0; i < capture.lost.len; i++)
        console_warn(cli->console, "left out: %s", capture.lost.items[i]);
    for (size_t i = 0; i < capture.doubts.len; i++)
        console_warn(cli->console, "%s", capture.doubts.items[i]);
    json_put_text(cli->result, "python", capture.python);
    json_put(cli->result, "conda", json_text_list(&capture.conda));
    json_put(cli->result, "pip", json_text_list(&capture.pip));
    json_put(cli->result, "left_out", json_text_list(&capture.lost));
    json_put(cli->result, "warnings", json_text_list(&capture.doubts));
    const char *name = path_name(folder);
    const char *text = capture_recipe(
        arena, &capture, lock_name_valid(name) && utf8_valid(str_from(name)) ? name : NULL);
    return cli_write_text(cli, output ? output : "-", str_from(text), NULL, err);
}

const Command cmd_capture = {
    .name = "capture",
    .usage = "ENVIRONMENT",
    .about = N_("Write the recipe of a venv or a conda environment, with its exact versions"),
    .example = "~/miniconda3/envs/lab -o lab.yaml",
    .min_operands = 1,
    .max_operands = 1,
    .options = {own_options},
    .run = run,
};

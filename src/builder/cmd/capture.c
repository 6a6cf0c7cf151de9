#include "builder/capture/capture.h"
#include "builder/cmd/commands.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/cli/output_option.h"
#include "core/model/lock.h"

static const Option options[] = {
    {"output", "FILE", "The new recipe to write (default: standard output)", .letter = 'o'},
    {0},
};

static bool run(Call *call, Err *err) {
    Arena *arena = call->arena;
    const char *folder = capture_find(arena, call->operands.items[0]),
               *output = call_value(call, "output");
    Capture capture;
    if (!capture_read(arena, folder, &capture, err))
        return false;
    for (size_t i = 0; i < capture.lost.len; i++)
        console_warn(call->console, "left out: %s", capture.lost.items[i]);
    for (size_t i = 0; i < capture.doubts.len; i++)
        console_warn(call->console, "%s", capture.doubts.items[i]);
    json_put_text(call->result, "python", capture.python);
    json_put(call->result, "conda", json_text_list(&capture.conda));
    json_put(call->result, "pip", json_text_list(&capture.pip));
    json_put(call->result, "left_out", json_text_list(&capture.lost));
    json_put(call->result, "warnings", json_text_list(&capture.doubts));
    const char *name = path_name(folder);
    const char *text = capture_recipe(
        arena, &capture, lock_name_valid(name) && utf8_valid(str_from(name)) ? name : NULL);
    return call_write_text(call, output ? output : "-", str_from(text), NULL, err);
}

const Command cmd_capture = {
    .name = "capture",
    .usage = "ENVIRONMENT",
    .about = "Write the recipe of a venv or a conda environment, with its exact versions",
    .example = "~/miniconda3/envs/lab -o lab.yaml",
    .min_operands = 1,
    .max_operands = 1,
    .options = {options},
    .run = run,
};

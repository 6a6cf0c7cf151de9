#include "builder/cmd/commands.h"
#include "builder/input/common/spec.h"
#include "core/cli/output_option.h"

extern const Str embedded_recipe_yaml;

static const Option own_options[] = {
    {"output", "FILE",
     N_("The new recipe to write, or - for standard output (default: recipe.yaml)"), .letter = 'o'},
    {0},
};

static bool run(CommandContext *cli, Err *err) {
    Arena *arena = cli->arena;
    const char *spec = cli->operands.len ? list_join(arena, &cli->operands, " ") : "python 3.12";
    const char *output = cli_value(cli, "output");
    if (!spec_parse(arena, str_from(spec), N_("the spec"), &(Request){0}, err))
        return false;
    Str quoted = str_trim(json_render(arena, json_text(spec), JSON_ONE_LINE));
    const char *text = str_replace(arena, embedded_recipe_yaml, "SPEC", str_copy(arena, quoted));
    return cli_write_text(cli, output ? output : "recipe.yaml", str_from(text), NULL, err);
}

const Command cmd_init = {
    .name = "init",
    .usage = "[SPEC]",
    .about = N_("Write a recipe to start from, with each key explained"),
    .example = "\"tf-gpu 2.10 + pandas\" -o lab.yaml",
    .max_operands = SIZE_MAX,
    .options = {own_options},
    .run = run,
};

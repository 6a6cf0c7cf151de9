#include "builder/cmd/commands.h"
#include "builder/input/spec.h"
#include "core/cli/output_option.h"

extern const Str embedded_recipe_yaml;

static const Option options[] = {
    {"output", "FILE", "The new recipe to write, or - for standard output (default: recipe.yaml)",
     .letter = 'o'},
    {0},
};

static bool run(Call *call, Err *err) {
    Arena *arena = call->arena;
    const char *spec = call->operands.len ? list_join(arena, &call->operands, " ") : "python 3.12";
    const char *output = call_value(call, "output");
    if (!spec_parse(arena, str_from(spec), "the spec", &(Request){0}, err))
        return false;
    Str quoted = str_trim(json_render(arena, json_text(spec), JSON_ONE_LINE));
    const char *text = str_replace(arena, embedded_recipe_yaml, "SPEC", str_copy(arena, quoted));
    return call_write_text(call, output ? output : "recipe.yaml", str_from(text), NULL, err);
}

const Command cmd_init = {
    .name = "init",
    .usage = "[SPEC]",
    .about = "Write a recipe to start from, with each key explained",
    .example = "\"tf-gpu 2.10 + pandas\" -o lab.yaml",
    .max_operands = SIZE_MAX,
    .options = {options},
    .run = run,
};

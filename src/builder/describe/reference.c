#include "builder/describe/reference.h"

#include "core/cli/args.h"

/* For a table's cell. Text between backticks stays code. */
static const char *markdown(Arena *arena, const char *text) {
    AUTO(buf_free) Buf out = {0};
    for (bool is_code = false; *text; text++) {
        is_code ^= *text == '`';
        if (is_one_of(*text, is_code ? "|" : "|\\*_~<["))
            buf_add_char(&out, '\\');
        buf_add_char(&out, *text);
    }
    return str_copy(arena, buf_str(&out));
}

static void add_options(Arena *arena, Buf *out, Options options) {
    if (options.len > 0)
        buf_add_text(out, "\n| Option | Meaning |\n|---|---|\n");
    for (size_t i = 0; i < options.len; i++) {
        const Option *option = options.items[i];
        const char *spelling = str_format(arena, "`--%s%s%s`", option->name,
                                          option->value ? " " : "", str_from(option->value).ptr);
        buf_format(out, "| %s%s | %s.%s |\n",
                   option->letter ? str_format(arena, "`-%c`, ", option->letter) : "",
                   markdown(arena, spelling), markdown(arena, option->help),
                   option->repeats ? " You can repeat this option." : "");
    }
}

static bool has_command(const Program *program, const Command *command) {
    for (const Command *const *row = program->commands; *row; row++)
        if (*row == command)
            return true;
    return false;
}

static void add_command(Arena *arena, Buf *out, const Program *program, const Command *command) {
    Options own = args_options(arena, command);
    own.len -= args_options(arena, &(Command){0}).len;
    buf_format(out, "\n### %s\n\n%s.\n\n    %s %s [OPTIONS]%s%s\n", command->name,
               markdown(arena, command->about), program->name, command->name,
               command->usage[0] ? " " : "", command->usage);
    add_options(arena, out, own);
    buf_format(out, "\nExample:\n\n    %s %s%s%s\n", program->name, command->name,
               command->example[0] ? " " : "", command->example);
}

/* Those of `program` that `except`, which may be NULL, lacks. */
static void add_commands(Arena *arena, Buf *out, const Program *program, const Program *except) {
    buf_add_text(out, "\n| Command | Purpose |\n|---|---|\n");
    for (const Command *const *row = program->commands; *row; row++)
        if (!except || !has_command(except, *row))
            buf_format(out, "| [`%s`](#%s) | %s. |\n", (*row)->name, (*row)->name,
                       markdown(arena, (*row)->about));
    for (const Command *const *row = program->commands; *row; row++)
        if (!except || !has_command(except, *row))
            add_command(arena, out, program, *row);
}

void write_reference(Arena *arena, Buf *out, const Program *builder, const Program *unpacker) {
    buf_format(out,
               "# Commands and options\n\n"
               "<!-- Do not edit. `gapcrate-describe reference` writes this page from the command "
               "tables. -->\n\n"
               "There are two programs. Add `--help` to any command to see its options in a "
               "terminal.\n\n"
               "| Program | Purpose |\n|---|---|\n"
               "| [`%s`](#commands-of-%s) | %s |\n| [`%s`](#commands-of-%s) | %s |\n\n"
               "## Options of every command\n",
               builder->name, builder->name, markdown(arena, builder->about), unpacker->name,
               unpacker->name, markdown(arena, unpacker->about));
    add_options(arena, out, args_options(arena, &(Command){0}));
    buf_format(out, "\n## Commands of %s\n\nOnly `%s` has these commands.\n", builder->name,
               builder->name);
    add_commands(arena, out, builder, unpacker);
    buf_format(out, "\n## Commands of %s\n\n`%s` has these commands too, with the same options.\n",
               unpacker->name, builder->name);
    add_commands(arena, out, unpacker, NULL);
}

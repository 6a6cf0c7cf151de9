#include "core/cli/args.h"

#include "core/base/columns.h"
#include "core/base/text.h"
#include "core/os/dir.h"

#define HELP_MARGIN 34

static const Option common_options[] = {
    {.name = "json", .help = N_("Print the result, or the error, as JSON")},
    {.name = "quiet", .help = N_("Print only warnings and errors"), .letter = 'q'},
    {"threads", "N", N_("Use at most N cores (default: all, up to 32)")},
    {.name = "help", .help = N_("Show this help"), .letter = 'h'},
    {0},
};

Options args_options(Arena *arena, const Command *command) {
    Options all = {0};
    for (size_t i = 0; i <= COUNT(command->options); i++)
        for (const Option *option = i < COUNT(command->options) ? command->options[i]
                                                                : common_options;
             option && option->name; option++)
            VEC_PUSH(arena, &all, option);
    return all;
}

TextList cli_values(const CommandContext *cli, const char *option) {
    const TextList *values = map_get(&cli->options, str_from(option));
    return values ? *values : (TextList){0};
}

const char *cli_value(const CommandContext *cli, const char *option) {
    TextList values = cli_values(cli, option);
    return values.len ? values.items[0] : NULL;
}

bool cli_has(const CommandContext *cli, const char *option) {
    return cli_value(cli, option) != NULL;
}

bool cli_hint_example(const CommandContext *cli, Err *err) {
    return err_hint(err, "for example: %s %s %s", cli->program, cli->command->name,
                    cli->command->example);
}

static bool hint_help(const CommandContext *cli, Err *err) {
    return err_hint(err, "`%s %s --help` lists the options", cli->program, cli->command->name);
}

static bool takes_percent(const CommandContext *cli, const char *name) {
    Options options = args_options(cli->arena, cli->command);
    for (size_t i = 0; i < options.len; i++)
        if (text_equal(options.items[i]->name, name))
            return text_equal(options.items[i]->value, "PERCENT");
    return false;
}

bool cli_number(const CommandContext *cli, const char *option, uint64_t least, uint64_t most,
                uint64_t *out, Err *err) {
    const char *typed = cli_value(cli, option);
    Str digits = str_trim(str_from(typed));
    if (!typed)
        return true;
    if (takes_percent(cli, option))
        str_eat_end(&digits, "%");
    return (str_to_u64(digits, out) && *out >= least && *out <= most) ||
           err_set(err, ERR_INPUT, "--%s takes a whole number from %ju to %ju, not '%s'", option,
                   least, most, typed);
}

static const Option *find_option(const CommandContext *cli, Str typed, Err *err) {
    Options options = args_options(cli->arena, cli->command);
    TextList names = {0};
    Str name = typed;
    bool is_long = str_eat(&name, "--");
    for (size_t i = 0; i < options.len; i++) {
        const Option *option = options.items[i];
        if (is_long ? str_is(name, option->name) : typed.len == 2 && typed.ptr[1] == option->letter)
            return option;
        list_add(cli->arena, &names, option->name);
    }
    const char *near = text_suggest(name, names.items, names.len);
    err_set(err, ERR_INPUT, "%s has no option %.*s", cli->command->name, STR_ARG(typed));
    if (near)
        err_hint(err, "did you mean --%s?", near);
    else
        hint_help(cli, err);
    return NULL;
}

static bool take_option(const TextList *words, size_t *at, CommandContext *cli, Err *err) {
    Str typed, attached;
    bool has_attached = str_cut(str_from(words->items[*at]), "=", &typed, &attached);
    const Option *option = find_option(cli, typed, err);
    if (!option)
        return false;
    const char *value = has_attached ? attached.ptr : "";
    if (option->value && !has_attached && *at + 1 < words->len &&
        !str_starts(str_from(words->items[*at + 1]), "--"))
        value = words->items[++*at];
    if (option->value ? !value[0] : has_attached) {
        if (option->value)
            err_set(err, ERR_INPUT, "--%s takes %s", option->name, option->value);
        else
            err_set(err, ERR_INPUT, "--%s takes no value", option->name);
        return hint_help(cli, err);
    }
    TextList *values = map_get(&cli->options, str_from(option->name));
    if (values && option->value && !option->repeats) {
        err_set(err, ERR_INPUT, "--%s is given twice", option->name);
        return err_hint(err, "leave one of them out");
    }
    if (!values) {
        values = ARENA_NEW(cli->arena, TextList, 1);
        map_put(cli->arena, &cli->options, str_from(option->name), values);
    }
    bool is_text = text_equal(option->value, "NAME=VALUE");
    list_add(cli->arena, values, is_text ? value : os_plain_path(cli->arena, value));
    return true;
}

bool args_parse(const TextList *words, CommandContext *cli, Err *err) {
    const Command *command = cli->command;
    bool options_ended = false;
    for (size_t at = 0; at < words->len; at++) {
        const char *word = words->items[at];
        if (!options_ended && text_equal(word, "--")) {
            options_ended = true;
        } else if (options_ended || word[0] != '-' || !word[1]) {
            bool is_passed_on = command->runs_command && cli->operands.len > 0;
            list_add(cli->arena, &cli->operands,
                     is_passed_on ? word : os_plain_path(cli->arena, word));
            options_ended = options_ended || (command->runs_command && cli->operands.len > 1);
        } else if (!take_option(words, &at, cli, err)) {
            return false;
        }
    }
    size_t count = cli->operands.len;
    if (cli_has(cli, "help") || (count >= command->min_operands && count <= command->max_operands))
        return true;
    if (count > command->max_operands)
        err_set(err, ERR_INPUT, "%s did not expect '%s'", command->name,
                cli->operands.items[command->max_operands]);
    else
        err_set(err, ERR_INPUT, "%s needs %s", command->name, command->usage);
    return cli_hint_example(cli, err);
}

static void add_option_help(Arena *arena, Buf *out, const Option *option) {
    const char *letter = option->letter ? str_format(arena, "-%c,", option->letter) : "";
    const char *spelling =
        str_format(arena, "  %-4s--%s %s", letter, option->name, str_from(option->value).ptr);
    TextList lines =
        text_wrap(arena, msg_translate(arena, option->help), SCREEN_WIDTH - HELP_MARGIN);
    for (size_t i = 0; i < lines.len; i++)
        buf_format(out, "%-*s%s\n", HELP_MARGIN, i == 0 ? spelling : "", lines.items[i]);
}

void args_help(Buf *out, const Program *program, const Command *command) {
    AUTO(arena_free) Arena scratch = {0};
    buf_format(out, "%s\n\n", msg_translate(&scratch, command ? command->about : program->about));
    if (!command) {
        buf_add_text(out, msg_localize(&scratch, "Usage: %s COMMAND [OPTIONS]\n\n", program->name));
        for (const Command *const *row = program->commands; *row; row++)
            buf_format(out, "  %-10s%s\n", (*row)->name, msg_translate(&scratch, (*row)->about));
        buf_add_text(out, msg_localize(&scratch,
                                       "\n`%s COMMAND --help` has the options and an example.\n`%s "
                                       "--version` shows the version.\n",
                                       program->name, program->name));
        return;
    }
    buf_add_text(out, msg_localize(&scratch, "Usage: %s %s [OPTIONS]%s%s\n\n", program->name,
                                   command->name, command->usage[0] ? " " : "", command->usage));
    Options options = args_options(&scratch, command);
    for (size_t i = 0; i < options.len; i++)
        add_option_help(&scratch, out, options.items[i]);
    buf_add_text(out, msg_localize(&scratch, "\nExample:\n  %s %s %s\n", program->name,
                                   command->name, command->example));
}

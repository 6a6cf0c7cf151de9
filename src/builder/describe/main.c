/* Run while building: gapcrate-describe PROGRAM man|bash|zsh prints that file for that program.
 * gapcrate-describe reference prints docs/reference/options.md. */
#include "builder/cmd/commands.h"
#include "builder/describe/reference.h"
#include "core/cli/args.h"

#include <stdio.h>

static const char *roff(Arena *arena, const char *text) {
    return str_replace(arena, str_from(str_replace(arena, str_from(text), "\\", "\\e")), "-",
                       "\\-");
}

static void add_man_options(Arena *arena, Buf *out, Options options) {
    for (size_t i = 0; i < options.len; i++) {
        const Option *option = options.items[i];
        buf_add_text(out, ".TP\n");
        if (option->letter)
            buf_format(out, "\\fB\\-%c\\fR, ", option->letter);
        buf_format(out, "\\fB\\-\\-%s\\fR \\fI%s\\fR\n\\&%s\n", roff(arena, option->name),
                   roff(arena, option->value), roff(arena, option->help));
    }
}

static void write_man(Arena *arena, Buf *out, const Program *program) {
    Options common = args_options(arena, &(Command){0});
    const char *name = roff(arena, program->name);
    buf_format(out,
               ".TH %s 1 \"\" \"gapcrate " GAPCRATE_VERSION "\"\n.nh\n.ad l\n.SH NAME\n%s \\- %s\n"
               ".SH SYNOPSIS\n.B %s\n.I COMMAND\n[OPTIONS]\n.SH OPTIONS OF EVERY COMMAND\n",
               name, name, program->about, name);
    add_man_options(arena, out, common);
    buf_add_text(out, ".SH COMMANDS\n");
    for (const Command *const *row = program->commands; *row; row++) {
        Options own = args_options(arena, *row);
        own.len -= common.len;
        buf_format(out, ".SS %s %s\n%s.\n", (*row)->name, roff(arena, (*row)->usage),
                   roff(arena, (*row)->about));
        add_man_options(arena, out, own);
        buf_format(out, ".PP\nExample: \\fB%s %s %s\\fR\n", name, (*row)->name,
                   roff(arena, (*row)->example));
    }
    buf_add_text(out, ".SH EXIT STATUS\n0 is success; 1 any other failure; 2 bad usage or input; 3 "
                      "no working set of packages, or an unfit\n"
                      "machine; 4 damaged, altered or untrusted; 5 the network.\n"
                      ".SH SEE ALSO\nThe manual is in share/doc/gapcrate, and ready recipes are in "
                      "share/gapcrate.\n");
}

static void write_bash(Arena *arena, Buf *out, const Program *program) {
    const char *function = str_replace(arena, str_from(program->name), "-", "_");
    buf_format(out,
               "_%s() {\n    local word=${COMP_WORDS[COMP_CWORD]} choices=\n    if ((COMP_CWORD == "
               "1)); then\n        choices='",
               function);
    for (const Command *const *row = program->commands; *row; row++)
        buf_format(out, "%s ", (*row)->name);
    buf_add_text(out, "'\n    elif [[ $word == -* ]]; then\n        case ${COMP_WORDS[1]} in\n");
    for (const Command *const *row = program->commands; *row; row++) {
        Options options = args_options(arena, *row);
        buf_format(out, "        %s) choices='", (*row)->name);
        for (size_t i = 0; i < options.len; i++)
            buf_format(out, "--%s ", options.items[i]->name);
        buf_add_text(out, "' ;;\n");
    }
    buf_format(out,
               "        esac\n    fi\n    mapfile -t COMPREPLY < <(compgen -W \"$choices\" -- "
               "\"$word\")\n}\n"
               "complete -o default -F _%s %s\n",
               function, program->name);
}

/* For inside single quotes, and there inside _arguments' brackets. */
static const char *zsh_text(Arena *arena, const char *text) {
    static const char *const escapes[][2] = {
        {"[", "\\["}, {"]", "\\]"}, {":", "\\:"}, {"'", "'\\''"}};
    for (size_t i = 0; i < COUNT(escapes); i++)
        text = str_replace(arena, str_from(text), escapes[i][0], escapes[i][1]);
    return text;
}

static void write_zsh(Arena *arena, Buf *out, const Program *program) {
    buf_format(out, "#compdef %s\n\nlocal -a choices=(\n", program->name);
    for (const Command *const *row = program->commands; *row; row++)
        buf_format(out, "    '%s:%s'\n", (*row)->name, zsh_text(arena, (*row)->about));
    buf_add_text(out,
                 ")\nif ((CURRENT == 2)); then\n    _describe command choices\n    return\nfi\n"
                 "shift words\n((CURRENT--))\ncase $words[1] in\n");
    for (const Command *const *row = program->commands; *row; row++) {
        Options options = args_options(arena, *row);
        buf_format(out, "%s) _arguments \\\n", (*row)->name);
        for (size_t i = 0; i < options.len; i++) {
            const Option *option = options.items[i];
            buf_format(out, "    '%s--%s[%s]%s' \\\n", option->repeats ? "*" : "", option->name,
                       zsh_text(arena, option->help),
                       option->value
                           ? str_format(arena, ":%s:_files", zsh_text(arena, option->value))
                           : "");
        }
        buf_add_text(out, "    '*:file:_files' ;;\n");
    }
    buf_add_text(out, "esac\n");
}

static void write_for_program(Arena *arena, Buf *out, const char *name, const char *kind) {
    const Program *program =
        text_equal(name, program_unpack.name) ? &program_unpack : &program_gapcrate;
    (text_equal(kind, "man")    ? write_man
     : text_equal(kind, "bash") ? write_bash
                                : write_zsh)(arena, out, program);
}

int main(int argc, char **argv) {
    AUTO(arena_free) Arena arena = {0};
    AUTO(buf_free) Buf text = {0};
    if (argc == 2 && text_equal(argv[1], "reference"))
        write_reference(&arena, &text, &program_gapcrate, &program_unpack);
    else if (argc == 3)
        write_for_program(&arena, &text, argv[1], argv[2]);
    else
        return ERR_INPUT;
    return fputs(buf_text(&text), stdout) < 0 || fflush(stdout) != 0;
}

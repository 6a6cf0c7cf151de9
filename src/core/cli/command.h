/* Commands are rows in a table, which drives parsing, help and dispatch. */
#pragma once

#include "core/base/map.h"
#include "core/model/json.h"
#include "core/os/console.h"

/* Where long texts are wrapped. */
#define SCREEN_WIDTH 100

/* A list of options ends with one that has no name. */
typedef struct {
    const char *name;
    const char *value; /* what it takes, or NULL for a switch */
    const char *help;
    char letter;
    bool repeats;
} Option;

typedef struct Command Command;

typedef struct {
    Arena *arena;
    Console *console;
    const char *program;
    const Command *command; /* NULL until it is known, as in the wizard */
    TextList words;         /* all that follows the program's name */
    TextList operands;
    Map options; /* each a TextList */
    bool json, is_in_wizard;
    json_t *result;      /* an object, printed with --json whether the command fails or not */
    const char *volumes; /* the bundle that is being read from volumes, or NULL */
} CommandContext;

struct Command {
    const char *name, *usage, *about, *example;
    size_t min_operands, max_operands;
    const char *step;  /* what a terminal shows while it is silent; may be NULL */
    bool runs_command; /* options end at the second operand, as well as at "--" */
    const Option *options[7];
    bool (*run)(CommandContext *cli, Err *err);
};

typedef struct {
    const char *name, *about;
    const Command *const *commands; /* ends with NULL */
    /* For a program in a window of its own: asks what to do, and gives the words. May be NULL. */
    bool (*wizard)(CommandContext *cli, TextList *words, Err *err);
} Program;

/* NULL if the option was not given. */
const char *cli_value(const CommandContext *cli, const char *option);
TextList cli_values(const CommandContext *cli, const char *option);
bool cli_has(const CommandContext *cli, const char *option);

/* Leaves `*out` alone if the option was not given. Fails with ERR_INPUT. */
MUST_USE bool cli_number(const CommandContext *cli, const char *option, uint64_t least,
                         uint64_t most, uint64_t *out, Err *err);

/* How to start this program in a command that the user will paste: it is seldom on PATH. */
const char *cli_own_command(const CommandContext *cli);

/* Ends a usage error with the command's example as its hint. Always false. */
bool cli_hint_example(const CommandContext *cli, Err *err);

/* The whole of a main function. */
int program_main(const Program *program, int argc, char **argv);
/* Runs a command on behalf of a wizard. */
MUST_USE bool program_run(const Program *program, const CommandContext *outer, TextList words,
                          Err *err);

/* What the commands that use the network share: their input, its options and where output goes. */
#pragma once

#include "builder/context.h"
#include "builder/input/input.h"
#include "builder/resolve/resolve.h"
#include "builder/sources/pypi/wheel_builder.h"
#include "core/cli/command.h"

#define CACHE_DIR_OPTION                                                                           \
    "cache-dir", "DIR",                                                                            \
        N_("The download cache (default: ~/.cache/gapcrate, or on Windows gapcrate in "            \
           "LOCALAPPDATA)")

extern const Option input_options[], target_options[], address_options[];

/* Reads the operands and lays the options over them. Sends nothing. */
MUST_USE bool cli_read_input(CommandContext *cli, Input *out, Err *err);
/* Sends nothing. */
MUST_USE bool cli_open_context(CommandContext *cli, Input *input, BuilderContext *out, Err *err);

/* Fails with ERR_UNFIT if the lock cannot work on its own target, or on the one that the options
 * name, and adds what is merely doubtful to `warnings`. */
MUST_USE bool cli_check_target(CommandContext *cli, const Input *input, const Lock *lock,
                               TextList *warnings, Err *err);

typedef struct {
    BuilderContext context;
    const WheelBuilder *builder; /* NULL if nothing may be built */
    ResolveOptions resolving;    /* how it was made, unless the input was a lock */
    Lock lock;
} Locked;

/* Resolves the input unless it is a lock already, and shows the notes. The pins of the lock that
 * `lock` would replace are kept; `output_is_lock` says whether -o names that. */
MUST_USE bool cli_lock_input(CommandContext *cli, Input *input, bool output_is_lock, Locked *out,
                             Err *err);
/* Shows its size, and the notes and warnings that `before` did not have. */
void cli_show_lock(CommandContext *cli, const Lock *lock, const Lock *before);
/* The path that -o names, or else the lock's name with `ending`. Its folder is made if need be. */
MUST_USE bool cli_output_path(CommandContext *cli, const Input *input, const Lock *lock,
                              const char *ending, const char **out, Err *err);
/* Fails with ERR_INPUT if writing a lock there would replace a file of another kind. */
MUST_USE bool check_lock_output(const char *path, Err *err);

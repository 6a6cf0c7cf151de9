/* The last step of the commands that write a bundle: volumes and parity. */
#pragma once

#include "builder/assemble/output.h"
#include "core/cli/command.h"

extern const Option publish_options[];

typedef struct {
    uint64_t volume_bytes, parity_percent; /* zero for none */
    const char *source;                    /* the bundle that is written again, or NULL */
} Publishing;

/* Sets what --split and --parity say, and leaves the rest. */
MUST_USE bool cli_publishing(CommandContext *cli, Publishing *out, Err *err);
/* Fails with ERR_INPUT if a file of another kind has one of the names, and says which bundle will
 * be replaced. `name` and `packages` are the new one's. */
MUST_USE bool cli_begin_output(CommandContext *cli, const char *stem, Publishing publishing,
                               const char *name, Digest packages, Output *out, Err *err);
/* Commits the bundle with its parity, and reports the files. What went with an earlier bundle is
 * removed. `*first` is the file that other commands take. */
MUST_USE bool cli_publish(CommandContext *cli, Output *output, uint64_t parity_percent,
                          const char **first, Err *err);

/* The file that -o names. */
#pragma once

#include "core/cli/command.h"

/* Fails with ERR_INPUT if `output` is one of the inputs. */
MUST_USE bool cli_check_not_input(CommandContext *cli, const char *output, const TextList *inputs,
                                  Err *err);
/* Whether nothing would be lost: `path` is missing, an empty file, a device or a pipe. */
bool output_is_blank(const char *path);
/* Always false. */
bool output_fail_other_kind(const char *path, const char *kind, Err *err);

/* A kind of text that a command writes, and so may replace. */
typedef struct {
    const char *name;
    bool (*starts)(Str start);
} TextKind;

/* Fails with ERR_INPUT unless `path` is blank or of `kind`, which may be NULL. */
MUST_USE bool output_check_text(const char *path, const TextKind *kind, Err *err);
/* Writes `text` to `path` after that check, or to standard output for "-". */
MUST_USE bool cli_write_text(CommandContext *cli, const char *path, Str text, const TextKind *kind,
                             Err *err);
/* Says so, unless that would be mixed with what was written. */
void cli_report_written(CommandContext *cli, const char *path);

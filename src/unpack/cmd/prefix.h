/* What the commands that work on a prefix, or on a mirror's folder, share. */
#pragma once

#include "core/cli/command.h"
#include "unpack/install/lifecycle.h"

/* The absolute path of a prefix. A replacement of it that was cut off is finished first. */
const char *cli_prefix(CommandContext *cli, const char *typed);
/* For changing it: takes the tree lock, reads the receipt, and checks that no program is in the
 * way. */
MUST_USE bool cli_take_prefix(CommandContext *cli, const char *prefix, OsTreeLock *tree_lock,
                              Receipt *out, Err *err);
/* Adds to the result's "set_aside", and names the place. Without a folder, it is a dry run's. */
void cli_report_set_aside(CommandContext *cli, const char *prefix, const SetAside *aside);
/* The same for both trees, with the result's "added" and "changed". */
void cli_report_user_files(CommandContext *cli, const char *prefix, const UserFiles *files);
void cli_report_replaced(CommandContext *cli, const char *prefix, const UserFiles *files);

/* Whether the current folder is within `folder`. Ask before replacing that, and warn afterwards. */
bool cli_stands_in(CommandContext *cli, const char *folder);
void cli_warn_folder_replaced(CommandContext *cli, const char *folder);

/* What the commands that work on a prefix, or on a mirror's folder, share. */
#pragma once

#include "core/cli/command.h"
#include "unpack/install/lifecycle.h"

/* The absolute path of a prefix. A replacement of it that was cut off is finished first. */
const char *call_prefix(Call *call, const char *typed);
/* For changing it: takes the turn, reads the receipt, and checks that no program is in the way. */
MUST_USE bool call_take_prefix(Call *call, const char *prefix, OsTurn *turn, Receipt *out,
                               Err *err);
/* Adds to the result's "set_aside", and names the place. Without a folder, it is a dry run's. */
void call_report_set_aside(Call *call, const char *prefix, const SetAside *aside);
/* The same for both trees, with the result's "added" and "changed". */
void call_report_user_files(Call *call, const char *prefix, const UserFiles *files);
void call_report_replaced(Call *call, const char *prefix, const UserFiles *files);

/* Whether the current folder is within `folder`. Ask before replacing that, and warn afterwards. */
bool call_stands_in(Call *call, const char *folder);
void call_warn_folder_replaced(Call *call, const char *folder);

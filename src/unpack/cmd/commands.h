/* Each is defined in a file of its name. */
#pragma once

#include "core/cli/command.h"

extern const Command cmd_install, cmd_verify, cmd_info, cmd_extract, cmd_run, cmd_probe, cmd_doctor,
    cmd_list, cmd_register, cmd_rollback, cmd_uninstall, cmd_repair, cmd_trust, cmd_mirror,
    cmd_serve;

extern const Program program_unpack;

#define OFFLINE_COMMANDS                                                                           \
    &cmd_install, &cmd_verify, &cmd_info, &cmd_extract, &cmd_run, &cmd_probe, &cmd_doctor,         \
        &cmd_list, &cmd_register, &cmd_rollback, &cmd_uninstall, &cmd_repair, &cmd_trust,          \
        &cmd_mirror, &cmd_serve

/* Each is defined in a file of its name. */
#pragma once

#include "unpack/cmd/commands.h"

extern const Command cmd_plan, cmd_build, cmd_lock, cmd_init, cmd_capture, cmd_export, cmd_diff,
    cmd_image, cmd_keygen, cmd_sign, cmd_fetch, cmd_cache;

extern const Program program_gapcrate;

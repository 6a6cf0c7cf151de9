#include "builder/cmd/commands.h"
#include "builder/cmd/wizard.h"

static const Command *const commands[] = {
    &cmd_plan,  &cmd_build,  &cmd_lock, &cmd_init,  &cmd_capture, &cmd_export,      &cmd_diff,
    &cmd_image, &cmd_keygen, &cmd_sign, &cmd_fetch, &cmd_cache,   OFFLINE_COMMANDS, NULL};

const Program program_gapcrate = {
    .name = "gapcrate",
    .about = N_("Builds signed bundles of Python and CUDA environments for offline machines."),
    .commands = commands,
    .wizard = wizard_build};

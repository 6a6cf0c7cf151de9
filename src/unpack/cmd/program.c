#include "unpack/cmd/commands.h"
#include "unpack/cmd/wizard.h"

static const Command *const commands[] = {OFFLINE_COMMANDS, NULL};

const Program program_unpack = {
    .name = "gapcrate-unpack",
    .about = N_("Installs gapcrate bundles, with no network, root or Python."),
    .commands = commands,
    .wizard = wizard_install};

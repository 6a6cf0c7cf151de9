#include "unpack/cmd/commands.h"
#include "unpack/cmd/wizard.h"

static const Command *const commands[] = {OFFLINE_COMMANDS, NULL};

const Program program_unpack = {"gapcrate-unpack",
                                "Installs gapcrate bundles, with no network, root or Python.",
                                commands, wizard_install};

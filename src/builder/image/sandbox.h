/* Installs a bundle inside its image's own root, so that its link scripts and its Python can run.
 */
#pragma once

#include "builder/image/base.h"

typedef struct {
    Bundle *bundle;
    Source unpacker;
    bool runs_scripts, compiles;
} SandboxJob;

/* Fails with ERR_UNFIT, and no hint, if this machine cannot. */
MUST_USE bool sandbox_check(const Manifest *manifest, Err *err);
/* In a user namespace with no network, where only `work` can be written to. `work` is empty. */
MUST_USE bool sandbox_install(const SandboxJob *job, const ImageBase *base, OsStage *work,
                              Rootfs *out, Err *err);

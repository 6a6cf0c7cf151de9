/* Turns a bundle into a folder. The folder appears whole or not at all, and only if every byte
 * of the bundle was sound. Destinations are absolute. */
#pragma once

#include "core/bundle/reader.h"
#include "unpack/host/python.h"
#include "unpack/install/lifecycle.h"
#include "unpack/install/link_source.h"
#include "unpack/install/pip_changes.h"

typedef struct {
    InstallOptions options; /* with `runs_scripts`, it needs the tree lock, and then scripts_run */
    const HostPython *python; /* NULL unless the bundle needs one */
    LinkSource *link_source;  /* may be NULL */
} InstallRequest;

/* Carries out the bundle's plan. Call preflight first. */
MUST_USE bool install_bundle(Bundle *bundle, const char *prefix, const InstallRequest *request,
                             Err *err);
/* Writes the files that `prefix` would have into a stage on any file system: each of the plan's
 * under its install_flat_name, and the receipt in its usual folder. It makes no other folder, and
 * no link. */
MUST_USE bool install_flat(Bundle *bundle, const OsStage *stage, const char *prefix, Err *err);
const char *install_flat_name(Arena *arena, const char *path);

/* A bundle that is to take the place of an installed prefix. */
typedef struct {
    Bundle *bundle;
    const char *prefix;
    const Receipt *old;
    Map old_hashes, old_script_effects;
    LeftToPip left;
    TreeIndex next;
} Replacement;

/* Makes the checks that take little time, and writes nothing. Needs the tree lock on `prefix`. */
MUST_USE bool replacement_prepare(Arena *arena, Bundle *bundle, const char *prefix,
                                  const Receipt *old, Console *console, Replacement *out, Err *err);
/* Makes the other checks of replacement_install, and writes nothing. */
MUST_USE bool replacement_preview(Arena *arena, const Replacement *replacement, UserFiles *out,
                                  Err *err);
MUST_USE bool replacement_install(Arena *arena, const Replacement *replacement,
                                  const InstallRequest *request, UserFiles *out, Err *err);

/* Writes the bundle's members as they are, or those of `only` if that is not empty. */
MUST_USE bool extract_bundle(Bundle *bundle, const char *folder, const TextList *only, Err *err);

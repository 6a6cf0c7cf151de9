/* conda's link scripts. They must run in the prefix's own place, so the tree is put there on trial.
 */
#pragma once

#include "core/model/manifest.h"
#include "core/os/console.h"

/* Needs the tree lock. Accepts the tree if all succeed, and otherwise puts back what was there. */
MUST_USE bool scripts_run(const char *prefix, const Manifest *manifest, Console *console, Err *err);
/* Removes a tree that was withdrawn after a kill. Files that may be the user's go into a folder
 * beside the prefix, which a warning names. Best effort. */
void scripts_recover(const char *prefix, Console *console);

/* `verify` on a file that is no bundle: is it one of NVIDIA's originals? */
#pragma once

#include "core/cli/command.h"

/* False for whatever is meant as a bundle, so that no other file can pass for one. */
bool call_names_loose_file(const Call *call);
/* Fails with ERR_INTEGRITY unless the catalog has the file's hash. */
MUST_USE bool call_verify_file(Call *call, Err *err);

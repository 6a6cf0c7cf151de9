/* Wheels from a place that the user named: a file, a folder, a URL or a repository. */
#pragma once

#include "builder/sources/pypi/resolve.h"

/* The wheel that `requested->address` is or gives, with its metadata. Fails with ERR_UNFIT if it
 * does not fit the target. */
MUST_USE bool direct_fetch(const WheelProblem *problem, const RequestedPackage *requested,
                           Artifact **out, Err *err);
/* The source at `address`, with only its folder or repository filled in, if it has one. */
SourceTree direct_tree(Arena *arena, const char *address, const Python *python);

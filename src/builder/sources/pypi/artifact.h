/* Learns what a file holds, fetching as little of it as the server allows. */
#pragma once

#include "builder/sources/pypi/finder.h"
#include "builder/sources/pypi/wheel_builder.h"

/* Tries to get a wheel's METADATA from the cache, as a file of its own, or by ranges. */
void artifact_peek(const BuilderContext *context, const char *project, Artifact *wheel);
/* The same, or else by downloading the wheel. */
MUST_USE bool artifact_read_metadata(const BuilderContext *context, const char *project,
                                     Artifact *wheel, Err *err);
/* Makes sure that its size and hash are known. */
MUST_USE bool artifact_measure(const BuilderContext *context, Artifact *artifact, Err *err);
/* Brings it into the cache. */
MUST_USE bool artifact_download(const BuilderContext *context, Artifact *artifact,
                                const char **path, Err *err);
/* Fails with ERR_INTEGRITY unless its copy at `path` has each hash that `link` ends in. */
MUST_USE bool artifact_check_link(const Artifact *artifact, const char *path, const char *link,
                                  Err *err);
/* Fails with ERR_INTEGRITY unless `hashes` is empty or has one of its own. Its SHA-256 is known,
 * and it is downloaded if another kind must be computed. */
MUST_USE bool artifact_check_hash(const BuilderContext *context, Artifact *artifact,
                                  const TextList *hashes, Err *err);
/* Sets the `wheel` of `source`, which is downloaded unless `tree` has a folder or a repository.
 * Fails with ERR_UNFIT if it gives none. */
MUST_USE bool artifact_build(const BuilderContext *context, const WheelBuilder *builder,
                             SourceTree tree, const TextList *hashes, Artifact *source, Err *err);

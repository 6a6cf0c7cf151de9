/* Another prefix, whose files a new one can share: as clones, or between shared prefixes as hard
 * links. */
#pragma once

#include "unpack/install/receipt.h"

#include <stdatomic.h>

typedef struct {
    const char *prefix;
    bool is_shared;
    bool may_link; /* set it if the new prefix is shared too, and no script will change its files */
    Arena *arena;
    OsMutex *mutex;
    Map path_by_content;
    TextList linked; /* paths of the new prefix */
    atomic_bool cannot_clone;
    atomic_uint_least64_t files, bytes; /* that were shared */
} LinkSource;

MUST_USE bool link_source_open(Arena *arena, const char *prefix, LinkSource *out, Err *err);
/* What hard links will save of that bundle's files, at best. */
MUST_USE bool link_source_estimate(const LinkSource *source, Bundle *bundle, uint64_t *out,
                                   Err *err);
/* Says whether the stage now has the file, with the right hash. Thread-safe. `source` may be NULL.
 */
bool link_source_give(LinkSource *source, const OsStage *stage, const PlanEntry *file);
/* Keeps the stage from changing the access of files that the other prefix has too. */
void link_source_protect(const LinkSource *source, OsStage *stage);
/* For a file of a finished, shared prefix: links it if the same path there has the same bytes. */
void link_source_join(LinkSource *source, const char *prefix, const char *path);

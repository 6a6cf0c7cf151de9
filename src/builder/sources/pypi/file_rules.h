/* Which of a project's files may be taken, by what the user or another tool's lock lists. */
#pragma once

#include "builder/sources/pypi/finder.h"

typedef struct {
    uint64_t exclude_newer;
    TextList hashes, links; /* as in a RequestedPackage */
    const char *index;      /* the only one that may supply it, or NULL */
    bool from_lock;
} FileRules;

typedef enum { HASH_LISTED, HASH_UNLISTED, HASH_UNKNOWN } HashState;

/* A local file that is `usable` is hashed now; one on a server is checked once it is fetched. */
HashState file_rules_judge(const FileRules *rules, const Listing *listing, const PageFile *file,
                           bool usable);
/* Those that the file must have one of. There are none for a link that a lock gives no hash. */
TextList file_rules_hashes(const FileRules *rules, const Artifact *artifact);

/* Finds a project's files on the indexes and among the find-links. It remembers what it has
 * fetched, so that resolving again costs no request. All calls but the first are thread-safe. */
#pragma once

#include "builder/sources/pypi/page.h"
#include "core/base/map.h"
#include "core/model/lock.h"

typedef struct {
    Page page;
    const char *source;  /* as a lock calls it */
    const Remote *index; /* NULL unless it is an index's page */
} Listing;

typedef VEC(const Listing *) Listings;

/* A file that was looked at more closely. */
typedef struct Artifact Artifact;
struct Artifact {
    Arena *arena; /* its own, for whichever thread fills it in */
    PageFile file;
    const char *url; /* NULL if its link is of no use, or if we built it */
    const char *source;
    const char *address; /* for the lock */
    Str metadata;        /* its pointer is NULL until it is fetched */
    bool peeked;

    const Built *built; /* these three are for a wheel that we built */
    const char *glibc;
    bool lacks_compiled_parts;

    Artifact *wheel; /* these two are for a source archive that we tried to build */
    const char *failure;
};

typedef struct {
    Arena *arena; /* guarded by `mutex` */
    const BuilderContext *context;
    OsMutex *mutex;
    Listings links;
    Map flat_page_by_index, listing_by_key, artifact_by_key;
    atomic_bool main_is_down; /* as seen when it was asked only to compare */
} Finder;

/* Reads the find-links. `*out` lives in `arena`. */
MUST_USE bool finder_open(Arena *arena, const BuilderContext *context, Finder **out, Err *err);
/* The pages that may supply the project, or else the empty ones of all indexes. */
MUST_USE bool finder_ask_indexes(Arena *arena, Finder *finder, IndexStrategy strategy,
                                 const char *project, Listings *out, Err *err);
/* The page of one of the request's `pinned_indexes`. */
MUST_USE bool finder_ask_pinned(Arena *arena, Finder *finder, const char *address,
                                const char *project, Listings *out, Err *err);
/* One index's page, which is fetched only once. */
MUST_USE bool finder_ask(Finder *finder, const Remote *index, const char *project,
                         const Listing **out, Err *err);
/* Fails with ERR_INPUT if there is nowhere to look. */
MUST_USE bool finder_check_has_index(const Finder *finder, Err *err);
bool listings_have_files(const Listings *listings);
/* For a project that was not found: fails with ERR_NETWORK if an index may have wanted a login. */
MUST_USE bool listings_check_not_forbidden(const Listings *listings, const char *project, Err *err);
/* An empty one the first time that `key` is given, and the same one from then on. */
Artifact *finder_artifact(Finder *finder, const char *key);
/* The address of a locked file among the find-links, or NULL. */
const char *finder_locate_linked(Arena *arena, const Finder *finder, const char *file);
/* The same, or else on any of the indexes. Fails with ERR_NETWORK if there is none. */
MUST_USE bool finder_locate(Arena *arena, const Finder *finder, const char *project,
                            const char *file, const char **url, Err *err);

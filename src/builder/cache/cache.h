/* Downloads, kept under their SHA-256. Any number of builds may share one cache. */
#pragma once

#include "builder/http/http.h"
#include "core/base/digest.h"

#include <stdatomic.h>

#define CACHE_FILES "sha256"
#define CACHE_PARTIAL "partial"
#define CACHE_ENTRIES "memos"
#define CACHE_LISTINGS "listings"
#define CACHE_WORK "work"
#define CACHE_LOGS "logs"
/* What is not named by a hash starts with this, so that pruning can tell it from a user's files. */
#define CACHE_OWN_PREFIX "gapcrate-"

typedef struct {
    const char *folder;
    Console *console;
    struct HashedFiles *hashed; /* by this process; may be NULL */
    bool borrows;               /* a large local file is read where it lies, and not copied in */
    atomic_uint_least64_t *small_downloads; /* their bytes so far; may be NULL */
} Cache;

typedef struct {
    const char *name; /* for messages */
    Http *http;
    TextList urls; /* the next is tried when one has no such file */
    bool has_sha256;
    Digest sha256;
    uint64_t size;    /* zero if unknown */
    const char *path; /* set, with the hash and size, once the file is in the cache */
    /* Says what is wrong with bytes of another hash, such as "looks cut short"; may be NULL. */
    const char *(*diagnose)(Arena *arena, Source received, uint64_t size);
    atomic_bool *has_arrived; /* tells other threads that the file is at cache_path; may be NULL */
    bool is_private;          /* other users of the cache may not read it */
} Download;

typedef VEC(Download) Downloads;

/* `folder` may be NULL for the default. */
MUST_USE bool cache_open(Arena *arena, const char *folder, Console *console, Cache *out, Err *err);
/* Where the file with that hash is, or will be. */
const char *cache_path(const Cache *cache, Arena *arena, Digest sha256);
/* Sets the `path` of those that the cache has or has borrowed. Each is hashed once in a process,
 * and a damaged one is dropped. */
MUST_USE bool cache_look_up(const Cache *cache, Arena *arena, Downloads *downloads, Err *err);
/* Downloads those with no `path`, several at a time, resuming what earlier runs left.
 * Fails with ERR_NETWORK, or with ERR_INTEGRITY if the bytes are not the expected ones. */
MUST_USE bool cache_download(const Cache *cache, Arena *arena, Downloads *downloads, Err *err);
/* What cache_download would write. */
uint64_t cache_bytes_missing(const Cache *cache, const Downloads *downloads);
/* Fails with ERR_OTHER unless its disk has room for `bytes` more. */
MUST_USE bool cache_check_room(const Cache *cache, uint64_t bytes, Err *err);
/* cache_look_up, and then cache_download. */
MUST_USE bool cache_fetch(const Cache *cache, Arena *arena, Downloads *downloads, Err *err);
/* Moves a file that was made here into the cache, and fills in `out`'s hash, size and path. */
MUST_USE bool cache_adopt(const Cache *cache, Arena *arena, const char *path, Download *out,
                          Err *err);
/* A new private folder, which is removed when `arena` is freed. */
MUST_USE bool cache_work_folder(const Cache *cache, Arena *arena, const char **out, Err *err);

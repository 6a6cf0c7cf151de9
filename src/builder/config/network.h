/* Where packages come from and how to reach them. Addresses are taken from the flags and the
 * recipe, then from pip's and conda's variables and files, and last from the build's defaults. */
#pragma once

#include "builder/cache/cache.h"
#include "builder/model/request.h"

#define MAIN_CHANNEL "conda-forge"

typedef struct {
    const char *name; /* what a lock calls it, the same behind any mirror */
    const char *url;  /* with no login and no final slash */
    bool optional;    /* a side source, whose refusal means only that it has nothing for us */
    bool is_default;  /* nobody named it: it was compiled in */

    const char *origin; /* an index's: the setting that named it */
    const char *typed;  /* an index's: its address as the request has it */
    bool is_flat;       /* an index that is one page of links */
    bool is_of_builds;  /* an index that has PyTorch's builds for one CUDA, or for the CPU */

    const char *fallback_url; /* a channel's, where `url` is our guess at a mirror; may be NULL */
    const char *multichannel; /* the name that it is listed under in conda's settings, or NULL */
    size_t priority;          /* of a channel or an index; lower is better */
} Remote;

typedef VEC(Remote) Remotes;

typedef struct {
    Remotes remotes; /* in order of priority */
    Http *http;
} Registry;

typedef struct {
    Registry indexes, channels;
    IndexStrategy strategy;
    Remotes pinned_indexes;
    bool has_strict_priority; /* a package comes only from the first channel that has its name */
    Remotes find_links;       /* pages and folders, reached as the indexes are */
    bool no_index;
    const char *nvidia_mirror; /* reached as the indexes are; may be NULL */
    TextList trusted_hosts;    /* pip's */
} Network;

/* Its addresses, safe to print. */
const char *registry_shown(Arena *arena, const Registry *registry);

/* "ADDRESS (from SETTING)", safe to print. */
const char *index_shown(Arena *arena, const Remote *index);

/* Where to look for the file that NVIDIA has at `url`. */
TextList nvidia_urls(Arena *arena, const Network *network, const char *url);

/* For addresses that are no registry's, with pip's proxy and certificates. Their logins move from
 * `urls` to `*out`. */
MUST_USE bool network_plain_options(Arena *arena, TextList *urls, HttpOptions *out, Err *err);
MUST_USE bool network_plain_http(Arena *arena, TextList *urls, Console *console, Http **out,
                                 Err *err);

/* Fills in the two registries; sends nothing yet. `locked_channels` are names that a lock uses:
 * they are added unless the user chose channels. Fails with ERR_INPUT. */
MUST_USE bool network_configure(Arena *arena, const Addresses *chosen,
                                const TextList *locked_channels, const json_t *newer_catalog,
                                Console *console, Network *network, Err *err);

/* The packages that the conda channels have for one platform. */
#pragma once

#include "builder/context.h"
#include "builder/sources/conda/repodata.h"

typedef struct ChannelSubdir ChannelSubdir;

typedef struct {
    const char *name, *version, *build, *file;
    uint64_t build_number, timestamp;
    size_t tracked_features;
    TextList depends, constrains;
    const Remote *channel; /* NULL for a virtual package, as is the rest */
    const char *subdir;
    const ChannelSubdir *subdir_index;
    const RecordPlace *place;
} Record;

/* Best first: by channel, fewest tracked features, version, build number and time. */
typedef VEC(Record) Records;

typedef struct {
    Arena *arena;
    VEC(ChannelSubdir *) subdir_indexes;
    Map records_by_name, lines;
    bool has_strict_priority;
} Channels;

/* Downloads and indexes the repodata of `platform` and of noarch. Fails with ERR_NETWORK. */
MUST_USE bool channels_load(Arena *arena, const BuilderContext *context, const char *platform,
                            Channels *out, Err *err);
/* Empty if no channel has the name. */
MUST_USE bool channels_find(Channels *channels, const char *name, const Records **out, Err *err);
/* A name that `name` may be a misspelling of, or NULL. */
const char *channels_suggest(const Channels *channels, const char *name);

/* How `a` ranks against `b` before their times are looked at; negative if it is better. */
int record_compare_rank(const Record *a, const Record *b);
/* The record as the repodata has it. It lives in `arena`. */
MUST_USE bool record_json(Arena *arena, const Record *record, json_t **out, Err *err);
const char *record_url(Arena *arena, const Record *record);
/* Whether its repodata says that the file lies elsewhere (CEP 15). */
bool record_has_base_url(const Record *record);
/* Where a file would be, for each channel that says so. */
TextList channels_base_urls(Arena *arena, const Channels *channels, const char *subdir,
                            const char *file);
/* `channel` is its address. */
const char *channel_file_url(Arena *arena, const char *channel, const char *subdir,
                             const char *file);

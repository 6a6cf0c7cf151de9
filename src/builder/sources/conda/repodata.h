/* One repodata.json, indexed by package name. The text stays on disk, and only the records that are
 * asked for get parsed: as a tree, conda-forge's would take gigabytes. */
#pragma once

#include "core/base/map.h"
#include "core/base/source.h"
#include "core/model/json.h"

typedef struct RecordPlace RecordPlace;
struct RecordPlace {
    const RecordPlace *next; /* of the same name */
    uint32_t offset, size;   /* of "file": {...}; the limit on repodata keeps both small */
};

typedef struct {
    Source text;
    Map places;
    TextList names;
    const RecordPlace *info; /* may be NULL */
} Repodata;

/* Reads `text` once. `*out` borrows it and lives in `arena`. Fails with ERR_INPUT. */
MUST_USE bool repodata_index(Arena *arena, Source text, Repodata *out, Err *err);
const RecordPlace *repodata_find(const Repodata *repodata, const char *name);
/* Both results live in `arena`. */
MUST_USE bool repodata_read(Arena *arena, const Repodata *repodata, const RecordPlace *place,
                            const char **file, json_t **record, Err *err);

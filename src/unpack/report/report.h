/* One HTML page about a bundle, for the person who must approve it. It loads nothing. */
#pragma once

#include "core/bundle/reader.h"

typedef struct {
    const Bundle *bundle; /* every frame of it has been checked */
    const Lock *lock;
    bool keys_were_named;    /* trust came from --pubkey, and not from the trust store */
    const json_t *own_files; /* as `info --files --json` lists them */
    bool lists_every_file;   /* otherwise a long list of those is cut short */
} ReportSubject;

/* Adds the page, in the reader's language. Fails only if the catalog's cards cannot be read. */
MUST_USE bool report_write(const ReportSubject *subject, Buf *out, Err *err);
/* Whether a file that starts so is such a page. */
bool report_starts(Str start);

/* A project's page on a Python index, as HTML (PEP 503) or JSON (PEP 691). */
#pragma once

#include "builder/context.h"
#include "core/base/digest.h"

typedef struct {
    const char *name;
    const char *link; /* as the page has it; see page_file_url */
    bool has_sha256;
    Digest sha256;
    uint64_t size;               /* zero if not given */
    uint64_t upload_time;        /* zero if not given */
    const char *requires_python; /* may be NULL */
    bool yanked;
    bool has_metadata, has_metadata_sha256; /* PEP 658 */
    Digest metadata_sha256;
} PageFile;

typedef struct {
    const char *base; /* what links are relative to */
    VEC(PageFile) files;
    bool was_forbidden; /* the index answered 403, and we had no login for it */
} Page;

/* What tells one state of a page from another. Zero stands for no page. */
typedef struct {
    const char *url;   /* after redirects */
    Digest url_sha256; /* all that is stored of it, since any part of it may be a token */
    const char *etag, *last_modified;
    bool unchanged;
} PageStamp;

/* Brings `*stamp` up to date. `*out` lives in `arena`, and is empty if the page is `unchanged` or
 * the index lacks the project. */
MUST_USE bool page_fetch_if_changed(Arena *arena, Http *http, const Remote *index,
                                    const char *project, PageStamp *stamp, Page *out, Err *err);

/* Adds the file at `link`, with the name and any hash that the link shows. */
void page_add_link(Arena *arena, Page *page, PageFile file);
MUST_USE bool page_parse(Arena *arena, Str text, const char *url, Page *out, Err *err);
/* A bare "+" in its path is encoded, as pip does, since some servers take it for a space. */
const char *url_for_request(Arena *arena, const char *url);
/* NULL for a link that is malformed, or that leads from the web to a local file. */
const char *page_file_url(Arena *arena, const Page *page, const PageFile *file);

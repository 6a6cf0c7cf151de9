/* Index pages, cut down to what can matter to a target and kept in the cache already parsed. The
 * server is asked each time whether the page has changed. */
#pragma once

#include "builder/sources/pypi/page.h"

/* Drops the wheels that no target of ours can use, which are most of a large page. The earliest of
 * each release stays, to show that the release has wheels. */
void page_drop_foreign_wheels(Page *page);

/* Without the files of other projects. It borrows the texts of `page`. */
Page page_of_project(Arena *arena, const Page *page, const char *project);

/* As page_fetch_if_changed followed by the two above. Thread-safe. */
MUST_USE bool page_fetch_cached(Arena *arena, const BuilderContext *context, const Remote *index,
                                const char *project, Page *out, Err *err);

/* What registries list: project pages, repodata and NVIDIA's redistrib manifests. */
#include "harness.h"

#include "builder/sources/conda/lock_entry.h"
#include "builder/sources/conda/repodata.h"
#include "builder/sources/nvidia/redistrib.h"
#include "builder/sources/pypi/page_cache.h"
#include "core/base/url.h"

#define ADDRESS "http://127.0.0.1/simple/a/"

static void as_page(Arena *arena, Str text) {
    Page page = {0};
    Err err = {0};
    if (!fuzz_explained(page_parse(arena, text, ADDRESS, &page, &err), &err))
        return;
    page_drop_foreign_wheels(&page);
    for (size_t i = 0; i < page.files.len; i++) {
        const char *url = page_file_url(arena, &page, &page.files.items[i]);
        REQUIRE(!url || !url_is_file(url));
    }
}

static void as_repodata(Arena *arena, Str bytes) {
    Repodata repodata;
    Err err = {0};
    if (!fuzz_explained(repodata_index(arena, source_over(&bytes), &repodata, &err), &err))
        return;
    for (size_t i = 0; i < repodata.names.len; i++)
        for (const RecordPlace *place = repodata_find(&repodata, repodata.names.items[i]); place;
             place = place->next) {
            const char *file = NULL;
            json_t *record = NULL;
            fuzz_explained(repodata_read(arena, &repodata, place, &file, &record, &err), &err);
        }
}

void fuzz_one(Arena *arena, Str bytes) {
    Str text = fuzz_text(arena, bytes);
    Err err = {0};
    as_page(arena, text);
    as_repodata(arena, bytes);
    fuzz_explained(redistrib_parse(arena, text, ADDRESS,
                                   &(ToolkitLayout){.platform = &platforms[0]}, &(NvidiaFiles){0},
                                   &err),
                   &err);
}

/* Our own JSON: locks, manifests, plans, probes and a mirror's stock. What is read must read the
 * same once it has been written again. */
#include "harness.h"

#include "core/model/manifest.h"
#include "core/model/plan.h"
#include "unpack/mirror/index.h"

static void as_lock(Arena *arena, Str text) {
    Lock first, second;
    Err err = {0};
    if (!fuzz_explained(lock_parse(arena, text, &first, &err), &err))
        return;
    text = json_render(arena, lock_to_json(&first), JSON_ONE_LINE);
    fuzz_require(lock_parse(arena, text, &second, &err), err.text);
    REQUIRE(str_equal(text, json_render(arena, lock_to_json(&second), JSON_ONE_LINE)));
}

static void as_manifest(Arena *arena, Str text) {
    Manifest first, second;
    Err err = {0};
    if (!fuzz_explained(manifest_parse(arena, text, &first, &err), &err))
        return;
    text = json_render(arena, manifest_to_json(&first), JSON_ONE_LINE);
    fuzz_require(manifest_parse(arena, text, &second, &err), err.text);
    REQUIRE(str_equal(text, json_render(arena, manifest_to_json(&second), JSON_ONE_LINE)));
}

static void as_plan(Arena *arena, Str text) {
    AUTO(plan_reader_free) PlanReader reader = {.lines.source = source_over(&text)};
    Err err = {0};
    for (const PlanEntry *entry; fuzz_explained(plan_next(&reader, &entry, &err), &err) && entry;) {
        Str path = str_from(str_format(arena, "/%s/", entry->path ? entry->path : "a"));
        REQUIRE(!str_has(path, "/../") && !str_has(path, "//") && !str_starts(path, "/.gapcrate/"));
    }
}

void fuzz_one(Arena *arena, Str bytes) {
    Str text = fuzz_text(arena, bytes);
    Err err = {0};
    as_lock(arena, text);
    as_manifest(arena, text);
    as_plan(arena, text);
    fuzz_explained(target_parse_probe(arena, text, &(Target){0}, &err), &err);
    if (str_has(text, "\"bundles\"")) {
        fuzz_file("mirror.json", text);
        fuzz_explained(mirror_index_load(arena, ".", &(MirrorIndex){0}, &err), &err);
    }
}

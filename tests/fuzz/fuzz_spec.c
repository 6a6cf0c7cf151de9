/* What is typed on the command line. */
#include "harness.h"

#include "builder/input/common/spec.h"
#include "builder/input/recipe.h"
#include "core/base/timestamp.h"

void fuzz_one(Arena *arena, Str bytes) {
    static const char *const keys[] = {"platform", "glibc", "gpu", "driver"};
    const char *text = str_copy(arena, bytes);
    Request request = {0};
    Err err = {0};
    uint64_t seconds = 0;
    fuzz_explained(spec_parse(arena, str_from(text), "the spec", &request, &err), &err);
    fuzz_explained(spec_set_python(arena, &(StackSpec){0}, text, &err), &err);
    for (size_t i = 0; i < COUNT(keys); i++)
        fuzz_explained(target_set(arena, &(Target){0}, keys[i], text, &err), &err);
    timestamp_parse(bytes, &seconds);
}

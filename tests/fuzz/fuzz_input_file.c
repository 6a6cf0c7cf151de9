/* Recipes, requirements, conda's lists and pylock.toml. */
#include "harness.h"

#include "builder/input/file_kinds.h"
#include "core/base/text.h"

void fuzz_one(Arena *arena, Str bytes) {
    static const char *const names[] = {"a.txt", "a.yaml", "a.toml"};
    Str text = text_decode(arena, bytes);
    for (size_t i = 0; i < COUNT(names); i++) {
        Request request = {0};
        Reading command_line = {.arena = arena,
                                .request = &request,
                                .requirements = &request.pip,
                                .label = "the command line"};
        Reading reading = command_line;
        reading.path = reading.label = names[i];
        reading.parent = &command_line;
        Err err = {0};
        fuzz_explained(reading_check_text(&reading, text, &err) && file_parse(&reading, text, &err),
                       &err);
    }
}

/* Projects and their tools' locks. An input is a file's name and its text, twice, with a form feed
 * between the two files. */
#include "harness.h"

#include "builder/input/input.h"

#include <stdio.h>

static const char *const names[] = {"pyproject.toml", "uv.lock", "poetry.lock",  "pixi.toml",
                                    "pixi.lock",      "Pipfile", "Pipfile.lock", "environment.yml",
                                    "conda-lock.yml", "uv.toml"};

static void read_operand(Arena *arena, const char *operand) {
    Input input = {0};
    Err err = {0};
    fuzz_explained(input_read(arena, &LIST_OF(operand), &input, &err) &&
                       (input.is_lock || input_settle(arena, &input.request, &err)),
                   &err);
}

void fuzz_one(Arena *arena, Str bytes) {
    for (size_t i = 0; i < COUNT(names); i++)
        remove(names[i]);
    const char *last = NULL;
    for (Str file, name, text; str_next(&bytes, '\f', &file);) {
        str_cut(file, "\n", &name, &text);
        for (size_t i = 0; i < COUNT(names); i++)
            if (str_is(name, names[i]))
                last = fuzz_file(names[i], text);
    }
    read_operand(arena, ".");
    read_operand(arena, ".[a]");
    if (last)
        read_operand(arena, last);
}

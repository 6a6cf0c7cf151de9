/* CUDA that lies outside any prefix, where the system looks for libraries. */
#pragma once

#include "core/base/str.h"

typedef struct {
    const char *folder, *library;
} Stray;

typedef VEC(Stray) Strays;

/* The folders in `variable` that hold a name which matches. */
Strays strays_find(Arena *arena, const char *variable, const TextList *patterns);
/* Those on PATH, which is where Windows looks, and in no prefix. Empty on other systems. */
Strays strays_on_path(Arena *arena);
const char *stray_label(Arena *arena, Stray stray);

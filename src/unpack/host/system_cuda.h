/* CUDA that lies outside any prefix, where the system looks for libraries. */
#pragma once

#include "core/base/str.h"

typedef struct {
    const char *folder, *library;
} SystemCuda;

typedef VEC(SystemCuda) SystemCudas;

/* The folders in `variable` that hold a name which matches. */
SystemCudas system_cudas_find(Arena *arena, const char *variable, const TextList *patterns);
/* Those on PATH, which is where Windows looks, and in no prefix. Empty on other systems. */
SystemCudas system_cudas_on_path(Arena *arena);
const char *system_cuda_label(Arena *arena, SystemCuda system_cuda);

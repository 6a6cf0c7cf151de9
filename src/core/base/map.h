/* A hash table from text to pointers, inside an arena. Zero is a valid empty value. */
#pragma once

#include "core/base/str.h"

typedef struct MapSlot MapSlot;

typedef struct {
    MapSlot *slots;
    size_t len, cap;
} Map;

/* NULL if the key is absent. */
void *map_get(const Map *map, Str key);
/* Copies the key, and replaces any earlier value. */
void map_put(Arena *arena, Map *map, Str key, void *value);

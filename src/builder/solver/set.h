/* A set of a package's candidates, as bits. Sets that meet have the same size. */
#pragma once

#include "core/base/arena.h"

typedef struct {
    uint64_t *words;
    size_t size;
} Set;

#define SET_NONE SIZE_MAX

Set set_empty(Arena *arena, size_t size);
Set set_of_one(Arena *arena, size_t size, size_t member);
void set_add(Set set, size_t member);
bool set_has(Set set, size_t member);
/* The first member at or after `from`, or SET_NONE. */
size_t set_next(Set set, size_t from);
size_t set_count(Set set);
bool set_is_subset(Set part, Set whole);
bool set_is_disjoint(Set a, Set b);

Set set_complement(Arena *arena, Set set);
Set set_union(Arena *arena, Set a, Set b);
Set set_intersection(Arena *arena, Set a, Set b);

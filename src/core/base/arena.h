/* Memory that dies together, and growable arrays inside it. An arena serves one thread at a time.
 * Running out of memory ends the program, so no allocation is checked. */
#pragma once

#include "core/base/base.h"

typedef struct ArenaBlock ArenaBlock;
typedef struct ArenaCleanup ArenaCleanup;

typedef struct {
    ArenaBlock *blocks;
    ArenaCleanup *cleanups;
    char *next;
    size_t left;
} Arena;

/* Returns `pointer`, or ends the program if an allocation gave NULL. */
void *memory_check(void *pointer);

/* Zeroed, and aligned for any type. */
void *arena_alloc(Arena *arena, size_t count, size_t size);
#define ARENA_NEW(arena, Type, count) ((Type *)arena_alloc(arena, count, sizeof(Type)))

/* Calls `release(object)` when the arena is freed, latest first. */
void arena_defer(Arena *arena, void (*release)(void *), void *object);
/* An arena that is freed with `parent`, and that another thread may use meanwhile. */
Arena *arena_child(Arena *parent);
void arena_free(Arena *arena);

#define VEC(Type)                                                                                  \
    struct {                                                                                       \
        Type *items;                                                                               \
        size_t len, cap;                                                                           \
    }

void *vec_with_room(Arena *arena, void *items, size_t len, size_t *cap, size_t item_size);
void vec_sort(void *items, size_t len, size_t item_size, int (*order)(const void *, const void *));

/* The items of an empty one are NULL, to which nothing may be added. */
#define VEC_END(vec) ((vec)->len > 0 ? (vec)->items + (vec)->len : (vec)->items)

/* Pushing moves the items, so pointers into a vector do not survive it. */
#define VEC_PUSH(arena, vec, ...)                                                                  \
    do {                                                                                           \
        (vec)->items =                                                                             \
            vec_with_room(arena, (vec)->items, (vec)->len, &(vec)->cap, sizeof *(vec)->items);     \
        (vec)->items[(vec)->len] = (__VA_ARGS__);                                                  \
        (vec)->len++;                                                                              \
    } while (0)
#define VEC_SORT(vec, order) vec_sort((vec)->items, (vec)->len, sizeof *(vec)->items, order)

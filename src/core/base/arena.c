#include "core/base/arena.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Under AddressSanitizer each item is a block of its own, so that overruns are seen. */
#ifdef GAPCRATE_ADDRESS_SANITIZER
#define SHARED_BLOCK_BYTES 0
#else
#define SHARED_BLOCK_BYTES (16 * KIB)
#endif
/* Most arenas hold only a few texts. */
#define FIRST_BLOCK_BYTES KIB

struct ArenaBlock {
    ArenaBlock *next;
    alignas(max_align_t) char bytes[];
};

struct ArenaCleanup {
    ArenaCleanup *next;
    void (*release)(void *);
    void *object;
};

void *memory_check(void *pointer) {
    if (!pointer) {
        fputs("error: out of memory\n", stderr);
        _Exit(1);
    }
    return pointer;
}

static char *add_block(Arena *arena, size_t bytes) {
    ArenaBlock *block = memory_check(calloc(1, sizeof(ArenaBlock) + bytes));
    block->next = arena->blocks;
    arena->blocks = block;
    return block->bytes;
}

void *arena_alloc(Arena *arena, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        return memory_check(NULL);
    if (bytes + 1 > SHARED_BLOCK_BYTES / 4)
        return add_block(arena, bytes);
    size_t alignment = alignof(max_align_t);
    bytes = (MAX(bytes, 1) + alignment - 1) / alignment * alignment;
    if (bytes > arena->left) {
        arena->left =
            !arena->next && bytes <= FIRST_BLOCK_BYTES ? FIRST_BLOCK_BYTES : SHARED_BLOCK_BYTES;
        arena->next = add_block(arena, arena->left);
    }
    void *item = arena->next;
    arena->next += bytes;
    arena->left -= bytes;
    return item;
}

void arena_defer(Arena *arena, void (*release)(void *), void *object) {
    ArenaCleanup *cleanup = ARENA_NEW(arena, ArenaCleanup, 1);
    *cleanup = (ArenaCleanup){.next = arena->cleanups, .release = release, .object = object};
    arena->cleanups = cleanup;
}

static void free_child(void *child) { arena_free(child); }

Arena *arena_child(Arena *parent) {
    Arena *child = ARENA_NEW(parent, Arena, 1);
    arena_defer(parent, free_child, child);
    return child;
}

void arena_free(Arena *arena) {
    for (ArenaCleanup *cleanup = arena->cleanups; cleanup; cleanup = cleanup->next)
        cleanup->release(cleanup->object);
    while (arena->blocks) {
        ArenaBlock *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
    *arena = (Arena){0};
}

void *vec_with_room(Arena *arena, void *items, size_t len, size_t *cap, size_t item_size) {
    if (len < *cap)
        return items;
    *cap = MAX(4, len * 2);
    void *larger = arena_alloc(arena, *cap, item_size);
    if (len > 0)
        memcpy(larger, items, len * item_size);
    return larger;
}

void vec_sort(void *items, size_t len, size_t item_size, int (*order)(const void *, const void *)) {
    if (len > 1)
        qsort(items, len, item_size, order);
}

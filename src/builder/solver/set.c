#include "builder/solver/set.h"

static size_t word_count(Set set) { return (set.size + 63) / 64; }

Set set_empty(Arena *arena, size_t size) {
    return (Set){ARENA_NEW(arena, uint64_t, (size + 63) / 64), size};
}

Set set_of_one(Arena *arena, size_t size, size_t member) {
    Set set = set_empty(arena, size);
    set_add(set, member);
    return set;
}

void set_add(Set set, size_t member) { set.words[member / 64] |= UINT64_C(1) << member % 64; }

bool set_has(Set set, size_t member) { return set.words[member / 64] >> member % 64 & 1; }

size_t set_next(Set set, size_t from) {
    for (size_t member = from; member < set.size; member++) {
        uint64_t rest = set.words[member / 64] >> member % 64;
        if (rest & 1)
            return member;
        if (rest == 0)
            member |= 63;
    }
    return SET_NONE;
}

size_t set_count(Set set) {
    size_t count = 0;
    for (size_t i = 0; i < word_count(set); i++) {
        if (set.words[i] == UINT64_MAX)
            count += 64;
        else
            for (uint64_t word = set.words[i]; word; word &= word - 1)
                count++;
    }
    return count;
}

bool set_is_subset(Set part, Set whole) {
    for (size_t i = 0; i < word_count(part); i++)
        if (part.words[i] & ~whole.words[i])
            return false;
    return true;
}

bool set_is_disjoint(Set a, Set b) {
    for (size_t i = 0; i < word_count(a); i++)
        if (a.words[i] & b.words[i])
            return false;
    return true;
}

Set set_complement(Arena *arena, Set set) {
    Set result = set_empty(arena, set.size);
    for (size_t i = 0; i < word_count(set); i++)
        result.words[i] = ~set.words[i];
    if (set.size % 64)
        result.words[set.size / 64] &= (UINT64_C(1) << set.size % 64) - 1;
    return result;
}

Set set_union(Arena *arena, Set a, Set b) {
    Set result = set_empty(arena, a.size);
    for (size_t i = 0; i < word_count(a); i++)
        result.words[i] = a.words[i] | b.words[i];
    return result;
}

Set set_intersection(Arena *arena, Set a, Set b) {
    Set result = set_empty(arena, a.size);
    for (size_t i = 0; i < word_count(a); i++)
        result.words[i] = a.words[i] & b.words[i];
    return result;
}

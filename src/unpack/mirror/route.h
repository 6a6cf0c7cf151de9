/* What a mirror's server makes of a request. It is text alone, and opens nothing. */
#pragma once

#include "core/base/str.h"

typedef struct {
    const char *path;     /* the file in the tree; NULL if there can be none */
    const char *redirect; /* set instead for a project's name that is not in its usual form */
    const char *type;
    const char *commit, *tag; /* of a model's file; the tag stands in for the file's own */
    bool is_negotiated, may_change;
} Route;

/* `target` is the path as it was sent, without its query. `accept` may be NULL. */
Route route_request(Arena *arena, const char *target, const char *accept);

typedef enum { RANGE_WHOLE, RANGE_PART, RANGE_UNSATISFIABLE } RangeKind;
/* RFC 9110. Several ranges, or a malformed one, mean the whole file. `header` may be NULL. */
RangeKind route_range(const char *header, uint64_t size, uint64_t *start, uint64_t *count);
/* For If-None-Match. `header` may be NULL. */
bool route_tag_matches(const char *header, const char *tag);

#include "builder/model/request.h"

void requested_add_all(Arena *arena, RequestedPackages *requirements,
                       const RequestedPackages *more) {
    for (size_t i = 0; i < more->len; i++)
        VEC_PUSH(arena, requirements, more->items[i]);
}

bool requested_is_nameless(const RequestedPackage *requested) {
    return requested->address && !is_alnum(requested->text[0]);
}

PlatformSet platform_bit(const Platform *platform) { return 1U << platform_index(platform); }

#include "builder/assemble/update.h"

#include "core/base/dotted.h"
#include "core/base/map.h"
#include "core/hash/blake2b.h"

Digest lock_packages_hash(const Lock *lock) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(buf_free) Buf text = {0};
    buf_format(&text, "%s\t%s\n", lock->target.platform,
               dotted_series(&scratch, str_from(lock->stack.python).ptr));
    for (const Pin *pin = lock->pins.items; pin < lock->pins.items + lock->pins.len; pin++) {
        buf_format(&text, "%s\t%s\t%s\n", digest_hex(pin->sha256).text, pin_member(&scratch, pin),
                   str_from(pin->cargo ? pin->cargo->to : pin->into).ptr);
        if (pin->cargo)
            buf_format(&text, "%d\t%u\n", pin->cargo->use, (unsigned)pin->cargo->strip);
    }
    return blake2b_of(buf_str(&text));
}

bool update_read_old(Source plan, Claims *installed, Err *err) {
    AUTO(plan_reader_free) PlanReader reader = {.lines.source = plan};
    for (const PlanEntry *entry = NULL; plan_next(&reader, &entry, err);) {
        if (!entry)
            return true;
        if (entry->op == PLAN_FILE)
            claims_at(installed, plan_identity(&reader.arena, entry))->kind = CLAIM_LEAF;
    }
    return false;
}

/* A package that was there before is needed again if it now wins a path that another had. */
static bool gather_needed(Arena *arena, Source plan, Claims *installed, Map *needed, Err *err) {
    AUTO(plan_reader_free) PlanReader reader = {.lines.source = plan};
    AUTO(buf_free) Buf member = {0};
    for (const PlanEntry *entry = NULL; plan_next(&reader, &entry, err);) {
        if (!entry)
            return true;
        if (entry->op == PLAN_STREAM) {
            member.len = 0;
            buf_add_text(&member, entry->stream.member);
        } else if (entry->op == PLAN_FILE &&
                   claims_at(installed, plan_identity(&reader.arena, entry))->kind == CLAIM_NONE) {
            map_put(arena, needed, buf_str(&member), needed);
        }
    }
    return false;
}

static bool has_file(Arena *arena, const Pins *pins, const Pin *pin) {
    for (size_t i = 0; i < pins->len; i++)
        if (digest_equal(pins->items[i].sha256, pin->sha256) &&
            text_equal(pin_member(arena, &pins->items[i]), pin_member(arena, pin)))
            return true;
    return false;
}

bool update_choose(Arena *arena, const Lock *old, Claims *installed, const Lock *lock,
                   const Fragment *fragments, Source plan, Manifest *manifest, Err *err) {
    Base *base = &manifest->base;
    Map needed = {0};
    *base = (Base){old->name, old->serial, lock_packages_hash(old)};
    if (!gather_needed(arena, plan, installed, &needed, err))
        return false;
    for (size_t i = 0; i < lock->pins.len; i++) {
        const char *member = pin_member(arena, &lock->pins.items[i]),
                   *repacked = fragments[i].repacked_member;
        if (!has_file(arena, &old->pins, &lock->pins.items[i]) ||
            map_get(&needed, str_from(member)) ||
            (repacked && map_get(&needed, str_from(repacked))))
            continue;
        list_add_once(arena, &base->members, member);
        if (repacked)
            list_add_once(arena, &base->members, repacked);
    }
    size_t kept = 0;
    for (size_t i = 0; i < manifest->carried.len; i++)
        if (!list_has(&base->members, manifest->carried.items[i].member))
            manifest->carried.items[kept++] = manifest->carried.items[i];
    manifest->carried.len = kept;
    return true;
}

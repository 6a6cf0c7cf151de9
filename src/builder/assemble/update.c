#include "builder/assemble/update.h"

#include "core/base/dotted.h"
#include "core/base/map.h"
#include "core/hash/blake2b.h"

Digest lock_packages_hash(const Lock *lock) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(buf_free) Buf text = {0};
    buf_format(&text, "%s\t%s\n", lock->target.platform,
               dotted_series(&scratch, str_from(lock->stack.python).ptr));
    for (const LockedPackage *package = lock->packages.items; package != VEC_END(&lock->packages);
         package++) {
        buf_format(&text, "%s\t%s\t%s\n", digest_hex(package->sha256).text,
                   package_member(&scratch, package),
                   str_from(package->extra_file ? package->extra_file->to : package->into).ptr);
        if (package->extra_file)
            buf_format(&text, "%d\t%u\n", package->extra_file->use,
                       (unsigned)package->extra_file->strip);
    }
    return blake2b_of(buf_str(&text));
}

bool update_read_old(Source plan, PathOwners *installed, Err *err) {
    AUTO(plan_reader_free) PlanReader reader = {.lines.source = plan};
    for (const PlanEntry *entry = NULL; plan_next(&reader, &entry, err);) {
        if (!entry)
            return true;
        if (entry->op == PLAN_FILE)
            path_owner_at(installed, plan_identity(&reader.arena, entry))->kind = OWNED_LEAF;
    }
    return false;
}

/* A package that was there before is needed again if it now wins a path that another had. */
static bool gather_needed(Arena *arena, Source plan, PathOwners *installed, Map *needed, Err *err) {
    AUTO(plan_reader_free) PlanReader reader = {.lines.source = plan};
    AUTO(buf_free) Buf member = {0};
    for (const PlanEntry *entry = NULL; plan_next(&reader, &entry, err);) {
        if (!entry)
            return true;
        if (entry->op == PLAN_STREAM) {
            member.len = 0;
            buf_add_text(&member, entry->stream.member);
        } else if (entry->op == PLAN_FILE &&
                   path_owner_at(installed, plan_identity(&reader.arena, entry))->kind ==
                       OWNED_NONE) {
            map_put(arena, needed, buf_str(&member), needed);
        }
    }
    return false;
}

static bool has_file(Arena *arena, const LockedPackages *packages, const LockedPackage *package) {
    for (size_t i = 0; i < packages->len; i++)
        if (digest_equal(packages->items[i].sha256, package->sha256) &&
            text_equal(package_member(arena, &packages->items[i]), package_member(arena, package)))
            return true;
    return false;
}

bool update_choose(Arena *arena, const Lock *old, PathOwners *installed, const Lock *lock,
                   const StoredPlan *stored_plans, Source plan, Manifest *manifest, Err *err) {
    UpdateBase *base = &manifest->base;
    Map needed = {0};
    *base = (UpdateBase){
        .name = old->name, .serial = old->serial, .packages_blake2b = lock_packages_hash(old)};
    if (!gather_needed(arena, plan, installed, &needed, err))
        return false;
    for (size_t i = 0; i < lock->packages.len; i++) {
        const char *member = package_member(arena, &lock->packages.items[i]),
                   *repacked = stored_plans[i].repacked_member;
        /* Its scripts run again, and may have changed its files. */
        if (stored_plans[i].scripts.len > 0 ||
            !has_file(arena, &old->packages, &lock->packages.items[i]) ||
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

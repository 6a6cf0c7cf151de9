#include "builder/assemble/update.h"

#include "core/base/dotted.h"
#include "core/base/map.h"
#include "core/base/path.h"
#include "core/bundle/framing.h"
#include "core/hash/blake2b.h"

#define SENT_AGAIN_BYTES_MAX (384 * KIB)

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

/* Without links, a model's files lie in a folder that is named after its commit. */
static void add_moves(Arena *arena, const Lock *old, const HubModel *model, UpdateBase *base) {
    const HubModel *before = NULL;
    for (const HubModel *other = old->models.items; other != VEC_END(&old->models); other++)
        if (text_equal(other->name, model->name) &&
            (!before || text_equal(other->commit, model->commit)))
            before = other;
    if (before && !text_equal(before->commit, model->commit))
        VEC_PUSH(arena, &base->moves,
                 (FolderMove){.from = hub_snapshot_folder(arena, before),
                              .to = hub_snapshot_folder(arena, model)});
}

UpdateBase update_base(Arena *arena, const Lock *old, const Lock *lock) {
    UpdateBase base = {
        .name = old->name, .serial = old->serial, .packages_blake2b = lock_packages_hash(old)};
    for (size_t i = 0; !target_system(&lock->target)->has_links && i < lock->models.len; i++)
        add_moves(arena, old, &lock->models.items[i], &base);
    return base;
}

bool update_read_old(Source plan, const UpdateBase *base, PathOwners *installed, Err *err) {
    AUTO(plan_reader_free) PlanReader reader = {.lines.source = plan};
    for (const PlanEntry *entry = NULL; plan_next(&reader, &entry, err);) {
        if (!entry)
            return true;
        if (entry->op != PLAN_FILE)
            continue;
        path_owner_at(installed, plan_identity(&reader.arena, entry))->kind = OWNED_LEAF;
        for (const FolderMove *move = base->moves.items; move != VEC_END(&base->moves); move++) {
            PlanEntry moved = *entry;
            moved.path = path_moved(&reader.arena, entry->path, move->from, move->to);
            if (moved.path)
                path_owner_at(installed, plan_identity(&reader.arena, &moved))->kind = OWNED_LEAF;
        }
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

/* A model's member is named after the commit, which may differ. */
static bool has_file(const LockedPackages *packages, const LockedPackage *package) {
    for (const LockedPackage *old = packages->items; old != VEC_END(packages); old++)
        if (digest_equal(old->sha256, package->sha256) && old->kind == package->kind &&
            text_equal(old->file, package->file) &&
            (package->model || text_equal(old->subdir, package->subdir)))
            return true;
    return false;
}

static int smallest_first(const void *a, const void *b) {
    const LockedPackage *left = *(const LockedPackage *const *)a,
                        *right = *(const LockedPackage *const *)b;
    return left->size != right->size ? COMPARE(left->size, right->size) : COMPARE(left, right);
}

/* People edit a folder's scripts on the target, and an update cannot reuse an edited file. */
static void send_small_files_again(Arena *arena, const Lock *old, const Lock *lock, Map *needed) {
    const LockedPackages *packages = &lock->packages;
    VEC(const LockedPackage *) unchanged = {0};
    for (size_t head = 0; head < packages->len;) {
        size_t end = head + 1 + packages_count_parts(packages, head), start = unchanged.len;
        for (size_t i = head; end > head + 1 && i < end; i++)
            if (has_file(&old->packages, &packages->items[i]))
                VEC_PUSH(arena, &unchanged, &packages->items[i]);
        if (unchanged.len - start == end - head)
            unchanged.len = start;
        head = end;
    }
    vec_sort(unchanged.items, unchanged.len, sizeof(void *), smallest_first);
    uint64_t bytes = 0;
    for (size_t i = 0; i < unchanged.len; i++) {
        bytes += unchanged.items[i]->size + TAR_BLOCK;
        if (bytes <= SENT_AGAIN_BYTES_MAX)
            map_put(arena, needed, str_from(package_member(arena, unchanged.items[i])), needed);
    }
}

bool update_choose(Arena *arena, const Lock *old, PathOwners *installed, const Lock *lock,
                   const StoredPlan *stored_plans, Source plan, Manifest *manifest, Err *err) {
    UpdateBase *base = &manifest->base;
    Map needed = {0};
    send_small_files_again(arena, old, lock, &needed);
    if (!gather_needed(arena, plan, installed, &needed, err))
        return false;
    for (size_t i = 0; i < lock->packages.len; i++) {
        const char *member = package_member(arena, &lock->packages.items[i]),
                   *repacked = stored_plans[i].repacked_member;
        /* Its scripts run again, and may have changed its files. */
        if (stored_plans[i].scripts.len > 0 ||
            !has_file(&old->packages, &lock->packages.items[i]) ||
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

#include "builder/sources/files/plan.h"

#include "core/base/map.h"
#include "core/base/path.h"

#include <inttypes.h>

static int in_stream_order(const void *a, const void *b) {
    const Item *left = *(const Item *const *)a, *right = *(const Item *const *)b;
    if (left->stream != right->stream)
        return COMPARE(left->stream, right->stream);
    return left->file.offset != right->file.offset ? COMPARE(left->file.offset, right->file.offset)
                                                   : COMPARE(left, right);
}

static PlanEntry entry_of(const Scanned *file) {
    if (file->kind == SCANNED_FILE)
        return scanned_entry(file, file->path);
    return (PlanEntry){.op = file->kind == SCANNED_LINK ? PLAN_SYMLINK : PLAN_DIRECTORY,
                       .path = file->path,
                       .target = file->target};
}

void cargo_plan_items(Arena *arena, const Pin *pin, const Opened *opened, const Items *placed,
                      CargoPlan *out) {
    AUTO(arena_free) Arena scratch = {0};
    VEC(const Item *) winners = {0};
    Map seen = {0};
    const char *member = pin_member(arena, pin);
    for (size_t i = placed->len; i > 0; i--) {
        Item *item = &placed->items[i - 1];
        if (!map_get(&seen, str_from(item->file.path)))
            VEC_PUSH(&scratch, &winners, item);
        map_put(&scratch, &seen, str_from(item->file.path), item);
    }
    VEC_SORT(&winners, in_stream_order);
    if (opened->repacked) {
        member = out->repacked_member = str_format(
            arena, "env/%s%s.tar", member, pin->cargo->use == USE_LAY_OUT ? ".toolkit" : "");
        out->repacked = opened->content;
    }
    for (size_t i = 0, current = SIZE_MAX; i < winners.len; i++) {
        const Item *item = winners.items[i];
        if (item->file.kind == SCANNED_FILE && item->stream != current) {
            PlanEntry entry = {PLAN_STREAM, opened->streams.items[item->stream]};
            entry.stream.package = pin->name;
            entry.stream.member = member;
            VEC_PUSH(arena, &out->plan.entries, entry);
            current = item->stream;
        }
        VEC_PUSH(arena, &out->plan.entries, entry_of(&item->file));
    }
    list_add_all(arena, &out->plan.warnings, &opened->warnings);
}

static bool plan_copy_of(Arena *arena, const Pin *pin, const Opening *opening, CargoPlan *out,
                         Err *err) {
    Opened whole = {opening->file};
    Item item = {
        {.path = pin->cargo->to, .executable = pin->cargo->executable, .time = CARGO_TIME}};
    if (!scan_whole(arena, opening->file, opening->stash, &item.file, err))
        return false;
    VEC_PUSH(arena, &whole.streams, (Stream){.size = opening->file.size});
    cargo_plan_items(arena, pin, &whole, &(Items){&item, 1}, out);
    return true;
}

/* NULL if nothing is left of it. */
static const char *without_folders(const char *path, uint64_t count) {
    for (; path && count > 0; count--)
        path = strchr(path, '/') ? strchr(path, '/') + 1 : NULL;
    return path;
}

static bool place_all(Arena *arena, const Cargo *cargo, Items *items, Err *err) {
    size_t kept = 0, lost = 0, files = 0;
    for (size_t i = 0; i < items->len; i++) {
        Item item = items->items[i];
        if (text_equal(item.file.path, "."))
            continue;
        if (!path_check(item.file.path, err))
            return false;
        const char *path = without_folders(item.file.path, cargo->strip);
        lost += !path && item.file.kind != SCANNED_DIRECTORY;
        files += path && item.file.kind != SCANNED_DIRECTORY;
        item.file.path = path_join(arena, cargo->to, path);
        if (path && item.file.target && !path_check_link(item.file.path, item.file.target, err))
            return false;
        if (path)
            items->items[kept++] = item;
    }
    items->len = kept;
    if (lost == 0)
        return true;
    err_set(err, ERR_INPUT,
            "'strip: %" PRIu64 "' would drop %zu of its %zu files, which lie in fewer folders",
            cargo->strip, lost, lost + files);
    return err_hint(err, "strip fewer");
}

bool cargo_plan(Arena *arena, const Pin *pin, const Opening *opening, CargoPlan *out, Err *err) {
    Opened opened;
    *out = (CargoPlan){0};
    if (pin->cargo->use == USE_CARRY)
        return true;
    if (pin->cargo->use == USE_COPY)
        return plan_copy_of(arena, pin, opening, out, err);
    if (!opened_read(arena, opening, &opened, err) ||
        !place_all(arena, pin->cargo, &opened.items, err))
        return !err->hint[0] && err_hint(err, "to copy it as it is, leave out 'unpack'");
    cargo_plan_items(arena, pin, &opened, &opened.items, out);
    return true;
}

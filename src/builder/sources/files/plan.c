#include "builder/sources/files/plan.h"

#include "core/base/map.h"
#include "core/base/path.h"
#include "core/bundle/framing.h"

static int in_stream_order(const void *a, const void *b) {
    const ArchiveItem *left = *(const ArchiveItem *const *)a,
                      *right = *(const ArchiveItem *const *)b;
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

void extra_file_plan_items(Arena *arena, const LockedPackage *package, const ArchiveIndex *listing,
                           const ArchiveItems *placed, PackagePlan *out) {
    AUTO(arena_free) Arena scratch = {0};
    VEC(const ArchiveItem *) winners = {0};
    Map seen = {0};
    const char *member = package_member(arena, package);
    for (size_t i = placed->len; i > 0; i--) {
        ArchiveItem *item = &placed->items[i - 1];
        if (!map_get(&seen, str_from(item->file.path)))
            VEC_PUSH(&scratch, &winners, item);
        map_put(&scratch, &seen, str_from(item->file.path), item);
    }
    VEC_SORT(&winners, in_stream_order);
    if (listing->repacked) {
        member = out->repacked_member =
            str_format(arena, "env/%s%s.tar", member,
                       package->extra_file->use == USE_LAY_OUT ? ".toolkit" : "");
        out->repacked = listing->content;
    }
    for (size_t i = 0, current = SIZE_MAX; i < winners.len; i++) {
        const ArchiveItem *item = winners.items[i];
        if (item->file.kind == SCANNED_FILE && item->stream != current) {
            PlanEntry entry = {.op = PLAN_STREAM, .stream = listing->streams.items[item->stream]};
            entry.stream.package = package->name;
            entry.stream.member = member;
            VEC_PUSH(arena, &out->entries, entry);
            current = item->stream;
        }
        VEC_PUSH(arena, &out->entries, entry_of(&item->file));
    }
    list_add_all(arena, &out->warnings, &listing->warnings);
}

bool plan_whole_file(Arena *arena, const LockedPackage *package, const ArchiveRequest *request,
                     const char *path, PackagePlan *out, Err *err) {
    ArchiveIndex whole = {.content = request->file};
    ArchiveItem item = {
        .file = {.path = path,
                 .executable = package->extra_file && package->extra_file->executable,
                 .time = FIXED_FILE_TIME,
                 .sha256 = package->sha256}};
    if (!scan_whole(arena, request->file, request->binary_buffer, &item.file, err))
        return false;
    VEC_PUSH(arena, &whole.streams, (Stream){.size = request->file.size});
    extra_file_plan_items(arena, package, &whole, &(ArchiveItems){&item, 1}, out);
    return true;
}

/* NULL if nothing is left of it. */
static const char *without_folders(const char *path, uint64_t count) {
    for (; path && count > 0; count--)
        path = strchr(path, '/') ? strchr(path, '/') + 1 : NULL;
    return path;
}

static bool place_all(Arena *arena, const ExtraFile *extra_file, ArchiveItems *items, Err *err) {
    size_t kept = 0, lost = 0, files = 0;
    for (size_t i = 0; i < items->len; i++) {
        ArchiveItem item = items->items[i];
        if (text_equal(item.file.path, "."))
            continue;
        if (!path_check(item.file.path, err))
            return false;
        const char *path = without_folders(item.file.path, extra_file->strip);
        lost += !path && item.file.kind != SCANNED_DIRECTORY;
        files += path && item.file.kind != SCANNED_DIRECTORY;
        item.file.path = path_join(arena, extra_file->to, path);
        if (path && item.file.target && !path_check_link(item.file.path, item.file.target, err))
            return false;
        if (path)
            items->items[kept++] = item;
    }
    items->len = kept;
    if (lost == 0)
        return true;
    err_set(err, ERR_INPUT,
            "'strip: %ju' would drop %zu of its %zu files, which lie in fewer folders",
            extra_file->strip, lost, lost + files);
    return err_hint(err, "give 'strip' a smaller number");
}

bool extra_file_plan(Arena *arena, const LockedPackage *package, const ArchiveRequest *request,
                     PackagePlan *out, Err *err) {
    ArchiveIndex listing;
    *out = (PackagePlan){0};
    if (package->extra_file->use == USE_CARRY)
        return true;
    /* A folder with only files leaves a tar file that is just the two blocks at the end. */
    if (package->extra_file->folder && package->size <= UINT64_C(2) * TAR_BLOCK) {
        if (package->extra_file->to[0])
            VEC_PUSH(arena, &out->entries,
                     (PlanEntry){.op = PLAN_DIRECTORY, .path = package->extra_file->to});
        return true;
    }
    if (package->extra_file->use == USE_COPY)
        return plan_whole_file(arena, package, request, package->extra_file->to, out, err);
    if (!archive_index_read(arena, request, &listing, err) ||
        !place_all(arena, package->extra_file, &listing.items, err))
        return !err->hint[0] && err_hint(err, "to copy it as it is, leave out 'unpack'");
    extra_file_plan_items(arena, package, &listing, &listing.items, out);
    return true;
}

#include "unpack/repair/repair.h"

#include "core/base/path.h"
#include "core/bundle/parity.h"
#include "core/bundle/volumes.h"
#include "core/hash/blake2b.h"
#include "core/os/access.h"

#include <inttypes.h>

#define COPY_BYTES (4 * MIB)
/* Two copies that differ in more places than this within one frame are not tried in every mix. */
#define RUNS_MAX 8
#define SAMPLE_BYTES 256
#define RUN_GAP_BYTES (4 * KIB)

typedef struct {
    Arena *arena;
    const RepairOrder *order;
    const char *stem; /* NULL unless it is in volumes */
    uint64_t volume_bytes;
    Sources copies;
    Overlay overlay;
    Head head;
    uint64_t head_size, size;
    Manifest manifest;
} Mender;

static bool open_copy(Arena *arena, const char *path, uint64_t *volume_bytes, Source *out,
                      Err *err) {
    const char *stem = volumes_stem(arena, path);
    return stem ? volumes_open(arena, stem, volume_bytes, out, err)
                : os_open_source(arena, path, out, err);
}

static bool is_for(const Parity *parity, Source bundle) {
    AUTO(arena_free) Arena scratch = {0};
    Head head;
    uint64_t head_size = 0;
    Err damaged;
    return !head_read(&scratch, bundle, &head, &head_size, &damaged) ||
           digest_equal(head_hash(&head), parity->head_blake2b);
}

static bool open_all(Mender *mender, Arena *reading, Parity *parity, Err *err) {
    const RepairOrder *order = mender->order;
    const char *path =
        order->parity
            ? order->parity
            : sidecar_path(reading, mender->stem ? mender->stem : order->path, PARITY_ENDING);
    Source base;
    if ((order->parity || os_stat(path).kind == OS_FILE) &&
        !parity_open(reading, path, parity, err)) {
        if (order->copies.len == 0)
            return false;
        console_warn(order->console, "%s", err->text);
        *parity = (Parity){0};
    }
    mender->volume_bytes = mender->stem ? parity->volume_bytes : 0;
    if (!open_copy(reading, order->path, &mender->volume_bytes, &base, err))
        return false;
    if (parity->size && !is_for(parity, base)) {
        console_warn(order->console,
                     "%s is the parity of another bundle, or of this one with other signatures",
                     path);
        *parity = (Parity){0};
    }
    for (size_t i = 0; i < order->copies.len; i++) {
        Source copy;
        if (!open_copy(reading, order->copies.items[i], &(uint64_t){0}, &copy, err))
            return false;
        VEC_PUSH(mender->arena, &mender->copies, copy);
    }
    return overlay_open(mender->arena, base, path_parent(reading, order->path), &mender->overlay,
                        err);
}

static bool find_head(Mender *mender, uint64_t size, Err *err) {
    AUTO(buf_free) Buf frame = {0};
    bool is_found = head_read(mender->arena, overlay_source(&mender->overlay, size), &mender->head,
                              &mender->head_size, err);
    for (size_t i = 0; !is_found && i < mender->copies.len; i++) {
        if (!head_read(mender->arena, mender->copies.items[i], &mender->head, &mender->head_size,
                       err))
            continue;
        head_write(&frame, &mender->head);
        if (!overlay_patch(&mender->overlay, 0, buf_str(&frame), err))
            return false;
        is_found = true;
    }
    if (!is_found)
        return err_wrap(err, "nothing here can mend its start");
    if (!manifest_parse(mender->arena, mender->head.manifest, &mender->manifest, err))
        return false;
    mender->size = mender->head_size + manifest_stored_size(&mender->manifest);
    return true;
}

/* Tries each way of taking the places where they differ from the one or the other. */
static bool splice(char *ours, const char *theirs, const Frame *frame) {
    AUTO(buf_free) Buf mix = {0};
    size_t starts[RUNS_MAX], ends[RUNS_MAX], runs = 0;
    for (size_t at = 0; at < frame->size; at++) {
        if (ours[at] == theirs[at])
            continue;
        if (runs == 0 || (at - ends[runs - 1] > RUN_GAP_BYTES && runs < RUNS_MAX))
            starts[runs++] = at;
        ends[runs - 1] = at + 1;
    }
    buf_add(&mix, (Str){ours, frame->size});
    for (size_t choice = ((size_t)1 << runs) - 1; choice > 0; choice--) {
        for (size_t i = 0; i < runs; i++)
            memcpy(mix.ptr + starts[i], (choice >> i & 1 ? theirs : ours) + starts[i],
                   ends[i] - starts[i]);
        if (digest_equal(blake2b_of(buf_str(&mix)), frame->blake2b))
            return memcpy(ours, mix.ptr, frame->size) != NULL;
    }
    return false;
}

/* A copy may have more or fewer signatures. If its own start is damaged, it is taken to have ours.
 */
static bool find_head_sizes(const Mender *mender, uint64_t *sizes, Err *err) {
    for (size_t i = 0; i < mender->copies.len; i++) {
        AUTO(arena_free) Arena scratch = {0};
        Head head;
        if (!head_read(&scratch, mender->copies.items[i], &head, &sizes[i], err)) {
            sizes[i] = mender->head_size;
        } else if (!str_equal(head.manifest, mender->head.manifest)) {
            err_set(err, ERR_INPUT, "%s is a copy of another bundle",
                    mender->order->copies.items[i]);
            return err_hint(err, "leave it out");
        }
    }
    return true;
}

static bool mend_frames(Mender *mender, Err *err) {
    uint64_t *head_sizes = ARENA_NEW(mender->arena, uint64_t, mender->copies.len), lost = 0,
             first_lost = 0;
    Source whole = overlay_source(&mender->overlay, mender->size);
    Progress progress;
    if (!find_head_sizes(mender, head_sizes, err))
        return false;
    progress_start(&progress, mender->order->console, "Checking", mender->size);
    for (size_t i = 0; i < mender->manifest.frames.len; i++) {
        AUTO(buf_free) Buf ours = {0}, theirs = {0};
        const Frame *frame = &mender->manifest.frames.items[i];
        uint64_t offset = mender->head_size + frame->offset;
        if (!source_read(whole, offset, buf_extend(&ours, frame->size), frame->size, err))
            return false;
        bool is_sound = digest_equal(blake2b_of(buf_str(&ours)), frame->blake2b);
        for (size_t k = 0; !is_sound && k < mender->copies.len; k++) {
            theirs.len = 0;
            if (!read_leniently(mender->copies.items[k], head_sizes[k] + frame->offset,
                                buf_extend(&theirs, frame->size), frame->size, err))
                return false;
            is_sound = splice(ours.ptr, theirs.ptr, frame);
            if (is_sound && !overlay_patch(&mender->overlay, offset, buf_str(&ours), err))
                return false;
        }
        first_lost = lost == 0 ? offset : first_lost;
        lost += !is_sound;
        progress_add(&progress, frame->size);
    }
    progress_finish(&progress);
    return lost == 0 || err_set(err, ERR_INTEGRITY,
                                "nothing here can mend %" PRIu64
                                " of its %zu frames, the first of them at byte %" PRIu64,
                                lost, mender->manifest.frames.len, first_lost);
}

/* A sound copy, or much parity, could otherwise be put in the place of any file. */
static bool check_is_a_copy(Mender *mender, Err *err) {
    static const char zeros[SAMPLE_BYTES];
    Source base = mender->overlay.base, whole = overlay_source(&mender->overlay, mender->size);
    uint64_t needed = base.size / 10, alike = 0, head_size = 0;
    Head head;
    if (mender->overlay.recognised >= needed ||
        head_read(mender->arena, base, &head, &head_size, err))
        return true;
    for (uint64_t at = 0; at < MIN(base.size, whole.size) && alike < needed; at += MIB) {
        AUTO(buf_free) Buf before = {0}, after = {0};
        size_t count = MIN(MIB, whole.size - at);
        if (!read_leniently(base, at, buf_extend(&before, count), count, err) ||
            !source_read(whole, at, buf_extend(&after, count), count, err))
            return false;
        for (size_t i = 0; i + SAMPLE_BYTES <= count; i += SAMPLE_BYTES)
            if (memcmp(before.ptr + i, after.ptr + i, SAMPLE_BYTES) == 0 &&
                memcmp(before.ptr + i, zeros, SAMPLE_BYTES) != 0)
                alike += SAMPLE_BYTES;
    }
    if (alike >= needed)
        return true;
    err_set(err, ERR_INTEGRITY,
            "%s has almost nothing in common with the bundle %s, and was left as it is",
            mender->order->path, mender->manifest.name);
    return err_hint(err, "name the damaged bundle first, and after it only its own copies");
}

/* Which size the volumes should have is certain only once the bundle's is known. */
static bool settle_volumes(Mender *mender, Arena *reading, const Parity *parity, Err *err) {
    if (!mender->stem || parity->volume_bytes)
        return true;
    mender->volume_bytes = volumes_likely_size(mender->stem, mender->size);
    return volumes_open(reading, mender->stem, &mender->volume_bytes, &mender->overlay.base, err);
}

static bool copy_range(Source from, uint64_t start, uint64_t end, OsFile *to, uint64_t file_start,
                       Err *err) {
    for (uint64_t at = start; at < end; at += COPY_BYTES) {
        AUTO(buf_free) Buf bytes = {0};
        size_t count = MIN(COPY_BYTES, end - at);
        if (!source_read(from, at, buf_extend(&bytes, count), count, err) ||
            !os_file_write_at(to, at - file_start, buf_str(&bytes), err))
            return false;
    }
    return true;
}

/* A block that reaches into a bad volume may be sound in its neighbour. */
static bool is_there(Mender *mender, uint64_t start, uint64_t end) {
    AUTO(arena_free) Arena scratch = {0};
    Str before, after;
    Err unreadable;
    return source_load(&scratch, mender->overlay.base, start, end - start, &before, &unreadable) &&
           source_load(&scratch, overlay_source(&mender->overlay, mender->size), start, end - start,
                       &after, &unreadable) &&
           str_equal(before, after);
}

/* A volume that was lost is as private as the others. */
static void copy_access_of_neighbour(const char *stem, const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    for (uint64_t i = 0; i < VOLUMES_MAX; i++) {
        const char *other = volume_path(&scratch, stem, i);
        if (!text_equal(other, path) && os_lstat(other).kind == OS_FILE) {
            os_copy_access(other, path);
            return;
        }
    }
}

/* Only bad bytes are written over, so a repair that is cut off has lost nothing. */
static bool write_in_place(Mender *mender, const char *path, uint64_t start, uint64_t end,
                           Repaired *out, Err *err) {
    AUTO(os_file_close) OsFile file = {0};
    Source whole = overlay_source(&mender->overlay, mender->size);
    bool has_its_size = os_stat(path).kind == OS_FILE && os_stat(path).size == end - start;
    bool is_new = os_lstat(path).kind == OS_MISSING;
    if (!has_its_size && !os_file_open_to_mend(&file, path, err))
        return false;
    if (is_new && mender->stem)
        copy_access_of_neighbour(mender->stem, path);
    for (size_t i = 0; i < mender->overlay.patches.len; i++) {
        Overlaid patch = mender->overlay.patches.items[i];
        uint64_t from = MAX(start, patch.offset), to = MIN(end, patch.offset + patch.size);
        if (from < to && !is_there(mender, from, to) &&
            ((!os_file_is_open(&file) && !os_file_open_to_mend(&file, path, err)) ||
             !copy_range(whole, from, to, &file, start, err)))
            return false;
    }
    if (!os_file_is_open(&file))
        return true;
    list_add(mender->arena, &out->files, path);
    return os_file_truncate(&file, end - start, err) && os_file_sync(&file, err) &&
           os_file_finish(&file, err);
}

static bool write_back(Mender *mender, Arena *reading, Repaired *out, Err *err) {
    AUTO(os_temp_discard) OsTemp temp = {0};
    const char *path = mender->order->path;
    uint64_t room = mender->stem ? mender->volume_bytes : mender->size;
    if (mender->overlay.is_shifted && !mender->stem) {
        list_add(mender->arena, &out->files, path);
        if (!os_temp_open(&temp, path, OS_MODE_PLAIN, err) ||
            !copy_range(overlay_source(&mender->overlay, mender->size), 0, mender->size, &temp.file,
                        0, err))
            return false;
        arena_free(reading); /* Windows does not replace an open file */
        return os_temp_commit(&temp, err);
    }
    for (uint64_t i = 0; i * room < mender->size; i++)
        if (!write_in_place(mender,
                            mender->stem ? volume_path(mender->arena, mender->stem, i) : path,
                            i * room, MIN(mender->size, (i + 1) * room), out, err))
            return false;
    return true;
}

bool bundle_repair(Arena *arena, const RepairOrder *order, Repaired *out, Err *err) {
    AUTO(arena_free) Arena reading = {0};
    volumes_recover(order->path);
    Mender mender = {arena, order, volumes_stem(arena, order->path)};
    Parity parity = {0};
    *out = (Repaired){.bundle.path = order->path};
    if (!open_all(&mender, &reading, &parity, err) ||
        (parity.size &&
         !parity_mend(&parity, &mender.copies, &mender.overlay, order->console, err)))
        return false;
    if (!find_head(&mender, MAX(parity.size, mender.overlay.base.size), err) ||
        !settle_volumes(&mender, &reading, &parity, err) || !mend_frames(&mender, err)) {
        err_wrap(err, "%s was left as it is", order->path);
        return err->kind == ERR_INTEGRITY &&
               err_hint(err, parity.size
                                 ? "more is damaged than the parity can mend; add another copy, "
                                   "even a damaged one"
                                 : "put its " PARITY_ENDING
                                   " file beside it, or add another copy, even a damaged one");
    }
    out->bundle.head = mender.head;
    out->bundle.manifest = mender.manifest;
    out->bytes = mender.overlay.spooled;
    return check_is_a_copy(&mender, err) &&
           trust_check(order->trust, &mender.head, &out->bundle.signer, err) &&
           write_back(&mender, &reading, out, err);
}

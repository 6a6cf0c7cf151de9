#include "unpack/repair/repair.h"

#include "core/base/path.h"
#include "core/bundle/parity.h"
#include "core/bundle/volumes.h"
#include "core/hash/blake2b.h"
#include "core/os/access.h"

#define COPY_BYTES (4 * MIB)
/* Two copies that differ in more places than this within one frame are not tried in every mix. */
#define RUNS_MAX 8
#define SAMPLE_BYTES 256
#define RUN_GAP_BYTES (4 * KIB)

typedef struct {
    Arena *arena;
    const RepairOptions *options;
    const char *stem; /* NULL unless it is in volumes */
    uint64_t volume_bytes;
    Sources copies;
    Overlay overlay;
    Head head;
    uint64_t head_size, size;
    Manifest manifest;
} BundleRepair;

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

static bool open_all(BundleRepair *repair, Arena *reading, Parity *parity, Err *err) {
    const RepairOptions *options = repair->options;
    const char *path =
        options->parity
            ? options->parity
            : sidecar_path(reading, repair->stem ? repair->stem : options->path, PARITY_ENDING);
    Source base;
    if ((options->parity || os_stat(path).kind == OS_FILE) &&
        !parity_open(reading, path, parity, err)) {
        if (options->copies.len == 0)
            return false;
        console_warn(options->console, "%s", err->text);
        *parity = (Parity){0};
    }
    repair->volume_bytes = repair->stem ? parity->volume_bytes : 0;
    if (!open_copy(reading, options->path, &repair->volume_bytes, &base, err))
        return false;
    if (parity->size && !is_for(parity, base)) {
        console_warn(options->console,
                     "%s is the parity of another bundle, or of this bundle with other signatures",
                     path);
        *parity = (Parity){0};
    }
    for (size_t i = 0; i < options->copies.len; i++) {
        Source copy;
        if (!open_copy(reading, options->copies.items[i], &(uint64_t){0}, &copy, err))
            return false;
        VEC_PUSH(repair->arena, &repair->copies, copy);
    }
    return overlay_open(repair->arena, base, path_parent(reading, options->path), &repair->overlay,
                        err);
}

static bool find_head(BundleRepair *repair, uint64_t size, Err *err) {
    AUTO(buf_free) Buf frame = {0};
    bool is_found = head_read(repair->arena, overlay_source(&repair->overlay, size), &repair->head,
                              &repair->head_size, err);
    for (size_t i = 0; !is_found && i < repair->copies.len; i++) {
        if (!head_read(repair->arena, repair->copies.items[i], &repair->head, &repair->head_size,
                       err))
            continue;
        head_write(&frame, &repair->head);
        if (!overlay_patch(&repair->overlay, 0, buf_str(&frame), err))
            return false;
        is_found = true;
    }
    if (!is_found)
        return err_wrap(err, "no parity or copy can repair the start of the file");
    if (!manifest_parse(repair->arena, repair->head.manifest, &repair->manifest, err))
        return false;
    repair->size = repair->head_size + manifest_stored_size(&repair->manifest);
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
static bool find_head_sizes(const BundleRepair *repair, uint64_t *sizes, Err *err) {
    for (size_t i = 0; i < repair->copies.len; i++) {
        AUTO(arena_free) Arena scratch = {0};
        Head head;
        if (!head_read(&scratch, repair->copies.items[i], &head, &sizes[i], err)) {
            sizes[i] = repair->head_size;
        } else if (!str_equal(head.manifest, repair->head.manifest)) {
            err_set(err, ERR_INPUT, "%s is a copy of another bundle",
                    repair->options->copies.items[i]);
            return err_hint(err, "leave it out");
        }
    }
    return true;
}

static bool repair_frames(BundleRepair *repair, Err *err) {
    uint64_t *head_sizes = ARENA_NEW(repair->arena, uint64_t, repair->copies.len), lost = 0,
             first_lost = 0;
    Source whole = overlay_source(&repair->overlay, repair->size);
    Progress progress;
    if (!find_head_sizes(repair, head_sizes, err))
        return false;
    progress_start(&progress, repair->options->console, N_("Checking"), repair->size);
    for (size_t i = 0; i < repair->manifest.frames.len; i++) {
        AUTO(buf_free) Buf ours = {0}, theirs = {0};
        const Frame *frame = &repair->manifest.frames.items[i];
        uint64_t offset = repair->head_size + frame->offset;
        if (!source_read(whole, offset, buf_extend(&ours, frame->size), frame->size, err))
            return false;
        bool is_sound = digest_equal(blake2b_of(buf_str(&ours)), frame->blake2b);
        for (size_t k = 0; !is_sound && k < repair->copies.len; k++) {
            theirs.len = 0;
            if (!read_leniently(repair->copies.items[k], head_sizes[k] + frame->offset,
                                buf_extend(&theirs, frame->size), frame->size, err))
                return false;
            is_sound = splice(ours.ptr, theirs.ptr, frame);
            if (is_sound && !overlay_patch(&repair->overlay, offset, buf_str(&ours), err))
                return false;
        }
        first_lost = lost == 0 ? offset : first_lost;
        lost += !is_sound;
        progress_add(&progress, frame->size);
    }
    progress_finish(&progress);
    return lost == 0 ||
           err_set(
               err, ERR_INTEGRITY,
               "no parity or copy can repair %ju of its %zu frames, the first of them at byte %ju",
               lost, repair->manifest.frames.len, first_lost);
}

/* A sound copy, or much parity, could otherwise be put in the place of any file. */
static bool check_is_a_copy(BundleRepair *repair, Err *err) {
    static const char zeros[SAMPLE_BYTES];
    Source base = repair->overlay.base, whole = overlay_source(&repair->overlay, repair->size);
    uint64_t needed = base.size / 10, alike = 0, head_size = 0;
    Head head;
    if (repair->overlay.recognised >= needed ||
        head_read(repair->arena, base, &head, &head_size, err))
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
            "%s has almost nothing in common with the bundle %s, and was not changed",
            repair->options->path, repair->manifest.name);
    return err_hint(err, "name the damaged bundle first, and after it only its own copies");
}

/* Which size the volumes should have is certain only once the bundle's is known. */
static bool settle_volumes(BundleRepair *repair, Arena *reading, const Parity *parity, Err *err) {
    if (!repair->stem || parity->volume_bytes)
        return true;
    repair->volume_bytes = volumes_likely_size(repair->stem, repair->size);
    return volumes_open(reading, repair->stem, &repair->volume_bytes, &repair->overlay.base, err);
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
static bool is_there(BundleRepair *repair, uint64_t start, uint64_t end) {
    AUTO(arena_free) Arena scratch = {0};
    Str before, after;
    Err unreadable;
    return source_load(&scratch, repair->overlay.base, start, end - start, &before, &unreadable) &&
           source_load(&scratch, overlay_source(&repair->overlay, repair->size), start, end - start,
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
static bool write_in_place(BundleRepair *repair, const char *path, uint64_t start, uint64_t end,
                           Repaired *out, Err *err) {
    AUTO(os_file_close) OsFile file = {0};
    Source whole = overlay_source(&repair->overlay, repair->size);
    bool has_its_size = os_stat(path).kind == OS_FILE && os_stat(path).size == end - start;
    bool is_new = os_lstat(path).kind == OS_MISSING;
    if (!has_its_size && !os_file_open_to_update(&file, path, err))
        return false;
    if (is_new && repair->stem)
        copy_access_of_neighbour(repair->stem, path);
    for (size_t i = 0; i < repair->overlay.patches.len; i++) {
        Overlaid patch = repair->overlay.patches.items[i];
        uint64_t from = MAX(start, patch.offset), to = MIN(end, patch.offset + patch.size);
        if (from < to && !is_there(repair, from, to) &&
            ((!os_file_is_open(&file) && !os_file_open_to_update(&file, path, err)) ||
             !copy_range(whole, from, to, &file, start, err)))
            return false;
    }
    if (!os_file_is_open(&file))
        return true;
    list_add(repair->arena, &out->files, path);
    return os_file_truncate(&file, end - start, err) && os_file_sync(&file, err) &&
           os_file_finish(&file, err);
}

static bool write_back(BundleRepair *repair, Arena *reading, Repaired *out, Err *err) {
    AUTO(os_temp_discard) OsTemp temp = {0};
    const char *path = repair->options->path;
    uint64_t room = repair->stem ? repair->volume_bytes : repair->size;
    if (repair->overlay.is_shifted && !repair->stem) {
        list_add(repair->arena, &out->files, path);
        if (!os_temp_open(&temp, path, OS_MODE_PLAIN, err) ||
            !copy_range(overlay_source(&repair->overlay, repair->size), 0, repair->size, &temp.file,
                        0, err))
            return false;
        arena_free(reading); /* Windows does not replace an open file */
        return os_temp_commit(&temp, err);
    }
    for (uint64_t i = 0; i * room < repair->size; i++)
        if (!write_in_place(repair,
                            repair->stem ? volume_path(repair->arena, repair->stem, i) : path,
                            i * room, MIN(repair->size, (i + 1) * room), out, err))
            return false;
    return true;
}

bool bundle_repair(Arena *arena, const RepairOptions *options, Repaired *out, Err *err) {
    AUTO(arena_free) Arena reading = {0};
    volumes_recover(options->path);
    BundleRepair repair = {
        .arena = arena, .options = options, .stem = volumes_stem(arena, options->path)};
    Parity parity = {0};
    *out = (Repaired){.bundle.path = options->path};
    if (!open_all(&repair, &reading, &parity, err) ||
        (parity.size &&
         !parity_repair(&parity, &repair.copies, &repair.overlay, options->console, err)))
        return false;
    if (!find_head(&repair, MAX(parity.size, repair.overlay.base.size), err) ||
        !settle_volumes(&repair, &reading, &parity, err) || !repair_frames(&repair, err)) {
        err_wrap(err, "%s was not changed", options->path);
        return err->kind == ERR_INTEGRITY &&
               err_hint(err,
                        parity.size
                            ? N_("more is damaged than the parity can repair; add another copy, "
                                 "even a damaged one")
                            : N_("put its .parity file beside it, or add another copy, even a "
                                 "damaged one"));
    }
    out->bundle.head = repair.head;
    out->bundle.manifest = repair.manifest;
    out->bytes = repair.overlay.spooled;
    return check_is_a_copy(&repair, err) &&
           trust_check(options->trust, &repair.head, &out->bundle.signer, err) &&
           write_back(&repair, &reading, out, err);
}

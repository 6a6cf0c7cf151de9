#include "core/bundle/reader.h"

#include "core/bundle/volumes.h"
#include "core/hash/blake2b.h"
#include "core/os/file.h"

#define COPY_AGAIN                                                                                 \
    N_("copy the bundle again from where it was built, or `repair` it from its parity or another " \
       "copy")

static bool check_length(const Bundle *bundle, Err *err) {
    uint64_t expected = bundle->head_size + manifest_stored_size(&bundle->manifest);
    if (bundle->volume_bytes && !volumes_check(bundle->stem, expected, err))
        return false;
    if (bundle->file.size == expected)
        return true;
    err_set(err, ERR_INTEGRITY, "%s: it has %ju bytes and should have %ju",
            bundle->file.size < expected ? N_("cut short, an incomplete copy")
                                         : N_("damaged or altered, with bytes added at the end"),
            bundle->file.size, expected);
    return err_hint(err, "%s", COPY_AGAIN);
}

static bool explain(const Bundle *bundle, Err *err) {
    if (bundle->volume_bytes)
        volumes_explain(bundle->stem, err);
    return false;
}

static bool read_bundle(Arena *arena, const Trust *trust, Bundle *bundle, Err *err) {
    if (!head_read(arena, bundle->file, &bundle->head, &bundle->head_size, err)) {
        err_hint(err, "%s", COPY_AGAIN);
        return explain(bundle, err);
    }
    if (!trust_check(trust, &bundle->head, &bundle->signer, err) ||
        !manifest_parse(arena, bundle->head.manifest, &bundle->manifest, err))
        return false;
    if (!check_length(bundle, err))
        return explain(bundle, err);
    for (size_t i = 0; i < bundle->manifest.members.len; i++) {
        Member *member = &bundle->manifest.members.items[i];
        if (map_get(&bundle->members, str_from(member->path)))
            return err_set(err, ERR_INTEGRITY, "its manifest lists '%s' twice", member->path);
        map_put(arena, &bundle->members, str_from(member->path), member);
    }
    bundle->checked = ARENA_NEW(arena, atomic_bool, bundle->manifest.frames.len);
    return true;
}

bool bundle_open(Arena *arena, const char *path, const Trust *trust, Bundle *out, Err *err) {
    volumes_recover(path);
    const char *stem = volumes_stem(arena, path);
    *out = (Bundle){.path = path, .stem = stem ? stem : path};
    if (os_stat(path).kind == OS_SPECIAL) {
        err_set(err, ERR_INPUT, "'%s' is a pipe or a device", path);
        return err_hint(err, "save the bundle to a file first");
    }
    if (!(stem ? volumes_open(arena, stem, &out->volume_bytes, &out->file, err)
               : os_open_source(arena, path, &out->file, err)))
        return false;
    return read_bundle(arena, trust, out, err) || err_wrap(err, "%s", path);
}

static bool fail_damaged(const Bundle *bundle, const Frame *frame, Err *err) {
    const char *place = N_("the end of the archive");
    for (size_t i = bundle->manifest.members.len; i > 0; i--) {
        const Member *member = &bundle->manifest.members.items[i - 1];
        if (member->offset + member->size >= frame->content_offset)
            place = member->path;
    }
    AUTO(arena_free) Arena scratch = {0};
    uint64_t start = bundle->head_size + frame->offset;
    err_set(err, ERR_INTEGRITY,
            "%s: damaged or altered in %s: bytes %ju to %ju do not match their signed hash",
            bundle->volume_bytes
                ? volumes_label(&scratch, bundle->stem, bundle->volume_bytes, start, frame->size)
                : bundle->path,
            place, start, start + frame->size - 1);
    return err_hint(err, "%s", COPY_AGAIN);
}

static bool accept_frame(Bundle *bundle, size_t index, Digest hash, Err *err) {
    const Frame *frame = &bundle->manifest.frames.items[index];
    if (!digest_equal(hash, frame->blake2b))
        return fail_damaged(bundle, frame, err);
    if (!atomic_exchange(&bundle->checked[index], true))
        progress_add(bundle->progress, frame->size);
    return true;
}

bool bundle_load_frame(Bundle *bundle, size_t index, char *stored, Err *err) {
    const Frame *frame = &bundle->manifest.frames.items[index];
    return source_read(bundle->file, bundle->head_size + frame->offset, stored, frame->size, err) &&
           accept_frame(bundle, index, blake2b_of((Str){stored, frame->size}), err);
}

static bool check_frame(void *self, size_t index, Err *err) {
    Bundle *bundle = self;
    const Frame *frame = &bundle->manifest.frames.items[index];
    Source stored;
    Digest hash;
    return bundle->checked[index] ||
           (source_slice(bundle->file, bundle->head_size + frame->offset, frame->size, &stored,
                         err) &&
            blake2b_of_source(stored, &hash, err) && accept_frame(bundle, index, hash, err));
}

bool bundle_check_rest(Bundle *bundle, Err *err) {
    return os_parallel(bundle->manifest.frames.len, os_worker_count(), check_frame, bundle, err);
}

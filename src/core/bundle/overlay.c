#include "core/bundle/overlay.h"

/* A disk loses whole sectors. */
#define SECTOR_BYTES (4 * KIB)

bool overlay_open(Arena *arena, Source base, const char *folder, Overlay *out, Err *err) {
    *out = (Overlay){
        .arena = arena, .base = base, .spool = os_file_new(arena), .mutex = os_mutex_new(arena)};
    return os_file_open_scratch(out->spool, folder, err);
}

bool overlay_patch(Overlay *overlay, uint64_t offset, Str bytes, Err *err) {
    AUTO(os_unlock) OsMutex *held = os_lock(overlay->mutex);
    VEC_PUSH(overlay->arena, &overlay->patches,
             (Overlaid){.offset = offset, .size = bytes.len, .spooled_at = overlay->spooled});
    overlay->spooled += bytes.len;
    return os_file_write_at(overlay->spool, overlay->spooled - bytes.len, bytes, err);
}

bool read_leniently(Source source, uint64_t offset, void *out, size_t count, Err *err) {
    size_t present = MIN(count, source.size - MIN(offset, source.size));
    memset((char *)out + present, 0, count - present);
    if (present == 0 || source_read(source, offset, out, present, err))
        return true;
    if (present == 1 || (present <= SECTOR_BYTES && err->kind == ERR_OTHER)) {
        memset(out, 0, present);
        return os_keep_going(err);
    }
    /* The edge of a missing volume is found by halves, and its inside is passed over in one. */
    char byte = 0;
    if (err->kind == ERR_INTEGRITY && present <= SECTOR_BYTES &&
        !source_read(source, offset, &byte, 1, err) &&
        !source_read(source, offset + present - 1, &byte, 1, err)) {
        memset(out, 0, present);
        return os_keep_going(err);
    }
    size_t half = present / 2;
    return read_leniently(source, offset, out, half, err) &&
           read_leniently(source, offset + half, (char *)out + half, present - half, err);
}

static bool read_overlaid(void *self, uint64_t offset, void *out, size_t count, Err *err) {
    Overlay *overlay = self;
    Source spooled;
    if (!read_leniently(overlay->base, offset, out, count, err) ||
        !os_file_source(overlay->spool, &spooled, err))
        return false;
    for (size_t i = 0; i < overlay->patches.len; i++) {
        Overlaid patch = overlay->patches.items[i];
        uint64_t start = MAX(offset, patch.offset),
                 end = MIN(offset + count, patch.offset + patch.size);
        if (start < end && !source_read(spooled, patch.spooled_at + start - patch.offset,
                                        (char *)out + (start - offset), end - start, err))
            return false;
    }
    return true;
}

Source overlay_source(Overlay *overlay, uint64_t size) {
    return (Source){.read_at = read_overlaid, .self = overlay, .start = 0, .size = size};
}

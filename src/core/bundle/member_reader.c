#include "core/bundle/member_reader.h"

#include <zstd.h>

/* From this release, zstd never writes over input that it has yet to read. */
#define ZSTD_DECODES_IN_PLACE 10504

static size_t frame_holding(const Manifest *manifest, uint64_t offset) {
    size_t low = 0, high = manifest->frames.len;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (manifest->frames.items[middle].content_offset <= offset)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* The stored bytes lie at the end of the buffer that they are decoded into. With a small `lead`
 * the two overlap, which halves the memory; `*fitted` says whether that was enough. */
static bool decode(Bundle *bundle, size_t index, size_t lead, Buf *content, bool *fitted,
                   Err *err) {
    const Frame *frame = &bundle->manifest.frames.items[index];
    content->len = 0;
    char *start = buf_extend(content, lead + frame->size);
    if (!bundle_load_frame(bundle, index, start + lead, err))
        return false;
    content->len = frame->content_size;
    *fitted = ZSTD_decompress(start, frame->content_size, start + lead, frame->size) ==
              frame->content_size;
    return true;
}

static bool load(void *context, size_t place, Err *err) {
    Cursor *cursor = context;
    size_t index = cursor->first + place;
    const Frame *frame = &cursor->bundle->manifest.frames.items[index];
    size_t with_margin = frame->content_size + frame->content_size / 128 + 256 * KIB;
    bool fitted = false;
    if (ZSTD_versionNumber() >= ZSTD_DECODES_IN_PLACE &&
        !decode(cursor->bundle, index, with_margin - MIN(frame->size, with_margin),
                &cursor->contents[place], &fitted, err))
        return false;
    if (!fitted &&
        !decode(cursor->bundle, index, frame->content_size, &cursor->contents[place], &fitted, err))
        return false;
    return fitted ||
           err_set(err, ERR_INTEGRITY, "%s: frame %zu does not decode as its manifest says",
                   cursor->bundle->path, index + 1);
}

static bool move_to(Cursor *cursor, size_t index, Err *err) {
    if (index - cursor->first < cursor->count)
        return true;
    size_t left = MAX(cursor->last, index) - index;
    size_t count = 1 + MIN(MIN(os_idle_workers(), left), CURSOR_FRAMES_MAX - 1);
    cursor->first = index;
    cursor->count = 0;
    if (!os_parallel_on_idle(count, load, cursor, err))
        return false;
    cursor->count = count;
    return true;
}

static bool read_content(void *self, uint64_t offset, void *out, size_t count, Err *err) {
    Cursor *cursor = self;
    const Manifest *manifest = &cursor->bundle->manifest;
    for (size_t done = 0; done < count;) {
        size_t index = frame_holding(manifest, offset + done);
        if (!move_to(cursor, index, err))
            return false;
        Str rest = str_skip(buf_str(&cursor->contents[index - cursor->first]),
                            offset + done - manifest->frames.items[index].content_offset);
        Str taken = str_head(rest, count - done);
        memcpy((char *)out + done, taken.ptr, taken.len);
        done += taken.len;
    }
    return os_keep_going(err);
}

bool cursor_member(Cursor *cursor, const char *path, Source *out, Err *err) {
    const Member *member = map_get(&cursor->bundle->members, str_from(path));
    if (!member)
        return err_set(err, ERR_INTEGRITY, "%s: it has no member '%s'", cursor->bundle->path, path);
    cursor->last =
        frame_holding(&cursor->bundle->manifest, member->offset + MAX(member->size, 1) - 1);
    *out = (Source){read_content, cursor, member->offset, member->size};
    return true;
}

void cursor_free(Cursor *cursor) {
    for (size_t i = 0; i < CURSOR_FRAMES_MAX; i++)
        buf_free(&cursor->contents[i]);
    cursor->count = 0;
}

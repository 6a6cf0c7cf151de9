#include "core/bundle/member_reader.h"

#include <zstd.h>

_Static_assert(ZSTD_VERSION_NUMBER >= 10504, "an older zstd cannot decode over its own input");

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

static bool load(void *self, size_t place, Err *err) {
    MemberReader *member_reader = self;
    size_t index = member_reader->first + place;
    const Frame *frame = &member_reader->bundle->manifest.frames.items[index];
    size_t with_margin = frame->content_size + frame->content_size / 128 + 256 * KIB;
    bool fitted = false;
    if (!decode(member_reader->bundle, index, with_margin - MIN(frame->size, with_margin),
                &member_reader->contents[place], &fitted, err))
        return false;
    if (!fitted && !decode(member_reader->bundle, index, frame->content_size,
                           &member_reader->contents[place], &fitted, err))
        return false;
    return fitted ||
           err_set(err, ERR_INTEGRITY, "%s: frame %zu does not decode as its manifest says",
                   member_reader->bundle->path, index + 1);
}

static bool move_to(MemberReader *member_reader, size_t index, Err *err) {
    if (index - member_reader->first < member_reader->count)
        return true;
    size_t left = MAX(member_reader->last, index) - index;
    size_t count = 1 + MIN(MIN(os_idle_workers(), left), MEMBER_READER_FRAMES_MAX - 1);
    member_reader->first = index;
    member_reader->count = 0;
    if (!os_parallel_on_idle(count, load, member_reader, err))
        return false;
    member_reader->count = count;
    return true;
}

static bool read_content(void *self, uint64_t offset, void *out, size_t count, Err *err) {
    MemberReader *member_reader = self;
    const Manifest *manifest = &member_reader->bundle->manifest;
    for (size_t done = 0; done < count;) {
        size_t index = frame_holding(manifest, offset + done);
        if (!move_to(member_reader, index, err))
            return false;
        Str rest = str_skip(buf_str(&member_reader->contents[index - member_reader->first]),
                            offset + done - manifest->frames.items[index].content_offset);
        Str taken = str_head(rest, count - done);
        memcpy((char *)out + done, taken.ptr, taken.len);
        done += taken.len;
    }
    return os_keep_going(err);
}

bool member_reader_open(MemberReader *member_reader, const char *path, Source *out, Err *err) {
    const Member *member = map_get(&member_reader->bundle->members, str_from(path));
    if (!member)
        return err_set(err, ERR_INTEGRITY, "%s: the bundle has no member '%s'",
                       member_reader->bundle->path, path);
    member_reader->last =
        frame_holding(&member_reader->bundle->manifest, member->offset + MAX(member->size, 1) - 1);
    *out = (Source){.read_at = read_content,
                    .self = member_reader,
                    .start = member->offset,
                    .size = member->size};
    return true;
}

void member_reader_free(MemberReader *member_reader) {
    for (size_t i = 0; i < MEMBER_READER_FRAMES_MAX; i++)
        buf_free(&member_reader->contents[i]);
    member_reader->count = 0;
}

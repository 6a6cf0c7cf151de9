#include "builder/cmd/bundle_fetch.h"

#include "core/base/limits.h"
#include "core/base/url.h"
#include "core/bundle/framing.h"
#include "core/hash/blake2b.h"

#include <inttypes.h>

/* A frame that is bad on its way may be good the next time. */
#define ROUNDS 3

typedef struct {
    const char *url;
    uint64_t head_size; /* zero until it is known */
    bool is_dropped, ignores_ranges;
} BundleAddress;

typedef struct {
    Arena *arena;
    const FetchOptions *options;
    Fetched *fetched;
    Head head;
    uint64_t head_size;
    OsFile *file;
    bool *is_sound; /* for each frame */
    Progress progress;
} BundleFetcher;

/* One range of one address. A server may send the whole file instead. */
typedef struct {
    BundleAddress *address;
    uint64_t at, end;
    uint64_t *received;
    uint64_t unwanted; /* bytes that come before `at` */
    Sink sink;
} Range;

static bool begin_range(void *self, const HttpResponse *response, Err *err) {
    Range *range = self;
    range->unwanted = range->at - response->start;
    range->address->ignores_ranges = response->status != 206;
    return response->start <= range->at ||
           err_set(err, ERR_NETWORK, "the server sent another range than was asked for");
}

static bool receive_range(void *self, Str bytes, Err *err) {
    Range *range = self;
    size_t skipped = MIN(range->unwanted, bytes.len);
    Str wanted = str_head(str_skip(bytes, skipped), range->end - range->at);
    range->unwanted -= skipped;
    *range->received += skipped + wanted.len;
    if (!range->sink.write(range->sink.self, wanted, err))
        return false;
    range->at += wanted.len;
    return skipped + wanted.len == bytes.len || err_set(err, ERR_OTHER, "that is enough");
}

static bool get_range(const BundleFetcher *fetcher, BundleAddress *address, uint64_t start,
                      uint64_t end, Sink sink, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Range range = {.address = address,
                   .at = start,
                   .end = end,
                   .received = &fetcher->fetched->received,
                   .sink = sink};
    HttpResponse response;
    HttpRequest request = {.url = address->url,
                           .range = str_format(&scratch, "0-%" PRIu64, end - 1),
                           .resume_at = &range.at,
                           .resume_end = end,
                           .begin = begin_range,
                           .body = {receive_range, &range}};
    bool has_ended = http_get(fetcher->options->http, &scratch, &request, &response, err);
    if (range.at == end)
        return true;
    if (has_ended || response.status == 416)
        return err_set(err, ERR_INTEGRITY, "%s is cut short, or is only one volume of a bundle",
                       url_shown(&scratch, address->url));
    /* The usual hint names options that are for packages. */
    return strstr(err->hint, "--index-url") &&
           err_hint(err, "check the address and the proxy, or add the address of another copy");
}

static bool get_head(BundleFetcher *fetcher, BundleAddress *address, Head *out, Err *err) {
    AUTO(buf_free) Buf frame = {0};
    uint64_t content_size = 0;
    if (!get_range(fetcher, address, 0, RAW_FRAME_HEADER_BYTES, buf_sink(&frame), err))
        return false;
    if (raw_frame_parse_header(buf_str(&frame), &content_size) &&
        content_size - 1 < LIMIT_MANIFEST_BYTES + MIB &&
        !get_range(fetcher, address, frame.len, raw_frame_size(content_size), buf_sink(&frame),
                   err))
        return false;
    Str bytes = buf_str(&frame);
    return head_read(fetcher->arena, source_over(&bytes), out, &address->head_size, err) ||
           err_wrap(err, "%s", url_shown(fetcher->arena, address->url));
}

static bool is_passing(const Err *err) {
    return err->kind == ERR_NETWORK || err->kind == ERR_INTEGRITY;
}

static bool find_head(BundleFetcher *fetcher, BundleAddress *addresses, Err *err) {
    const FetchOptions *options = fetcher->options;
    for (size_t i = 0; i < options->urls.len; i++) {
        if (get_head(fetcher, &addresses[i], &fetcher->head, err) &&
            trust_check(options->trust, &fetcher->head, &fetcher->fetched->signer, err)) {
            fetcher->head_size = addresses[i].head_size;
            return manifest_parse(fetcher->arena, fetcher->head.manifest,
                                  &fetcher->fetched->manifest, err);
        }
        addresses[i] =
            (BundleAddress){.url = addresses[i].url, .is_dropped = err->kind == ERR_NETWORK};
        if (!is_passing(err) || i + 1 == options->urls.len)
            return false;
        console_warn(options->console, "%s", err->text);
    }
    return false;
}

static bool starts_with_head(const BundleFetcher *fetcher, const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    Source file;
    Head head;
    uint64_t size = 0;
    Err damaged;
    return os_open_source(&scratch, path, &file, &damaged) &&
           head_read(&scratch, file, &head, &size, &damaged) &&
           digest_equal(head_hash(&head), head_hash(&fetcher->head));
}

static bool open_file(BundleFetcher *fetcher, const char *partial, Err *err) {
    AUTO(buf_free) Buf head = {0};
    const char *path = fetcher->options->path;
    bool exists = os_lstat(path).kind != OS_MISSING &&
                  !(os_lstat(path).kind == OS_FILE && os_lstat(path).size == 0);
    if (exists && !starts_with_head(fetcher, path)) {
        err_set(err, ERR_INPUT,
                "'%s' exists and does not start as this bundle does; it was not changed", path);
        return err_hint(
            err, "name another file with -o; if it is a damaged copy, rename it to '%s'", partial);
    }
    head_write(&head, &fetcher->head);
    return os_file_open_locked(fetcher->file, exists ? path : partial, true, err) &&
           os_file_write_at(fetcher->file, 0, buf_str(&head), err);
}

static bool find_sound_frames(BundleFetcher *fetcher, Err *err) {
    const Manifest *manifest = &fetcher->fetched->manifest;
    Source file, part;
    Digest hash;
    if (!os_file_source(fetcher->file, &file, err))
        return false;
    for (size_t i = 0; i < manifest->frames.len; i++) {
        const Frame *frame = &manifest->frames.items[i];
        fetcher->is_sound[i] =
            source_slice(file, fetcher->head_size + frame->offset, frame->size, &part, err) &&
            blake2b_of_source(part, &hash, err) && digest_equal(hash, frame->blake2b);
        progress_skip(&fetcher->progress, fetcher->is_sound[i] ? frame->size : 0);
    }
    return os_keep_going(err);
}

typedef struct {
    BundleFetcher *fetcher;
    size_t index;
    Buf pending;
} FrameReceiver;

static void receiver_free(FrameReceiver *receiver) { buf_free(&receiver->pending); }

static bool receive_frames(void *self, Str bytes, Err *err) {
    FrameReceiver *receiver = self;
    BundleFetcher *fetcher = receiver->fetcher;
    progress_add(&fetcher->progress, bytes.len);
    while (bytes.len > 0) {
        const Frame *frame = &fetcher->fetched->manifest.frames.items[receiver->index];
        Str part = str_head(bytes, frame->size - receiver->pending.len);
        buf_add(&receiver->pending, part);
        bytes = str_skip(bytes, part.len);
        if (receiver->pending.len < frame->size)
            break;
        bool *is_sound = &fetcher->is_sound[receiver->index++];
        if (*is_sound || !digest_equal(blake2b_of(buf_str(&receiver->pending)), frame->blake2b))
            progress_expect(&fetcher->progress, frame->size);
        else if (os_file_write_at(fetcher->file, fetcher->head_size + frame->offset,
                                  buf_str(&receiver->pending), err))
            *is_sound = true;
        else
            return false;
        receiver->pending.len = 0;
    }
    return true;
}

/* One whose start is damaged is taken to have our signatures; its frames are checked anyway. */
static bool learn_head_size(BundleFetcher *fetcher, BundleAddress *address, Err *err) {
    Head head;
    if (!get_head(fetcher, address, &head, err)) {
        address->head_size = fetcher->head_size;
        return err->kind == ERR_INTEGRITY;
    }
    return str_equal(head.manifest, fetcher->head.manifest) ||
           err_set(err, ERR_INTEGRITY, "%s is another bundle",
                   url_shown(fetcher->arena, address->url));
}

/* Without ranges each request starts at the first byte, so one takes in all that is missing. */
static size_t end_of_run(const BundleFetcher *fetcher, const BundleAddress *address, size_t first) {
    size_t end = first;
    for (size_t i = first; i < fetcher->fetched->manifest.frames.len; i++) {
        if (!fetcher->is_sound[i])
            end = i + 1;
        else if (!address->ignores_ranges)
            break;
    }
    return end;
}

static bool get_missing(BundleFetcher *fetcher, BundleAddress *address, Err *err) {
    const Manifest *manifest = &fetcher->fetched->manifest;
    for (size_t first = 0, end = 0; first < manifest->frames.len; first = end + 1) {
        AUTO(receiver_free) FrameReceiver receiver = {.fetcher = fetcher, .index = first};
        end = first;
        if (fetcher->is_sound[first])
            continue;
        if (!address->head_size && !learn_head_size(fetcher, address, err))
            return false;
        end = end_of_run(fetcher, address, first);
        const Frame *last = &manifest->frames.items[end - 1];
        if (!get_range(fetcher, address, address->head_size + manifest->frames.items[first].offset,
                       address->head_size + last->offset + last->size,
                       (Sink){receive_frames, &receiver}, err))
            return false;
    }
    return true;
}

static bool get_frames(BundleFetcher *fetcher, BundleAddress *addresses, Err *err) {
    size_t count = fetcher->options->urls.len, frames = fetcher->fetched->manifest.frames.len,
           missing = 0;
    bool is_any_left = false;
    for (size_t turn = 0; turn < ROUNDS * count; turn++) {
        BundleAddress *address = &addresses[turn % count];
        if (address->is_dropped || get_missing(fetcher, address, err))
            continue;
        address->is_dropped = true;
        if (!is_passing(err) || count == 1)
            return false;
        console_warn(fetcher->options->console, "%s", err->text);
    }
    for (size_t i = 0; i < frames; i++)
        missing += !fetcher->is_sound[i];
    for (size_t i = 0; i < count; i++)
        is_any_left |= !addresses[i].is_dropped;
    return missing == 0 ||
           err_set(err, is_any_left ? ERR_INTEGRITY : ERR_NETWORK,
                   "no address gave an intact copy of %zu of its %zu frames", missing, frames);
}

bool bundle_fetch(Arena *arena, const FetchOptions *options, Fetched *out, Err *err) {
    AUTO(os_file_close) OsFile file = {0};
    BundleFetcher fetcher = {.arena = arena, .options = options, .fetched = out, .file = &file};
    BundleAddress *addresses = ARENA_NEW(arena, BundleAddress, options->urls.len);
    const char *partial = str_format(arena, "%s.partial", options->path);
    *out = (Fetched){0};
    for (size_t i = 0; i < options->urls.len; i++)
        addresses[i].url = options->urls.items[i];
    if (!find_head(&fetcher, addresses, err) || !open_file(&fetcher, partial, err))
        return false;
    out->size = fetcher.head_size + manifest_stored_size(&out->manifest);
    fetcher.is_sound = ARENA_NEW(arena, bool, out->manifest.frames.len);
    progress_start(&fetcher.progress, options->console, N_("Downloading"),
                   manifest_stored_size(&out->manifest));
    if (!find_sound_frames(&fetcher, err))
        return false;
    if (!get_frames(&fetcher, addresses, err))
        return err_hint(err,
                        "the intact parts are kept in '%s'; run this again, with another address "
                        "if there is one",
                        file.path);
    progress_finish(&fetcher.progress);
    return os_file_truncate(&file, out->size, err) && os_file_sync(&file, err) &&
           (!text_equal(file.path, partial) || os_replace(partial, options->path, err));
}

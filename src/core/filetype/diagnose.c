#include "core/filetype/diagnose.h"

#include "core/base/text.h"
#include "core/base/url.h"
#include "core/codec/decoder.h"
#include "core/filetype/detect.h"

#include <inttypes.h>

/* A zip's end record may be followed by a comment of 64 KiB. */
#define TAIL_BYTES (65 * KIB)

static bool is_zero(char c) { return c == 0; }

static bool decodes_to_its_end(Source file, Packing payload) {
    AUTO(decoder_close) Decoder decoder = {0};
    Stream stream = stream_of(payload);
    Err err;
    return (codec_find_window(file, &stream, &err) && decoder_open(&decoder, file, &stream, &err) &&
            decoder_drain(&decoder, &err)) ||
           !decoder.ran_out;
}

static bool ends_as_xz(Str tail) {
    while (tail.len > 0 && is_zero(tail.ptr[tail.len - 1]))
        tail.len--;
    return str_ends(tail, "YZ");
}

static const char *why_cut_short(Arena *arena, Source file, const Shape *shape, uint64_t size,
                                 bool thorough) {
    size_t count = MIN(file.size, TAIL_BYTES);
    Codec codec = shape->payload.codec;
    Str tail;
    Err unreadable;
    size = MAX(size, shape->payload.offset + shape->payload.size);
    if (file.size == 0)
        return "it is empty";
    if (file.size < size)
        return str_format(arena, "it has %" PRIu64 " of %" PRIu64 " bytes", file.size, size);
    if (shape->kind == SHAPE_OTHER ||
        !source_load(arena, file, file.size - count, count, &tail, &unreadable))
        return NULL;
    /* Download managers make the file at its full size first. Only a plain tar may end so. */
    if (count == TAIL_BYTES && str_all(tail, is_zero) &&
        (codec != CODEC_NONE || shape->kind == SHAPE_ZIP || shape->kind == SHAPE_7Z))
        return "it ends in zeros, as an unfinished download does";
    if (shape->kind == SHAPE_ZIP && !str_has(tail, "PK\5\6"))
        return "the zip file's list of contents is missing";
    if (shape->kind == SHAPE_TAR && codec != CODEC_NONE &&
        (codec == CODEC_XZ ? !ends_as_xz(tail)
                           : thorough && !decodes_to_its_end(file, shape->payload)))
        return "its compressed data breaks off";
    return NULL;
}

Flaw flaw_find(Arena *arena, Source file, uint64_t size, bool thorough) {
    Shape shape;
    Err unreadable;
    if (!shape_of(arena, file, &shape, &unreadable))
        return (Flaw){0};
    if (shape.kind == SHAPE_HTML)
        return (Flaw){FLAW_HTML,
                      str_format(arena, "is an HTML page of %s, most likely a login page",
                                 size_label(file.size).text)};
    const char *why = why_cut_short(arena, file, &shape, size, thorough);
    return why ? (Flaw){FLAW_CUT_SHORT, str_format(arena, "looks cut short: %s", why)} : (Flaw){0};
}

bool flaw_fail(Flaw flaw, const char *name, Err *err) {
    err_set(err, ERR_INTEGRITY, "%s %s", name, flaw.reason);
    return err_hint(err, flaw.kind == FLAW_HTML
                             ? "the site gave a page in place of the file; sign in with a browser, "
                               "download it there, and name that copy"
                             : "download or copy it again");
}

bool flaw_fail_impostor(const Original *original, const char *name, Source file, Digest actual,
                        Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Flaw flaw = flaw_find(&scratch, file, original->size, true);
    const char *label = original_label(&scratch, original);
    if (flaw.kind)
        return flaw_fail(
            flaw, str_format(&scratch, "%s is not NVIDIA's original of %s, and", name, label), err);
    err_set(err, ERR_INTEGRITY,
            "%s differs from NVIDIA's original of %s: its SHA-256 is %s, not %s", name, label,
            digest_hex(actual).text, digest_hex(original->sha256).text);
    return err_hint(err,
                    "it is damaged, altered or packed again, so do not run it; the original is %s",
                    url_shown(&scratch, original->url));
}

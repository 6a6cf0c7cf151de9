#include "core/filetype/diagnose.h"

#include "core/base/text.h"
#include "core/base/url.h"
#include "core/codec/decoder.h"
#include "core/filetype/detect.h"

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

static const char *why_cut_short(Arena *arena, Source file, const FileType *type, uint64_t size,
                                 bool thorough) {
    size_t count = MIN(file.size, TAIL_BYTES);
    Codec codec = type->payload.codec;
    Str tail;
    Err unreadable;
    size = MAX(size, type->payload.offset + type->payload.size);
    if (file.size == 0)
        return N_("it is empty");
    if (file.size < size)
        return msg_format(arena, "it has %ju of %ju bytes", file.size, size);
    if (type->kind == FILE_TYPE_OTHER ||
        !source_load(arena, file, file.size - count, count, &tail, &unreadable))
        return NULL;
    /* Download managers make the file at its full size first. Only a plain tar may end so. */
    if (count == TAIL_BYTES && str_all(tail, is_zero) &&
        (codec != CODEC_NONE || type->kind == FILE_TYPE_ZIP || type->kind == FILE_TYPE_7Z))
        return N_("it ends in zeros, as an unfinished download does");
    if (type->kind == FILE_TYPE_ZIP && !str_has(tail, "PK\5\6"))
        return N_("the zip file's list of contents is missing");
    if (type->kind == FILE_TYPE_TAR && codec != CODEC_NONE &&
        (codec == CODEC_XZ ? !ends_as_xz(tail)
                           : thorough && !decodes_to_its_end(file, type->payload)))
        return N_("its compressed data ends too early");
    return NULL;
}

FileFault file_diagnose(Arena *arena, Source file, uint64_t size, bool thorough) {
    FileType type;
    Err unreadable;
    if (!file_type_of(arena, file, &type, &unreadable))
        return (FileFault){0};
    if (type.kind == FILE_TYPE_HTML)
        return (FileFault){FILE_FAULT_HTML,
                           msg_format(arena, "is an HTML page of %s, most likely a login page",
                                      size_label(file.size).text)};
    const char *why = why_cut_short(arena, file, &type, size, thorough);
    return why ? (FileFault){FILE_FAULT_CUT_SHORT, msg_format(arena, "looks cut short: %s", why)}
               : (FileFault){0};
}

bool file_fault_fail(FileFault fault, const char *name, Err *err) {
    err_set(err, ERR_INTEGRITY, "%s %s", name, fault.reason);
    return err_hint(err,
                    fault.kind == FILE_FAULT_HTML
                        ? N_("the site gave a page in place of the file; sign in with a browser, "
                             "download it there, and name that copy")
                        : N_("download or copy it again"));
}

bool file_fault_fail_impostor(const NvidiaFile *nvidia_file, const char *name, Source file,
                              Digest actual, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    FileFault fault = file_diagnose(&scratch, file, nvidia_file->size, true);
    const char *label = nvidia_file_label(&scratch, nvidia_file);
    if (fault.kind)
        return file_fault_fail(
            fault, msg_format(&scratch, "%s is not NVIDIA's original of %s, and", name, label),
            err);
    err_set(err, ERR_INTEGRITY,
            "%s differs from NVIDIA's original of %s: its SHA-256 is %s, not %s", name, label,
            digest_hex(actual).text, digest_hex(nvidia_file->sha256).text);
    return err_hint(err, "it is damaged, altered or repacked, so do not run it; the original is %s",
                    url_shown(&scratch, nvidia_file->url));
}

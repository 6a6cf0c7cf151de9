#include "core/bundle/head.h"

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/bundle/framing.h"
#include "core/hash/blake2b.h"
#include "core/model/manifest.h"
#include "core/os/dir.h"

#define SIGNATURE_FILE_MAX (4 * KIB)
#define HEAD_CONTENT_MAX (LIMIT_MANIFEST_BYTES + MIB)

static const char *head_signature_name(Arena *arena, size_t index) {
    if (index == 0)
        return MANIFEST_NAME ".minisig";
    return str_format(arena, MANIFEST_NAME ".%zu.minisig", index + 1);
}

static void add_member(Buf *tar, const char *name, Str content) {
    tar_add_header(tar, name, content.len, false);
    buf_add(tar, content);
    buf_add_zeros(tar, tar_padding(content.len));
}

void head_write(Buf *out, const Head *head) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(buf_free) Buf tar = {0};
    add_member(&tar, MANIFEST_NAME, head->manifest);
    for (size_t i = 0; i < head->signature_count; i++) {
        AUTO(buf_free) Buf text = {0};
        signature_write(&text, &head->signatures[i]);
        add_member(&tar, head_signature_name(&scratch, i), buf_str(&text));
    }
    raw_frame_add(out, buf_str(&tar));
}

Digest head_hash(const Head *head) {
    AUTO(buf_free) Buf frame = {0};
    head_write(&frame, head);
    return blake2b_of(buf_str(&frame));
}

static bool check_signatures(const Head *head, Err *err) {
    for (size_t i = 0; i < head->signature_count; i++)
        if (!signature_matches(&head->signatures[i], head->manifest))
            return err_set(err, ERR_INTEGRITY,
                           "damaged or altered: the manifest does not match its signature");
    return true;
}

static bool parse_members(Str tar, Head *head) {
    Reader reader = reader_over(tar);
    head->manifest = tar_take_member(&reader);
    while (!reader.failed && reader.rest.len > 0 && head->signature_count < SIGNATURES_MAX)
        if (!signature_parse(tar_take_member(&reader), &head->signatures[head->signature_count++]))
            return false;
    return !reader.failed && head->signature_count > 0;
}

static bool fail_damaged(Err *err) {
    return err_set(err, ERR_INTEGRITY, "damaged or altered: its signed header is not valid");
}

static bool fail_cut_short(Source bundle, Err *err) {
    return err_set(err, ERR_INTEGRITY,
                   "the file is cut short: it ends after %zu bytes, inside its header",
                   (size_t)bundle.size);
}

bool head_may_start(Source file) {
    char start[RAW_FRAME_HEADER_BYTES];
    uint64_t content_size = 0;
    Err too_short;
    return source_read(file, 0, start, sizeof start, &too_short) &&
           raw_frame_parse_header((Str){start, sizeof start}, &content_size);
}

bool head_read(Arena *arena, Source bundle, Head *out, uint64_t *frame_size, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(buf_free) Buf rebuilt = {0};
    Str start, frame;
    uint64_t content_size = 0;
    if (bundle.size < RAW_FRAME_HEADER_BYTES)
        return fail_cut_short(bundle, err);
    if (!source_load(&scratch, bundle, 0, RAW_FRAME_HEADER_BYTES, &start, err))
        return false;
    if (!raw_frame_parse_header(start, &content_size))
        return err_set(err, ERR_INTEGRITY, "not a gapcrate bundle, or its first bytes are damaged");
    if (content_size > HEAD_CONTENT_MAX)
        return err_set(err, ERR_INTEGRITY,
                       "damaged or altered: it declares a manifest over the limit of 64 MiB");
    *frame_size = raw_frame_size(content_size);
    if (*frame_size > bundle.size)
        return fail_cut_short(bundle, err);
    if (!source_load(&scratch, bundle, 0, *frame_size, &frame, err))
        return false;

    *out = (Head){0};
    if (!parse_members(raw_frame_content(arena, frame, content_size), out))
        return fail_damaged(err);
    head_write(&rebuilt, out);
    if (!str_equal(buf_str(&rebuilt), frame))
        return fail_damaged(err);
    return check_signatures(out, err);
}

bool head_load(Arena *arena, const char *folder, Head *out, Err *err) {
    *out = (Head){0};
    const char *path = path_join(arena, folder, MANIFEST_NAME);
    if (!os_read_file(arena, path, LIMIT_MANIFEST_BYTES, &out->manifest, err))
        return false;
    for (size_t i = 0; i < SIGNATURES_MAX; i++) {
        Str text;
        path = path_join(arena, folder, head_signature_name(arena, i));
        if (i > 0 && os_stat(path).kind == OS_MISSING)
            break;
        if (!os_read_file(arena, path, SIGNATURE_FILE_MAX, &text, err))
            return false;
        if (!signature_parse(text, &out->signatures[out->signature_count++]))
            return err_set(err, ERR_INTEGRITY, "the signature '%s' is damaged", path);
    }
    return check_signatures(out, err);
}

bool head_save(const Head *head, const OsStage *stage, const char *folder, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Str content = head->manifest;
    const char *path = path_join(&scratch, folder, MANIFEST_NAME);
    if (!os_stage_write(stage, path, OS_MODE_PLAIN, source_over(&content), err))
        return false;
    for (size_t i = 0; i < head->signature_count; i++) {
        AUTO(buf_free) Buf text = {0};
        signature_write(&text, &head->signatures[i]);
        content = buf_str(&text);
        path = path_join(&scratch, folder, head_signature_name(&scratch, i));
        if (!os_stage_write(stage, path, OS_MODE_PLAIN, source_over(&content), err))
            return false;
    }
    return true;
}

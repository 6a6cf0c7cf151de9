#include "core/bundle/own_files.h"

#include "core/base/digest.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/bundle/framing.h"
#include "core/bundle/head.h"
#include "core/bundle/volumes.h"
#include "core/model/manifest.h"

#define START_BYTES (4 * KIB)

Str file_start(Arena *arena, const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    Source file;
    Str start;
    Err unreadable;
    return os_stat(path).kind == OS_FILE && os_open_source(&scratch, path, &file, &unreadable) &&
                   source_load(arena, file, 0, MIN(file.size, START_BYTES), &start, &unreadable)
               ? start
               : STR("");
}

static bool starts_bundle(Str start) {
    return head_may_start(source_over(&start)) &&
           str_starts(str_skip(start, RAW_FRAME_HEADER_BYTES + RAW_BLOCK_HEADER_BYTES),
                      MANIFEST_NAME);
}

static bool starts_volume_list(Str start) {
    Str line = str_trim(str_take_until(&start, "\n"));
    Digest hash;
    return digest_parse(str_take_until(&line, " "), &hash) && str_ends(line, ".001");
}

static bool starts_lock(Arena *arena, Str start) {
    Str text = str_trim_start(text_decode(arena, start));
    return str_eat(&text, "{") && str_starts(str_trim_start(text), "\"format\"") &&
           str_has(text, "\"serial\"") && str_has(text, "\"target\"") &&
           !str_has(text, "\"created_by\""); /* which a manifest has */
}

/* It may have been through a tool that reorders the keys. */
static bool is_named_lock(Arena *arena, const char *path) {
    Str text;
    Lock lock;
    Err other;
    return str_ends(str_from(path), "lock.json") &&
           os_read_file(arena, path, LIMIT_DOCUMENT_BYTES, &text, &other) &&
           lock_parse(arena, text_decode(arena, text), &lock, &other);
}

/* It can start with any bytes, so the files beside it must tell. */
static bool is_later_volume(Arena *arena, const char *path) {
    Str stem, number;
    if (!str_cut_last(str_from(path), '.', &stem, &number) || number.len != 3 ||
        !str_all(number, is_digit) || str_is(number, "000"))
        return false;
    const char *bundle = str_copy(arena, stem);
    return starts_bundle(file_start(arena, volume_path(arena, bundle, 0))) ||
           starts_volume_list(file_start(arena, sidecar_path(arena, bundle, VOLUME_SUMS_ENDING)));
}

OwnKind own_file_kind(const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    Str start = file_start(&scratch, path);
    if (starts_bundle(start))
        return OWN_BUNDLE;
    if (str_starts(start, PARITY_MAGIC))
        return OWN_PARITY;
    if (str_ends(str_from(path), VOLUME_SUMS_ENDING) && starts_volume_list(start))
        return OWN_VOLUME_LIST;
    if (starts_lock(&scratch, start) || (start.len > 0 && is_named_lock(&scratch, path)))
        return OWN_LOCK;
    return start.len > 0 && is_later_volume(&scratch, path) ? OWN_LATER_VOLUME : OWN_NONE;
}

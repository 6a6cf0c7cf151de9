#include "core/base/path.h"
#include "core/base/text.h"
#include "core/hash/blake2b.h"
#include "core/hash/portable_sha256.h"
#include "unpack/install/context.h"
#include "unpack/install/patch.h"

#include <inttypes.h>

static bool hash_file(Arena *arena, const char *path, Digest *out, Err *err) {
    Source source;
    return os_open_source(arena, path, &source, err) && portable_sha256_of(source, out, err);
}

static bool add_file_fact(Arena *arena, const char *path, PartKind kind, Buf *out, Err *err) {
    OsStat stat = os_lstat(path);
    Digest hash = {{0}};
    if (stat.kind != OS_FILE) /* a later package put a link there */
        stat.size = 0;
    else if (kind != PART_SIZE && !hash_file(arena, path, &hash, err))
        return false;
    if (kind == PART_SIZE)
        buf_format(out, "%" PRIu64, stat.size);
    else
        buf_add_text(out, (kind == PART_SHA256_HEX ? digest_hex(hash) : digest_base64(hash)).text);
    return true;
}

/* When restoring, the stage has only the files that were damaged. */
static const char *place_of(Arena *arena, const InstallContext *install, const char *path) {
    const char *staged =
        path_join(arena, install->stage->path, install_staged_name(arena, install, path));
    return install->only && os_lstat(staged).kind == OS_MISSING
               ? path_join(arena, install->stage->destination, path)
               : staged;
}

static bool add_part(const InstallContext *install, Part part, Buf *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    if (part.kind == PART_TEXT)
        buf_add_text(out, part.text);
    else if (part.kind == PART_SHELL_PATH)
        text_quote_shell(out, path_join(&scratch, install->prefix, part.text));
    else if (part.kind == PART_SHEBANG)
        shebang_add(out, path_join(&scratch, install->prefix, part.text), STR(""), STR(""));
    else
        return add_file_fact(&scratch, place_of(&scratch, install, part.text), part.kind, out, err);
    return true;
}

bool install_template(const InstallContext *install, const PlanEntry *entry, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(buf_free) Buf text = {0};
    for (size_t i = 0; i < entry->parts.len; i++)
        if (!add_part(install, entry->parts.items[i], &text, err))
            return false;
    Str content = buf_str(&text);
    OsMode mode = entry->executable ? OS_MODE_EXECUTABLE : OS_MODE_PLAIN;
    receipt_note(install->log, entry->path, blake2b_of(content));
    return os_stage_write(install->stage, install_staged_name(&scratch, install, entry->path), mode,
                          source_over(&content), err);
}

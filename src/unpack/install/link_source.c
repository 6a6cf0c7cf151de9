#include "unpack/install/link_source.h"

#include "core/base/path.h"
#include "core/hash/blake2b.h"
#include "core/os/access.h"
#include "unpack/install/audit.h"

#include <inttypes.h>

/* Hard links share their time too, and bytecode is valid only for its source's time. */
static Str content_key(Arena *arena, const PlanEntry *file) {
    return str_from(str_format(arena, "%s %" PRIu64 " %d", digest_hex(file->blake2b).text,
                               file->time, file->executable));
}

static bool can_be_shared(const PlanEntry *entry) {
    return entry->op == PLAN_FILE && entry->size > 0 && !plan_depends_on_prefix(entry);
}

bool link_source_open(Arena *arena, const char *prefix, LinkSource *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(plan_reader_free) PlanReader reader = {0};
    Receipt receipt;
    if (!receipt_load(&scratch, prefix, &receipt, err) ||
        !receipt_open_plan(&scratch, prefix, &receipt.manifest, &reader.lines.source, err))
        return false;
    *out = (LinkSource){.prefix = prefix,
                        .is_shared = receipt.options.is_shared,
                        .arena = arena_child(arena),
                        .mutex = os_mutex_new(arena)};
    for (const PlanEntry *entry = NULL; plan_next(&reader, &entry, err);) {
        if (!entry)
            return true;
        if (can_be_shared(entry))
            map_put(arena, &out->path_by_content, content_key(&reader.arena, entry),
                    str_copy(arena, str_from(entry->path)));
    }
    return false;
}

/* NULL unless it has a file that looks the same. */
static const char *candidate_for(Arena *arena, const LinkSource *source, const PlanEntry *file) {
    const char *known =
        can_be_shared(file) ? map_get(&source->path_by_content, content_key(arena, file)) : NULL;
    const char *path = known ? path_join(arena, source->prefix, known) : NULL;
    OsStat stat = path ? os_lstat(path) : (OsStat){0};
    return stat.kind == OS_FILE && stat.size == file->size && stat.time == (int64_t)file->time &&
                   stat.executable == file->executable
               ? path
               : NULL;
}

bool link_source_estimate(const LinkSource *source, Bundle *bundle, uint64_t *out, Err *err) {
    AUTO(member_reader_free) MemberReader member_reader = {.bundle = bundle};
    AUTO(plan_reader_free) PlanReader reader = {0};
    *out = 0;
    if (!source->may_link)
        return true;
    if (!member_reader_open(&member_reader, PLAN_NAME, &reader.lines.source, err))
        return false;
    for (const PlanEntry *entry = NULL; plan_next(&reader, &entry, err);) {
        if (!entry)
            return true;
        const char *path = candidate_for(&reader.arena, source, entry);
        *out += path && os_is_linkable(path) ? entry->size : 0;
    }
    return false;
}

static bool make_link(const OsStage *stage, const char *from, const PlanEntry *file) {
    AUTO(arena_free) Arena scratch = {0};
    Err ignored;
    return (!strchr(file->path, '/') ||
            os_stage_dir(stage, path_parent(&scratch, file->path), &ignored)) &&
           os_link_read_only(from, path_join(&scratch, stage->path, file->path));
}

static bool make_clone(LinkSource *source, const OsStage *stage, const char *from,
                       const PlanEntry *file) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(os_file_close) OsFile original = {0};
    AUTO(os_file_close) OsFile clone = {0};
    Err ignored;
    if (source->cannot_clone || !os_file_open(&original, from, &ignored) ||
        !os_stage_file(stage, file->path, file->executable ? OS_MODE_EXECUTABLE : OS_MODE_PLAIN,
                       &clone, &ignored))
        return false;
    if (os_file_clone(&original, &clone) &&
        os_file_set_time(&clone, (int64_t)file->time, &ignored) && os_file_finish(&clone, &ignored))
        return true;
    source->cannot_clone = true;
    os_file_close(&clone);
    os_remove_file(path_join(&scratch, stage->path, file->path));
    return false;
}

bool link_source_give(LinkSource *source, const OsStage *stage, const PlanEntry *file) {
    AUTO(arena_free) Arena scratch = {0};
    const char *from = source ? candidate_for(&scratch, source, file) : NULL;
    if (!from)
        return false;
    const char *staged = path_join(&scratch, stage->path, file->path);
    bool is_linked = source->may_link && make_link(stage, from, file);
    if (!is_linked && !make_clone(source, stage, from, file))
        return false;
    /* What is checked is what the new prefix has, whatever happens to the other one meanwhile. */
    if (!file_has_hash(staged, file->blake2b)) {
        os_remove_file(staged);
        return false;
    }
    source->files++;
    source->bytes += file->size;
    AUTO(os_unlock) OsMutex *held = os_lock(source->mutex);
    if (is_linked)
        list_add(source->arena, &source->linked, str_copy(source->arena, str_from(file->path)));
    return true;
}

void link_source_protect(const LinkSource *source, OsStage *stage) {
    for (size_t i = 0; source && i < source->linked.len; i++)
        os_stage_keep_access(stage, source->linked.items[i]);
}

void link_source_join(LinkSource *source, const char *prefix, const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    const char *own = path_join(&scratch, prefix, path),
               *other = path_join(&scratch, source->prefix, path);
    const char *trial = str_format(&scratch, "%s.gapcrate-link", own);
    OsStat stat = os_lstat(own), there = os_lstat(other);
    Source content;
    Digest hash;
    Err ignored;
    if (stat.size == 0 || stat.size != there.size || stat.executable != there.executable ||
        (stat.time != there.time && !is_bytecode_cache(str_from(path))) || os_same_file(own, other))
        return;
    if (!os_open_source(&scratch, own, &content, &ignored) ||
        !blake2b_of_source(content, &hash, &ignored) || !os_link_read_only(other, trial))
        return;
    if (file_has_hash(trial, hash) && os_replace(trial, own, &ignored)) {
        source->files++;
        source->bytes += stat.size;
    } else {
        os_remove_file(trial);
    }
}

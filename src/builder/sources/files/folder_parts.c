#include "builder/sources/files/folder_parts.h"

#include "builder/cache/local_files.h"
#include "builder/cache/sha256.h"
#include "builder/sources/files/selection.h"
#include "core/base/path.h"
#include "core/base/reader.h"
#include "core/bundle/framing.h"
#include "core/filetype/weights.h"
#include "core/os/access.h"

/* Every pin costs each update some 300 bytes. Past this many, the smallest files share tar files.
 */
#define SINGLE_FILES_MAX 1024
#define GROUPS_MAX 512
#define GROUP_BYTES (256 * KIB)

typedef struct {
    Arena *arena, *scratch;
    const Cache *cache;
    const char *folder;
    InputFile *input;
    bool is_private;
} FolderPacker;

static bool check_weights(const FolderPacker *packer, const FolderEntries *entries, Err *err) {
    for (const FolderEntry *entry = entries->items; entry != VEC_END(entries); entry++) {
        AUTO(arena_free) Arena scratch = {0};
        Source content;
        if (entry->stat.kind != OS_FILE || !is_named_as_weights(entry->path))
            continue;
        if (!os_open_source(&scratch, path_join(&scratch, packer->folder, entry->path), &content,
                            err))
            return false;
        if (!weights_check(entry->path, content, err))
            return err_hint(err, "%s; or leave it out with 'exclude'",
                            str_copy(&scratch, str_from(err->hint)));
    }
    return true;
}

static bool store_tar(const FolderPacker *packer, const FolderEntries *entries, Download *out,
                      Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(os_file_close) OsFile tar = {0};
    const char *work = NULL;
    uint64_t size = 0;
    for (size_t i = 0; i < entries->len; i++)
        size += entries->items[i].stat.kind == OS_FILE ? entries->items[i].stat.size : 0;
    if (!cache_check_room(packer->cache, size, err) ||
        !cache_work_folder(packer->cache, &scratch, &work, err))
        return false;
    const char *path = path_join(&scratch, work, "folder.tar");
    *out = (Download){.is_private = packer->is_private};
    if (!os_file_open_locked(&tar, path, true, err) ||
        !folder_write_tar(packer->folder, entries, os_file_sink(&tar), err))
        return false;
    return os_file_finish(&tar, err) && cache_adopt(packer->cache, packer->arena, path, out, err);
}

static void add_part(const FolderPacker *packer, const char *file, const Download *stored,
                     ExtraFile place) {
    InputFile part = {.package = packer->input->package, .extra_file = place};
    part.extra_file.is_part = true;
    part.package.file = file;
    part.package.subdir = str_format(packer->arena, "%.16s", digest_hex(stored->sha256).text);
    part.package.size = stored->size;
    part.package.sha256 = stored->sha256;
    VEC_PUSH(packer->arena, &packer->input->parts, input_file_lock_entry(packer->arena, &part));
}

static bool add_single_files(const FolderPacker *packer, const FolderEntries *files, Err *err) {
    TextList paths = {0};
    Downloads stored = {0};
    for (size_t i = 0; i < files->len; i++) {
        const char *path = files->items[i].path;
        list_add(packer->scratch, &paths, path_join(packer->scratch, packer->folder, path));
        VEC_PUSH(packer->scratch, &stored,
                 (Download){.name = path, .is_private = packer->is_private});
    }
    if (!cache_take_local(packer->cache, packer->scratch, &paths, &stored, err))
        return false;
    for (size_t i = 0; i < files->len; i++) {
        const char *path = str_copy(packer->arena, str_from(files->items[i].path));
        add_part(packer, path_name(path), &stored.items[i],
                 (ExtraFile){
                     .use = USE_COPY, .to = path, .executable = files->items[i].stat.executable});
    }
    return true;
}

/* A file's path decides its group, so that a change touches no other group. */
static bool add_groups(const FolderPacker *packer, const FolderEntries *files, Err *err) {
    uint64_t size = 0;
    size_t count = 1;
    for (size_t i = 0; i < files->len; i++)
        size += files->items[i].stat.size + TAR_BLOCK;
    while (count < GROUPS_MAX && size / count > GROUP_BYTES)
        count *= 2;
    FolderEntries *groups = ARENA_NEW(packer->scratch, FolderEntries, count);
    for (size_t i = 0; i < files->len; i++) {
        Digest hash = sha256_of(str_from(files->items[i].path));
        Reader start = reader_over((Str){(const char *)hash.bytes, sizeof hash.bytes});
        FolderEntries *group = &groups[reader_le(&start, 4) % count];
        VEC_PUSH(packer->scratch, group, files->items[i]);
    }
    for (size_t i = 0; i < count; i++) {
        Download stored;
        if (groups[i].len == 0)
            continue;
        if (!store_tar(packer, &groups[i], &stored, err))
            return false;
        add_part(packer, "small-files.tar", &stored, (ExtraFile){.use = USE_UNPACK, .to = ""});
    }
    return true;
}

static bool is_single(const FolderEntry *entry, uint64_t least_size) {
    return entry->stat.kind == OS_FILE && entry->stat.size >= least_size &&
           extra_file_name_valid(path_name(entry->path));
}

/* A power of two, so that it seldom moves when files come and go. */
static uint64_t least_single_size(const FolderEntries *entries) {
    for (uint64_t size = 0;; size = MAX(size * 2, KIB)) {
        size_t count = 0;
        for (size_t i = 0; i < entries->len && count <= SINGLE_FILES_MAX; i++)
            count += is_single(&entries->items[i], size);
        if (count <= SINGLE_FILES_MAX)
            return size;
    }
}

/* Leaves only folders and links in `entries`. */
static bool take_parts(const FolderPacker *packer, FolderEntries *entries, Err *err) {
    FolderEntries singles = {0}, grouped = {0}, rest = {0};
    uint64_t least_size = least_single_size(entries);
    for (const FolderEntry *entry = entries->items; entry != VEC_END(entries); entry++) {
        FolderEntries *list = is_single(entry, least_size)  ? &singles
                              : entry->stat.kind == OS_FILE ? &grouped
                                                            : &rest;
        VEC_PUSH(packer->scratch, list, *entry);
    }
    *entries = rest;
    return add_single_files(packer, &singles, err) && add_groups(packer, &grouped, err);
}

static bool check_is_not_around_cache(Arena *arena, const char *folder, const Cache *cache,
                                      Err *err) {
    if (!str_starts(str_from(cache->folder),
                    str_format(arena, "%s%s", folder, folder[1] ? "/" : "")))
        return true;
    err_set(err, ERR_INPUT, "the folder '%s' holds the download cache", folder);
    return err_hint(err, "name a folder within it, or move the cache with --cache-dir");
}

bool acquire_folder(const FileFetcher *fetcher, InputFile *input, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const RequestedFile *requested = input->requested;
    FolderPacker packer = {.arena = fetcher->arena,
                           .scratch = &scratch,
                           .cache = &fetcher->context->cache,
                           .folder = os_absolute_path(&scratch, requested->path),
                           .input = input};
    Selection selection = {.arena = &scratch,
                           .folder = packer.folder,
                           .label = requested->path,
                           .patterns = requested->patterns};
    /* A stated hash is that of the whole tar file. */
    bool has_parts = requested->to && !requested->as_one_tar && !requested->strip &&
                     !requested->sha256 && !requested->md5;
    FolderEntries entries;
    Download rest;
    if (!check_is_not_around_cache(&scratch, packer.folder, packer.cache, err))
        return false;
    if (!folder_list(&scratch, packer.folder, selection_rule(&selection), &entries, err) ||
        (!requested->as_one_tar && !check_weights(&packer, &entries, err)))
        return err_wrap(err, "%s", requested->path);
    packer.is_private = selection.has_private_file || os_is_private(packer.folder);
    if ((has_parts && !take_parts(&packer, &entries, err)) ||
        !store_tar(&packer, &entries, &rest, err))
        return err_wrap(err, "%s", requested->path);
    selection_report(&selection, packer.cache->console);
    input->secrets_left_out = selection.secrets_left_out;
    input->extra_file.folder = &requested->patterns;
    input->path = rest.path;
    input->package.size = rest.size;
    input->package.sha256 = rest.sha256;
    return true;
}

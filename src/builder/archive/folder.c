#include "builder/archive/folder.h"

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/os/dir.h"
#include "core/os/process.h"

#include <archive.h>
#include <archive_entry.h>

typedef struct {
    struct archive *archive;
    Sink out;
    bool sink_failed;
    Err *err;
} Packer;

static void packer_free(Packer *packer) {
    packer->sink_failed = true; /* freeing it would write the rest; archive_write_fail leaks */
    archive_write_free(packer->archive);
}

bool path_rule_keeps(PathRule rule, const char *path, OsKind kind) {
    return !rule.keeps || rule.keeps(rule.self, path, kind);
}

static la_ssize_t pass_on(struct archive *archive, void *self, const void *bytes, size_t len) {
    Packer *packer = self;
    (void)archive;
    packer->sink_failed =
        packer->sink_failed || !packer->out.write(packer->out.self, (Str){bytes, len}, packer->err);
    return packer->sink_failed ? -1 : (la_ssize_t)len;
}

static bool fail_archive(const Packer *packer) {
    return !packer->sink_failed && err_set(packer->err, ERR_OTHER, "packing failed: %s",
                                           str_from(archive_error_string(packer->archive)).ptr);
}

static bool write_content(void *self, Str bytes, Err *err) {
    const Packer *packer = self;
    (void)err;
    return archive_write_data(packer->archive, bytes.ptr, bytes.len) >= 0 || fail_archive(packer);
}

static bool write_header(const Packer *packer, const char *path, OsStat stat, const char *target) {
    struct archive_entry *entry = memory_check(archive_entry_new());
    archive_entry_set_pathname(entry, path);
    archive_entry_set_filetype(entry, target                 ? AE_IFLNK
                                      : stat.kind == OS_FILE ? AE_IFREG
                                                             : AE_IFDIR);
    archive_entry_set_perm(entry, stat.kind == OS_FILE && !stat.executable ? 0644 : 0755);
    archive_entry_set_size(entry, stat.kind == OS_FILE ? (la_int64_t)stat.size : 0);
    archive_entry_set_mtime(entry, FIXED_FILE_TIME, 0);
    archive_entry_set_symlink(entry, target);
    int result = archive_write_header(packer->archive, entry);
    archive_entry_free(entry);
    return result == ARCHIVE_OK || fail_archive(packer);
}

static bool check_entry(const char *path, OsKind kind, const char *target, Err *err) {
    if (kind == OS_SPECIAL || kind == OS_MISSING)
        err_set(err, ERR_INPUT, "'%s' is a device, a pipe or a socket, or cannot be read", path);
    else if (!path_check(path, err))
        err->kind = ERR_INPUT;
    else if (target && !path_check_link(path, target, err))
        err_set(err, ERR_INPUT, "the link '%s' leads out of the folder, to '%s'", path, target);
    else
        return true;
    return err_hint(err, target ? N_("remove the link, and add its target as a separate file")
                                : N_("rename it, or move it out of the folder"));
}

/* Windows has no executable bit, so there the content decides. */
static bool starts_as_program(const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    Source content;
    Str start;
    Err unreadable;
    return os_open_source(&scratch, path, &content, &unreadable) &&
           source_load(&scratch, content, 0, 4, &start, &unreadable) &&
           (str_starts(start, "#!") || str_is(start, "\177ELF"));
}

/* Hugging Face's cache keeps each file of REPO/snapshots/COMMIT as a link into REPO/blobs. */
static bool is_link_to_blob(Arena *arena, const char *folder, const char *path,
                            const char *target) {
    Str repository, rest;
    if (!target ||
        !str_cut(str_from(str_format(arena, "%s/", folder)), "/snapshots/", &repository, &rest))
        return false;
    const char *from_repository =
        str_format(arena, "snapshots/%s/%s/../%s", rest.ptr, path, target);
    return text_equal(path_parent(arena, path_tidy(arena, str_from(from_repository))), "blobs");
}

typedef struct {
    Arena *arena;
    const char *folder;
    FolderRule rule;
    FolderEntries *entries;
} FolderWalk;

static bool list_children(const FolderWalk *walk, const char *path, Err *err);

static bool list_entry(const FolderWalk *walk, const char *path, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const char *real = path_join(&scratch, walk->folder, path);
    FolderEntry entry = {.target = os_read_link(walk->arena, real), .stat = os_lstat(real)};
    FolderChoice choice = FOLDER_SKIP;
    if (is_link_to_blob(&scratch, walk->folder, path, entry.target) &&
        os_stat(real).kind != OS_DIRECTORY)
        entry = (FolderEntry){.stat = os_stat(real)};
    if (!walk->rule.choose(walk->rule.self, path, entry.stat, &choice, err))
        return false;
    if (choice != FOLDER_TAKE)
        return choice == FOLDER_SKIP || list_children(walk, path, err);
    if (os_is_windows() && entry.stat.kind == OS_FILE)
        entry.stat.executable = starts_as_program(real);
    if (walk->entries->len >= LIMIT_FILES)
        return err_set(err, ERR_INPUT, "it has more files than the limit of 5 million");
    if (!check_entry(path, entry.stat.kind, entry.target, err))
        return false;
    entry.path = str_copy(walk->arena, str_from(path));
    VEC_PUSH(walk->arena, walk->entries, entry);
    return entry.stat.kind == OS_FILE || entry.target || list_children(walk, path, err);
}

/* The limit on a path's length bounds the depth. */
static bool list_children(const FolderWalk *walk, const char *path, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    TextList names = {0};
    if (!os_list_dir(&scratch, path_join(&scratch, walk->folder, path), &names, err))
        return false;
    for (size_t i = 0; i < names.len; i++)
        if (!list_entry(walk, path_join(&scratch, path, names.items[i]), err))
            return false;
    return true;
}

bool folder_list(Arena *arena, const char *folder, FolderRule rule, FolderEntries *out, Err *err) {
    *out = (FolderEntries){0};
    return list_children(
        &(FolderWalk){.arena = arena, .folder = folder, .rule = rule, .entries = out}, "", err);
}

static bool pack_entry(Packer *packer, const char *folder, const FolderEntry *entry) {
    AUTO(arena_free) Arena scratch = {0};
    Source content;
    if (!write_header(packer, entry->path, entry->stat, entry->target))
        return false;
    if (entry->stat.kind != OS_FILE)
        return true;
    if (!os_open_source(&scratch, path_join(&scratch, folder, entry->path), &content, packer->err))
        return false;
    if (content.size != entry->stat.size)
        return err_set(packer->err, ERR_INPUT, "'%s' changed while it was being read", entry->path);
    return source_copy(content, (Sink){write_content, packer}, packer->err);
}

bool folder_write_tar(const char *folder, const FolderEntries *entries, Sink out, Err *err) {
    AUTO(packer_free)
    Packer packer = {.archive = memory_check(archive_write_new()), .out = out, .err = err};
    /* GNU's format takes names as bytes, whereas pax's would depend on the locale. */
    archive_write_set_format_gnutar(packer.archive);
    archive_write_set_bytes_per_block(packer.archive, 0);
    if (archive_write_open(packer.archive, &packer, NULL, pass_on, NULL) != ARCHIVE_OK)
        return fail_archive(&packer);
    for (size_t i = 0; i < entries->len; i++)
        if (!pack_entry(&packer, folder, &entries->items[i]))
            return false;
    return archive_write_close(packer.archive) == ARCHIVE_OK || fail_archive(&packer);
}

bool folder_pack(const char *folder, FolderRule rule, Sink out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    FolderEntries entries;
    return folder_list(&scratch, folder, rule, &entries, err) &&
           folder_write_tar(folder, &entries, out, err);
}

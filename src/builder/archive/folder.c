#include "builder/archive/folder.h"

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/os/dir.h"
#include "core/os/process.h"

#include <archive.h>
#include <archive_entry.h>

typedef struct {
    struct archive *archive;
    const char *folder;
    FolderRule rule;
    Sink out;
    uint64_t count;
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

static bool check_entry(Packer *packer, const char *path, OsKind kind, const char *target) {
    Err *err = packer->err;
    if (++packer->count > LIMIT_FILES)
        return err_set(err, ERR_INPUT, "it has more files than the limit of 5 million");
    if (kind == OS_SPECIAL || kind == OS_MISSING)
        err_set(err, ERR_INPUT, "'%s' is a device, a pipe or a socket, or cannot be read", path);
    else if (!path_check(path, err))
        err->kind = ERR_INPUT;
    else if (target && !path_check_link(path, target, err))
        err_set(err, ERR_INPUT, "the link '%s' leads out of the folder, to '%s'", path, target);
    else
        return true;
    return err_hint(err, target ? "remove the link, and name what it leads to as a file of its own"
                                : "rename it, or move it out of the folder");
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

static bool pack_children(Packer *packer, const char *path);

static bool pack_entry(Packer *packer, const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    const char *real = path_join(&scratch, packer->folder, path);
    const char *target = os_read_link(&scratch, real);
    OsStat stat = os_lstat(real);
    Source content;
    FolderChoice choice = FOLDER_SKIP;
    if (!packer->rule.choose(packer->rule.self, path, stat, &choice, packer->err))
        return false;
    if (choice != FOLDER_TAKE)
        return choice == FOLDER_SKIP || pack_children(packer, path);
    if (os_is_windows() && stat.kind == OS_FILE)
        stat.executable = starts_as_program(real);
    if (!check_entry(packer, path, stat.kind, target) || !write_header(packer, path, stat, target))
        return false;
    if (stat.kind != OS_FILE)
        return target || pack_children(packer, path);
    return os_open_source(&scratch, real, &content, packer->err) &&
           (content.size == stat.size ||
            err_set(packer->err, ERR_INPUT, "'%s' changed while it was being read", path)) &&
           source_copy(content, (Sink){write_content, packer}, packer->err);
}

/* The limit on a path's length bounds the depth. */
static bool pack_children(Packer *packer, const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    TextList names = {0};
    if (!os_list_dir(&scratch, path_join(&scratch, packer->folder, path), &names, packer->err))
        return false;
    for (size_t i = 0; i < names.len; i++)
        if (!pack_entry(packer, path_join(&scratch, path, names.items[i])))
            return false;
    return true;
}

bool folder_pack(const char *folder, FolderRule rule, Sink out, Err *err) {
    AUTO(packer_free)
    Packer packer = {.archive = memory_check(archive_write_new()),
                     .folder = folder,
                     .rule = rule,
                     .out = out,
                     .err = err};
    /* GNU's format takes names as bytes, whereas pax's would depend on the locale. */
    archive_write_set_format_gnutar(packer.archive);
    archive_write_set_bytes_per_block(packer.archive, 0);
    if (archive_write_open(packer.archive, &packer, NULL, pass_on, NULL) != ARCHIVE_OK)
        return fail_archive(&packer);
    return pack_children(&packer, "") &&
           (archive_write_close(packer.archive) == ARCHIVE_OK || fail_archive(&packer));
}

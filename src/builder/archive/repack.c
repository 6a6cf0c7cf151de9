#include "builder/archive/repack.h"

#include "builder/archive/entry_names.h"
#include "builder/archive/library_reader.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/os/child.h"
#include "core/os/dir.h"

TextList repack_list(Arena *arena, Source archive) {
    Err unreadable;
    AUTO(library_reader_free) LibraryReader from = {.source = archive, .err = &unreadable};
    TextList paths = {0};
    struct archive_entry *entry = NULL;
    for (bool open = library_reader_open(&from, UNPACK_7Z_OR_ZIP);
         open && paths.len < LIMIT_FILES && library_reader_next(&from, &entry) && entry;)
        list_add(arena, &paths, library_reader_path(arena, entry));
    return paths;
}

/* A wrong checksum is only a warning to libarchive, and it is how a filter that it passed over or
 * got wrong shows. */
static bool write_file(LibraryReader *from, const OsStage *stage, const char *path,
                       struct archive_entry *entry) {
    AUTO(os_file_close) OsFile file = {0};
    OsMode mode = archive_entry_perm(entry) & 0100 ? OS_MODE_EXECUTABLE : OS_MODE_PLAIN;
    if (!os_stage_file(stage, path, mode, &file, from->err))
        return false;
    for (la_int64_t written = 0;;) {
        const void *bytes = NULL;
        size_t len = 0;
        la_int64_t offset = 0;
        int result = archive_read_data_block(from->archive, &bytes, &len, &offset);
        if (result == ARCHIVE_EOF && written == archive_entry_size(entry))
            return os_file_finish(&file, from->err);
        if (result != ARCHIVE_OK)
            return library_reader_fail(from);
        if (!os_file_write(&file, (Str){bytes, len}, from->err))
            return false;
        written += (la_int64_t)len;
    }
}

static bool unpack_by_library(Source archive, PathRule rule, const OsStage *stage, Err *err) {
    AUTO(library_reader_free) LibraryReader from = {.source = archive, .err = err};
    AUTO(arena_free) Arena scratch = {0};
    TextList links = {0}; /* each path, and then its target */
    struct archive_entry *entry = NULL;
    if (!library_reader_open(&from, UNPACK_7Z_OR_ZIP))
        return false;
    while (library_reader_next(&from, &entry)) {
        for (size_t i = 0; !entry && i < links.len; i += 2)
            if (!os_stage_link(stage, links.items[i], links.items[i + 1], err))
                return false;
        if (!entry)
            return true;
        const char *path = library_reader_path(&scratch, entry),
                   *target = entry_name(&scratch, entry, ENTRY_SYMLINK);
        OsKind kind = archive_entry_filetype(entry) == AE_IFDIR ? OS_DIRECTORY
                      : target                                  ? OS_LINK
                                                                : OS_FILE;
        if (text_equal(path, ".") || !path_rule_keeps(rule, path, kind))
            continue;
        if (!path_check(path, err) || (kind == OS_DIRECTORY && !os_stage_dir(stage, path, err)) ||
            (kind == OS_FILE && !write_file(&from, stage, path, entry)))
            return false;
        if (kind == OS_LINK)
            list_add_all(&scratch, &links, &LIST_OF(path, str_copy(&scratch, str_from(target))));
    }
    return false;
}

static const char *find_seven_zip(Arena *arena) {
    static const char *const names[] = {"7zz", "7z", "7za", "7zr"};
    const char *program = NULL;
    for (size_t i = 0; !program && i < COUNT(names); i++)
        program = os_find_program(arena, names[i]);
    return program;
}

/* `err` holds libarchive's reason. */
static bool unpack_by_program(const BuilderContext *context, const char *path, const char *folder,
                              Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const char *program = find_seven_zip(&scratch);
    const char *reason = str_copy(&scratch, str_trim(str_from(err->text)));
    OsOutcome outcome;
    if (!program) {
        err_set(err, ERR_OTHER, "libarchive cannot decode it (%s), and PATH has no 7z program",
                reason);
        return err_hint(err, "install 7-Zip, which Debian and Ubuntu call 7zip or p7zip-full");
    }
    console_note(context->console,
                 "libarchive cannot decode an archive (%s), so %s is used instead", reason,
                 program);
    /* With a password given, it does not ask for one. */
    OsCommand command = {.argv = LIST_OF(program, "x", "-y", "-bd", "-bso0", "-pnone",
                                         str_format(&scratch, "-o%s", folder), "--", path),
                         .variables = LIST_OF("LC_ALL=C.UTF-8")};
    if (!os_run(&scratch, &command, &outcome, err))
        return false;
    if (outcome.succeeded)
        return true;
    err_set(err, ERR_INTEGRITY, "neither libarchive (%s) nor %s can unpack it:\n%.*s", reason,
            program, STR_ARG(str_head(str_trim(outcome.output), 600)));
    return err_hint(err, "if it has a password, unpack it yourself and name the folder; otherwise "
                         "download or copy it again");
}

static bool follow_path_rule(void *rule, const char *path, OsStat stat, FolderChoice *out,
                             Err *err) {
    (void)err;
    *out = path_rule_keeps(*(const PathRule *)rule, path, stat.kind) ? FOLDER_TAKE : FOLDER_SKIP;
    return true;
}

bool repack_as_tar(const BuilderContext *context, RepackSource foreign, PathRule rule, Sink out,
                   Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(os_stage_discard) OsStage stage = {0};
    const char *work = NULL;
    if (!cache_work_folder(&context->cache, &scratch, &work, err) ||
        !os_stage_begin(&stage, path_join(&scratch, work, "by-library"), OS_STAGE_NEW, err))
        return false;
    if (unpack_by_library(foreign.archive, rule, &stage, err))
        return folder_pack(stage.path, (FolderRule){follow_path_rule, &rule}, out, err);
    os_stage_discard(&stage);
    const char *folder = path_join(&scratch, work, "by-program");
    return err->kind == ERR_UNFIT && unpack_by_program(context, foreign.path, folder, err) &&
           folder_pack(folder, (FolderRule){follow_path_rule, &rule}, out, err);
}

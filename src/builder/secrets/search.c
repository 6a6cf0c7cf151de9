#include "builder/secrets/search.h"

#include "builder/archive/folder.h"
#include "builder/archive/library_reader.h"
#include "builder/cache/entry.h"
#include "core/os/thread.h"

/* Raise it when the rules change, so that files which passed before are looked at again. */
#define RULES "1"
/* In an archive that goes along whole, a key is a small file, and the rest may be huge. */
#define KEY_FILE_BYTES_MAX (64 * KIB)
#define CHUNK_BYTES (64 * KIB)

/* An archive in an archive in a folder. */
#define NESTING_MAX 3

/* An archive that someone else made often has settings with logins, and keys for its tests. */
typedef enum { SEARCH_SIGNING_KEYS, SEARCH_KEY_FILES, SEARCH_EVERY_KIND } SearchScope;

static Str read_entry(LibraryReader *from, uint64_t most, Buf *content) {
    content->len = 0;
    for (la_ssize_t got = 1; got > 0 && content->len < most;) {
        got = archive_read_data(from->archive, buf_extend(content, CHUNK_BYTES), CHUNK_BYTES);
        content->len -= CHUNK_BYTES - (size_t)MAX(got, 0);
    }
    return buf_str(content);
}

/* A name in another encoding than UTF-8 is only a warning, and must not end the search. */
static bool next_entry(LibraryReader *from, struct archive_entry **entry) {
    int result = archive_read_next_header(from->archive, entry);
    return result == ARCHIVE_OK || result == ARCHIVE_WARN;
}

/* Starting libarchive for each of a million pictures would take long. */
static bool may_be_archive(Str start) {
    return str_starts(start, "PK") || str_starts(start, "7z") || str_starts(start, "BZh") ||
           str_starts(start, "\x1f\x8b") || str_starts(start, "\3757zXZ") ||
           str_starts(start, "\x28\xb5\x2f\xfd") || str_starts(str_skip(start, 257), "ustar");
}

static bool is_in_scope(SearchScope scope, Secret secret) {
    Str path = str_from(secret.path);
    if (scope == SEARCH_EVERY_KIND || secret.kind == SECRET_SIGNING_KEY)
        return secret.kind != SECRET_NONE;
    return scope == SEARCH_KEY_FILES && !str_has(path, "test") && !str_ends(path, ".py") &&
           (secret.kind == SECRET_PRIVATE_KEY || secret.kind == SECRET_CREDENTIALS ||
            secret.kind == SECRET_IN_ARCHIVE);
}

static SecretKind examine(const char *path, Str start, Source whole, size_t depth);

/* What is no archive, or is damaged, ends the search. */
static Secrets search_archive(Arena *arena, Source archive, SearchScope scope, size_t depth) {
    Err unreadable;
    AUTO(library_reader_free) LibraryReader from = {.source = archive, .err = &unreadable};
    AUTO(buf_free) Buf content = {0};
    Secrets found = {0};
    struct archive_entry *entry = NULL;
    uint64_t most = scope == SEARCH_EVERY_KIND ? SECRET_BYTES_READ : KEY_FILE_BYTES_MAX;
    for (bool open = library_reader_open(&from, UNPACK_ANY); open && next_entry(&from, &entry);) {
        AUTO(arena_free) Arena scratch = {0};
        if (archive_entry_filetype(entry) != AE_IFREG ||
            (scope != SEARCH_EVERY_KIND && (uint64_t)archive_entry_size(entry) > most))
            continue;
        const char *path = library_reader_path(&scratch, entry);
        Str start = read_entry(&from, most, &content);
        SecretKind kind = examine(path, start, source_over(&start), depth + 1);
        if (is_in_scope(scope, (Secret){path, kind}))
            VEC_PUSH(arena, &found, (Secret){str_copy(arena, str_from(path)), kind});
    }
    return found;
}

static SecretKind examine(const char *path, Str start, Source whole, size_t depth) {
    AUTO(arena_free) Arena scratch = {0};
    SecretKind kind = secret_kind(path, start);
    if (depth == NESTING_MAX || !may_be_archive(start))
        return kind;
    Secrets inside = search_archive(&scratch, whole, SEARCH_KEY_FILES, depth);
    for (size_t i = 0; i < inside.len && kind != SECRET_SIGNING_KEY; i++)
        kind = inside.items[i].kind == SECRET_SIGNING_KEY ? SECRET_SIGNING_KEY : SECRET_IN_ARCHIVE;
    return kind;
}

bool secret_of_file(const char *path, const char *shown, SecretDepth depth, SecretKind *out,
                    Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Source file;
    Str start;
    if (!os_open_source(&scratch, path, &file, err) ||
        !source_load(&scratch, file, 0, MIN(file.size, SECRET_BYTES_READ), &start, err))
        return false;
    *out = examine(shown, start, depth == SECRET_IN_WHOLE ? file : source_over(&start), 0);
    return os_keep_going(err);
}

bool secrets_in_wheel(Arena *arena, const char *path, Secrets *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Source wheel;
    if (!os_open_source(&scratch, path, &wheel, err))
        return false;
    *out = search_archive(arena, wheel, SEARCH_EVERY_KIND, 0);
    return os_keep_going(err);
}

bool secret_fail_signing_key(const char *name, Err *err) {
    err_set(err, ERR_INPUT,
            "%s holds a secret signing key, and anyone who has that can sign bundles as you", name);
    return err_hint(err, "leave it out; other machines need only the public key, the .pub file");
}

/* A lock need not say that a file is a packed folder, but no other tar file has our time. */
static bool is_packed_folder(Source file) {
    Err other;
    AUTO(library_reader_free) LibraryReader from = {.source = file, .err = &other};
    struct archive_entry *entry = NULL;
    return library_reader_open(&from, UNPACK_ANY) && next_entry(&from, &entry) &&
           archive_format(from.archive) == ARCHIVE_FORMAT_TAR_GNUTAR &&
           archive_entry_mtime(entry) == FIXED_FILE_TIME;
}

static bool fail_locked_secrets(Arena *arena, const LockedPackage *package, const Secrets *secrets,
                                Err *err) {
    TextList lines = {0};
    for (size_t i = 0; i < secrets->len; i++)
        list_add(arena, &lines,
                 msg_format(arena, "%s: %s", secrets->items[i].path,
                            secret_reason(secrets->items[i].kind)));
    err_set(err, ERR_INPUT, "the lock's %s was made from a folder that holds secrets:\n  %s",
            package->file, msg_join_some(arena, lines, 20, "\n  "));
    return err_hint(err, "lock again from the recipe, which leaves them out; and replace these "
                         "secrets if you gave an earlier bundle to anyone");
}

bool secrets_check_package(const Cache *cache, const LockedPackage *package, const char *path,
                           Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    bool is_named_wheel = package->kind == PACKAGE_WHEEL &&
                          text_equal(package->source, SOURCE_DIRECT) &&
                          (package->built || !package->address);
    Source file;
    Str passed;
    if (package->kind != PACKAGE_FILE && !is_named_wheel)
        return true;
    if (!os_open_source(&scratch, path, &file, err))
        return false;
    bool is_from_folder = package->extra_file ? !package->extra_file->folder && !package->address &&
                                                    is_packed_folder(file)
                                              : package_is_users_own(package);
    const char *key = str_format(&scratch, "no secret " RULES " %d %s", is_from_folder,
                                 digest_hex(package->sha256).text);
    if (cache_entry_load(&scratch, cache, key, &passed))
        return true;
    Secrets found =
        search_archive(&scratch, file, is_from_folder ? SEARCH_EVERY_KIND : SEARCH_SIGNING_KEYS, 0);
    if (!os_keep_going(err))
        return false;
    if (found.len > 0)
        return is_from_folder
                   ? fail_locked_secrets(&scratch, package, &found, err)
                   : secret_fail_signing_key(
                         msg_format(&scratch, "'%s' in %s", found.items[0].path, package->file),
                         err);
    cache_entry_store(cache, key, STR(""));
    return true;
}

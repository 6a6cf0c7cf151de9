#include "builder/sources/files/acquire.h"

#include "builder/archive/archive_index.h"
#include "builder/cache/named_hash.h"
#include "builder/secrets/search.h"
#include "builder/sources/files/selection.h"
#include "core/base/path.h"
#include "core/base/url.h"
#include "core/filetype/known_hash.h"
#include "core/os/access.h"

const char *cargo_diagnose(Arena *arena, Source file, uint64_t size) {
    Flaw flaw = flaw_find(arena, file, size, true);
    return flaw.kind ? flaw.reason : "differs from the original";
}

void given_set_role(Given *given, const Original *original) {
    static const char *const licenses[CARGO_ROLE_COUNT] = {
        [ROLE_TOOLKIT] = "NVIDIA CUDA Toolkit EULA",
        [ROLE_COMPONENT] = "NVIDIA CUDA Toolkit EULA",
        [ROLE_CUDNN] = "NVIDIA cuDNN Software License Agreement",
        [ROLE_DRIVER] = "NVIDIA Driver License Agreement"};
    given->pin.kind = PIN_INSTALLER;
    given->pin.name = original->name;
    given->pin.version = original->version;
    given->pin.license = licenses[original->role];
    given->cargo.role = original->role;
    given->cargo.cuda = original->cuda;
    given->cargo.driver = original->role == ROLE_DRIVER ? original->version : given->cargo.driver;
    given->platform = original->platform;
}

static void take_original(Arena *arena, const Original *original, Given *given) {
    given_set_role(given, original);
    given->pin.file = original->file;
    given->pin.source = SOURCE_NVIDIA;
    given->pin.address = url_public(arena, original->url);
    given->cargo.verified = original->has_sha256;
    if (original->role == ROLE_TOOLKIT)
        given->cargo.driver = driver_of_toolkit_name(arena, original->file);
}

const char *given_label(Arena *arena, const Given *given) {
    return original_label(arena, &(Original){given->cargo.role, given->pin.name, given->pin.version,
                                             given->cargo.cuda, given->platform});
}

Pin given_pin(Arena *arena, const Given *given) {
    Cargo *cargo = ARENA_NEW(arena, Cargo, 1);
    Pin pin = given->pin;
    *cargo = given->cargo;
    pin.cargo = cargo;
    return pin;
}

/* An address that an earlier lock has is held to the bytes that it gave then. */
static bool hold_to_kept(const Bringer *bringer, const char *address, Download *download) {
    for (size_t i = 0; address && !download->has_sha256 && i < bringer->kept.len; i++) {
        const Pin *kept = &bringer->kept.items[i];
        if (text_equal(kept->address, address)) {
            download->has_sha256 = true;
            download->sha256 = kept->sha256;
            download->size = kept->size;
            return true;
        }
    }
    return false;
}

/* `address` is NULL where an earlier lock has no say. `way_out` becomes the hint. */
static bool fetch(const Bringer *bringer, const char *address, Download *download,
                  const char *way_out, Err *err) {
    bool is_kept = hold_to_kept(bringer, address, download);
    download->http = bringer->network->indexes.http;
    download->diagnose = cargo_diagnose;
    if (cache_fetch(&bringer->network->cache, bringer->arena, &(Downloads){download, 1}, err))
        return true;
    return err_hint(
        err, "%s",
        is_kept && err->kind == ERR_INTEGRITY
            ? "it has changed since it was locked; to take it as it is now, add --upgrade"
            : way_out);
}

static void take_download(const Download *download, Given *given) {
    given->path = download->path;
    given->pin.size = download->size;
    given->pin.sha256 = download->sha256;
}

static bool check_no_flaw(const Given *given, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Source content;
    if (!os_open_source(&scratch, given->path, &content, err))
        return false;
    Flaw flaw = flaw_find(&scratch, content, 0, false);
    return !flaw.kind || flaw_fail(flaw, given->name, err);
}

bool bring_original_now(const Bringer *bringer, const Original *original, Given *out, Err *err) {
    Download download = {.name = original->file,
                         .urls = nvidia_urls(bringer->arena, bringer->network, original->url),
                         .has_sha256 = original->has_sha256,
                         .sha256 = original->sha256,
                         .size = original->size};
    *out = (Given){.name = original->file};
    take_original(bringer->arena, original, out);
    const char *way_out =
        str_format(bringer->arena,
                   "get %s another way and give it with --file, or name a mirror with --nvidia-url",
                   url_shown(bringer->arena, original->url));
    if (!fetch(bringer, out->pin.address, &download, way_out, err))
        return false;
    take_download(&download, out);
    return original->has_sha256 || check_no_flaw(out, err);
}

const Pin *bringer_kept(const Bringer *bringer, const Original *original) {
    for (size_t i = 0; i < bringer->kept.len; i++) {
        const Pin *kept = &bringer->kept.items[i];
        if (original->has_sha256 ? digest_equal(kept->sha256, original->sha256)
                                 : text_equal(kept->file, original->file))
            return kept;
    }
    return NULL;
}

bool bring_original(const Bringer *bringer, const Original *original, Given *out, Err *err) {
    const Pin *kept = bringer_kept(bringer, original);
    uint64_t size = kept ? kept->size : original->size;
    if (bringer->network && (!original->has_sha256 || !size))
        return bring_original_now(bringer, original, out, err);
    *out = (Given){.name = original->file, .pin = {.size = size, .sha256 = original->sha256}};
    take_original(bringer->arena, original, out);
    return true;
}

/* A file that is named by itself is wanted, whatever other secret it holds. */
static bool check_no_signing_key(const char *path, const char *name, Err *err) {
    SecretKind secret = SECRET_NONE;
    return secret_of_file(path, name, SECRET_IN_START, &secret, err) &&
           (secret != SECRET_SIGNING_KEY || secret_fail_signing_key(name, err));
}

static bool bring_url(const Bringer *bringer, Given *given, Err *err) {
    const FileWant *want = given->want;
    const Original *namesake = original_with_name(bringer->originals, given->name);
    Download download = {.name = given->name};
    list_add(bringer->arena, &download.urls, want->url);
    download.has_sha256 = want->sha256 && digest_parse(str_from(want->sha256), &download.sha256);
    if (!want->sha256 && namesake && namesake->has_sha256)
        download =
            (Download){given->name, NULL, download.urls, true, namesake->sha256, namesake->size};
    given->pin.address = url_public(bringer->arena, want->url);
    download.is_private = !text_equal(given->pin.address, want->url);
    if (!fetch(bringer, want->md5 ? NULL : given->pin.address, &download,
               "check the address, or download the file yourself and name that copy", err))
        return false;
    take_download(&download, given);
    return check_no_signing_key(given->path, given->name, err);
}

static bool bring_folder(const Bringer *bringer, Given *given, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(os_temp_discard) OsTemp tar = {0};
    const Cache *cache = &bringer->network->cache;
    const char *work = NULL, *folder = os_absolute_path(&scratch, given->want->path);
    Download packed = {0};
    if (str_starts(str_from(cache->folder),
                   str_format(&scratch, "%s%s", folder, folder[1] ? "/" : ""))) {
        err_set(err, ERR_INPUT, "the folder '%s' holds the download cache", folder);
        return err_hint(err, "name a folder within it, or move the cache with --cache-dir");
    }
    if (!cache_work_folder(cache, &scratch, &work, err))
        return false;
    const char *path = path_join(&scratch, work, "folder.tar");
    Selection selection = {&scratch, folder, given->want->path, given->want->patterns};
    if (!os_temp_open(&tar, path, OS_MODE_PLAIN, err) ||
        !folder_pack(folder, selection_rule(&selection), os_file_sink(&tar.file), err))
        return err_wrap(err, "%s", given->want->path);
    packed.is_private = selection.has_private_file || os_is_private(folder);
    if (!os_temp_commit(&tar, err) || !cache_adopt(cache, bringer->arena, path, &packed, err))
        return false;
    selection_report(&selection, cache->console);
    given->secrets_left_out = selection.secrets_left_out;
    given->cargo.folder = &given->want->patterns;
    take_download(&packed, given);
    return true;
}

static bool bring_path(const Bringer *bringer, Given *given, Err *err) {
    const char *path = given->want->path;
    Download copy = {.name = given->name, .is_private = os_is_private(path)};
    if (os_stat(path).kind == OS_FILE && !check_no_signing_key(path, path, err))
        return false;
    given->cargo.executable = given->want->to && !given->want->unpack && os_stat(path).executable;
    if (!cache_copy_in(&bringer->network->cache, bringer->arena, path, &copy, err))
        return err->kind == ERR_INPUT &&
               err_hint(err, "check the path; in a recipe it starts from the recipe's folder");
    take_download(&copy, given);
    return true;
}

static bool check_stated(const Given *given, Source content, const char *algorithm,
                         const char *stated, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    DigestText known = digest_hex(given->pin.sha256);
    const char *actual = known.text;
    if (stated && !text_equal(algorithm, "sha256") &&
        !hash_named(&scratch, algorithm, content, &actual, err))
        return false;
    if (!stated || text_equal(actual, stated))
        return true;
    Flaw flaw = flaw_find(&scratch, content, 0, true);
    err_set(err, ERR_INTEGRITY, "%s has the %s %s, not the stated %s%s%s", given->name, algorithm,
            actual, stated, flaw.kind ? ", and " : "", flaw.kind ? flaw.reason : "");
    return err_hint(err,
                    "download or copy it again; if it was meant to change, state the new hash");
}

static bool is_named_as_binary(Arena *arena, const char *name) {
    static const char *const endings[] = {".zip", ".tar", ".tgz", ".gz",  ".xz",  ".txz",
                                          ".bz2", ".zst", ".7z",  ".run", ".exe", ".deb",
                                          ".rpm", ".npz", ".h5",  ".pt",  ".pth"};
    for (size_t i = 0; i < COUNT(endings); i++)
        if (str_ends(str_from(str_lower(arena, str_from(name))), endings[i]))
            return true;
    return false;
}

static bool check_content(const Bringer *bringer, bool is_folder, Given *given, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const FileWant *want = given->want;
    const Original *original = NULL;
    Source content;
    if (!os_open_source(&scratch, given->path, &content, err) ||
        (!is_folder &&
         !vet_file(bringer->originals, given->name, content, given->pin.sha256, &original, err)) ||
        !check_stated(given, content, "sha256", want->sha256, err) ||
        !check_stated(given, content, "md5", want->md5, err))
        return false;
    if (original)
        take_original(bringer->arena, original, given);
    /* A stated hash says that these are the bytes which the user wants, whatever they look like. */
    return original || want->sha256 || want->md5 || !is_named_as_binary(&scratch, given->name) ||
           check_no_flaw(given, err);
}

static void place(Arena *arena, bool is_folder, Given *given) {
    const FileWant *want = given->want;
    Cargo *cargo = &given->cargo;
    Str to = str_from(want->to);
    bool names_folder = str_eat_end(&to, "/") || to.len == 0;
    given->is_free = !want->to && !want->carry && !is_folder;
    if (!want->to)
        return;
    cargo->use = want->unpack || is_folder ? USE_UNPACK : USE_COPY;
    cargo->strip = want->strip;
    cargo->to = path_join(arena, str_copy(arena, to),
                          cargo->use == USE_COPY && names_folder ? given->name : "");
}

bool bring_wanted(const Bringer *bringer, const FileWant *want, Given *out, Err *err) {
    Arena *arena = bringer->arena;
    bool is_folder = want->path && os_stat(want->path).kind == OS_DIRECTORY;
    const char *name =
        want->url   ? url_file_name(arena, want->url)
        : is_folder ? str_format(arena, "%s.tar", path_name(os_absolute_path(arena, want->path)))
                    : path_name(want->path);
    *out = (Given){
        want, name,
        .pin = {
            .kind = PIN_FILE, .name = name, .version = "", .file = name, .source = SOURCE_DIRECT}};
    if (!cargo_name_valid(name)) {
        err_set(err, ERR_INPUT, "'%s' cannot be the name of a file in a bundle", name);
        return err_hint(err, "name a file, in up to 240 bytes of UTF-8 with no backslash");
    }
    if (!is_folder && want->patterns.exclude.len + want->patterns.include.len > 0 &&
        (want->url || os_stat(want->path).kind != OS_MISSING)) {
        err_set(err, ERR_INPUT, "'exclude' and 'include' are for a folder, and %s is a file", name);
        return err_hint(err, "remove them, or unpack the file and name the folder");
    }
    place(arena, is_folder, out);
    return (want->url   ? bring_url
            : is_folder ? bring_folder
                        : bring_path)(bringer, out, err) &&
           check_content(bringer, is_folder, out, err);
}

#include "builder/sources/files/acquire.h"

#include "builder/archive/archive_index.h"
#include "builder/cache/local_files.h"
#include "builder/cache/named_hash.h"
#include "builder/secrets/search.h"
#include "builder/sources/files/folder_parts.h"
#include "core/base/path.h"
#include "core/base/url.h"
#include "core/filetype/known_hash.h"
#include "core/filetype/weights.h"
#include "core/os/access.h"

const char *diagnose_download(Arena *arena, Source file, uint64_t size) {
    FileFault fault = file_diagnose(arena, file, size, true);
    return fault.kind ? fault.reason : N_("differs from the original");
}

void input_file_set_role(InputFile *input, const NvidiaFile *nvidia_file) {
    static const char *const licenses[NVIDIA_ROLE_COUNT] = {
        [ROLE_TOOLKIT] = "NVIDIA CUDA Toolkit EULA",
        [ROLE_COMPONENT] = "NVIDIA CUDA Toolkit EULA",
        [ROLE_CUDNN] = "NVIDIA cuDNN Software License Agreement",
        [ROLE_DRIVER] = "NVIDIA Driver License Agreement"};
    input->package.kind = PACKAGE_INSTALLER;
    input->package.name = nvidia_file->name;
    input->package.version = nvidia_file->version;
    input->package.license = licenses[nvidia_file->role];
    input->extra_file.role = nvidia_file->role;
    input->extra_file.cuda = nvidia_file->cuda;
    input->extra_file.driver =
        nvidia_file->role == ROLE_DRIVER ? nvidia_file->version : input->extra_file.driver;
    input->platform = nvidia_file->platform;
}

static void take_nvidia_file(Arena *arena, const NvidiaFile *nvidia_file, InputFile *input) {
    input_file_set_role(input, nvidia_file);
    input->package.file = nvidia_file->file;
    input->package.source = SOURCE_NVIDIA;
    input->package.address = url_public(arena, nvidia_file->url);
    input->extra_file.verified = nvidia_file->has_sha256;
    if (nvidia_file->role == ROLE_TOOLKIT)
        input->extra_file.driver = driver_of_toolkit_name(arena, nvidia_file->file);
}

const char *input_file_label(Arena *arena, const InputFile *input) {
    return nvidia_file_label(arena, &(NvidiaFile){.role = input->extra_file.role,
                                                  .name = input->package.name,
                                                  .version = input->package.version,
                                                  .cuda = input->extra_file.cuda,
                                                  .platform = input->platform});
}

LockedPackage input_file_lock_entry(Arena *arena, const InputFile *input) {
    ExtraFile *extra_file = ARENA_NEW(arena, ExtraFile, 1);
    LockedPackage package = input->package;
    *extra_file = input->extra_file;
    package.extra_file = extra_file;
    return package;
}

LockedPackage input_file_part_entry(Arena *arena, const InputFile *input, size_t index) {
    InputFile part = {.package = input->parts.items[index],
                      .extra_file = *input->parts.items[index].extra_file};
    part.extra_file.to = path_join(arena, input->extra_file.to, part.extra_file.to);
    return input_file_lock_entry(arena, &part);
}

/* An address that an earlier lock has is held to the bytes that it gave then. */
static bool hold_to_kept(const FileFetcher *fetcher, const char *address, Download *download) {
    for (size_t i = 0; address && !download->has_sha256 && i < fetcher->kept.len; i++) {
        const LockedPackage *kept = &fetcher->kept.items[i];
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
static bool fetch(const FileFetcher *fetcher, const char *address, Download *download,
                  const char *way_out, Err *err) {
    bool is_kept = hold_to_kept(fetcher, address, download);
    download->http = fetcher->context->network.indexes.http;
    download->diagnose = diagnose_download;
    if (cache_fetch(&fetcher->context->cache, fetcher->arena, &(Downloads){download, 1}, err))
        return true;
    return err_hint(
        err, "%s",
        is_kept && err->kind == ERR_INTEGRITY
            ? N_("it has changed since it was locked; to use it as it is now, add --upgrade")
            : way_out);
}

static void take_download(const Download *download, InputFile *input) {
    input->path = download->path;
    input->package.size = download->size;
    input->package.sha256 = download->sha256;
}

static bool check_no_file_fault(const InputFile *input, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Source content;
    if (!os_open_source(&scratch, input->path, &content, err))
        return false;
    FileFault fault = file_diagnose(&scratch, content, 0, false);
    return !fault.kind || file_fault_fail(fault, input->name, err);
}

bool download_nvidia_file(const FileFetcher *fetcher, const NvidiaFile *nvidia_file, InputFile *out,
                          Err *err) {
    Download download = {
        .name = nvidia_file->file,
        .urls = nvidia_urls(fetcher->arena, &fetcher->context->network, nvidia_file->url),
        .has_sha256 = nvidia_file->has_sha256,
        .sha256 = nvidia_file->sha256,
        .size = nvidia_file->size};
    *out = (InputFile){.name = nvidia_file->file};
    take_nvidia_file(fetcher->arena, nvidia_file, out);
    const char *way_out =
        msg_format(fetcher->arena,
                   "get %s another way and give it with --file, or name a mirror with --nvidia-url",
                   url_shown(fetcher->arena, nvidia_file->url));
    if (!fetch(fetcher, out->package.address, &download, way_out, err))
        return false;
    take_download(&download, out);
    return nvidia_file->has_sha256 || check_no_file_fault(out, err);
}

const LockedPackage *file_fetcher_kept(const FileFetcher *fetcher, const NvidiaFile *nvidia_file) {
    for (size_t i = 0; i < fetcher->kept.len; i++) {
        const LockedPackage *kept = &fetcher->kept.items[i];
        if (nvidia_file->has_sha256 ? digest_equal(kept->sha256, nvidia_file->sha256)
                                    : text_equal(kept->file, nvidia_file->file))
            return kept;
    }
    return NULL;
}

bool acquire_nvidia_file(const FileFetcher *fetcher, const NvidiaFile *nvidia_file, InputFile *out,
                         Err *err) {
    const LockedPackage *kept = file_fetcher_kept(fetcher, nvidia_file);
    uint64_t size = kept ? kept->size : nvidia_file->size;
    if (fetcher->context && (!nvidia_file->has_sha256 || !size))
        return download_nvidia_file(fetcher, nvidia_file, out, err);
    *out = (InputFile){.name = nvidia_file->file,
                       .package = {.size = size, .sha256 = nvidia_file->sha256}};
    take_nvidia_file(fetcher->arena, nvidia_file, out);
    return true;
}

/* A file that is named by itself is wanted, whatever other secret it holds. */
static bool check_no_signing_key(const char *path, const char *name, Err *err) {
    SecretKind secret = SECRET_NONE;
    return secret_of_file(path, name, SECRET_IN_START, &secret, err) &&
           (secret != SECRET_SIGNING_KEY || secret_fail_signing_key(name, err));
}

static bool acquire_url(const FileFetcher *fetcher, InputFile *input, Err *err) {
    const RequestedFile *requested = input->requested;
    const NvidiaFile *namesake = nvidia_file_with_name(fetcher->nvidia_files, input->name);
    Download download = {.name = input->name};
    list_add(fetcher->arena, &download.urls, requested->url);
    download.has_sha256 =
        requested->sha256 && digest_parse(str_from(requested->sha256), &download.sha256);
    if (!requested->sha256 && namesake && namesake->has_sha256)
        download = (Download){.name = input->name,
                              .http = NULL,
                              .urls = download.urls,
                              .has_sha256 = true,
                              .sha256 = namesake->sha256,
                              .size = namesake->size};
    input->package.address = url_public(fetcher->arena, requested->url);
    download.is_private = !text_equal(input->package.address, requested->url);
    if (!fetch(fetcher, requested->md5 ? NULL : input->package.address, &download,
               N_("check the address, or download the file yourself and name that copy"), err))
        return false;
    take_download(&download, input);
    return check_no_signing_key(input->path, input->name, err);
}

static bool acquire_path(const FileFetcher *fetcher, InputFile *input, Err *err) {
    const char *path = input->requested->path;
    Download copy = {.name = input->name, .is_private = os_is_private(path)};
    if (os_stat(path).kind == OS_FILE && !check_no_signing_key(path, path, err))
        return false;
    input->extra_file.executable =
        input->requested->to && !input->requested->unpack && os_stat(path).executable;
    if (!cache_take_local(&fetcher->context->cache, fetcher->arena, &LIST_OF(path),
                          &(Downloads){&copy, 1}, err))
        return err->kind == ERR_INPUT &&
               err_hint(err, "check the path; in a recipe, it is relative to the recipe's folder");
    take_download(&copy, input);
    return true;
}

static bool check_stated(const InputFile *input, Source content, const char *algorithm,
                         const char *stated, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    DigestText known = digest_hex(input->package.sha256);
    const char *actual = known.text;
    if (stated && !text_equal(algorithm, "sha256") &&
        !hash_named(&scratch, algorithm, content, &actual, err))
        return false;
    if (!stated || text_equal(actual, stated))
        return true;
    FileFault fault = file_diagnose(&scratch, content, 0, true);
    err_set(err, ERR_INTEGRITY, "%s has the %s %s, not the stated %s%s%s", input->name, algorithm,
            actual, stated, fault.kind ? N_(", and ") : "", fault.kind ? fault.reason : "");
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

static bool check_content(const FileFetcher *fetcher, bool is_folder, InputFile *input, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const RequestedFile *requested = input->requested;
    const NvidiaFile *nvidia_file = NULL;
    Source content;
    if (!os_open_source(&scratch, input->path, &content, err) ||
        (!is_folder && !known_hash_check(fetcher->nvidia_files, input->name, content,
                                         input->package.sha256, &nvidia_file, err)) ||
        !check_stated(input, content, "sha256", requested->sha256, err) ||
        !check_stated(input, content, "md5", requested->md5, err))
        return false;
    if (nvidia_file)
        take_nvidia_file(fetcher->arena, nvidia_file, input);
    /* A stated hash says that these are the bytes which the user wants, whatever they look like. */
    if (nvidia_file || requested->sha256 || requested->md5)
        return true;
    return weights_check(input->name, content, err) &&
           (!is_named_as_binary(&scratch, input->name) || check_no_file_fault(input, err));
}

static void place(Arena *arena, bool is_folder, InputFile *input) {
    const RequestedFile *requested = input->requested;
    ExtraFile *extra_file = &input->extra_file;
    Str to = str_from(requested->to);
    bool names_folder = str_eat_end(&to, "/") || to.len == 0;
    input->is_free = !requested->to && !requested->carry && !is_folder;
    if (!requested->to)
        return;
    extra_file->use = requested->unpack || is_folder ? USE_UNPACK : USE_COPY;
    extra_file->strip = requested->strip;
    extra_file->to = path_join(arena, str_copy(arena, to),
                               extra_file->use == USE_COPY && names_folder ? input->name : "");
}

bool acquire_requested(const FileFetcher *fetcher, const RequestedFile *requested, InputFile *out,
                       Err *err) {
    Arena *arena = fetcher->arena;
    bool is_folder = requested->path && os_stat(requested->path).kind == OS_DIRECTORY;
    const char *name = requested->url ? url_file_name(arena, requested->url)
                       : is_folder    ? str_format(arena, "%s.tar",
                                                   path_name(os_absolute_path(arena, requested->path)))
                                      : path_name(requested->path);
    *out = (InputFile){.requested = requested,
                       .name = name,
                       .package = {.kind = PACKAGE_FILE,
                                   .name = name,
                                   .version = "",
                                   .file = name,
                                   .source = SOURCE_DIRECT}};
    if (!extra_file_name_valid(name)) {
        err_set(err, ERR_INPUT, "'%s' cannot be the name of a file in a bundle", name);
        return err_hint(err, "name a file, in up to 240 bytes of UTF-8 with no backslash");
    }
    if (!is_folder && requested->patterns.exclude.len + requested->patterns.include.len > 0 &&
        (requested->url || os_stat(requested->path).kind != OS_MISSING)) {
        err_set(err, ERR_INPUT, "'exclude' and 'include' are for a folder, and %s is a file", name);
        return err_hint(err, "remove them, or unpack the file and name the folder");
    }
    place(arena, is_folder, out);
    return (requested->url ? acquire_url
            : is_folder    ? acquire_folder
                           : acquire_path)(fetcher, out, err) &&
           check_content(fetcher, is_folder, out, err);
}

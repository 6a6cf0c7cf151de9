#include "builder/sources/files/locked.h"

#include "builder/sources/files/acquire.h"
#include "core/os/file.h"

static bool is_pinned(const Lock *lock, const InputFile *input) {
    for (size_t i = 0; i < lock->packages.len; i++)
        if (digest_equal(lock->packages.items[i].sha256, input->package.sha256))
            return true;
    return false;
}

static bool fail_not_pinned(const InputFile *input, Err *err) {
    err_set(err, ERR_INTEGRITY, "%s is none of the lock's files: its SHA-256 is %s%s", input->name,
            digest_hex(input->package.sha256).text,
            input->secrets_left_out ? ", without the secrets that it holds" : "");
    return err_hint(err,
                    input->secrets_left_out
                        ? "lock again from the recipe"
                        : "give the very file that was locked, or build from the recipe instead");
}

/* A folder is packed as it was for the lock, so each set of patterns that the lock has is tried. */
static bool acquire_locked(const FileFetcher *fetcher, const Lock *lock, RequestedFile requested,
                           Err *err) {
    bool is_folder = requested.path && os_stat(requested.path).kind == OS_DIRECTORY;
    InputFile input;
    for (size_t i = 0; is_folder && i < lock->packages.len; i++) {
        const ExtraFile *extra_file = lock->packages.items[i].extra_file;
        RequestedFile trial = requested;
        if (!extra_file || !extra_file->folder ||
            extra_file->folder->exclude.len + extra_file->folder->include.len == 0)
            continue;
        trial.patterns = *extra_file->folder;
        if (!acquire_requested(fetcher, &trial, &input, err))
            return false;
        if (is_pinned(lock, &input))
            return true;
    }
    return acquire_requested(fetcher, &requested, &input, err) &&
           (is_pinned(lock, &input) || fail_not_pinned(&input, err));
}

bool locked_files_acquire(const BuilderContext *context, const Request *request, const Lock *lock,
                          Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    NvidiaFiles nvidia_files = {0};
    FileFetcher fetcher = {.arena = &scratch, .context = context, .nvidia_files = &nvidia_files};
    if (request->extra_files.len > 0 &&
        !nvidia_files_load(&scratch, context->newer_catalog, &nvidia_files, err))
        return false;
    for (size_t i = 0; i < request->extra_files.len; i++) {
        const RequestedFile *requested = &request->extra_files.items[i];
        if (requested->url && !context->network.indexes.http) {
            err_set(err, ERR_INPUT, "--offline was given, so --file takes only a path");
            return err_hint(err, "name a copy on this machine, or leave out --offline");
        }
        if (!acquire_locked(&fetcher, lock, *requested, err))
            return err_wrap(err, "%s", requested->origin);
    }
    return true;
}

#include "builder/sources/files/locked.h"

#include "builder/sources/files/acquire.h"
#include "core/os/file.h"

static bool has_hash(const Lock *lock, Digest sha256) {
    for (size_t i = 0; i < lock->packages.len; i++)
        if (digest_equal(lock->packages.items[i].sha256, sha256))
            return true;
    return false;
}

/* The first of its parts that the lock does not have, or NULL. */
static const LockedPackage *unknown_part(const Lock *lock, const InputFile *input) {
    for (size_t i = 0; i < input->parts.len; i++)
        if (!has_hash(lock, input->parts.items[i].sha256))
            return &input->parts.items[i];
    return NULL;
}

static bool is_pinned(const Lock *lock, const InputFile *input) {
    return has_hash(lock, input->package.sha256) && !unknown_part(lock, input);
}

static bool fail_not_pinned(const Lock *lock, const InputFile *input, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const LockedPackage *part = unknown_part(lock, input);
    bool is_single = part && part->extra_file->use == USE_COPY;
    err_set(err, ERR_INTEGRITY, "%s is none of the lock's files: its SHA-256 is %s%s",
            is_single ? msg_format(&scratch, "%s in %s", part->extra_file->to, input->name)
                      : input->name,
            digest_hex(part ? part->sha256 : input->package.sha256).text,
            input->secrets_left_out ? N_(", without the secrets that it holds") : "");
    return err_hint(
        err, input->secrets_left_out
                 ? N_("lock again from the recipe")
                 : N_("give exactly the file that was locked, or build from the recipe instead"));
}

/* Each way in which the lock has packed a folder, once. Those in parts come last. */
static RequestedFiles ways_to_pack(Arena *arena, const LockedPackages *packages,
                                   RequestedFile folder) {
    RequestedFiles ways = {0};
    TextList seen = {0};
    for (int in_parts = 0; in_parts < 2; in_parts++) {
        for (size_t i = 0; i < packages->len; i++) {
            const LockedPackage *package = &packages->items[i];
            const ExtraFile *extra_file = package->extra_file;
            if (!extra_file || extra_file->is_part ||
                (packages_count_parts(packages, i) > 0) != in_parts ||
                (!extra_file->folder && !str_ends(str_from(package->file), ".tar")))
                continue;
            folder.patterns = extra_file->folder ? *extra_file->folder : (FolderPatterns){0};
            folder.as_one_tar = !in_parts;
            folder.to = in_parts ? "" : NULL;
            const char *key = str_format(arena, "%d\n%s\n\n%s", in_parts,
                                         list_join(arena, &folder.patterns.exclude, "\n"),
                                         list_join(arena, &folder.patterns.include, "\n"));
            if (!list_has(&seen, key))
                VEC_PUSH(arena, &ways, folder);
            list_add(arena, &seen, key);
        }
    }
    return ways;
}

static bool acquire_locked(const FileFetcher *fetcher, const Lock *lock, RequestedFile requested,
                           Err *err) {
    RequestedFiles ways = {0};
    InputFile input = {0};
    if (requested.path && os_stat(requested.path).kind == OS_DIRECTORY)
        ways = ways_to_pack(fetcher->arena, &lock->packages, requested);
    if (ways.len == 0)
        VEC_PUSH(fetcher->arena, &ways, requested);
    for (size_t i = 0; i < ways.len; i++) {
        if (!acquire_requested(fetcher, &ways.items[i], &input, err))
            return false;
        if (is_pinned(lock, &input))
            return true;
    }
    return fail_not_pinned(lock, &input, err);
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

#include "builder/sources/files/locked.h"

#include "builder/sources/files/acquire.h"
#include "core/os/file.h"

static bool is_pinned(const Lock *lock, const Given *given) {
    for (size_t i = 0; i < lock->pins.len; i++)
        if (digest_equal(lock->pins.items[i].sha256, given->pin.sha256))
            return true;
    return false;
}

static bool fail_not_pinned(const Given *given, Err *err) {
    err_set(err, ERR_INTEGRITY, "%s is none of the lock's files: its SHA-256 is %s%s", given->name,
            digest_hex(given->pin.sha256).text,
            given->secrets_left_out ? ", without the secrets that it holds" : "");
    return err_hint(err,
                    given->secrets_left_out
                        ? "lock again from the recipe"
                        : "give the very file that was locked, or build from the recipe instead");
}

/* A folder is packed as it was for the lock, so each set of patterns that the lock has is tried. */
static bool bring_pinned(const Bringer *bringer, const Lock *lock, FileWant want, Err *err) {
    bool is_folder = want.path && os_stat(want.path).kind == OS_DIRECTORY;
    Given given;
    for (size_t i = 0; is_folder && i < lock->pins.len; i++) {
        const Cargo *cargo = lock->pins.items[i].cargo;
        FileWant trial = want;
        if (!cargo || !cargo->folder ||
            cargo->folder->exclude.len + cargo->folder->include.len == 0)
            continue;
        trial.patterns = *cargo->folder;
        if (!bring_wanted(bringer, &trial, &given, err))
            return false;
        if (is_pinned(lock, &given))
            return true;
    }
    return bring_wanted(bringer, &want, &given, err) &&
           (is_pinned(lock, &given) || fail_not_pinned(&given, err));
}

bool lock_take_cargo(const Network *network, const Request *request, const Lock *lock, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Originals originals = {0};
    Bringer bringer = {&scratch, network, &originals};
    if (request->cargo.len > 0 &&
        !originals_load(&scratch, request->newer_catalog, &originals, err))
        return false;
    for (size_t i = 0; i < request->cargo.len; i++) {
        const FileWant *want = &request->cargo.items[i];
        if (want->url && !network->indexes.http) {
            err_set(err, ERR_INPUT, "--offline was given, so --file takes only a path");
            return err_hint(err, "name a copy on this machine, or leave out --offline");
        }
        if (!bring_pinned(&bringer, lock, *want, err))
            return err_wrap(err, "%s", want->origin);
    }
    return true;
}

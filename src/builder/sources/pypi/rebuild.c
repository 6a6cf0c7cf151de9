#include "builder/sources/pypi/rebuild.h"

#include "builder/sources/pypi/artifact.h"
#include "builder/sources/pypi/direct.h"

static bool fail_lost(const LockedPackage *package, const char *why, Err *err) {
    err_set(err, ERR_UNFIT, "%s is not in the cache, and %s", package->file, why);
    return err_hint(err, "name a folder that has it with --find-links, such as wheels/ of an "
                         "extracted bundle, or make the lock again");
}

static bool rebuild(Arena *arena, const Finder *finder, const WheelBuilder *builder,
                    const Lock *lock, const LockedPackage *package, Err *err) {
    Python python = {.version = lock->stack.python,
                     .platform = target_platform(&lock->target),
                     .glibc = lock->target.glibc};
    SourceTree tree = package->address ? direct_tree(arena, package->address, &python)
                                       : (SourceTree){.python = python};
    Artifact source = {.arena = arena,
                       .file = {.name = package->built->file,
                                .has_sha256 = true,
                                .sha256 = package->built->sha256},
                       .url = package->address};
    Download cached = {.name = package->file, .has_sha256 = true, .sha256 = package->built->sha256};
    tree.label = str_format(arena, "%s %s", package->name, package->version);
    tree.tools = package->built->tools;
    tree.is_private = package->built->is_private;
    if (!builder)
        return fail_lost(package, N_("building is turned off"), err);
    if (!package->built->file && !tree.repository)
        return fail_lost(package, N_("it was built from a folder, which a lock does not name"),
                         err);
    if (!cache_look_up(&finder->context->cache, arena, &(Downloads){&cached, 1, 1}, err))
        return false;
    source.url = source.url ? source.url : cached.path;
    if ((!source.url &&
         !finder_locate(arena, finder, package->name, package->built->file, &source.url, err)) ||
        !artifact_build(finder->context, builder, tree, &(TextList){0}, &source, err))
        return err_wrap(err, "building %s", tree.label);
    if (digest_equal(source.wheel->file.sha256, package->sha256))
        return true;
    err_set(err, ERR_INTEGRITY, "building %s again gave other bytes than the lock has", tree.label);
    return err_hint(err, "compiled code differs between compilers: name a folder that has the "
                         "first wheel with --find-links, or make the lock again");
}

bool rebuild_missing(const BuilderContext *context, const WheelBuilder *builder, const Lock *lock,
                     Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Finder *finder = NULL;
    for (size_t i = 0; i < lock->packages.len; i++) {
        const LockedPackage *package = &lock->packages.items[i];
        Download wheel = {.name = package->file, .has_sha256 = true, .sha256 = package->sha256};
        if (!package->built)
            continue;
        if (!cache_look_up(&context->cache, &scratch, &(Downloads){&wheel, 1, 1}, err))
            return false;
        if (wheel.path)
            continue;
        if ((!finder && !finder_open(&scratch, context, &finder, err)) ||
            (!finder_locate_linked(&scratch, finder, package->file) &&
             !rebuild(&scratch, finder, builder, lock, package, err)))
            return false;
    }
    return true;
}

/* What the link check has left to the target, checked against an image's base. */
#include "builder/binary/binary.h"
#include "builder/image/base.h"
#include "core/base/dotted.h"
#include "core/base/glob.h"
#include "core/base/path.h"

const char *image_architecture(const Platform *platform) {
    return str_ends(str_from(platform->name), "aarch64") ? "arm64" : "amd64";
}

/* The first of that name that is for the bundle's processor, in the folders that loaders search. */
static bool find_library(Arena *arena, const Rootfs *rootfs, const Platform *platform,
                         const char *name, Binary *out) {
    TextList folders = LIST_OF("lib", "lib64", "usr/lib", "usr/lib64", "usr/local/lib",
                               "lib/*-linux-gnu", "usr/lib/*-linux-gnu");
    for (size_t i = 0; i < rootfs->entries.len; i++) {
        const RootEntry *entry = rootfs->entries.items[i];
        if (entry->kind == OS_MISSING || !text_equal(path_name(entry->path), name) ||
            !patterns_match(&folders, path_parent(arena, entry->path)))
            continue;
        const RootEntry *file = rootfs_at(rootfs, rootfs_resolve(rootfs, entry->path));
        Source content;
        Err unreadable;
        if (file && file->content && os_open_source(arena, file->content, &content, &unreadable) &&
            binary_read(arena, content, out, &unreadable) && out->platform == platform)
            return true;
    }
    return false;
}

static const char *glibc_of(const Binary *libc) {
    const char *newest = NULL;
    for (size_t i = 0; i < libc->defined_versions.len; i++) {
        Str version = str_from(libc->defined_versions.items[i]);
        if (str_eat(&version, "GLIBC_") && dotted_valid(version.ptr))
            newest = dotted_later(newest, version.ptr);
    }
    return newest;
}

static bool check_place_is_free(const ImageBase *base, Err *err) {
    const RootEntry *opt = rootfs_at(&base->rootfs, "opt");
    if ((!opt || opt->kind == OS_DIRECTORY) && !rootfs_at(&base->rootfs, &IMAGE_PREFIX[1]))
        return true;
    err_set(err, ERR_UNFIT, "%s has %s already, or its /opt is not a folder", base->label,
            IMAGE_PREFIX);
    return err_hint(err, "use a base image without it, or leave out --base");
}

bool base_check(const ImageBase *base, const Manifest *manifest, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const Platform *platform = target_platform(&manifest->target);
    const Needs *needs = &manifest->needs;
    TextList faults = {0};
    Binary library;
    if (!check_place_is_free(base, err))
        return false;
    const char *glibc = find_library(&scratch, &base->rootfs, platform, "libc.so.6", &library)
                            ? glibc_of(&library)
                            : NULL;
    if (needs->glibc && dotted_compare(glibc, needs->glibc) < 0)
        list_add(&scratch, &faults,
                 msg_format(&scratch, "the bundle needs glibc %s, and the base has %s",
                            needs->glibc, glibc ? glibc : N_("no glibc")));
    for (const NeededLibrary *needed = needs->libraries.items; needed != VEC_END(&needs->libraries);
         needed++) {
        bool is_found = find_library(&scratch, &base->rootfs, platform, needed->name, &library);
        if (!is_found || (needed->version && !list_has(&library.defined_versions, needed->version)))
            list_add(&scratch, &faults,
                     msg_format(&scratch, "%s needs %s%s%s, which the base lacks", needed->package,
                                needed->name, needed->version ? N_(" with ") : "",
                                str_from(needed->version).ptr));
    }
    if (faults.len == 0)
        return true;
    err_set(err, ERR_UNFIT, "the bundle would not work on %s: %s", base->label,
            msg_join(&scratch, &faults, "; "));
    return err_hint(err, "name another base with --base, or build the bundle from its spec without "
                         "--target, so that it brings these libraries");
}

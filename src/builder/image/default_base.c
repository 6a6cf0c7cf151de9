/* A base of conda-forge's packages: glibc from its sysroot, with bash and coreutils in /usr. */
#include "builder/assemble/assemble.h"
#include "builder/image/base.h"
#include "core/base/dotted.h"
#include "core/base/glob.h"
#include "core/base/path.h"

/* A lock with several sysroots, oldest first. docs/maintainers/contributing.md says how it is made.
 */
extern const Str embedded_base_linux_64_json;

bool default_base_lock(Arena *arena, const Manifest *manifest, Lock *out, Err *err) {
    LockedPackages packages = {0};
    const char *newest = NULL;
    bool has_glibc = false;
    if (!lock_parse(arena, embedded_base_linux_64_json, out, err))
        return false;
    for (const LockedPackage *package = out->packages.items; package != VEC_END(&out->packages);
         package++) {
        bool is_sysroot = str_starts(str_from(package->name), "sysroot_");
        newest = is_sysroot ? package->version : newest;
        if (is_sysroot &&
            (has_glibc || dotted_compare(package->version, manifest->needs.glibc) < 0))
            continue;
        has_glibc |= is_sysroot;
        VEC_PUSH(arena, &packages, *package);
    }
    out->packages = packages;
    if (!text_equal(manifest->target.platform, out->target.platform))
        err_set(err, ERR_UNFIT, "gapcrate has no base of its own for %s",
                manifest->target.platform);
    else if (!has_glibc)
        err_set(err, ERR_UNFIT, "the bundle needs glibc %s, and gapcrate's own base has %s at most",
                manifest->needs.glibc, newest);
    else
        return true;
    return err_hint(err,
                    "save an image that fits with `docker save`, and name that file with --base");
}

static bool make_bundle(Arena *arena, BuildOptions options, const OsStage *work, Bundle *out,
                        Err *err) {
    AUTO(os_file_close) OsFile file = {0};
    Str no_unpacker = STR("");
    Survey survey;
    options.programs.unpacker = source_over(&no_unpacker);
    if (!os_stage_file(work, "bundle", OS_MODE_PLAIN, &file, err) ||
        !survey_lock(arena, &options, &survey, err) ||
        !assemble_bundle(arena, &options, &survey, os_file_writer(&file), err) ||
        !os_file_finish(&file, err))
        return false;
    return bundle_open(arena, path_join(arena, work->path, "bundle"),
                       &(Trust){.policy = TRUST_OPTIONAL}, out, err);
}

/* NULL for the many files that only compiling needs. The releases lay them out differently. */
static const char *place_of_glibc_file(Arena *arena, Str path) {
    if (!str_eat(&path, "usr/") && pattern_matches(STR("lib64/*.so*"), path) &&
        !str_has(str_skip(path, strlen("lib64/")), "/"))
        return str_ends(path, ".so") && !str_has(path, "-") ? NULL
                                                            : str_format(arena, "usr/%s", path.ptr);
    if (str_starts(path, "lib64/locale/C.utf8/"))
        return str_format(arena, "usr/lib/%s", path.ptr + strlen("lib64/"));
    return list_has(&LIST_OF("sbin/ldconfig", "bin/getconf", "bin/getent", "bin/ldd"), path.ptr)
               ? str_format(arena, "usr/%s", path.ptr)
               : NULL;
}

static const char *place_of(Arena *arena, const RootEntry *entry) {
    Str before, within;
    if (entry->kind == OS_DIRECTORY || text_equal(entry->path, "usr/bin/activate"))
        return NULL;
    if (str_cut(str_from(entry->path), "/sysroot/", &before, &within))
        return place_of_glibc_file(arena, within);
    return patterns_match(&LIST_OF("usr/bin/*", "usr/lib/*.so.*", "usr/lib/bash/*", "usr/libexec/*",
                                   "usr/share/terminfo/*", "usr/share/gapcrate/licenses/*"),
                          entry->path) &&
                   !patterns_match(&LIST_OF("usr/bin/activate.*", "*.cfg"), entry->path)
               ? entry->path
               : NULL;
}

static bool add_system_files(Rootfs *rootfs, const OsStage *work, Err *err) {
    static const char *const folders[] = {
        "dev", "proc", "sys", "home", "opt", "root", "run", "mnt", "etc/ld.so.conf.d"};
    static const char *const links[][2] = {{"bin", "usr/bin"},
                                           {"sbin", "usr/sbin"},
                                           {"lib", "usr/lib"},
                                           {"lib64", "usr/lib64"},
                                           {"usr/bin/sh", "bash"}};
    /* Wheels count on these, and glibc looks only in lib64. */
    static const char *const common[] = {"libgcc_s.so.1", "libstdc++.so.6", "libatomic.so.1",
                                         "libgomp.so.1",  "libz.so.1",      "libexpat.so.1"};
    static const char *const texts[][2] = {
        {"etc/passwd",
         "root:x:0:0:root:/root:/bin/bash\nnobody:x:65534:65534:nobody:/:/bin/false\n"},
        {"etc/group", "root:x:0:\nnobody:x:65534:\n"},
        {"etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n"},
        {"etc/hosts", "127.0.0.1 localhost\n"},
        {"etc/resolv.conf", ""},
        /* NVIDIA's container toolkit adds the driver's folder there, and runs ldconfig. */
        {"etc/ld.so.conf", "include /etc/ld.so.conf.d/*.conf\n"}};
    Arena *arena = rootfs->arena;
    for (size_t i = 0; i < COUNT(folders); i++)
        rootfs_add(rootfs, (RootEntry){.path = folders[i], .kind = OS_DIRECTORY});
    rootfs_add(rootfs, (RootEntry){.path = "tmp", .kind = OS_DIRECTORY, .mode = 01777});
    rootfs_add(rootfs, (RootEntry){.path = "var/tmp", .kind = OS_DIRECTORY, .mode = 01777});
    for (size_t i = 0; i < COUNT(links); i++)
        rootfs_add_link(rootfs, links[i][0], links[i][1]);
    for (size_t i = 0; i < COUNT(common); i++)
        rootfs_add_link(rootfs, path_join(arena, "usr/lib64", common[i]),
                        path_join(arena, "../lib", common[i]));
    for (size_t i = 0; i < COUNT(texts); i++) {
        Str text = str_from(texts[i][1]);
        if (!rootfs_add_file(rootfs, work, (RootEntry){.path = texts[i][0]}, source_over(&text),
                             err))
            return false;
    }
    return true;
}

bool default_base_make(const BuilderContext *context, const Lock *lock, bool offline,
                       const SecretKey *key, const OsStage *work, ImageBase *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Rootfs installed = {.arena = out->rootfs.arena};
    BuildOptions options = {
        .lock = lock, .context = context, .offline = offline, .key = key, .caches_plans = true};
    Bundle bundle;
    out->label = N_("gapcrate's own base");
    if (!make_bundle(&scratch, options, work, &bundle, err) ||
        !rootfs_add_bundle(&installed, &bundle, "/usr", work, err))
        return err_wrap(err, "getting the image's glibc, bash and coreutils");
    for (size_t i = 0; i < installed.entries.len; i++) {
        RootEntry entry = *installed.entries.items[i];
        entry.path = place_of(installed.arena, &entry);
        if (entry.path)
            rootfs_add(&out->rootfs, entry);
    }
    return add_system_files(&out->rootfs, work, err);
}

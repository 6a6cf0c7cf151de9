#include "unpack/install/preflight.h"

#include "core/base/dotted.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/windows_text.h"
#include "core/os/machine.h"
#include "core/os/process.h"
#include "core/os/swap.h"
#include "unpack/install/receipt.h"

/* No shell quotes these the same way as the others do, and a colon would split PATH. */
static bool is_prefix_char(char c) { return !is_control(c) && !is_one_of(c, "\\:"); }

static bool is_plain_char(char c) { return !is_one_of(c, "'\"`$"); }

static bool check_prefix_text(const Needs *needs, const char *prefix, Err *err) {
    Str text = str_from(prefix);
    if (!utf8_valid(text) || !str_all(text, is_prefix_char)) {
        err_set(err, ERR_INPUT,
                "the prefix '%s' has a colon, a backslash, a control character or bytes that are "
                "not UTF-8",
                prefix);
        return err_hint(err, "choose a folder without them; spaces and Chinese in UTF-8 are fine");
    }
    if (needs->plain_prefix && !str_all(text, is_plain_char)) {
        err_set(err, ERR_INPUT,
                "the prefix '%s' has one of ' \" ` $, which would break the scripts of this bundle "
                "that hold the prefix's path",
                prefix);
        return err_hint(err, "choose a folder without them");
    }
    if (needs->max_prefix_bytes && text.len > needs->max_prefix_bytes) {
        err_set(err, ERR_INPUT,
                "the prefix is %zu bytes long, and this bundle's programs have room for %ju",
                text.len, needs->max_prefix_bytes);
        return err_hint(err, "choose a shorter path than '%s'", prefix);
    }
    return true;
}

static bool check_windows_prefix(const char *prefix, Err *err) {
    const char *below_drive = strchr(prefix, '/');
    if (strchr(prefix, ';'))
        err_set(err, ERR_INPUT, "the prefix '%s' has a semicolon, which would split PATH", prefix);
    else if (str_starts(str_from(prefix), "//./"))
        err_set(err, ERR_INPUT, "the prefix '%s' is a device", prefix);
    else if (!below_drive || windows_check_path(below_drive, err))
        return true;
    err->kind = ERR_INPUT;
    return err_hint(err, "choose another folder; spaces and Chinese are fine");
}

bool preflight_place(const Manifest *manifest, const char *prefix, OsStageGoal goal, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    if (!(platform_named(os_platform(&scratch))->system->is_windows
              ? check_windows_prefix(prefix, err)
              : check_prefix_text(&manifest->needs, prefix, err)))
        return false;
    if (os_stage_check(prefix, goal, err))
        return os_check_unused(prefix, err);
    return (
        goal == OS_STAGE_NEW && receipt_exists(prefix) &&
        err_hint(err, "to replace the environment in it and keep your own files, add --replace"));
}

bool preflight_base(const Manifest *manifest, const char *prefix, bool replaces, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const UpdateBase *base = &manifest->base;
    Receipt old;
    if (!base->name)
        return true;
    const char *has = msg_format(&scratch, "'%s' has nothing that gapcrate installed", prefix);
    if (receipt_exists(prefix)) {
        if (!receipt_load(&scratch, prefix, &old, err))
            return false;
        has = msg_format(&scratch, "'%s' has %s (serial %ju, packages %.8s)", prefix,
                         old.manifest.name, old.manifest.serial,
                         digest_hex(old.manifest.packages_blake2b).text);
        if (digest_equal(old.manifest.packages_blake2b, base->packages_blake2b)) {
            if (!replaces) {
                err_set(err, ERR_INPUT, "this bundle is an update of the environment in '%s'",
                        prefix);
                return err_hint(err, "to apply it, add --replace");
            }
            if (text_equal(os_path_within(prefix, old.installed_at), ""))
                return true;
            has = msg_format(&scratch, "'%s' has that bundle, but was moved there from '%s'",
                             prefix, old.installed_at);
        } else if (digest_equal(old.manifest.packages_blake2b, manifest->packages_blake2b)) {
            has = msg_format(&scratch, "'%s' has this update already", prefix);
        }
    }
    err_set(err, ERR_UNFIT, "this bundle is an update of %s (serial %ju, packages %.8s), and %s",
            base->name, base->serial, digest_hex(base->packages_blake2b).text, has);
    return err_hint(err, "give --prefix the folder that has that bundle, or install that bundle "
                         "there first, or build a complete bundle, without --since");
}

typedef struct {
    Arena *arena;
    const Manifest *manifest;
    const char *prefix;
    Console *console;
    DriverState *driver;
} Preflight;

static bool check_platform(const Preflight *preflight, Err *err) {
    const char *wanted = preflight->manifest->target.platform,
               *actual = os_platform(preflight->arena);
    if (text_equal(wanted, actual))
        return true;
    err_set(err, ERR_UNFIT, "this bundle is for %s, and this machine is %s", wanted, actual);
    return err_hint(err, "install it on a %s machine", wanted);
}

static bool check_glibc(const Preflight *preflight, Err *err) {
    const char *needed = preflight->manifest->needs.glibc;
    if (!needed)
        return true;
    OsLibc libc = os_libc(preflight->arena);
    if (libc.musl) {
        err_set(err, ERR_UNFIT, "this bundle needs glibc %s, and this machine has musl", needed);
        return err_hint(err, "install it on a system with glibc, such as Debian or Rocky Linux");
    }
    if (!libc.glibc) {
        console_warn(preflight->console,
                     "found no glibc here; the bundle's programs need %s or later", needed);
    } else if (dotted_compare(libc.glibc, needed) < 0) {
        err_set(err, ERR_UNFIT, "this bundle needs glibc %s, and this machine has %s", needed,
                libc.glibc);
        return err_hint(err, "build it again with --glibc %s", libc.glibc);
    }
    return true;
}

static bool check_cpu(const Preflight *preflight, Err *err) {
    const TextList *needed = &preflight->manifest->needs.cpu_features;
    TextList present = os_cpu_flags(preflight->arena), missing = {0};
    for (size_t i = 0; present.len > 0 && i < needed->len; i++)
        if (!list_has(&present, needed->items[i]))
            list_add(preflight->arena, &missing, needed->items[i]);
    if (missing.len == 0)
        return true;
    err_set(err, ERR_UNFIT,
            "this machine's CPU lacks %s, so the bundle would stop with \"Illegal instruction\"",
            msg_join(preflight->arena, &missing, ", "));
    return err_hint(err,
                    "use a newer machine; in a virtual machine, set the CPU type to the host's");
}

static bool check_gpu(const Preflight *preflight, Err *err) {
    return gpu_check(preflight->arena, preflight->manifest, preflight->console, preflight->driver,
                     err);
}

/* We can write longer paths than Python can then open. */
static bool check_length(const Preflight *preflight, Err *err) {
    uint64_t inside = preflight->manifest->needs.longest_code_path, limit = os_path_limit();
    uint64_t longest = windows_length(str_from(preflight->prefix)) + 1 + inside;
    (void)err;
    if (limit && longest > limit)
        console_warn(
            preflight->console,
            "some of the code would have a path of %ju characters, and Python can open only %ju "
            "here; choose a shorter prefix, or ask an administrator to set LongPathsEnabled",
            longest, limit);
    return true;
}

/* conda's Python brings this runtime, and python.org's only a part of it. */
static bool check_runtime(const Preflight *preflight, Err *err) {
    const char *dll = path_join(preflight->arena, os_env("SystemRoot"), "System32/msvcp140.dll");
    (void)err;
    if (preflight->manifest->needs.python &&
        target_system(&preflight->manifest->target)->is_windows &&
        os_stat(os_plain_path(preflight->arena, dll)).kind == OS_MISSING)
        console_warn(preflight->console,
                     "this machine lacks msvcp140.dll, which many wheels need; install Microsoft's "
                     "Visual C++ Redistributable, or build without --wheels-only");
    return true;
}

static bool check_space(const Preflight *preflight, Err *err) {
    const char *folder = os_existing_ancestor(preflight->arena, preflight->prefix);
    uint64_t free_bytes = 0, needed = preflight->manifest->needs.disk_bytes;
    if (!os_free_bytes(folder, &free_bytes, err))
        return false;
    if (free_bytes >= needed)
        return true;
    err_set(err, ERR_UNFIT, "not enough free space: the environment needs %s, and '%s' has %s",
            size_label(needed).text, folder, size_label(free_bytes).text);
    if (preflight->manifest->base.name)
        return err_hint(err, "free some space, since an update copies the files that it reuses; "
                             "on Btrfs, XFS or ZFS, which clone them, add --force");
    return err_hint(err, "free some space, or choose a prefix on another disk");
}

bool preflight_machine(Arena *arena, const Manifest *manifest, const char *prefix, bool force,
                       Console *console, DriverState *driver, Err *err) {
    static bool (*const checks[])(const Preflight *,
                                  Err *) = {check_platform, check_glibc, check_cpu, check_length,
                                            check_runtime,  check_space, check_gpu};
    Preflight preflight = {.arena = arena,
                           .manifest = manifest,
                           .prefix = prefix,
                           .console = console,
                           .driver = driver};
    for (size_t i = 0; i < COUNT(checks); i++) {
        if (checks[i](&preflight, err))
            continue;
        if (!force || err->kind == ERR_INPUT || os_interrupted())
            return false;
        console_warn(console, "%s; continuing because of --force", err->text);
    }
    return true;
}

static bool has_version(const char *path, const char *version) {
    AUTO(arena_free) Arena scratch = {0};
    Str bytes;
    Err unreadable;
    return !version || (os_read_file(&scratch, path, 256 * MIB, &bytes, &unreadable) &&
                        str_find(bytes, (Str){version, strlen(version) + 1}) != STR_NOT_FOUND);
}

bool preflight_libraries(const Manifest *manifest, const char *python, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const Needs *needs = &manifest->needs;
    const char *root =
        python ? path_parent(&scratch, path_parent(&scratch, os_absolute_path(&scratch, python)))
               : NULL;
    TextList faults = {0};
    for (const NeededLibrary *library = needs->libraries.items;
         library != VEC_END(&needs->libraries); library++) {
        const char *own = root ? str_format(&scratch, "%s/lib/%s", root, library->name) : NULL;
        const char *path =
            own && os_stat(own).kind == OS_FILE ? own : os_find_library(&scratch, library->name);
        if (!path)
            list_add(&scratch, &faults,
                     msg_format(&scratch, "%s needs %s, which this machine lacks", library->package,
                                library->name));
        else if (!has_version(path, library->version))
            list_add(&scratch, &faults,
                     msg_format(&scratch, "%s needs %s, and this machine's %s is older",
                                library->package, library->version, path));
    }
    if (faults.len == 0)
        return true;
    err_set(err, ERR_UNFIT, "%s", msg_join(&scratch, &faults, "; "));
    return err_hint(err, "ask an administrator to install the library. Or build a bundle that has "
                         "it: build from the spec, without --wheels-only, and with this machine's "
                         "`probe` file as --target. To install anyway, add --force");
}

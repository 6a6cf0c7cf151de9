#include "builder/image/sandbox.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/os/child.h"
#include "core/os/process.h"

#define OWN_FOLDER ".gapcrate-build"
#define OUTPUT_BYTES_SHOWN 700
#define UNSHARE "unshare", "--map-root-user", "--mount", "--net", "--pid", "--fork"

static const char unpacker_path[] = "/" OWN_FOLDER "/unpack",
                  bundle_path[] = "/" OWN_FOLDER "/bundle";
/* Only harmless devices, and a /proc of its own where the system allows one. */
static const char enter[] =
    "for name in null zero random urandom; do rm -f \"$0/dev/$name\" && : >\"$0/dev/$name\" && "
    "mount --bind /dev/$name \"$0/dev/$name\" || exit; done; "
    "mount -t proc proc \"$0/proc\" 2>/dev/null; exec chroot \"$0\" \"$@\"";

static bool run(Arena *arena, TextList argv, OsOutcome *out, Err *err) {
    OsCommand command = {
        .argv = argv,
        .variables = LIST_OF("PATH=/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/tmp", "LANG=C.UTF-8")};
    return os_run(arena, &command, out, err);
}

bool sandbox_check(const Manifest *manifest, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const char *own = os_platform(&scratch);
    OsOutcome outcome = {0};
    Err missing;
    if (!text_equal(own, manifest->target.platform))
        return err_set(err, ERR_UNFIT, "that needs %s, and this machine is %s",
                       manifest->target.platform, own);
    if (!run(&scratch, LIST_OF(UNSHARE, "true"), &outcome, &missing))
        return err_set(err, ERR_UNFIT, "that needs the program `unshare`, of util-linux");
    return outcome.succeeded ||
           err_set(err, ERR_UNFIT, "that needs a user namespace, and this machine allows none (%s)",
                   text_make_utf8(&scratch, str_trim(outcome.output)));
}

bool sandbox_install(const SandboxJob *job, const ImageBase *base, OsStage *work, Rootfs *out,
                     Err *err) {
    static const char *const folders[] = {"dev", "proc", "tmp", "opt", OWN_FOLDER};
    Arena *arena = out->arena;
    TextList argv = {0};
    OsOutcome outcome;
    for (size_t i = 0; i < COUNT(folders); i++)
        if (!os_stage_dir(work, folders[i], err))
            return false;
    if (!os_stage_write(work, &unpacker_path[1], OS_MODE_EXECUTABLE, job->unpacker, err) ||
        !os_stage_write(work, &bundle_path[1], OS_MODE_PLAIN, job->bundle->file, err) ||
        !rootfs_write(&base->rootfs, work, err))
        return false;
    /* The machine's card and CPU say nothing about where the image will run, hence --force. */
    list_add_all(arena, &argv,
                 &LIST_OF(UNSHARE, "sh", "-c", enter, work->path, unpacker_path, "install",
                          bundle_path, "--prefix", IMAGE_PREFIX, "--force", "--quiet",
                          job->runs_scripts ? "--scripts" : "--no-scripts", "--pubkey",
                          str_format(arena, "%s", key_text(&job->bundle->signer.key).text)));
    if (job->compiles)
        list_add(arena, &argv, "--compile");
    if (!run(arena, argv, &outcome, err))
        return false;
    Str output = str_trim(outcome.output);
    if (!outcome.succeeded) {
        err_set(err, ERR_OTHER, "installing the bundle inside the image failed:\n%s",
                text_make_utf8(arena,
                               str_skip(output, output.len - MIN(output.len, OUTPUT_BYTES_SHOWN))));
        return err_hint(err, "if a script needs a program that the base lacks, add that to the "
                             "bundle, as with conda:sed, or name a fuller base with --base");
    }
    /* A script could have made it a link to a folder of this machine. */
    const char *folder = str_format(arena, "%s" IMAGE_PREFIX, work->path);
    if (!text_equal(os_absolute_path(arena, folder),
                    str_format(arena, "%s" IMAGE_PREFIX, os_absolute_path(arena, work->path))))
        return err_set(err, ERR_OTHER, "a script has replaced %s with a link", IMAGE_PREFIX);
    return rootfs_add_installed(out, job->bundle, IMAGE_PREFIX, folder, err);
}

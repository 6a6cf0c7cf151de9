#include "builder/cmd/commands.h"
#include "builder/cmd/online.h"
#include "builder/cmd/signing.h"
#include "builder/cmd/target_programs.h"
#include "builder/image/config.h"
#include "builder/image/image_file.h"
#include "builder/image/sandbox.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/bundle/own_files.h"
#include "core/cli/open_bundle.h"
#include "core/cli/output_option.h"
#include "core/cli/shell_word.h"
#include "core/os/process.h"

#define SIGNATURE_ENDING ".minisig"

static const Option own_options[] = {
    {"output", "FILE", N_("The image to write (default: NAME.image.tar)"), .letter = 'o'},
    {"tag", "NAME", N_("The image's name, as in lab/tf2:1.0 (default: the bundle's)"),
     .letter = 't'},
    {"base", "FILE", N_("A saved image to build on (default: only glibc, bash and coreutils)")},
    {.name = "no-scripts", .help = N_("Run none of conda's link scripts")},
    {.name = "compile",
     .help = N_("Also write .pyc files, so that imports are fast in a read-only image")},
    {"channel", "NAME_OR_URL",
     N_("The conda channel of the default base (default: conda's, or conda-forge)"), .letter = 'c',
     .repeats = true},
    {.name = "offline", .help = N_("Take the default base only from the cache")},
    {CACHE_DIR_OPTION},
    {0},
};

typedef struct {
    Bundle bundle;
    const char *path, *name;
    SecretKey key;
    SandboxJob sandbox;
    Input base_input; /* the default base's lock */
    BuilderContext context;
    const char *work_folder;
    OsStage base_work, work;
} ImageJob;

static void job_free(ImageJob *job) {
    secret_key_wipe(&job->key);
    os_stage_discard(&job->base_work);
    os_stage_discard(&job->work);
}

static bool check_bundle_kind(const Manifest *manifest, Err *err) {
    if (target_system(&manifest->target)->is_windows) {
        err_set(err, ERR_UNFIT, "%s is for Windows, and an image is for Linux", manifest->name);
        return err_hint(err, "build it again without --platform");
    }
    if (manifest->base.name || manifest->needs.python) {
        err_set(err, ERR_INPUT, "%s %s", manifest->name,
                manifest->base.name ? N_("is an update, which lacks most of its files")
                                    : N_("has no Python of its own"));
        return err_hint(err, "build it again without %s",
                        manifest->base.name ? "--since" : "--wheels-only");
    }
    return true;
}

static bool choose_output(CommandContext *cli, ImageJob *job, Err *err) {
    Arena *arena = cli->arena;
    const char *named = cli_value(cli, "output"),
               *usual = str_format(arena, "%s.image.tar",
                                   plain_label(arena, job->bundle.manifest.name, "environment"));
    const char *path = !named ? path_join(arena, os_env("GAPCRATE_OUTPUT_DIR"), usual)
                       : os_stat(named).kind == OS_DIRECTORY || str_ends(str_from(named), "/")
                           ? path_join(arena, named, usual)
                           : named;
    job->path = os_absolute_path(arena, path);
    const char *signature = str_format(arena, "%s" SIGNATURE_ENDING, job->path);
    if (text_equal(named, "-") || os_stat(path).kind == OS_SPECIAL) {
        err_set(err, ERR_INPUT, "an image cannot go to a pipe or a device");
        return err_hint(err, "name a file with -o");
    }
    if (cli_has(cli, "base") &&
        !cli_check_not_input(cli, path, &LIST_OF(cli_value(cli, "base")), err))
        return false;
    if (!output_is_blank(path) && !str_starts(file_start(arena, path), IMAGE_FIRST_MEMBER))
        return output_fail_other_kind(path, N_("an image"), err);
    if (!output_is_blank(signature) &&
        !str_starts(file_start(arena, signature), "untrusted comment:"))
        return output_fail_other_kind(signature, N_("a signature"), err);
    return os_make_dirs(path_parent(arena, job->path), err);
}

static bool check_sandbox(CommandContext *cli, ImageJob *job, Err *err) {
    const Manifest *manifest = &job->bundle.manifest;
    SandboxJob *sandbox = &job->sandbox;
    TextList packages = {0};
    for (size_t i = 0; i < manifest->scripts.len; i++)
        list_add_once(cli->arena, &packages, manifest->scripts.items[i].name);
    const char *names = list_join(cli->arena, &packages, ", ");
    sandbox->runs_scripts = packages.len > 0 && !cli_has(cli, "no-scripts");
    sandbox->compiles = cli_has(cli, "compile");
    if (packages.len > 0 && !sandbox->runs_scripts)
        console_warn(cli->console,
                     "the link scripts of %s are skipped, so these packages may not work in full",
                     names);
    if ((!sandbox->runs_scripts && !sandbox->compiles) || sandbox_check(manifest, err))
        return true;
    if (!sandbox->runs_scripts) {
        err_wrap(err, "--compile runs the bundle's Python");
        return err_hint(err, "leave it out");
    }
    err_wrap(err, "the link scripts of %s must run", names);
    return err_hint(err, "write the image on another Linux machine or in WSL 2, or add "
                         "--no-scripts to skip the scripts");
}

/* The work folder holds the whole environment. */
static bool begin_work(CommandContext *cli, ImageJob *job, Err *err) {
    Arena *arena = cli->arena;
    const Manifest *manifest = &job->bundle.manifest;
    job->base_input.is_lock = true;
    if (!cli_has(cli, "base") && !default_base_lock(arena, manifest, &job->base_input.lock, err))
        return false;
    if (!cli_open_context(cli, &job->base_input, &job->context, err) ||
        !cache_check_room(&job->context.cache, manifest->needs.disk_bytes, err) ||
        !cache_work_folder(&job->context.cache, arena, &job->work_folder, err))
        return false;
    return os_stage_begin(&job->base_work, path_join(arena, job->work_folder, "base"), OS_STAGE_NEW,
                          err) &&
           os_stage_begin(&job->work, path_join(arena, job->work_folder, "environment"),
                          OS_STAGE_NEW, err);
}

static bool read_base(CommandContext *cli, ImageJob *job, ImageBase *out, Err *err) {
    const Manifest *manifest = &job->bundle.manifest;
    bool is_read =
        cli_has(cli, "base")
            ? saved_image_read(cli_value(cli, "base"), target_platform(&manifest->target),
                               job->sandbox.runs_scripts || job->sandbox.compiles, &job->base_work,
                               out, err)
            : default_base_make(&job->context, &job->base_input.lock, cli_has(cli, "offline"),
                                &job->key, &job->base_work, out, err);
    return is_read && base_check(out, manifest, err);
}

static bool read_environment(CommandContext *cli, ImageJob *job, const ImageBase *base, Rootfs *out,
                             Err *err) {
    RootEntry unpacker = {.path = path_join(cli->arena, &IMAGE_TOOLS[1], UNPACKER_NAME),
                          .mode = 0755};
    if (job->sandbox.runs_scripts || job->sandbox.compiles) {
        console_status(cli->console, "Installing inside the image");
        if (!sandbox_install(&job->sandbox, base, &job->work, out, err))
            return false;
    } else {
        cli_track(cli, &job->bundle, N_("Unpacking"));
        if (!rootfs_add_bundle(out, &job->bundle, IMAGE_PREFIX, &job->work, err))
            return false;
        progress_finish(job->bundle.progress);
    }
    return rootfs_add_file(out, &job->base_work, unpacker, job->sandbox.unpacker, err);
}

static bool write_signed(CommandContext *cli, const ImageJob *job, const ImageContent *content,
                         json_t **manifest, Err *err) {
    AUTO(os_temp_discard) OsTemp image = {0};
    AUTO(buf_free) Buf text = {0};
    Progress progress;
    Meter meter = {.progress = &progress};
    Signature signature;
    /* It holds all that the bundle holds, so it is as private. */
    if (!os_temp_open_like(&image, job->path, job->bundle.path, err) ||
        !image_file_write(cli->arena, content, &image.file, manifest, err) ||
        !os_file_source(&image.file, &meter.source, err))
        return false;
    progress_start(&progress, cli->console, N_("Signing"), meter.source.size);
    if (!signature_make_for(&job->key, meter_source(&meter), &signature, err))
        return false;
    progress_finish(&progress);
    signature_write(&text, &signature);
    return os_temp_commit(&image, err) &&
           os_write_file(str_format(cli->arena, "%s" SIGNATURE_ENDING, job->path), buf_str(&text),
                         OS_MODE_PLAIN, err);
}

static void report(CommandContext *cli, const ImageJob *job, json_t *manifest) {
    const char *file = shell_word_on(cli->arena, job->bundle.manifest.target.platform,
                                     path_name(job->path)),
               *name = image_full_name(cli->arena, job->name);
    uint64_t size = os_stat(job->path).size;
    json_put_text(cli->result, "image", job->path);
    json_put_text(cli->result, "signature",
                  str_format(cli->arena, "%s" SIGNATURE_ENDING, job->path));
    json_put_text(cli->result, "tag", name);
    json_put(cli->result, "size", json_size(size));
    json_put(cli->result, "layers", json_incref(json_object_get(manifest, "layers")));
    console_row(cli->console, WIDE_ROW_MARGIN, N_("Image:"), "%s (%s, %zu layers), named %s",
                job->path, size_label(size).text,
                json_array_size(json_object_get(manifest, "layers")), name);
    cli_report_key(cli, &job->key.public);
    console_result(cli->console,
                   "Copy it and its %s file to the target machine, and run there:\n  minisign -Vm "
                   "%s -P %s\nand then one of these:\n  docker load -i "
                   "%s\n  podman load -i %s\n  apptainer build env.sif oci-archive:%s",
                   SIGNATURE_ENDING, file, key_text(&job->key.public).text, file, file, file);
}

static bool run(CommandContext *cli, Err *err) {
    AUTO(job_free) ImageJob job = {.sandbox.bundle = &job.bundle};
    Arena *arena = cli->arena;
    const Manifest *manifest = &job.bundle.manifest;
    ImageBase base = {.rootfs.arena = arena};
    Rootfs environment = {.arena = arena};
    TargetPrograms programs;
    json_t *written = NULL;
    if (!cli_signing_key(cli, &job.key, err) ||
        !cli_open_own_bundle(cli, &job.key.public, &job.bundle, err) ||
        !check_bundle_kind(manifest, err))
        return false;
    if (!image_name(arena, cli_value(cli, "tag"), manifest, &job.name, err) ||
        !choose_output(cli, &job, err) || !check_sandbox(cli, &job, err) ||
        !cli_target_programs(cli, manifest->target.platform, &programs, err))
        return false;
    job.sandbox.unpacker = programs.unpacker;
    cli_show_warnings(cli, manifest);
    if (!begin_work(cli, &job, err) || !read_base(cli, &job, &base, err) ||
        !read_environment(cli, &job, &base, &environment, err))
        return false;
    ImageContent content = {.name = job.name,
                            .base = &base,
                            .config = image_config(arena, &base, manifest),
                            .console = cli->console};
    ImageLayers layers = layers_cut(&environment);
    if (base.layers.len == 0)
        VEC_PUSH(arena, &content.layers, layer_of_all(&base.rootfs, "glibc, bash and coreutils"));
    for (size_t i = 0; i < layers.len; i++)
        VEC_PUSH(arena, &content.layers, layers.items[i]);
    if (!write_signed(cli, &job, &content, &written, err))
        return false;
    report(cli, &job, written);
    return true;
}

const Command cmd_image = {
    .name = "image",
    .usage = "BUNDLE",
    .about = N_("Write a bundle as an image for Docker, Podman and Apptainer"),
    .example = "tf2.tar.zst -o tf2.tar --tag lab/tf2:1",
    .min_operands = 1,
    .max_operands = 1,
    .options = {own_options, signing_options, trust_options},
    .step = N_("Making the image"),
    .run = run,
};

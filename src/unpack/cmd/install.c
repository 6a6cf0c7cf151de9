#include "unpack/install/install.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/cli/open_bundle.h"
#include "core/cli/shell_word.h"
#include "core/os/access.h"
#include "core/os/process.h"
#include "core/os/room.h"
#include "unpack/cmd/carried.h"
#include "unpack/cmd/commands.h"
#include "unpack/cmd/install_checks.h"
#include "unpack/cmd/prefix.h"
#include "unpack/install/bytecode.h"
#include "unpack/install/prefix_list.h"
#include "unpack/install/preflight.h"
#include "unpack/install/scripts.h"
#include "unpack/install/share.h"

static const Option own_options[] = {
    {"prefix", "DIR", N_("Where to install: a new or empty folder"), .letter = 'p'},
    {.name = "replace",
     .help = N_("Replace the environment that is there, and keep your own files")},
    {"python", "EXE", N_("This machine's Python, for a bundle that was built with --wheels-only")},
    {.name = "compile", .help = N_("Also write .pyc files, so that the first import is fast")},
    {.name = "shared",
     .help = N_("Install for many users: readable by all, read-only, with .pyc files")},
    {"link-from", "PREFIX", N_("Share the files that this other prefix has too, to save space")},
    {.name = "scripts",
     .help = N_("Run conda's link scripts, which is the default unless you are root")},
    {.name = "no-scripts", .help = N_("Run none of conda's link scripts")},
    {.name = "dry-run", .help = N_("Make every check, and write nothing")},
    {.name = "force",
     .help = N_("Install even if the system, CPU, libraries, driver, card or free space look "
                "unsuitable, or the bundle is older than the installed one")},
    {0},
};

static bool is_plain_in_module_path(char c) { return is_name_char(c) || is_one_of(c, "/+@"); }

/* Lmod finds no module below a folder with a space, nor Environment Modules in Chinese ones. */
static void show_module(CommandContext *cli, const char *file) {
    if (os_stat(file).kind != OS_FILE)
        return;
    if (str_all(str_from(file), is_plain_in_module_path))
        console_row(cli->console, ROW_MARGIN, N_("Module:"), "module use %s && module load %s",
                    path_parent(cli->arena, file), path_name(file));
    else
        console_row(cli->console, ROW_MARGIN, N_("Module:"),
                    "copy %s to a folder of MODULEPATH, then: module load %s",
                    shell_word(cli->arena, file), path_name(file));
}

static void show_next_steps(CommandContext *cli, const Manifest *manifest, const char *prefix) {
    Arena *arena = cli->arena;
    for (size_t i = 0; i < manifest->notices.len; i++)
        console_note(cli->console, "%s", manifest->notices.items[i]);
    console_result(cli->console, "Installed %s in %s", manifest->name, prefix);
    if (manifest->stack.python) {
        console_result(cli->console, "  %s", stack_summary(arena, &manifest->stack));
        console_row(cli->console, ROW_MARGIN, N_("Run:"), "%s",
                    shell_word(arena, path_join(arena, prefix, manifest_python(manifest))));
    }
    if (target_system(&manifest->target)->is_windows)
        console_row(cli->console, ROW_MARGIN, N_("Activate:"), "%s\nor in PowerShell: & %s",
                    shell_word(arena, path_join(arena, prefix, "Scripts/activate.bat")),
                    shell_word(arena, path_join(arena, prefix, "Scripts/Activate.ps1")));
    else
        console_row(cli->console, ROW_MARGIN, N_("Activate:"), ". %s",
                    shell_word(arena, path_join(arena, prefix, "bin/activate")));
    if (cli_has(cli, "shared"))
        show_module(cli, path_join(arena, prefix, manifest_modulefile(arena, manifest)));
    if (stack_expects_gpu(&manifest->stack, &manifest->target))
        console_row(cli->console, ROW_MARGIN, N_("Check GPU:"), "%s doctor %s",
                    cli_own_command(cli), shell_word(arena, prefix));
}

/* The prefix is whole without it, so a failure is only a warning. */
static void compile_bytecode(CommandContext *cli, const Manifest *manifest, const char *prefix) {
    Err failure;
    if (!manifest->stack.python)
        return;
    console_status(cli->console, "Writing .pyc files");
    os_create_like(prefix);
    bool is_done = bytecode_write(prefix, manifest, &failure);
    if (!is_done)
        console_warn(cli->console, "not all .pyc files were written: %s", failure.text);
    json_put(cli->result, "compiled", json_boolean(is_done));
}

static bool prepare(CommandContext *cli, Bundle *bundle, const char *prefix, const Receipt *old,
                    Replacement *out, Err *err) {
    if (!replacement_prepare(cli->arena, bundle, prefix, old, cli->console, out, err))
        return false;
    json_put(cli->result, "left_to_pip", json_text_list(&out->left.projects));
    if (out->left.projects.len > 0)
        console_warn(cli->console,
                     "pip has replaced or removed these packages, and this update does not hold "
                     "all of their files, so they stay as pip left them: %s. To get the bundle's "
                     "versions, run `repair` with the earlier bundles too",
                     msg_join(cli->arena, &out->left.projects, ", "));
    return true;
}

/* `replacement` is NULL for a new prefix. */
static bool preview(CommandContext *cli, Bundle *bundle, const char *prefix,
                    const Replacement *replacement, Err *err) {
    UserFiles files;
    if (!cli_check_bundle(cli, bundle, err) ||
        (replacement && !replacement_preview(cli->arena, replacement, &files, err)))
        return false;
    if (replacement)
        cli_report_user_files(cli, prefix, &files);
    console_result(cli->console, "%s can be installed in %s, where it would take %s",
                   bundle->manifest.name, prefix,
                   size_label(bundle->manifest.needs.disk_bytes).text);
    return true;
}

typedef struct {
    Bundle bundle;
    const char *prefix;
    bool replaces;
    Receipt old;
    Replacement replacement;
    HostPython python;
    LinkSource link_source;
    InstallRequest request;
} Installation;

/* A prefix that is shared stays so. */
static InstallOptions read_options(CommandContext *cli, const Installation *job) {
    const char *other = cli_value(cli, "link-from");
    Receipt old;
    Err later;
    bool is_shared = cli_has(cli, "shared") ||
                     (job->replaces && receipt_load(cli->arena, job->prefix, &old, &later) &&
                      old.options.is_shared);
    return (InstallOptions){.is_shared = is_shared,
                            .is_compiled = is_shared || cli_has(cli, "compile"),
                            .runs_scripts =
                                job->bundle.manifest.scripts.len > 0 && !cli_has(cli, "no-scripts"),
                            .link_from = other ? os_absolute_path(cli->arena, other) : NULL};
}

/* Whatever is wrong here is reported by the installation that then follows. */
static bool is_installed_already(CommandContext *cli, const Installation *job) {
    const InstallOptions *wanted = &job->request.options;
    const char *needed = job->bundle.manifest.needs.python, *named = cli_value(cli, "python");
    HostPython python = {0};
    Receipt old;
    Audit audit;
    Err later;
    if (!job->replaces || cli_has(cli, "force") || !needed != !named ||
        !receipt_load(cli->arena, job->prefix, &old, &later) ||
        !digest_equal(head_hash(&old.head), head_hash(&job->bundle.head)) ||
        !receipt_check_place(job->prefix, &old, &later))
        return false;
    if (named &&
        !host_python(cli->arena, named[0] == '~' ? os_absolute_path(cli->arena, named) : named,
                     needed, &python, &later))
        return false;
    if (old.options.is_shared != wanted->is_shared ||
        old.options.runs_scripts != wanted->runs_scripts ||
        (wanted->is_compiled && !old.options.is_compiled) ||
        (wanted->link_from && !text_equal(old.options.link_from, wanted->link_from)) ||
        !text_equal(old.options.python, python.executable))
        return false;
    old.console = cli->console;
    return audit_prefix(cli->arena, job->prefix, &old, AUDIT_ALL, &audit, &later) &&
           audit.changed.len + audit.missing.len == 0;
}

static bool open_link_source(CommandContext *cli, Installation *job, uint64_t *linked_bytes,
                             Err *err) {
    const InstallOptions *options = &job->request.options;
    LinkSource *source = &job->link_source;
    if (!options->link_from)
        return true;
    if (!link_source_open(cli->arena, options->link_from, source, err))
        return err_wrap(err, "--link-from");
    /* A script could write to a linked file, so then the links are made after the scripts. */
    source->may_link = source->is_shared && options->is_shared && !options->runs_scripts &&
                       room_is_shared(source->prefix, job->prefix);
    job->request.link_source = source;
    return link_source_estimate(source, &job->bundle, linked_bytes, err);
}

static bool check_all(CommandContext *cli, Installation *job, OsTreeLock *tree_lock, Err *err) {
    const Manifest *manifest = &job->bundle.manifest;
    uint64_t linked_bytes = 0;
    if (!preflight_base(manifest, job->prefix, job->replaces, err) ||
        !preflight_place(manifest, job->prefix, job->replaces ? OS_STAGE_SWAP : OS_STAGE_NEW, err))
        return false;
    if (job->replaces && (!cli_take_prefix(cli, job->prefix, tree_lock, &job->old, err) ||
                          !cli_check_old(cli, &job->bundle, job->prefix, &job->old, err)))
        return false;
    if (!open_link_source(cli, job, &linked_bytes, err) ||
        !cli_check_machine(cli, &job->bundle, job->prefix, linked_bytes, err))
        return false;
    if (!cli_check_python(cli, manifest, &job->python, err) ||
        !cli_check_libraries(cli, manifest, &job->python, err))
        return false;
    job->request.python = job->python.executable ? &job->python : NULL;
    job->request.options.python = job->python.executable;
    return cli_choose_scripts(cli, manifest, &job->request.options.runs_scripts, err) &&
           (!job->replaces ||
            prepare(cli, &job->bundle, job->prefix, &job->old, &job->replacement, err));
}

static bool put_in_place(CommandContext *cli, Installation *job, OsTreeLock *tree_lock,
                         UserFiles *files, Err *err) {
    bool runs_scripts = job->request.options.runs_scripts;
    if (job->request.options.is_shared)
        os_create_for_all();
    if (runs_scripts && !job->replaces &&
        !(os_make_dirs(path_parent(cli->arena, job->prefix), err) &&
          os_tree_lock(tree_lock, job->prefix, err)))
        return false;
    cli_track(cli, &job->bundle, N_("Installing"));
    if (!(job->replaces
              ? replacement_install(cli->arena, &job->replacement, &job->request, files, err)
              : install_bundle(&job->bundle, job->prefix, &job->request, err)))
        return false;
    progress_finish(job->bundle.progress);
    if (runs_scripts && job->replaces && job->request.options.is_shared)
        prefix_allow_writing(job->prefix);
    return !runs_scripts || scripts_run(job->prefix, &job->bundle.manifest, cli->console, err);
}

static bool share(CommandContext *cli, const Installation *job, Err *err) {
    const char *interpreter = job->python.executable;
    if (!prefix_share(job->prefix, cli_has(cli, "shared"), job->request.link_source, err))
        return false;
    os_create_for_all();
    if (cli_has(cli, "shared") && os_is_private(job->prefix))
        console_warn(cli->console,
                     "a folder above %s keeps other users out, so they cannot use it yet; open "
                     "that folder with `chmod a+x`",
                     job->prefix);
    if (interpreter && os_is_private(interpreter))
        console_warn(cli->console, "other users cannot run its Python, %s", interpreter);
    return true;
}

static void report_links(CommandContext *cli, const LinkSource *source) {
    json_put(
        cli->result, "linked",
        json_pack("{so so}", "files", json_size(source->files), "size", json_size(source->bytes)));
    if (source->files > 0)
        console_row(cli->console, ROW_MARGIN, N_("Shared:"), "%s in %ju files, with %s",
                    size_label(source->bytes).text, (uint64_t)source->files, source->prefix);
    else
        console_warn(cli->console,
                     "no file is shared with %s. To share files, both prefixes must be on one file "
                     "system. Either that file system must clone files, as Btrfs and XFS do, or "
                     "you must install both prefixes with --shared",
                     source->prefix);
}

/* It can be repeated, so an installation that was stopped here is finished by the next. */
static bool complete(CommandContext *cli, const Installation *job, Err *err) {
    const InstallOptions *options = &job->request.options;
    const Manifest *manifest = &job->bundle.manifest;
    if (options->is_compiled)
        compile_bytecode(cli, manifest, job->prefix);
    bool is_done = !options->is_shared || share(cli, job, err);
    prefix_list_add(job->prefix, options->is_shared);
    return is_done || err_hint(err, "the prefix is installed, but other users cannot read it yet; "
                                    "install again with --replace");
}

static bool run(CommandContext *cli, Err *err) {
    AUTO(os_tree_unlock) OsTreeLock tree_lock = {0};
    Installation job = {0};
    UserFiles files = {0};
    if (!cli_has(cli, "prefix")) {
        err_set(err, ERR_INPUT, "install needs --prefix, the folder to install into");
        return cli_hint_example(cli, err);
    }
    const char *prefix = job.prefix = cli_prefix(cli, cli_value(cli, "prefix"));
    const Manifest *manifest = &job.bundle.manifest;
    job.replaces = cli_has(cli, "replace") && receipt_exists(prefix);
    if (!cli_open_bundle(cli, TRUST_REQUIRED, &job.bundle, err))
        return false;
    job.request.options = read_options(cli, &job);
    bool is_unchanged = is_installed_already(cli, &job);
    if (!is_unchanged && !check_all(cli, &job, &tree_lock, err))
        return false;
    json_put_text(cli->result, "prefix", prefix);
    json_put(cli->result, "unchanged", json_boolean(is_unchanged));
    json_put(cli->result, "dry_run", json_boolean(cli_has(cli, "dry-run")));
    json_put(cli->result, "needs", needs_to_json(&manifest->needs));
    json_put(cli->result, "notices", json_text_list(&manifest->notices));
    cli_show_warnings(cli, manifest);
    if (is_unchanged) {
        if (!cli_has(cli, "dry-run") && !complete(cli, &job, err))
            return false;
        cli_report_user_files(cli, prefix, &files);
        console_result(cli->console, "%s has %s already, intact, so nothing is changed", prefix,
                       manifest->name);
        return true;
    }
    if (cli_has(cli, "dry-run"))
        return preview(cli, &job.bundle, prefix, job.replaces ? &job.replacement : NULL, err);
    bool is_current_folder = cli_stands_in(cli, prefix);
    if (!put_in_place(cli, &job, &tree_lock, &files, err) || !complete(cli, &job, err))
        return false;
    show_next_steps(cli, manifest, prefix);
    if (job.request.options.link_from)
        report_links(cli, &job.link_source);
    if (is_current_folder)
        cli_warn_folder_replaced(cli, prefix);
    cli_show_carried(cli, &job.bundle);
    if (job.replaces)
        cli_report_replaced(cli, prefix, &files);
    return true;
}

const Command cmd_install = {
    .name = "install",
    .usage = "BUNDLE --prefix DIR",
    .about = N_("Check a bundle and install it"),
    .example = "tf2.tar.zst --prefix ~/tf2 --pubkey builder.pub",
    .min_operands = 1,
    .max_operands = 1,
    .options = {own_options, trust_options},
    .step = N_("Installing"),
    .run = run,
};

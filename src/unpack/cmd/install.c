#include "unpack/install/install.h"
#include "core/base/dotted.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/cli/open_bundle.h"
#include "core/cli/shell_word.h"
#include "core/os/access.h"
#include "core/os/process.h"
#include "unpack/cmd/carried.h"
#include "unpack/cmd/commands.h"
#include "unpack/cmd/prefix.h"
#include "unpack/install/bytecode.h"
#include "unpack/install/gpu_check.h"
#include "unpack/install/prefix_list.h"
#include "unpack/install/preflight.h"
#include "unpack/install/scripts.h"

#include <inttypes.h>

static const Option own_options[] = {
    {"prefix", "DIR", "Where to install: a new or empty folder", .letter = 'p'},
    {.name = "replace", .help = "Replace the environment that is there, and keep your own files"},
    {"python", "EXE", "This machine's Python, for a bundle that was built with --wheels-only"},
    {.name = "compile", .help = "Also write .pyc files, so that the first import is fast"},
    {.name = "scripts",
     .help = "Run conda's link scripts, which is the default unless you are root"},
    {.name = "no-scripts", .help = "Run none of conda's link scripts"},
    {.name = "dry-run", .help = "Make every check, and write nothing"},
    {.name = "force",
     .help = "Go on although the system, CPU, libraries, driver, card or free space looks unfit, "
             "or the "
             "serial goes down"},
    {0},
};

static void show_next_steps(CommandContext *cli, const Manifest *manifest, const char *prefix) {
    Arena *arena = cli->arena;
    for (size_t i = 0; i < manifest->notices.len; i++)
        console_note(cli->console, "%s", manifest->notices.items[i]);
    console_result(cli->console, "Installed %s in %s", manifest->name, prefix);
    if (manifest->stack.python) {
        console_result(cli->console, "  %s", stack_summary(arena, &manifest->stack));
        console_result(cli->console, "Run:       %s",
                       shell_word(arena, path_join(arena, prefix, manifest_python(manifest))));
    }
    if (target_system(&manifest->target)->is_windows)
        console_result(cli->console, "Activate:  %s\n           or in PowerShell: & %s",
                       shell_word(arena, path_join(arena, prefix, "Scripts/activate.bat")),
                       shell_word(arena, path_join(arena, prefix, "Scripts/Activate.ps1")));
    else
        console_result(cli->console, "Activate:  . %s",
                       shell_word(arena, path_join(arena, prefix, "bin/activate")));
    if (stack_expects_gpu(&manifest->stack, &manifest->target))
        console_result(cli->console, "Check GPU: %s doctor %s", cli->program,
                       shell_word(arena, prefix));
}

static bool check_python(CommandContext *cli, const Manifest *manifest, HostPython *out, Err *err) {
    const char *named = cli_value(cli, "python"), *needed = manifest->needs.python;
    if (named && !needed) {
        err_set(err, ERR_INPUT, "--python is for bundles of wheels alone, and %s is not one",
                manifest->name);
        return err_hint(err, "leave it out");
    }
    if (needed && !named) {
        err_set(err, ERR_INPUT, "%s holds only wheels, and needs this machine's Python %s",
                manifest->name, needed);
        return err_hint(err, "name it, as in --python python%s", dotted_series(cli->arena, needed));
    }
    if (manifest->stack.host_cuda)
        console_warn(cli->console,
                     "the GPU will be used only if this machine has %s on its library path",
                     manifest->stack.host_cuda);
    return !named ||
           host_python(cli->arena, named[0] == '~' ? os_absolute_path(cli->arena, named) : named,
                       needed, out, err);
}

static bool check_machine(CommandContext *cli, const Bundle *bundle, const char *prefix, Err *err) {
    DriverState driver = {0};
    bool fits = preflight_machine(cli->arena, &bundle->manifest, prefix, cli_has(cli, "force"),
                                  cli->console, &driver, err);
    bool holds_driver = driver.wants_newer && cli_show_driver_steps(cli, bundle, &driver);
    return fits || (holds_driver &&
                    err_hint(err, "have the driver above installed, and install again; or add "
                                  "--force to install now, and upgrade the driver later"));
}

static bool check_libraries(CommandContext *cli, const Manifest *manifest, const HostPython *python,
                            Err *err) {
    if (preflight_libraries(manifest, python->executable, err))
        return true;
    if (cli_has(cli, "force"))
        console_warn(cli->console, "%s; going on because of --force", err->text);
    return cli_has(cli, "force");
}

/* A script that root runs can change the whole machine, so root must choose. */
static bool choose_scripts(CommandContext *cli, const Manifest *manifest, bool *runs, Err *err) {
    TextList packages = {0};
    for (size_t i = 0; i < manifest->scripts.len; i++)
        list_add_once(cli->arena, &packages, manifest->scripts.items[i].name);
    const char *names = list_join(cli->arena, &packages, ", ");
    *runs = packages.len > 0 && !cli_has(cli, "no-scripts");
    if (cli_has(cli, "scripts") && cli_has(cli, "no-scripts")) {
        err_set(err, ERR_INPUT, "both --scripts and --no-scripts are given");
        return err_hint(err, "leave one of them out");
    }
    if (*runs && os_is_root() && !cli_has(cli, "scripts")) {
        err_set(err, ERR_INPUT, "the link scripts of %s would run as root", names);
        return err_hint(err, "add --scripts to run them, or --no-scripts to skip them, or install "
                             "as another user; `info` lists them");
    }
    if (packages.len > 0 && !*runs)
        console_warn(cli->console,
                     "the link scripts of %s are skipped, so these packages may not work in full",
                     names);
    json_put(cli->result, "scripts", *runs ? scripts_to_json(manifest) : json_array());
    return true;
}

static bool check_serial(CommandContext *cli, const Manifest *new, const Manifest *old, Err *err) {
    if (new->serial >= old->serial || cli_has(cli, "force"))
        return true;
    err_set(err, ERR_INTEGRITY,
            "this bundle has the serial %" PRIu64 ", and would replace the newer %" PRIu64,
            new->serial, old->serial);
    return err_hint(err, "to go back on purpose, use `rollback`, or add --force");
}

static bool check_old(CommandContext *cli, const Bundle *bundle, const char *prefix,
                      const Receipt *old, Err *err) {
    if (target_system(&old->manifest.target)->is_windows &&
        os_path_within(os_absolute_path(cli->arena, bundle->path), prefix)) {
        err_set(err, ERR_INPUT, "'%s' cannot be replaced while the bundle is read from it", prefix);
        return err_hint(err, "move the bundle to another folder");
    }
    return check_serial(cli, &bundle->manifest, &old->manifest, err);
}

/* The prefix is whole without it, so a failure is only a warning. */
static void compile_bytecode(CommandContext *cli, const Manifest *manifest, const char *prefix) {
    Err failure;
    if (!cli_has(cli, "compile") || !manifest->stack.python)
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
                     list_join(cli->arena, &out->left.projects, ", "));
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
    bool replaces, runs_scripts;
    Receipt old;
    Replacement replacement;
    HostPython python;
} Installation;

static bool check_all(CommandContext *cli, Installation *job, OsTreeLock *tree_lock, Err *err) {
    const Manifest *manifest = &job->bundle.manifest;
    if (!preflight_base(manifest, job->prefix, job->replaces, err) ||
        !preflight_place(manifest, job->prefix, job->replaces ? OS_STAGE_SWAP : OS_STAGE_NEW, err))
        return false;
    if (job->replaces && (!cli_take_prefix(cli, job->prefix, tree_lock, &job->old, err) ||
                          !check_old(cli, &job->bundle, job->prefix, &job->old, err)))
        return false;
    if (!check_machine(cli, &job->bundle, job->prefix, err) ||
        !check_python(cli, manifest, &job->python, err) ||
        !check_libraries(cli, manifest, &job->python, err))
        return false;
    return choose_scripts(cli, manifest, &job->runs_scripts, err) &&
           (!job->replaces ||
            prepare(cli, &job->bundle, job->prefix, &job->old, &job->replacement, err));
}

static bool put_in_place(CommandContext *cli, Installation *job, OsTreeLock *tree_lock,
                         UserFiles *files, Err *err) {
    const HostPython *python = job->python.executable ? &job->python : NULL;
    if (job->runs_scripts && !job->replaces &&
        !(os_make_dirs(path_parent(cli->arena, job->prefix), err) &&
          os_tree_lock(tree_lock, job->prefix, err)))
        return false;
    cli_track(cli, &job->bundle, "Installing");
    if (!(job->replaces
              ? replacement_install(cli->arena, &job->replacement, python, job->runs_scripts, files,
                                    err)
              : install_bundle(&job->bundle, job->prefix, python, job->runs_scripts, err)))
        return false;
    progress_finish(job->bundle.progress);
    return !job->runs_scripts || scripts_run(job->prefix, &job->bundle.manifest, cli->console, err);
}

static bool run(CommandContext *cli, Err *err) {
    AUTO(os_tree_unlock) OsTreeLock tree_lock = {0};
    Installation job = {0};
    UserFiles files;
    if (!cli_has(cli, "prefix")) {
        err_set(err, ERR_INPUT, "install needs --prefix, the folder to install into");
        return cli_hint_example(cli, err);
    }
    const char *prefix = job.prefix = cli_prefix(cli, cli_value(cli, "prefix"));
    const Manifest *manifest = &job.bundle.manifest;
    job.replaces = cli_has(cli, "replace") && receipt_exists(prefix);
    if (!cli_open_bundle(cli, TRUST_REQUIRED, &job.bundle, err) ||
        !check_all(cli, &job, &tree_lock, err))
        return false;
    json_put_text(cli->result, "prefix", prefix);
    json_put(cli->result, "dry_run", json_boolean(cli_has(cli, "dry-run")));
    json_put(cli->result, "needs", needs_to_json(&manifest->needs));
    json_put(cli->result, "notices", json_text_list(&manifest->notices));
    cli_show_warnings(cli, manifest);
    if (cli_has(cli, "dry-run"))
        return preview(cli, &job.bundle, prefix, job.replaces ? &job.replacement : NULL, err);
    bool is_current_folder = cli_stands_in(cli, prefix);
    if (!put_in_place(cli, &job, &tree_lock, &files, err))
        return false;
    prefix_list_add(prefix);
    compile_bytecode(cli, manifest, prefix);
    if (is_current_folder)
        cli_warn_folder_replaced(cli, prefix);
    show_next_steps(cli, manifest, prefix);
    cli_show_carried(cli, &job.bundle);
    if (job.replaces)
        cli_report_replaced(cli, prefix, &files);
    return true;
}

const Command cmd_install = {
    .name = "install",
    .usage = "BUNDLE --prefix DIR",
    .about = "Check a bundle and install it",
    .example = "tf2.tar.zst --prefix ~/tf2 --pubkey builder.pub",
    .min_operands = 1,
    .max_operands = 1,
    .options = {own_options, trust_options},
    .run = run,
};

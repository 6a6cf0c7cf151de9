#include "unpack/install/install.h"
#include "core/base/dotted.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/cli/open_bundle.h"
#include "core/cli/shell_word.h"
#include "core/os/access.h"
#include "unpack/cmd/carried.h"
#include "unpack/cmd/commands.h"
#include "unpack/cmd/prefix.h"
#include "unpack/install/bytecode.h"
#include "unpack/install/gpu_check.h"
#include "unpack/install/prefix_list.h"
#include "unpack/install/preflight.h"

#include <inttypes.h>

static const Option options[] = {
    {"prefix", "DIR", "Where to install: a new or empty folder", .letter = 'p'},
    {.name = "replace", .help = "Replace the environment that is there, and keep your own files"},
    {"python", "EXE", "This machine's Python, for a bundle that was built with --wheels-only"},
    {.name = "compile", .help = "Also write .pyc files, so that the first import is fast"},
    {.name = "dry-run", .help = "Make every check, and write nothing"},
    {.name = "force",
     .help = "Go on although the system, CPU, driver, card or free space looks unfit, or the "
             "serial goes down"},
    {0},
};

static void show_next_steps(Call *call, const Manifest *manifest, const char *prefix) {
    Arena *arena = call->arena;
    for (size_t i = 0; i < manifest->notices.len; i++)
        console_note(call->console, "%s", manifest->notices.items[i]);
    console_result(call->console, "Installed %s in %s", manifest->name, prefix);
    if (manifest->stack.python) {
        console_result(call->console, "  %s", stack_summary(arena, &manifest->stack));
        console_result(call->console, "Run:       %s",
                       shell_word(arena, path_join(arena, prefix, manifest_python(manifest))));
    }
    if (target_is_windows(&manifest->target))
        console_result(call->console, "Activate:  %s\n           or in PowerShell: & %s",
                       shell_word(arena, path_join(arena, prefix, "Scripts/activate.bat")),
                       shell_word(arena, path_join(arena, prefix, "Scripts/Activate.ps1")));
    else
        console_result(call->console, "Activate:  . %s",
                       shell_word(arena, path_join(arena, prefix, "bin/activate")));
    if (stack_uses_gpu(&manifest->stack))
        console_result(call->console, "Check GPU: %s doctor %s", call->program,
                       shell_word(arena, prefix));
}

static bool check_python(Call *call, const Manifest *manifest, HostPython *out, Err *err) {
    const char *named = call_value(call, "python"), *needed = manifest->needs.python;
    if (named && !needed) {
        err_set(err, ERR_INPUT, "--python is for bundles of wheels alone, and %s is not one",
                manifest->name);
        return err_hint(err, "leave it out");
    }
    if (needed && !named) {
        err_set(err, ERR_INPUT, "%s holds only wheels, and needs this machine's Python %s",
                manifest->name, needed);
        return err_hint(err, "name it, as in --python python%s",
                        dotted_series(call->arena, needed));
    }
    if (manifest->stack.host_cuda)
        console_warn(call->console,
                     "the GPU will be used only if this machine has %s on its library path",
                     manifest->stack.host_cuda);
    return !named ||
           host_python(call->arena, named[0] == '~' ? os_absolute_path(call->arena, named) : named,
                       needed, out, err);
}

static bool check_machine(Call *call, const Bundle *bundle, const char *prefix, Err *err) {
    DriverState driver = {0};
    bool fits = preflight_machine(call->arena, &bundle->manifest, prefix, call_has(call, "force"),
                                  call->console, &driver, err);
    bool holds_driver = driver.wants_newer && call_show_driver_steps(call, bundle, &driver);
    return fits || (holds_driver &&
                    err_hint(err, "have the driver above installed, and install again; or add "
                                  "--force to install now, and upgrade the driver later"));
}

static bool check_serial(Call *call, const Manifest *new, const Manifest *old, Err *err) {
    if (new->serial >= old->serial || call_has(call, "force"))
        return true;
    err_set(err, ERR_INTEGRITY,
            "this bundle has the serial %" PRIu64 ", and would replace the newer %" PRIu64,
            new->serial, old->serial);
    return err_hint(err, "to go back on purpose, use `rollback`, or add --force");
}

static bool check_old(Call *call, const Bundle *bundle, const char *prefix, const Receipt *old,
                      Err *err) {
    if (target_is_windows(&old->manifest.target) &&
        os_path_within(os_absolute_path(call->arena, bundle->path), prefix)) {
        err_set(err, ERR_INPUT, "'%s' cannot be replaced while the bundle is read from it", prefix);
        return err_hint(err, "move the bundle to another folder");
    }
    return check_serial(call, &bundle->manifest, &old->manifest, err);
}

/* The prefix is whole without it, so a failure is only a warning. */
static void compile_bytecode(Call *call, const Manifest *manifest, const char *prefix) {
    Err failure;
    if (!call_has(call, "compile") || !manifest->stack.python)
        return;
    console_status(call->console, "Writing .pyc files");
    os_create_like(prefix);
    bool is_done = prefix_compile(prefix, manifest, &failure);
    if (!is_done)
        console_warn(call->console, "not all .pyc files were written: %s", failure.text);
    json_put(call->result, "compiled", json_boolean(is_done));
}

static bool prepare(Call *call, Bundle *bundle, const char *prefix, const Receipt *old,
                    Replacement *out, Err *err) {
    if (!replacement_prepare(call->arena, bundle, prefix, old, call->console, out, err))
        return false;
    json_put(call->result, "left_to_pip", json_text_list(&out->left.projects));
    if (out->left.projects.len > 0)
        console_warn(call->console,
                     "pip has replaced or removed these packages, and this update does not hold "
                     "all of their files, so they stay as pip left them: %s. To get the bundle's "
                     "versions, run `repair` with the earlier bundles too",
                     list_join(call->arena, &out->left.projects, ", "));
    return true;
}

/* `replacement` is NULL for a new prefix. */
static bool preview(Call *call, Bundle *bundle, const char *prefix, const Replacement *replacement,
                    Err *err) {
    UserFiles files;
    if (!call_check_bundle(call, bundle, err) ||
        (replacement && !replacement_preview(call->arena, replacement, &files, err)))
        return false;
    if (replacement)
        call_report_user_files(call, prefix, &files);
    console_result(call->console, "%s can be installed in %s, where it would take %s",
                   bundle->manifest.name, prefix,
                   size_label(bundle->manifest.needs.disk_bytes).text);
    return true;
}

static bool run(Call *call, Err *err) {
    AUTO(os_turn_end) OsTurn turn = {0};
    Receipt old;
    Replacement replacement;
    UserFiles files;
    Bundle bundle;
    HostPython python = {0};
    bool dry_run = call_has(call, "dry-run");
    if (!call_has(call, "prefix")) {
        err_set(err, ERR_INPUT, "install needs --prefix, the folder to install into");
        return call_hint_example(call, err);
    }
    const char *prefix = call_prefix(call, call_value(call, "prefix"));
    bool replaces = call_has(call, "replace") && receipt_exists(prefix);
    const Manifest *manifest = &bundle.manifest;
    if (!call_open_bundle(call, TRUST_REQUIRED, &bundle, err) ||
        !preflight_base(manifest, prefix, replaces, err) ||
        !preflight_place(manifest, prefix, replaces ? OS_STAGE_SWAP : OS_STAGE_NEW, err) ||
        (replaces && (!call_take_prefix(call, prefix, &turn, &old, err) ||
                      !check_old(call, &bundle, prefix, &old, err))) ||
        !check_machine(call, &bundle, prefix, err) || !check_python(call, manifest, &python, err) ||
        (replaces && !prepare(call, &bundle, prefix, &old, &replacement, err)))
        return false;
    json_put_text(call->result, "prefix", prefix);
    json_put(call->result, "dry_run", json_boolean(dry_run));
    json_put(call->result, "needs", needs_to_json(&manifest->needs));
    json_put(call->result, "notices", json_text_list(&manifest->notices));
    if (dry_run)
        return preview(call, &bundle, prefix, replaces ? &replacement : NULL, err);
    bool is_current_folder = call_stands_in(call, prefix);
    const HostPython *host = python.executable ? &python : NULL;
    call_track(call, &bundle, "Installing");
    if (!(replaces ? replacement_install(call->arena, &replacement, host, &files, err)
                   : install_bundle(&bundle, prefix, host, err)))
        return false;
    progress_finish(bundle.progress);
    register_add(prefix);
    compile_bytecode(call, manifest, prefix);
    if (is_current_folder)
        call_warn_folder_replaced(call, prefix);
    show_next_steps(call, manifest, prefix);
    call_show_carried(call, &bundle);
    if (replaces)
        call_report_replaced(call, prefix, &files);
    return true;
}

const Command cmd_install = {
    .name = "install",
    .usage = "BUNDLE --prefix DIR",
    .about = "Check a bundle and install it",
    .example = "tf2.tar.zst --prefix ~/tf2 --pubkey builder.pub",
    .min_operands = 1,
    .max_operands = 1,
    .options = {options, trust_options},
    .run = run,
};

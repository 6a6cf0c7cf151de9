#include "unpack/cmd/install_checks.h"

#include "core/base/dotted.h"
#include "core/os/process.h"
#include "unpack/cmd/carried.h"
#include "unpack/install/gpu_check.h"
#include "unpack/install/preflight.h"

bool cli_check_python(CommandContext *cli, const Manifest *manifest, HostPython *out, Err *err) {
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

bool cli_check_machine(CommandContext *cli, const Bundle *bundle, const char *prefix,
                       uint64_t linked_bytes, Err *err) {
    DriverState driver = {0};
    Manifest manifest = bundle->manifest;
    manifest.needs.disk_bytes -= MIN(linked_bytes, manifest.needs.disk_bytes);
    bool fits = preflight_machine(cli->arena, &manifest, prefix, cli_has(cli, "force"),
                                  cli->console, &driver, err);
    bool holds_driver = driver.wants_newer && cli_show_driver_steps(cli, bundle, &driver);
    return fits ||
           (holds_driver &&
            err_hint(err, "ask an administrator to install the driver above, and install again; or "
                          "add --force to install now, and upgrade the driver later"));
}

bool cli_check_libraries(CommandContext *cli, const Manifest *manifest, const HostPython *python,
                         Err *err) {
    if (preflight_libraries(manifest, python->executable, err))
        return true;
    if (cli_has(cli, "force"))
        console_warn(cli->console, "%s; continuing because of --force", err->text);
    return cli_has(cli, "force");
}

/* A script that root runs can change the whole machine, so root must choose. */
bool cli_choose_scripts(CommandContext *cli, const Manifest *manifest, bool *runs, Err *err) {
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
    err_set(err, ERR_INTEGRITY, "this bundle has the serial %ju, and would replace the newer %ju",
            new->serial, old->serial);
    return err_hint(err, "to go back on purpose, use `rollback`, or add --force");
}

bool cli_check_old(CommandContext *cli, const Bundle *bundle, const char *prefix,
                   const Receipt *old, Err *err) {
    if (target_system(&old->manifest.target)->is_windows &&
        os_path_within(os_absolute_path(cli->arena, bundle->path), prefix)) {
        err_set(err, ERR_INPUT, "'%s' cannot be replaced while the bundle is read from it", prefix);
        return err_hint(err, "move the bundle to another folder");
    }
    return check_serial(cli, &bundle->manifest, &old->manifest, err);
}

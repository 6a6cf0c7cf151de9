#include "builder/cmd/online.h"

#include "builder/input/targets.h"
#include "builder/resolve/resolve.h"
#include "builder/sources/files/locked.h"
#include "builder/wheelbuild/wheelbuild.h"
#include "core/base/dotted.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/bundle/own_files.h"
#include "core/cli/output_option.h"
#include "core/os/dir.h"
#include "core/os/process.h"

static const char *file_name_for(Arena *arena, const char *name, const Target *target,
                                 const char *ending) {
    const char *suffix = target_platform(target)->file_suffix;
    return str_format(arena, "%s%s%s", name, str_ends(str_from(name), suffix) ? "" : suffix,
                      ending);
}

static const char *output_path(const CommandContext *cli, const char *default_name) {
    const char *named = cli_value(cli, "output");
    if (!named || text_equal(named, "-"))
        return path_join(cli->arena, os_env("GAPCRATE_OUTPUT_DIR"), default_name);
    bool is_folder = os_stat(named).kind == OS_DIRECTORY || str_ends(str_from(named), "/");
    return is_folder ? path_join(cli->arena, named, default_name) : named;
}

bool check_lock_output(const char *path, Err *err) {
    return own_file_kind(path) == OWN_LOCK || output_is_blank(path) ||
           output_fail_other_kind(path, N_("a lock"), err);
}

static void keep_packages(CommandContext *cli, const Lock *earlier, ResolveOptions *options) {
    Arena *arena = cli->arena;
    TextList upgraded = cli_values(cli, "upgrade-package"), names = {0};
    for (size_t i = 0; i < upgraded.len; i++)
        list_add(arena, &names, project_name(arena, str_from(upgraded.items[i])));
    for (size_t i = 0; i < earlier->packages.len; i++)
        if (!list_has(&names, project_name(arena, str_from(earlier->packages.items[i].name))))
            VEC_PUSH(arena,
                     earlier->packages.items[i].extra_file ? &options->kept_files : &options->kept,
                     earlier->packages.items[i]);
    for (size_t i = 0; i < earlier->models.len; i++)
        if (!list_has(&names, project_name(arena, str_from(earlier->models.items[i].name))))
            VEC_PUSH(arena, &options->kept_models, earlier->models.items[i]);
    options->kept_python = list_has(&names, "python") ? NULL : earlier->stack.python;
}

static bool find_earlier_lock(CommandContext *cli, bool output_is_lock, ResolveOptions *options,
                              Err *err) {
    Arena *arena = cli->arena;
    const char *name = NULL;
    Lock earlier;
    Err unreadable;
    if (!resolve_name(arena, options, &name, err))
        return false;
    name = file_name_for(arena, name, &options->request->target, ".lock.json");
    const char *path = output_path(cli, name);
    path = output_is_lock ? path : path_join(arena, path_parent(arena, path), name);
    if (output_is_lock && !text_equal(cli_value(cli, "output"), "-") &&
        !(cli_check_not_input(cli, path, &options->request->files, err) &&
          check_lock_output(path, err)))
        return false;
    if (cli_has(cli, "upgrade") || os_stat(path).kind != OS_FILE || os_stat(path).size == 0)
        return true;
    if (!input_read_lock(arena, path, &earlier, &unreadable)) {
        console_warn(cli->console, "no versions are kept from %s", unreadable.text);
        return true;
    }
    console_status(cli->console,
                   "Keeping the versions of %s where they still fit; --upgrade takes the newest",
                   path);
    keep_packages(cli, &earlier, options);
    return true;
}

static bool resolve(CommandContext *cli, const Input *input, bool output_is_lock, Locked *out,
                    Err *err) {
    const Request *request = &input->request;
    Arena *arena = cli->arena;
    ResolveOptions options = {
        .request = request, .context = &out->context, .builder = out->builder};
    if (input->earlier && !cli_has(cli, "upgrade"))
        keep_packages(cli, input->earlier, &options);
    else if (!find_earlier_lock(cli, output_is_lock, &options, err))
        return false;
    const char *indexes = registry_shown(arena, &out->context.network.indexes);
    if (request->policy.wheels_only)
        console_status(cli->console, "Resolving with %s", indexes);
    else
        console_status(cli->console, "Resolving with %s and %s",
                       registry_shown(arena, &out->context.network.channels), indexes);
    out->resolving = options;
    const char *step = console_step(cli->console, N_("Solving"));
    bool is_resolved = resolve_lock(arena, &options, &out->lock, err);
    console_step(cli->console, step);
    return is_resolved || targets_name_limits(&request->target, err);
}

bool cli_check_target(CommandContext *cli, const Input *input, const Lock *lock, TextList *warnings,
                      Err *err) {
    const Stack *stack = &lock->stack;
    Target target = lock->target;
    Machine machine;
    target_override(cli->arena, &target, &input->request.target);
    target_upgrade_driver(&target, packages_driver(&lock->packages));
    if (input->is_lock && dotted_compare(target.glibc, lock->target.glibc) < 0) {
        err_set(err, ERR_UNFIT, "the lock is for glibc %s or later, and the target has %s",
                lock->target.glibc, target.glibc);
        return err_hint(err,
                        "give the spec or recipe that it was made from, with the same options");
    }
    return target_check_cpu(cli->arena, input->newer_catalog, &target, stack->framework, err) &&
           machine_of_target(cli->arena, input->newer_catalog, &target, &machine, err) &&
           verdict_check_target(cli->arena, &machine, &stack->gpu,
                                stack->cuda ? stack->cuda : stack->host_cuda, warnings, err);
}

void cli_show_lock(CommandContext *cli, const Lock *lock, const Lock *before) {
    const char *stack = stack_summary(cli->arena, &lock->stack);
    console_status(cli->console, stack[0] ? N_("%zu packages, %s: %s") : N_("%zu packages, %s%s"),
                   packages_summary(cli->arena, &lock->packages).len,
                   size_label(packages_size(&lock->packages)).text, stack);
    for (size_t i = 0; i < lock->notes.len; i++)
        if (!list_has(&before->notes, lock->notes.items[i]) &&
            !list_has(&lock->warnings, lock->notes.items[i]))
            console_note(cli->console, "%s", lock->notes.items[i]);
    for (size_t i = 0; i < lock->warnings.len; i++)
        if (!list_has(&before->warnings, lock->warnings.items[i]))
            console_warn(cli->console, "%s", lock->warnings.items[i]);
}

bool cli_lock_input(CommandContext *cli, Input *input, bool output_is_lock, Locked *out, Err *err) {
    const Policy *policy = &input->request.policy;
    const Lock *lock = &out->lock;
    *out = (Locked){.lock = input->lock};
    for (size_t i = 0; i < input->request.cpu_only.len; i++)
        list_add_once(cli->arena, &out->lock.cpu_only, input->request.cpu_only.items[i]);
    if (!cli_open_context(cli, input, &out->context, err))
        return false;
    out->context.cache.borrows = !output_is_lock;
    if (!policy->no_build)
        out->builder = wheel_builder_new(cli->arena, &out->context, &input->request.build_env,
                                         policy->wheels_only || lock_is_wheels_only(lock));
    if (!(input->is_lock ? locked_files_acquire(&out->context, &input->request, lock, err)
                         : resolve(cli, input, output_is_lock, out, err)))
        return false;
    TextList warnings = {0};
    if (!cli_check_target(cli, input, lock, &warnings, err))
        return targets_name_limits(&input->request.target, err);
    cli_show_lock(cli, lock, &(Lock){0});
    for (size_t i = 0; i < warnings.len; i++)
        console_warn(cli->console, "%s", warnings.items[i]);
    if (lock->stack.host_cuda)
        console_warn(cli->console, "the target must supply %s", lock->stack.host_cuda);
    return true;
}

bool cli_output_path(CommandContext *cli, const Input *input, const Lock *lock, const char *ending,
                     const char **out, Err *err) {
    Arena *arena = cli->arena;
    const char *path = output_path(cli, file_name_for(arena, lock->name, &lock->target, ending));
    if (text_equal(cli_value(cli, "output"), "-")) {
        err_set(err, ERR_INPUT, "a bundle cannot go to standard output");
        return err_hint(err, "name a file with -o");
    }
    if (!cli_check_not_input(cli, path, &input->request.files, err))
        return false;
    *out = os_absolute_path(arena, path);
    return os_make_dirs(path_parent(arena, *out), err);
}

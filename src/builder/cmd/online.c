#include "builder/cmd/online.h"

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
    return str_format(
        arena, "%s%s%s", name,
        target_is_windows(target) && !str_ends(str_from(name), "-win-64") ? "-win-64" : "", ending);
}

static const char *output_path(const Call *call, const char *default_name) {
    const char *named = call_value(call, "output");
    if (!named || text_equal(named, "-"))
        return path_join(call->arena, os_env("GAPCRATE_OUTPUT_DIR"), default_name);
    bool is_folder = os_stat(named).kind == OS_DIRECTORY || str_ends(str_from(named), "/");
    return is_folder ? path_join(call->arena, named, default_name) : named;
}

bool check_lock_output(const char *path, Err *err) {
    return own_file_kind(path) == OWN_LOCK || output_is_blank(path) ||
           output_fail_other_kind(path, "lock", err);
}

static void keep_pins(Call *call, const Lock *earlier, ResolveOrder *order) {
    Arena *arena = call->arena;
    TextList upgraded = call_values(call, "upgrade-package"), names = {0};
    for (size_t i = 0; i < upgraded.len; i++)
        list_add(arena, &names, project_name(arena, str_from(upgraded.items[i])));
    for (size_t i = 0; i < earlier->pins.len; i++)
        if (!list_has(&names, project_name(arena, str_from(earlier->pins.items[i].name))))
            VEC_PUSH(arena, earlier->pins.items[i].cargo ? &order->kept_cargo : &order->kept,
                     earlier->pins.items[i]);
    order->kept_python = list_has(&names, "python") ? NULL : earlier->stack.python;
}

static bool find_earlier_lock(Call *call, bool output_is_lock, ResolveOrder *order, Err *err) {
    Arena *arena = call->arena;
    const char *name = NULL;
    Lock earlier;
    Err unreadable;
    if (!compile_name(arena, order->request, &name, err))
        return false;
    name = file_name_for(arena, name, &order->request->target, ".lock.json");
    const char *path = output_path(call, name);
    path = output_is_lock ? path : path_join(arena, path_parent(arena, path), name);
    if (output_is_lock && !text_equal(call_value(call, "output"), "-") &&
        !(call_check_not_input(call, path, &order->request->files, err) &&
          check_lock_output(path, err)))
        return false;
    if (call_has(call, "upgrade") || os_stat(path).kind != OS_FILE || os_stat(path).size == 0)
        return true;
    if (!input_read_lock(arena, path, &earlier, &unreadable)) {
        console_warn(call->console, "no pins are kept from %s", unreadable.text);
        return true;
    }
    console_status(call->console,
                   "Keeping the pins of %s where they still fit; --upgrade takes the newest", path);
    keep_pins(call, &earlier, order);
    return true;
}

static bool resolve(Call *call, const Input *input, bool output_is_lock, Locked *out, Err *err) {
    const Request *request = &input->request;
    Arena *arena = call->arena;
    ResolveOrder order = {request, &out->network, out->builder};
    if (input->earlier && !call_has(call, "upgrade"))
        keep_pins(call, input->earlier, &order);
    else if (!find_earlier_lock(call, output_is_lock, &order, err))
        return false;
    const char *indexes = registry_shown(arena, &out->network.indexes);
    if (request->policy.wheels_only)
        console_status(call->console, "Resolving with %s", indexes);
    else
        console_status(call->console, "Resolving with %s and %s",
                       registry_shown(arena, &out->network.channels), indexes);
    return compile_resolve(arena, &order, &out->lock, err);
}

bool call_check_target(Call *call, const Input *input, const Lock *lock, TextList *warnings,
                       Err *err) {
    const Stack *stack = &lock->stack;
    Target target = lock->target;
    Machine machine;
    target_override(&target, &input->request.target);
    target_upgrade_driver(&target, pins_driver(&lock->pins));
    if (input->is_lock && dotted_compare(target.glibc, lock->target.glibc) < 0) {
        err_set(err, ERR_UNFIT, "the lock is for glibc %s or later, and the target has %s",
                lock->target.glibc, target.glibc);
        return err_hint(err,
                        "give the spec or recipe that it was made from, with the same options");
    }
    return target_check_cpu(call->arena, input->request.newer_catalog, &target, stack->framework,
                            err) &&
           machine_of_target(call->arena, input->request.newer_catalog, &target, &machine, err) &&
           verdict_check_target(call->arena, &machine, &stack->gpu,
                                stack->cuda ? stack->cuda : stack->host_cuda, warnings, err);
}

bool call_lock_input(Call *call, Input *input, bool output_is_lock, Locked *out, Err *err) {
    const Policy *policy = &input->request.policy;
    const Lock *lock = &out->lock;
    *out = (Locked){.lock = input->lock};
    if (!call_open_network(call, input, &out->network, err))
        return false;
    if (!policy->no_build)
        out->builder = workshop_new(call->arena, &out->network,
                                    policy->wheels_only || lock_is_wheels_only(lock));
    if (!(input->is_lock ? lock_take_cargo(&out->network, &input->request, lock, err)
                         : resolve(call, input, output_is_lock, out, err)))
        return false;
    TextList warnings = {0};
    if (!call_check_target(call, input, lock, &warnings, err))
        return false;
    const char *stack = stack_summary(call->arena, &lock->stack);
    console_status(call->console, "%zu packages, %s%s%s", lock->pins.len,
                   size_label(pins_size(&lock->pins)).text, stack[0] ? ": " : "", stack);
    for (size_t i = 0; i < lock->notes.len; i++)
        console_note(call->console, "%s",
                     str_replace(call->arena, str_from(lock->notes.items[i]), "\n", "\n      "));
    for (size_t i = 0; i < warnings.len; i++)
        console_warn(call->console, "%s", warnings.items[i]);
    if (lock->stack.host_cuda)
        console_warn(call->console, "the target must supply %s", lock->stack.host_cuda);
    return true;
}

bool call_output_path(Call *call, const Input *input, const Lock *lock, const char *ending,
                      const char **out, Err *err) {
    Arena *arena = call->arena;
    const char *path = output_path(call, file_name_for(arena, lock->name, &lock->target, ending));
    if (text_equal(call_value(call, "output"), "-")) {
        err_set(err, ERR_INPUT, "a bundle cannot go to standard output");
        return err_hint(err, "name a file with -o");
    }
    if (!call_check_not_input(call, path, &input->request.files, err))
        return false;
    *out = os_absolute_path(arena, path);
    return os_make_dirs(path_parent(arena, *out), err);
}

/* What can be decided only when every input and option has been read. */
#include "builder/input/input.h"
#include "builder/input/project/project.h"
#include "builder/input/settings.h"
#include "core/base/dotted.h"
#include "core/base/path.h"

bool input_check_not_empty(const Request *request, Err *err) {
    const StackSpec *stack = &request->stack;
    if (request->files.len == 0 ||
        request->pip.len + request->conda.len + request->extra_files.len + request->models.len >
            0 ||
        stack->framework || stack->cuda || stack->cudnn || stack->python)
        return true;
    err_set(err, ERR_INPUT, "there is nothing to bundle: %s asks for no package",
            path_name(request->files.items[0]));
    return err_hint(err, "if a command wrote this file, that command probably failed; run it "
                         "again. In a recipe, give a 'stack', or packages under 'pip' or 'conda'");
}

static bool check_parts_were_used(const OptionalParts *parts, Err *err) {
    const char *unused = parts->extras.len > 0 && !parts->took_extras     ? "extra"
                         : parts->groups.len > 0 && !parts->took_groups   ? "group"
                         : parts->environment && !parts->took_environment ? "environment"
                                                                          : NULL;
    if (!unused)
        return true;
    err_set(err, ERR_INPUT, "--%s is given, but no input has %ss", unused, unused);
    return err_hint(err, "leave it out, or name the project's folder. A package's own extra is "
                         "written as name[extra]");
}

static bool check_platform(Arena *arena, const Request *request, Err *err) {
    const char *platform = target_platform(&request->target)->name;
    for (size_t i = 0; i < request->platform_limits.len; i++) {
        const PlatformLimit *limit = &request->platform_limits.items[i];
        if (list_has(&limit->names, platform))
            continue;
        err_set(err, ERR_UNFIT, "%s is not for %s, but only for %s", limit->label, platform,
                limit->names.len > 0 ? msg_join(arena, &limit->names, ", ") : N_("no platform"));
        return err_hint(err, "%s; or name another target with --platform", limit->remedy);
    }
    return true;
}

static void keep_for_target(const Request *request, RequestedPackages *list) {
    PlatformSet own = platform_bit(target_platform(&request->target));
    size_t kept = 0;
    for (size_t i = 0; i < list->len; i++)
        if (!(list->items[i].skipped_on & own))
            list->items[kept++] = list->items[i];
    list->len = kept;
}

static bool conda_names_python(const Request *request) {
    for (size_t i = 0; i < request->conda.len; i++) {
        Str text = str_from(request->conda.items[i].text);
        if (str_is(str_take_while(&text, is_name_char), "python"))
            return true;
    }
    return false;
}

bool input_settle(Arena *arena, Request *request, Err *err) {
    RequestedPackages *lists[] = {
        &request->pip,   &request->constraints,       &request->overrides, &request->sources,
        &request->conda, &request->conda_constraints, &request->conditions};
    if (!check_parts_were_used(&request->parts, err) || !check_platform(arena, request, err))
        return false;
    for (size_t i = 0; i < COUNT(lists); i++)
        keep_for_target(request, lists[i]);
    if (!settings_apply(arena, request, err) || !project_add_local_sources(arena, request, err))
        return false;
    if (request->project_python && dotted_parts(request->stack.python) < 2 &&
        !conda_names_python(request))
        request->stack.python = request->project_python;
    if (!request->target.glibc && target_system(&request->target)->has_glibc)
        request->target.glibc = request->project_glibc;
    return true;
}

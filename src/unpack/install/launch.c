#include "unpack/install/launch.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/windows_text.h"
#include "core/os/child.h"
#include "core/os/process.h"

#define SHELL "/bin/sh"
#define HOOKS "etc/conda/activate.d"
#define SOURCE_HOOKS_THEN_EXEC                                                                     \
    "for hook in \"$0\"/*.sh; do [ -f \"$hook\" ] && . \"$hook\"; done; exec \"$@\""
#define HOOK_VARIABLE "_GAPCRATE_HOOK"

static const char *folder_in(Arena *arena, const char *prefix, const Manifest *manifest,
                             const char *folder) {
    const char *path = path_join(arena, prefix, folder);
    return target_system(&manifest->target)->is_windows ? windows_path(arena, path) : path;
}

static void set_variables(Arena *arena, const char *prefix, const Manifest *manifest) {
    bool windows = target_system(&manifest->target)->is_windows;
    TextList path = {0};
    if (!windows)
        list_add(arena, &path, path_join(arena, prefix, "bin"));
    for (size_t i = 0; i < manifest->path.len; i++)
        list_add(arena, &path, folder_in(arena, prefix, manifest, manifest->path.items[i]));
    if (os_env("PATH") || !windows)
        list_add(arena, &path, os_env("PATH") ? os_env("PATH") : "/usr/bin:/bin");
    os_set_env("PATH", list_join(arena, &path, target_system(&manifest->target)->path_separator));
    os_set_env("PYTHONHOME", NULL);
    for (size_t i = 0; i < manifest->variables.len; i++) {
        Variable variable = manifest->variables.items[i];
        os_set_env(variable.name, folder_in(arena, prefix, manifest, variable.folder));
    }
    for (size_t i = 0; i < manifest->env.len; i++)
        os_set_env(manifest->env.items[i].name, manifest->env.items[i].value);
}

/* cmd would read the user's command in its own way, so it only runs the hook and lists the result.
 */
static bool adopt_batch_hook(Arena *arena, const char *hook, Err *err) {
    const char *shell = os_env("ComSpec");
    const char *reference = "%" HOOK_VARIABLE "%";
    OsCommand command = {.argv = LIST_OF(shell ? shell : "cmd", "/d", "/u", "/c", "call", reference,
                                         ">nul", "2>&1", "&", "set"),
                         .inherits = true};
    OsOutcome outcome;
    os_set_env(HOOK_VARIABLE, str_format(arena, "\"%s\"", windows_path(arena, hook)));
    if (!os_run(arena, &command, &outcome, err))
        return false;
    for (Str rest = text_decode(arena, outcome.output), line, name, value;
         str_next(&rest, '\n', &line);)
        if (str_cut(line, "=", &name, &value) && name.len > 0)
            os_set_env(str_copy(arena, name), str_copy(arena, value));
    os_set_env(HOOK_VARIABLE, NULL);
    return true;
}

bool launch_in_prefix(const char *prefix, const Manifest *manifest, const TextList *command,
                      Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const char *hooks = path_join(&scratch, prefix, HOOKS);
    bool windows = target_system(&manifest->target)->is_windows;
    TextList argv = {0}, names = {0};
    set_variables(&scratch, prefix, manifest);
    if (os_stat(hooks).kind == OS_DIRECTORY && !os_list_dir(&scratch, hooks, &names, err))
        return false;
    for (size_t i = 0; windows && i < names.len; i++)
        if (str_ends(str_from(names.items[i]), ".bat") &&
            !adopt_batch_hook(&scratch, path_join(&scratch, hooks, names.items[i]), err))
            return false;
    /* A shell is needed only where a package brought scripts for it. Many of those assume bash. */
    if (!windows && names.len > 0)
        list_add_all(&scratch, &argv,
                     &LIST_OF(os_stat("/bin/bash").executable ? "/bin/bash" : SHELL, "-c",
                              SOURCE_HOOKS_THEN_EXEC, hooks));
    list_add_all(&scratch, &argv, command);
    list_add(&scratch, &argv, NULL);
    return os_exec(argv.items, err);
}

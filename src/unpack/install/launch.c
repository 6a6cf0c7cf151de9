#include "unpack/install/launch.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/windows_text.h"
#include "core/os/child.h"
#include "core/os/process.h"

#define SHELL "/bin/sh"
#define HOOKS "etc/conda/activate.d"
/* In a function, a hook cannot change the command's words. */
#define SOURCE_HOOKS_THEN_EXEC                                                                     \
    "_hook() { . \"$1\"; set +eu; }; _here=$PWD; for _file in \"$0\"/*.sh; do [ -f \"$_file\" ] "  \
    "&& _hook \"$_file\"; done; "                                                                  \
    "cd \"$_here\" 2>/dev/null; exec \"$@\""
#define HOOK_VARIABLE "_GAPCRATE_HOOK"

const char *launch_path(Arena *arena, const Manifest *manifest, const char *path) {
    return target_system(&manifest->target)->is_windows ? windows_path(arena, path) : path;
}

static const char *folder_in(Arena *arena, const char *prefix, const Manifest *manifest,
                             const char *folder) {
    return launch_path(arena, manifest, path_join(arena, prefix, folder));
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

/* Many of conda's scripts assume bash. */
static const char *shell_for(Arena *arena, const char *prefix) {
    const char *own = path_join(arena, prefix, "bin/bash");
    return os_stat("/bin/bash").executable ? "/bin/bash" : os_stat(own).executable ? own : SHELL;
}

/* Sets the variables, and gives the words that must go before a command. */
static bool activate(Arena *arena, const char *prefix, const Manifest *manifest, TextList *argv,
                     Err *err) {
    const char *hooks = path_join(arena, prefix, HOOKS);
    bool windows = target_system(&manifest->target)->is_windows;
    TextList names = {0};
    set_variables(arena, prefix, manifest);
    if (os_stat(hooks).kind == OS_DIRECTORY && !os_list_dir(arena, hooks, &names, err))
        return false;
    for (size_t i = 0; windows && i < names.len; i++)
        if (str_ends(str_from(names.items[i]), ".bat") &&
            !adopt_batch_hook(arena, path_join(arena, hooks, names.items[i]), err))
            return false;
    /* A shell is needed only where a package brought scripts for it. */
    if (!windows && names.len > 0)
        list_add_all(arena, argv,
                     &LIST_OF(shell_for(arena, prefix), "-c", SOURCE_HOOKS_THEN_EXEC, hooks));
    return true;
}

bool launch_in_prefix(const char *prefix, const Manifest *manifest, const TextList *command,
                      Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    TextList argv = {0};
    if (!activate(&scratch, prefix, manifest, &argv, err))
        return false;
    list_add_all(&scratch, &argv, command);
    list_add(&scratch, &argv, NULL);
    return os_exec(argv.items, err);
}

/* conda starts a script in its own folder. */
bool launch_script_command(Arena *arena, const char *prefix, const Manifest *manifest,
                           const char *script, TextList *argv, Err *err) {
    const char *shell = shell_for(arena, prefix);
    if (!activate(arena, prefix, manifest, argv, err))
        return false;
    if (!target_system(&manifest->target)->is_windows) {
        list_add_all(arena, argv,
                     &LIST_OF(shell, "-c", "cd \"${1%/*}\" && exec \"$0\" \"$1\"", shell, script));
        return true;
    }
    os_set_env(HOOK_VARIABLE, str_format(arena, "\"%s\"", windows_path(arena, script)));
    list_add_all(arena, argv,
                 &LIST_OF(os_env("ComSpec") ? os_env("ComSpec") : "cmd", "/d", "/c", "call",
                          str_format(arena, "%%%s%%", HOOK_VARIABLE)));
    return true;
}

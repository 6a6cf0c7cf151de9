#include "builder/cmd/target_programs.h"

#include "core/base/path.h"
#include "core/os/dir.h"
#include "core/os/process.h"

static const char *own_folder(Arena *arena) {
    const char *own = os_own_path(arena);
    return own ? path_parent(arena, own) : ".";
}

static bool open_for_linux(Arena *arena, TargetPrograms *out, Err *err) {
    const char *path = os_env("GAPCRATE_UNPACKER");
    return os_open_source(arena, path ? path : path_join(arena, own_folder(arena), UNPACKER_NAME),
                          &out->unpacker, err) ||
           err_hint(err, "keep " UNPACKER_NAME " beside gapcrate, or name it in GAPCRATE_UNPACKER");
}

/* Where a checkout has them, and otherwise where `cmake --install` puts them. */
static const char *windows_folder(Arena *arena) {
    const char *named = os_env("GAPCRATE_WINDOWS_DIR");
    const char *built = path_join(arena, own_folder(arena), PLATFORM_WINDOWS);
    return named ? named
           : os_stat(built).kind == OS_DIRECTORY
               ? built
               : os_absolute_path(arena, path_join(arena, own_folder(arena),
                                                   "../lib/gapcrate/" PLATFORM_WINDOWS));
}

/* ./run names itself in this variable until it has compiled them. */
static bool start_again(const CommandContext *cli, const char *script, Err *err) {
    TextList argv = {0};
    list_add(cli->arena, &argv, script);
    list_add_all(cli->arena, &argv, &cli->words);
    list_add(cli->arena, &argv, NULL);
    os_set_env("GAPCRATE_RUN_FOR_WINDOWS", NULL);
    os_set_env("GAPCRATE_WANTS_WINDOWS", "1");
    return os_exec(argv.items, err);
}

static bool open_for_windows(CommandContext *cli, TargetPrograms *out, Err *err) {
    Arena *arena = cli->arena;
    const char *folder = windows_folder(arena), *script = os_env("GAPCRATE_RUN_FOR_WINDOWS");
    if (script && !os_env("GAPCRATE_WINDOWS_DIR"))
        return start_again(cli, str_copy(arena, str_from(script)), err);
    return (os_open_source(arena, path_join(arena, folder, UNPACKER_NAME ".exe"), &out->unpacker,
                           err) &&
            os_open_source(arena, path_join(arena, folder, "launcher.exe"),
                           &out->launchers[LAUNCHER_CONSOLE], err) &&
            os_open_source(arena, path_join(arena, folder, "launcher-gui.exe"),
                           &out->launchers[LAUNCHER_GUI], err)) ||
           err_hint(err,
                    "in a checkout, build with ./run, which compiles the programs for Windows; "
                    "or name their folder in GAPCRATE_WINDOWS_DIR");
}

bool cli_target_programs(CommandContext *cli, const char *platform, TargetPrograms *out, Err *err) {
    *out = (TargetPrograms){0};
    if (platform_named(platform)->system->is_windows ? open_for_windows(cli, out, err)
                                                     : open_for_linux(cli->arena, out, err))
        return true;
    err->kind = ERR_OTHER;
    return false;
}

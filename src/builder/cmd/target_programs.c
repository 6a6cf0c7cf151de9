#include "builder/cmd/target_programs.h"

#include "builder/binary/binary.h"
#include "core/base/path.h"
#include "core/os/dir.h"
#include "core/os/process.h"

#define HOW_TO_GET                                                                                 \
    N_("use a release of gapcrate, which has them all; or, in a clone of the repository, use "     \
       "./run")

/* The variable that names it, if one is set. */
static const char *named_path(Arena *arena, const Platform *platform, const char *name) {
    const char *folder = os_env("GAPCRATE_WINDOWS_DIR");
    if (platform->system->is_windows)
        return folder ? path_join(arena, folder, name) : NULL;
    return platform == &platforms[0] ? os_env("GAPCRATE_UNPACKER") : NULL;
}

/* Beside us for this machine's platform. For the others, where a checkout has them, and otherwise
 * where `cmake --install` puts them. */
static const char *usual_path(Arena *arena, const Platform *platform, const char *name) {
    const char *own = os_own_path(arena), *folder = own ? path_parent(arena, own) : ".";
    if (text_equal(platform->name, os_platform(arena)))
        return path_join(arena, folder, name);
    const char *built = path_join(arena, folder, platform->name);
    return os_stat(built).kind == OS_DIRECTORY
               ? path_join(arena, built, name)
               : os_absolute_path(arena, str_format(arena, "%s/../lib/gapcrate/%s/%s", folder,
                                                    platform->name, name));
}

/* ./run names itself in GAPCRATE_RUN, and compiles what GAPCRATE_WANTS names. */
static bool start_again(const CommandContext *cli, const Platform *platform, Err *err) {
    TextList argv = {0};
    list_add(cli->arena, &argv, str_copy(cli->arena, str_from(os_env("GAPCRATE_RUN"))));
    list_add_all(cli->arena, &argv, &cli->words);
    list_add(cli->arena, &argv, NULL);
    os_set_env("GAPCRATE_RUN", NULL);
    os_set_env("GAPCRATE_WANTS", platform->name);
    console_step(cli->console, NULL);
    return os_exec(argv.items, err);
}

static bool open_program(const CommandContext *cli, const Platform *platform, const char *name,
                         Source *out, Err *err) {
    Arena *arena = cli->arena;
    const char *named = named_path(arena, platform, name);
    Str *inside = ARENA_NEW(arena, Str, 1);
    *inside = os_resource(path_join(arena, platform->name, name));
    if (!named && inside->len > 0) {
        *out = source_over(inside);
        return true;
    }
    const char *path = named ? named : usual_path(arena, platform, name);
    if (!named && os_env("GAPCRATE_RUN") && os_stat(path).kind == OS_MISSING)
        return start_again(cli, platform, err);
    if (os_open_source(arena, path, out, err))
        return true;
    err_wrap(err, "finding the programs for %s", platform->name);
    return err_hint(err, "%s", HOW_TO_GET);
}

static bool check_static(Source unpacker, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Binary binary;
    if (!binary_read(&scratch, unpacker, &binary, err))
        return false;
    if (binary.kind != BINARY_ELF || binary.libraries.len == 0)
        return true;
    err_set(err, ERR_OTHER, "a bundle needs a static unpacker, and this %s needs %s", UNPACKER_NAME,
            binary.libraries.items[0]);
    return err_hint(
        err,
        "take %s from a release, and name it in GAPCRATE_UNPACKER; or build with ./run on Debian",
        UNPACKER_NAME);
}

bool cli_target_programs(CommandContext *cli, const char *name, TargetPrograms *out, Err *err) {
    const Platform *platform = platform_named(name);
    *out = (TargetPrograms){0};
    bool is_open = open_program(cli, platform, unpacker_name(cli->arena, platform->system),
                                &out->unpacker, err) &&
                   check_static(out->unpacker, err);
    if (is_open && platform->system->is_windows)
        is_open =
            open_program(cli, platform, "launcher.exe", &out->launchers[LAUNCHER_CONSOLE], err) &&
            open_program(cli, platform, "launcher-gui.exe", &out->launchers[LAUNCHER_GUI], err);
    if (!is_open)
        err->kind = ERR_OTHER;
    return is_open;
}

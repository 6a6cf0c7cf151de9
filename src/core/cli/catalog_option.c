#include "core/cli/catalog_option.h"

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/catalog/section.h"
#include "core/os/dir.h"

const Option catalog_options[] = {
    {"catalog", "FILE_OR_DIR", N_("Use newer GPU facts, in the form of recipes/catalog/"),
     .repeats = true},
    {0},
};

static bool add_file(Arena *arena, const char *path, json_t *newer, Err *err) {
    Str bytes;
    return os_read_file(arena, path, LIMIT_RECIPE_BYTES, &bytes, err) &&
           (section_replace(arena, newer, text_decode(arena, bytes), err) ||
            err_wrap(err, "%s", path));
}

static bool add_folder(Arena *arena, const char *folder, json_t *newer, Err *err) {
    TextList names = {0};
    size_t added = 0;
    if (!os_list_dir(arena, folder, &names, err))
        return false;
    for (size_t i = 0; i < names.len; i++) {
        if (!str_ends(str_from(names.items[i]), ".json"))
            continue;
        if (!add_file(arena, path_join(arena, folder, names.items[i]), newer, err))
            return false;
        added++;
    }
    if (added > 0)
        return true;
    err_set(err, ERR_INPUT, "--catalog: '%s' holds no .json file", folder);
    return err_hint(err, "name a copy of gapcrate's recipes/catalog/, or one file of it");
}

bool cli_newer_catalog(CommandContext *cli, const json_t **out, Err *err) {
    TextList paths = cli_values(cli, "catalog");
    json_t *newer = json_keep(cli->arena, json_object());
    *out = newer;
    for (size_t i = 0; i < paths.len; i++) {
        bool is_folder = os_stat(paths.items[i]).kind == OS_DIRECTORY;
        if (!(is_folder ? add_folder : add_file)(cli->arena, paths.items[i], newer, err))
            return false;
    }
    return true;
}

#include "builder/cmd/stored.h"

#include "builder/input/input.h"
#include "core/cli/open_bundle.h"
#include "core/os/dir.h"

bool names_bundle(const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    Source file;
    Str start;
    Err unreadable;
    return str_ends(str_from(path), ".zst") ||
           (os_stat(path).kind == OS_FILE && os_open_source(&scratch, path, &file, &unreadable) &&
            source_load(&scratch, file, 0, 4, &start, &unreadable) &&
            str_is(start, "\x28\xb5\x2f\xfd"));
}

bool cli_load_lock(CommandContext *cli, const char *path, Lock *out, Err *err) {
    Trust trust;
    Bundle bundle;
    if (!names_bundle(path))
        return input_read_lock(cli->arena, path, out, err);
    return cli_trust(cli, TRUST_OPTIONAL, &trust, err) &&
           bundle_open(cli->arena, path, &trust, &bundle, err) &&
           (!cli_has(cli, "offline") || check_has_packages(&bundle, "--offline", err)) &&
           read_bundled_lock(cli->arena, &bundle, out, err);
}

#include "builder/cache/cache_usage.h"
#include "builder/cmd/commands.h"
#include "builder/cmd/online.h"
#include "builder/cmd/stored.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"

#define DEFAULT_DAYS 30
#define DAYS_MAX 100000

static const Option own_options[] = {
    {"older-than", "DAYS",
     N_("prune: remove what was not used for that many days; 0 removes everything (default: 30)")},
    {"keep", "LOCK_OR_BUNDLE", N_("prune: keep the files of that environment"), .repeats = true},
    {.name = "dry-run", .help = N_("prune: show what would be removed, and remove nothing")},
    {CACHE_DIR_OPTION},
    {0},
};

static bool read_pruning(CommandContext *cli, Pruning *out, Err *err) {
    const char *typed = cli_value(cli, "older-than");
    TextList keep = cli_values(cli, "keep");
    uint64_t days = DEFAULT_DAYS;
    if (typed && !str_to_u64(str_from(typed), &days))
        return err_set(err, ERR_INPUT, "--older-than takes a whole number of days, not '%s'",
                       typed);
    *out = (Pruning){.unused_seconds = MIN(days, DAYS_MAX) * SECONDS_PER_DAY,
                     .dry_run = cli_has(cli, "dry-run")};
    for (size_t i = 0; i < keep.len; i++) {
        Lock lock;
        if (!cli_load_lock(cli, keep.items[i], &lock, err))
            return false;
        for (size_t k = 0; k < lock.packages.len; k++) {
            const LockedPackage *package = &lock.packages.items[k];
            map_put(cli->arena, &out->kept, str_from(digest_hex(package->sha256).text), cli);
            if (package->built)
                map_put(cli->arena, &out->kept, str_from(digest_hex(package->built->sha256).text),
                        cli);
        }
    }
    return true;
}

static bool run(CommandContext *cli, Err *err) {
    const char *action = cli->operands.len ? cli->operands.items[0] : "size";
    bool prunes = text_equal(action, "prune");
    Pruning pruning;
    Cache cache;
    Usage left, removed;
    if (!prunes &&
        (!text_equal(action, "size") || cli_has(cli, "older-than") || cli_has(cli, "keep"))) {
        err_set(err, ERR_INPUT, "cache takes 'size', or 'prune' and its options");
        return cli_hint_example(cli, err);
    }
    if (!read_pruning(cli, &pruning, err) ||
        !cache_open(cli->arena, cli_value(cli, "cache-dir"), cli->console, &cache, err) ||
        !cache_survey(&cache, prunes ? &pruning : NULL, &left, &removed, err))
        return false;
    json_put_text(cli->result, "folder", cache.folder);
    json_put(cli->result, "size", json_size(left.bytes));
    json_put(cli->result, "files", json_size(left.files));
    if (prunes) {
        json_put(cli->result, "removed_size", json_size(removed.bytes));
        json_put(cli->result, "removed_files", json_size(removed.files));
        console_result(cli->console,
                       pruning.dry_run ? N_("Would remove %s in %ju files")
                                       : N_("Removed %s in %ju files"),
                       size_label(removed.bytes).text, removed.files);
    }
    console_result(cli->console,
                   prunes && pruning.dry_run ? N_("%s would hold %s in %ju files")
                                             : N_("%s holds %s in %ju files"),
                   cache.folder, size_label(left.bytes).text, left.files);
    return true;
}

const Command cmd_cache = {
    .name = "cache",
    .usage = "[size|prune]",
    .about = N_("Show the size of the download cache, or remove what was not used for a long time"),
    .example = "prune --older-than 7 --keep tf2.lock.json",
    .max_operands = 1,
    .options = {own_options},
    .run = run,
};

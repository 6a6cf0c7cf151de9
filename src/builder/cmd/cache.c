#include "builder/cache/cache_usage.h"
#include "builder/cmd/commands.h"
#include "builder/cmd/online.h"
#include "builder/cmd/stored.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"

#include <inttypes.h>

#define DEFAULT_DAYS 30
#define DAYS_MAX 100000

static const Option options[] = {
    {"older-than", "DAYS",
     "prune: remove what was not used for that long, or 0 for all (default: 30)"},
    {"keep", "LOCK_OR_BUNDLE", "prune: keep the files of that environment", .repeats = true},
    {.name = "dry-run", .help = "prune: say what would go, and remove nothing"},
    {CACHE_DIR_OPTION},
    {0},
};

static bool read_pruning(Call *call, Pruning *out, Err *err) {
    const char *typed = call_value(call, "older-than");
    TextList keep = call_values(call, "keep");
    uint64_t days = DEFAULT_DAYS;
    if (typed && !str_to_u64(str_from(typed), &days))
        return err_set(err, ERR_INPUT, "--older-than takes a whole number of days, not '%s'",
                       typed);
    *out = (Pruning){MIN(days, DAYS_MAX) * SECONDS_PER_DAY, .dry_run = call_has(call, "dry-run")};
    for (size_t i = 0; i < keep.len; i++) {
        Lock lock;
        if (!call_load_lock(call, keep.items[i], &lock, err))
            return false;
        for (size_t k = 0; k < lock.pins.len; k++) {
            const Pin *pin = &lock.pins.items[k];
            map_put(call->arena, &out->kept, str_from(digest_hex(pin->sha256).text), call);
            if (pin->built)
                map_put(call->arena, &out->kept, str_from(digest_hex(pin->built->sha256).text),
                        call);
        }
    }
    return true;
}

static bool run(Call *call, Err *err) {
    const char *action = call->operands.len ? call->operands.items[0] : "size";
    bool prunes = text_equal(action, "prune");
    Pruning pruning;
    Cache cache;
    Usage left, removed;
    if (!prunes &&
        (!text_equal(action, "size") || call_has(call, "older-than") || call_has(call, "keep"))) {
        err_set(err, ERR_INPUT, "cache takes 'size', or 'prune' and its options");
        return call_hint_example(call, err);
    }
    if (!read_pruning(call, &pruning, err) ||
        !cache_open(call->arena, call_value(call, "cache-dir"), call->console, &cache, err) ||
        !cache_survey(&cache, prunes ? &pruning : NULL, &left, &removed, err))
        return false;
    json_put_text(call->result, "folder", cache.folder);
    json_put(call->result, "size", json_size(left.bytes));
    json_put(call->result, "files", json_size(left.files));
    if (prunes) {
        json_put(call->result, "removed_size", json_size(removed.bytes));
        json_put(call->result, "removed_files", json_size(removed.files));
        console_result(call->console, "%s %s in %" PRIu64 " files",
                       pruning.dry_run ? "Would remove" : "Removed", size_label(removed.bytes).text,
                       removed.files);
    }
    console_result(call->console, "%s %s %s in %" PRIu64 " files", cache.folder,
                   prunes && pruning.dry_run ? "would hold" : "holds", size_label(left.bytes).text,
                   left.files);
    return true;
}

const Command cmd_cache = {
    .name = "cache",
    .usage = "[size|prune]",
    .about = "Show the download cache's size, or remove what has long gone unused",
    .example = "prune --older-than 7 --keep tf2.lock.json",
    .max_operands = 1,
    .options = {options},
    .run = run,
};

#include "builder/cmd/commands.h"
#include "builder/cmd/stored.h"
#include "core/base/columns.h"
#include "core/base/text.h"
#include "core/cli/open_bundle.h"

typedef struct {
    CommandContext *cli;
    json_t *added, *removed, *changed;
    uint64_t new_bytes;
} Difference;

/* Tells the files of one model or folder apart. NULL for any other pin. */
static const char *place_of(const LockedPackage *package) {
    const ExtraFile *extra_file = package->extra_file;
    if (extra_file && extra_file->is_part)
        return extra_file->use == USE_COPY ? extra_file->to : package->file;
    return package->model ? package->file : NULL;
}

static const LockedPackage *counterpart(const Lock *lock, const LockedPackage *package) {
    const LockedPackage *found = NULL;
    for (size_t i = 0; i < lock->packages.len; i++) {
        const LockedPackage *other = &lock->packages.items[i];
        if (text_equal(other->name, package->name) && text_equal(other->into, package->into) &&
            text_equal(place_of(other), place_of(package)) &&
            (!found ||
             (other->kind == package->kind && !digest_equal(found->sha256, package->sha256))))
            found = other;
    }
    return found;
}

static json_t *describe(const LockedPackage *package) {
    json_t *object = json_object();
    json_put_text(object, "name", package->name);
    json_put_text(object, "version", package->version);
    json_put_text(object, "file", package->file);
    json_put(object, "size", json_size(package->size));
    json_put(object, "sha256", json_digest(package->sha256));
    json_put_optional(object, "into", package->into);
    return object;
}

static void show(CommandContext *cli, char mark, const LockedPackage *package, const char *detail) {
    const char *name = package->into ? str_format(cli->arena, "%s/%s", package->into, package->name)
                                     : package->name;
    if (place_of(package))
        name = str_format(cli->arena, "%s: %s", name, place_of(package));
    console_result(cli->console, "%c %s %s", mark, text_pad(cli->arena, name, 28), detail);
}

static void compare_package(Difference *difference, const LockedPackage *old,
                            const LockedPackage *package) {
    CommandContext *cli = difference->cli;
    if (old && digest_equal(old->sha256, package->sha256))
        return;
    difference->new_bytes += package->size;
    if (!old) {
        json_push(difference->added, describe(package));
        show(cli, '+', package, package->version);
        return;
    }
    json_push(difference->changed, json_pack("{ss so so}", "name", package->name, "from",
                                             describe(old), "to", describe(package)));
    show(cli, '~', package,
         !text_equal(old->version, package->version)
             ? str_format(cli->arena, "%s -> %s", old->version, package->version)
         : !text_equal(old->file, package->file)
             ? str_format(cli->arena, "%s -> %s", old->file, package->file)
             : msg_format(cli->arena, "%s has other bytes", package->file));
}

static const char *target_summary(Arena *arena, const Target *target) {
    const char *facts[][2] = {{"", target->platform},
                              {"glibc ", target->glibc},
                              {"", target->gpu},
                              {"driver ", target->driver}};
    TextList parts = {0};
    for (size_t i = 0; i < COUNT(facts); i++)
        if (facts[i][1])
            list_add(arena, &parts, str_format(arena, "%s%s", facts[i][0], facts[i][1]));
    return list_join(arena, &parts, ", ");
}

static bool compare_summaries(CommandContext *cli, const char *what, const char *old,
                              const char *new) {
    if (text_equal(old, new))
        return true;
    json_put(cli->result, what, json_pack("{so so}", "from", json_text(old), "to", json_text(new)));
    console_result(cli->console, "%s: %s -> %s", msg_translate(cli->arena, what), old, new);
    return false;
}

static bool run(CommandContext *cli, Err *err) {
    Arena *arena = cli->arena;
    Lock old, new;
    if (!cli_load_lock(cli, cli->operands.items[0], &old, err) ||
        !cli_load_lock(cli, cli->operands.items[1], &new, err))
        return false;
    Difference difference = {.cli = cli,
                             .added = json_array(),
                             .removed = json_array(),
                             .changed = json_array(),
                             .new_bytes = 0};
    bool same_target = compare_summaries(cli, N_("target"), target_summary(arena, &old.target),
                                         target_summary(arena, &new.target));
    bool same_stack = compare_summaries(cli, N_("stack"), stack_summary(arena, &old.stack),
                                        stack_summary(arena, &new.stack));
    for (size_t i = 0; i < old.packages.len; i++) {
        if (!counterpart(&new, &old.packages.items[i])) {
            json_push(difference.removed, describe(&old.packages.items[i]));
            show(cli, '-', &old.packages.items[i], old.packages.items[i].version);
        }
    }
    for (size_t i = 0; i < new.packages.len; i++)
        compare_package(&difference, counterpart(&old, &new.packages.items[i]),
                        &new.packages.items[i]);
    size_t added = json_array_size(difference.added), removed = json_array_size(difference.removed),
           changed = json_array_size(difference.changed);
    json_put(cli->result, "same",
             json_boolean(same_target && same_stack && added + removed + changed == 0));
    json_put(cli->result, "added", difference.added);
    json_put(cli->result, "removed", difference.removed);
    json_put(cli->result, "changed", difference.changed);
    json_put(cli->result, "new_size", json_size(difference.new_bytes));
    if (added + removed + changed == 0)
        console_result(cli->console, "The packages are the same");
    else
        console_result(cli->console, "%zu added, %zu removed, %zu changed; %s of new files", added,
                       removed, changed, size_label(difference.new_bytes).text);
    return true;
}

const Command cmd_diff = {
    .name = "diff",
    .usage = "OLD NEW",
    .about = N_("Show what differs between two locks or bundles"),
    .example = "tf2.tar.zst tf2.lock.json",
    .min_operands = 2,
    .max_operands = 2,
    .options = {trust_options},
    .run = run,
};

#include "builder/cmd/commands.h"
#include "builder/cmd/stored.h"
#include "core/base/text.h"
#include "core/cli/open_bundle.h"

typedef struct {
    Call *call;
    json_t *added, *removed, *changed;
    uint64_t new_bytes;
} Difference;

static const Pin *counterpart(const Lock *lock, const Pin *pin) {
    const Pin *found = NULL;
    for (size_t i = 0; i < lock->pins.len; i++) {
        const Pin *other = &lock->pins.items[i];
        if (text_equal(other->name, pin->name) && text_equal(other->into, pin->into) &&
            (!found || other->kind == pin->kind))
            found = other;
    }
    return found;
}

static json_t *describe(const Pin *pin) {
    json_t *object = json_object();
    json_put_text(object, "name", pin->name);
    json_put_text(object, "version", pin->version);
    json_put_text(object, "file", pin->file);
    json_put(object, "size", json_size(pin->size));
    json_put(object, "sha256", json_digest(pin->sha256));
    json_put_optional(object, "into", pin->into);
    return object;
}

static void show(Call *call, char mark, const Pin *pin, const char *detail) {
    const char *name =
        pin->into ? str_format(call->arena, "%s/%s", pin->into, pin->name) : pin->name;
    console_result(call->console, "%c %-28s %s", mark, name, detail);
}

static void compare_pin(Difference *difference, const Pin *old, const Pin *pin) {
    Call *call = difference->call;
    if (old && digest_equal(old->sha256, pin->sha256))
        return;
    difference->new_bytes += pin->size;
    if (!old) {
        json_push(difference->added, describe(pin));
        show(call, '+', pin, pin->version);
        return;
    }
    json_push(difference->changed, json_pack("{ss so so}", "name", pin->name, "from", describe(old),
                                             "to", describe(pin)));
    show(call, '~', pin,
         !text_equal(old->version, pin->version)
             ? str_format(call->arena, "%s -> %s", old->version, pin->version)
         : !text_equal(old->file, pin->file)
             ? str_format(call->arena, "%s -> %s", old->file, pin->file)
             : str_format(call->arena, "%s has other bytes", pin->file));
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

static bool compare_summaries(Call *call, const char *what, const char *old, const char *new) {
    if (text_equal(old, new))
        return true;
    json_put(call->result, what,
             json_pack("{so so}", "from", json_text(old), "to", json_text(new)));
    console_result(call->console, "%s: %s -> %s", what, old, new);
    return false;
}

static bool run(Call *call, Err *err) {
    Arena *arena = call->arena;
    Lock old, new;
    if (!call_load_lock(call, call->operands.items[0], &old, err) ||
        !call_load_lock(call, call->operands.items[1], &new, err))
        return false;
    Difference difference = {call, json_array(), json_array(), json_array(), 0};
    bool same_target = compare_summaries(call, "target", target_summary(arena, &old.target),
                                         target_summary(arena, &new.target));
    bool same_stack = compare_summaries(call, "stack", stack_summary(arena, &old.stack),
                                        stack_summary(arena, &new.stack));
    for (size_t i = 0; i < old.pins.len; i++) {
        if (!counterpart(&new, &old.pins.items[i])) {
            json_push(difference.removed, describe(&old.pins.items[i]));
            show(call, '-', &old.pins.items[i], old.pins.items[i].version);
        }
    }
    for (size_t i = 0; i < new.pins.len; i++)
        compare_pin(&difference, counterpart(&old, &new.pins.items[i]), &new.pins.items[i]);
    size_t added = json_array_size(difference.added), removed = json_array_size(difference.removed),
           changed = json_array_size(difference.changed);
    json_put(call->result, "same",
             json_boolean(same_target && same_stack && added + removed + changed == 0));
    json_put(call->result, "added", difference.added);
    json_put(call->result, "removed", difference.removed);
    json_put(call->result, "changed", difference.changed);
    json_put(call->result, "new_size", json_size(difference.new_bytes));
    if (added + removed + changed == 0)
        console_result(call->console, "The packages are the same");
    else
        console_result(call->console, "%zu added, %zu removed, %zu changed; %s of new files", added,
                       removed, changed, size_label(difference.new_bytes).text);
    return true;
}

const Command cmd_diff = {
    .name = "diff",
    .usage = "OLD NEW",
    .about = "Show what differs between two locks or bundles",
    .example = "tf2.tar.zst tf2.lock.json",
    .min_operands = 2,
    .max_operands = 2,
    .options = {trust_options},
    .run = run,
};

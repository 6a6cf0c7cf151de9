#include "builder/input/targets.h"

#include "core/base/dotted.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/os/dir.h"

#define NAMES_SHOWN 8

static bool load_probe(Arena *arena, const char *path, Target *out, Err *err) {
    Str text;
    if (!os_read_file(arena, path, LIMIT_RECIPE_BYTES, &text, err))
        return false;
    if (target_parse_probe(arena, text_decode(arena, text), out, err))
        return true;
    err_wrap(err, "%s", path);
    return err_hint(err,
                    "a target file looks like {\"platform\": \"linux-64\", \"glibc\": \"2.17\"}");
}

static bool add_folder(Arena *arena, const char *folder, TextList *files, Err *err) {
    TextList names = {0};
    size_t before = files->len;
    if (!os_list_dir(arena, folder, &names, err))
        return false;
    for (size_t i = 0; i < names.len; i++) {
        const char *path = path_join(arena, folder, names.items[i]);
        /* Notepad adds ".txt", and a probe that is passed over would go unchecked. */
        if (names.items[i][0] != '.' && os_stat(path).kind == OS_FILE &&
            str_has(str_from(str_lower(arena, str_from(names.items[i]))), ".json"))
            list_add_once(arena, files, path);
    }
    if (files->len > before)
        return true;
    err_set(err, ERR_INPUT, "the folder '%s' has no .json file", folder);
    return err_hint(err,
                    "run `probe -o NAME.json` on each machine, and put those files in the folder");
}

static const char *older(const char *a, const char *b) {
    return !a || (b && dotted_compare(b, a) < 0) ? b : a;
}

static TextList in_both(Arena *arena, const TextList *a, const TextList *b) {
    TextList both = {0};
    for (size_t i = 0; i < a->len; i++)
        if (list_has(b, a->items[i]))
            list_add(arena, &both, a->items[i]);
    return both;
}

static bool has_card(const Cards *cards, Card card) {
    for (const Card *other = cards->items; other != VEC_END(cards); other++)
        if (text_equal(other->name, card.name) &&
            text_equal(other->compute_capability, card.compute_capability))
            return true;
    return false;
}

static void add_machine(Arena *arena, const char *path, Target one, Target *all) {
    Str name = str_from(path_name(path));
    str_eat_end(&name, ".json");
    if (one.cards.len == 0 && one.gpu)
        VEC_PUSH(arena, &one.cards, (Card){.name = one.gpu});
    all->glibc = older(all->glibc, one.glibc);
    all->driver = older(all->driver, one.driver);
    all->gpu = all->gpu ? all->gpu : one.gpu;
    all->libraries =
        all->machines.len > 0 ? in_both(arena, &all->libraries, &one.libraries) : one.libraries;
    if (one.cpu_features.len > 0)
        all->cpu_features = all->cpu_features.len > 0
                                ? in_both(arena, &all->cpu_features, &one.cpu_features)
                                : one.cpu_features;
    for (size_t i = 0; i < one.cards.len; i++)
        if (!has_card(&all->cards, one.cards.items[i]))
            VEC_PUSH(arena, &all->cards, one.cards.items[i]);
    VEC_PUSH(arena, &all->machines,
             (TargetMachine){.name = text_make_utf8(arena, name),
                             .glibc = one.glibc,
                             .driver = one.driver,
                             .cards = one.cards,
                             .cpu_features = one.cpu_features});
}

bool targets_load(Arena *arena, const TextList *paths, Target *out, Err *err) {
    TextList files = {0};
    const char *first = NULL;
    for (size_t i = 0; i < paths->len; i++) {
        if (os_stat(paths->items[i]).kind != OS_DIRECTORY)
            list_add_once(arena, &files, paths->items[i]);
        else if (!add_folder(arena, paths->items[i], &files, err))
            return false;
    }
    if (files.len == 1)
        return load_probe(arena, files.items[0], out, err);
    list_sort(&files);
    *out = (Target){0};
    for (size_t i = 0; i < files.len; i++) {
        Target one;
        if (!load_probe(arena, files.items[i], &one, err))
            return false;
        if (first && one.platform && !text_equal(one.platform, out->platform)) {
            err_set(err, ERR_UNFIT, "%s is %s and %s is %s, and a bundle is for one platform",
                    first, out->platform, files.items[i], one.platform);
            return err_hint(err, "build one bundle for each platform");
        }
        first = first || !one.platform ? first : files.items[i];
        out->platform = out->platform ? out->platform : one.platform;
        add_machine(arena, files.items[i], one, out);
    }
    return true;
}

static void add_limit(Arena *arena, const Target *target, const char *what, const TextList *names,
                      Err *err) {
    if (names->len == 0 || names->len == target->machines.len)
        return;
    Err earlier = *err;
    err_set(err, ERR_UNFIT, "%s\n  %s: %s", earlier.text, what,
            msg_join_some(arena, *names, NAMES_SHOWN, ", "));
    err_hint(err, "%s", earlier.hint);
}

bool targets_name_limits(const Target *target, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Str text = str_from(str_copy(&scratch, str_from(err->text)));
    TextList of_glibc = {0}, of_driver = {0}, of_cpu = {0};
    if (err->kind != ERR_UNFIT)
        return false;
    for (const TargetMachine *machine = target->machines.items;
         machine != VEC_END(&target->machines); machine++) {
        Str before, feature;
        if (machine->glibc && str_has(text, "glibc") && text_equal(machine->glibc, target->glibc))
            list_add(&scratch, &of_glibc, machine->name);
        if (machine->driver && str_has(text, machine->driver) && !str_has(text, machine->name) &&
            text_equal(machine->driver, target->driver))
            list_add(&scratch, &of_driver, machine->name);
        if (machine->cpu_features.len > 0 && str_cut(text, "a CPU with ", &before, &feature) &&
            !list_has(&machine->cpu_features,
                      str_copy(&scratch, str_take_while(&feature, is_name_char))))
            list_add(&scratch, &of_cpu, machine->name);
    }
    add_limit(&scratch, target, N_("the machines with the oldest glibc"), &of_glibc, err);
    add_limit(&scratch, target, N_("the machines with the oldest driver"), &of_driver, err);
    add_limit(&scratch, target, N_("the machines with such a CPU"), &of_cpu, err);
    return false;
}

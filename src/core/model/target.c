#include "core/model/target.h"

#include "core/base/dotted.h"
#include "core/base/text.h"

const Platform *target_platform(const Target *target) { return platform_named(target->platform); }

const OperatingSystem *target_system(const Target *target) {
    return target_platform(target)->system;
}

static bool set_platform(Target *target, const char *value, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const Platform *platform = platform_parse(str_from(value));
    TextList names = {0};
    if (platform) {
        target->platform = platform->name;
        return true;
    }
    for (size_t i = 0; i < PLATFORM_COUNT; i++)
        list_add(&scratch, &names, platforms[i].name);
    err_set(err, ERR_INPUT, "'%s' is not a platform that gapcrate knows", value);
    return err_hint(err, "use %s", msg_join(&scratch, &names, " or "));
}

bool target_set(Arena *arena, Target *target, const char *key, const char *value, Err *err) {
    static const char *const keys[] = {"platform", "glibc", "gpu", "driver"};
    value = str_copy(arena, str_trim(str_from(value)));
    if (text_equal(key, "platform"))
        return set_platform(target, value, err);
    if (text_equal(key, "gpu")) {
        target->gpu = value;
        target->cards = (Cards){0};
        for (size_t i = 0; i < target->machines.len; i++)
            target->machines.items[i].cards = (Cards){0};
    } else if (text_equal(key, "glibc")) {
        if (!dotted_valid(value) || dotted_parts(value) < 2 || dotted_part(value, 0) != 2) {
            err_set(err, ERR_INPUT, "'%s' is not a glibc version such as 2.17", value);
            return err_hint(err, "run `ldd --version` on the target machine to see it");
        }
        target->glibc = dotted_series(arena, value);
    } else if (text_equal(key, "driver")) {
        if (!dotted_valid(value) || dotted_part(value, 0) < 100) {
            err_set(err, ERR_INPUT, "'%s' is not a driver version such as 418.87", value);
            return err_hint(err, "nvidia-smi shows it as \"Driver Version\"");
        }
        target->driver = value;
        for (size_t i = 0; i < target->machines.len; i++)
            target->machines.items[i].driver = value;
    } else {
        const char *near = text_suggest(str_from(key), keys, COUNT(keys));
        err_set(err, ERR_INPUT, "a target has no key '%s'", key);
        return near ? err_hint(err, "did you mean '%s'?", near)
                    : err_hint(err, "its keys are platform, glibc, gpu and driver");
    }
    return true;
}

void target_override(Arena *arena, Target *target, const Target *over) {
    Target earlier = *target;
    if (over->gpu || over->cards.len > 0 || over->driver || over->machines.len > 0)
        target->machines = over->machines;
    /* With only another driver, each machine keeps its cards. */
    bool keeps_machines = over->driver && !over->gpu && over->cards.len + over->machines.len == 0;
    for (size_t i = 0; keeps_machines && i < earlier.machines.len; i++) {
        VEC_PUSH(arena, &target->machines, earlier.machines.items[i]);
        target->machines.items[i].driver = over->driver;
    }
    target->platform = over->platform ? over->platform : target->platform;
    target->glibc = over->glibc ? over->glibc : target->glibc;
    target->cards = over->gpu || over->cards.len ? over->cards : target->cards;
    target->cpu_features = over->cpu_features.len ? over->cpu_features : target->cpu_features;
    target->libraries = over->libraries.len ? over->libraries : target->libraries;
    target->gpu = over->gpu ? over->gpu : target->gpu;
    target->driver = over->driver ? over->driver : target->driver;
}

void target_upgrade_driver(Target *target, const char *carried) {
    target->driver = target->driver ? dotted_later(target->driver, carried) : NULL;
}

bool target_parse_probe(Arena *arena, Str text, Target *out, Err *err) {
    json_t *root = NULL;
    Fields fields = {.arena = arena};
    if (!json_parse(arena, text, &root, err))
        return false;
    /* Pasted output need not show the platform. */
    bool any_platform = json_is_null(json_object_get(root, "platform"));
    if (any_platform)
        json_put_text(root, "platform", platforms[0].name);
    *out = target_from_json(&fields, root);
    if (!out->gpu && out->cards.len > 0)
        out->gpu = out->cards.items[0].name;
    if (any_platform)
        out->platform = NULL;
    return fields_check(&fields, err) && (any_platform || set_platform(out, out->platform, err));
}

json_t *target_to_json(const Target *target) {
    json_t *object = json_object();
    json_put_text(object, "platform", target->platform);
    json_put_text(object, "glibc", target->glibc);
    json_put_text(object, "gpu", target->gpu);
    json_put_text(object, "driver", target->driver);
    if (target->cards.len > 0)
        json_put(object, "gpus", cards_to_json(&target->cards));
    if (target->cpu_features.len > 0)
        json_put(object, "cpu_features", json_text_list(&target->cpu_features));
    json_put_list(object, "libraries", &target->libraries);
    if (target->machines.len > 0)
        json_put(object, "machines", json_array());
    for (const TargetMachine *machine = target->machines.items;
         machine != VEC_END(&target->machines); machine++)
        json_push(json_object_get(object, "machines"),
                  json_pack("{so so so}", "name", json_text(machine->name), "driver",
                            json_text(machine->driver), "gpus", cards_to_json(&machine->cards)));
    return object;
}

Target target_from_json(Fields *fields, const json_t *object) {
    Target target = {
        .platform = field_text(fields, object, "platform"),
        .glibc = field_optional_dotted(fields, object, "glibc"),
        .gpu = field_optional_text(fields, object, "gpu"),
        .driver = field_optional_dotted(fields, object, "driver"),
        .cards = cards_from_json(fields, json_object_get(object, "gpus")),
        .cpu_features = field_text_list(fields, object, "cpu_features"),
        .libraries = field_text_list(fields, object, "libraries"),
    };
    const json_t *machines = json_object_get(object, "machines");
    for (size_t i = 0; i < json_array_size(machines); i++) {
        const json_t *row = json_array_get(machines, i);
        VEC_PUSH(fields->arena, &target.machines,
                 (TargetMachine){.name = field_text(fields, row, "name"),
                                 .driver = field_optional_dotted(fields, row, "driver"),
                                 .cards = cards_from_json(fields, json_object_get(row, "gpus"))});
    }
    return target;
}

#include "core/model/extra_file.h"

#include "core/base/path.h"
#include "core/model/plan.h"

const char *const role_names[CARGO_ROLE_COUNT] = {"none",  "toolkit", "component",
                                                  "cudnn", "driver",  "manifest"};
static const char *const use_names[] = {"carry", "copy", "unpack", "lay-out"};

const char *role_package(CargoRole role) {
    static const char *const names[CARGO_ROLE_COUNT] = {"file",  "cuda",   "component",
                                                        "cudnn", "driver", "manifest"};
    return names[role];
}

bool cargo_name_valid(const char *name) {
    Err ignored;
    return strlen(name) <= 240 && !strchr(name, '/') && path_check(name, &ignored);
}

bool cargo_check_place(const char *to, Err *err) {
    if (!to[0] || plan_check(&(PlanEntry){.op = PLAN_DIRECTORY, .path = to}, err))
        return true;
    err->kind = ERR_INPUT;
    return err_hint(err, "name a place within the prefix, such as share/data/");
}

void cargo_to_json(const Cargo *cargo, json_t *package) {
    if (cargo->role) {
        json_put_text(package, "role", role_names[cargo->role]);
        json_put(package, "verified", json_boolean(cargo->verified));
    }
    json_put_optional(package, "cuda", cargo->cuda);
    json_put_optional(package, "driver", cargo->driver);
    json_put_text(package, "use", use_names[cargo->use]);
    json_put_optional(package, "to", cargo->to);
    if (cargo->strip)
        json_put(package, "strip", json_size(cargo->strip));
    if (cargo->executable)
        json_put(package, "executable", json_true());
    if (cargo->folder)
        json_put(package, "folder",
                 json_pack("{so so}", "exclude", json_text_list(&cargo->folder->exclude), "include",
                           json_text_list(&cargo->folder->include)));
}

const Cargo *cargo_from_json(Fields *fields, const json_t *package) {
    Cargo *cargo = ARENA_NEW(fields->arena, Cargo, 1);
    Err ignored;
    if (json_object_get(package, "role"))
        cargo->role =
            (CargoRole)field_choice(fields, package, "role", role_names, CARGO_ROLE_COUNT);
    cargo->use = (Use)field_choice(fields, package, "use", use_names, COUNT(use_names));
    field_require(fields,
                  cargo->use != USE_LAY_OUT ||
                      (cargo->role >= ROLE_TOOLKIT && cargo->role <= ROLE_CUDNN),
                  "role");
    if (cargo->use != USE_CARRY) {
        cargo->to = field_text(fields, package, "to");
        field_require(fields, cargo_check_place(cargo->to, &ignored), "to");
    }
    cargo->strip = field_optional_size(fields, package, "strip");
    cargo->executable = json_is_true(json_object_get(package, "executable"));
    cargo->verified = json_is_true(json_object_get(package, "verified"));
    cargo->cuda = field_optional_dotted(fields, package, "cuda");
    cargo->driver = field_optional_dotted(fields, package, "driver");
    if (json_object_get(package, "folder")) {
        const json_t *object = field_object(fields, package, "folder");
        FolderPatterns *patterns = ARENA_NEW(fields->arena, FolderPatterns, 1);
        patterns->exclude = field_text_list(fields, object, "exclude");
        patterns->include = field_text_list(fields, object, "include");
        cargo->folder = patterns;
    }
    return cargo;
}

#include "core/model/extra_file.h"

#include "core/base/path.h"
#include "core/model/plan.h"

const char *const role_names[NVIDIA_ROLE_COUNT] = {"none",  "toolkit", "component",
                                                   "cudnn", "driver",  "manifest"};
static const char *const use_names[] = {"carry", "copy", "unpack", "lay-out"};

const char *role_package(NvidiaRole role) {
    static const char *const names[NVIDIA_ROLE_COUNT] = {"file",  "cuda",   "component",
                                                         "cudnn", "driver", "manifest"};
    return names[role];
}

bool extra_file_name_valid(const char *name) {
    Err ignored;
    return strlen(name) <= 240 && !strchr(name, '/') && path_check(name, &ignored);
}

bool extra_file_check_place(const char *to, Err *err) {
    if (!to[0] || plan_check(&(PlanEntry){.op = PLAN_DIRECTORY, .path = to}, err))
        return true;
    err->kind = ERR_INPUT;
    return err_hint(err, "name a place within the prefix, such as share/data/");
}

void extra_file_to_json(const ExtraFile *extra_file, json_t *package) {
    if (extra_file->role) {
        json_put_text(package, "role", role_names[extra_file->role]);
        json_put(package, "verified", json_boolean(extra_file->verified));
    }
    json_put_optional(package, "cuda", extra_file->cuda);
    json_put_optional(package, "driver", extra_file->driver);
    json_put_text(package, "use", use_names[extra_file->use]);
    json_put_optional(package, "to", extra_file->to);
    if (extra_file->strip)
        json_put(package, "strip", json_size(extra_file->strip));
    if (extra_file->executable)
        json_put(package, "executable", json_true());
    if (extra_file->is_part)
        json_put(package, "part", json_true());
    if (extra_file->folder)
        json_put(package, "folder",
                 json_pack("{so so}", "exclude", json_text_list(&extra_file->folder->exclude),
                           "include", json_text_list(&extra_file->folder->include)));
}

const ExtraFile *extra_file_from_json(Fields *fields, const json_t *package) {
    ExtraFile *extra_file = ARENA_NEW(fields->arena, ExtraFile, 1);
    Err ignored;
    if (json_object_get(package, "role"))
        extra_file->role =
            (NvidiaRole)field_choice(fields, package, "role", role_names, NVIDIA_ROLE_COUNT);
    extra_file->use = (FileUse)field_choice(fields, package, "use", use_names, COUNT(use_names));
    field_require(fields,
                  extra_file->use != USE_LAY_OUT ||
                      (extra_file->role >= ROLE_TOOLKIT && extra_file->role <= ROLE_CUDNN),
                  "role");
    if (extra_file->use != USE_CARRY) {
        extra_file->to = field_text(fields, package, "to");
        field_require(fields, extra_file_check_place(extra_file->to, &ignored), "to");
    }
    extra_file->strip = field_optional_size(fields, package, "strip");
    extra_file->executable = json_is_true(json_object_get(package, "executable"));
    extra_file->is_part = json_is_true(json_object_get(package, "part"));
    extra_file->verified = json_is_true(json_object_get(package, "verified"));
    extra_file->cuda = field_optional_dotted(fields, package, "cuda");
    extra_file->driver = field_optional_dotted(fields, package, "driver");
    if (json_object_get(package, "folder")) {
        const json_t *object = field_object(fields, package, "folder");
        FolderPatterns *patterns = ARENA_NEW(fields->arena, FolderPatterns, 1);
        patterns->exclude = field_text_list(fields, object, "exclude");
        patterns->include = field_text_list(fields, object, "include");
        extra_file->folder = patterns;
    }
    return extra_file;
}

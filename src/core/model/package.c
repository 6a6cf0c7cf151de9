#include "core/model/package.h"

#include "core/base/limits.h"
#include "core/base/path.h"

static const char *field_name(Fields *fields, const json_t *object, const char *key) {
    const char *name = field_text(fields, object, key);
    field_require(fields, path_is_plain_name(name), key);
    return name;
}

/* So that a tool which reorders a lock's keys does not change the bundle. */
static json_t *with_sorted_keys(Arena *arena, json_t *object) {
    json_t *sorted = json_keep(arena, json_object());
    TextList keys = {0};
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        list_add(arena, &keys, json_object_iter_key(at));
    list_sort(&keys);
    for (size_t i = 0; i < keys.len; i++)
        json_put(sorted, keys.items[i], json_incref(json_object_get(object, keys.items[i])));
    return sorted;
}

static const Built *built_from_json(Fields *fields, const json_t *object) {
    Built *built = ARENA_NEW(fields->arena, Built, 1);
    built->tools = field_text_list(fields, object, "tools");
    built->lacks_compiled_parts = json_is_true(json_object_get(object, "lacks_compiled_parts"));
    built->has_cuda_source = json_is_true(json_object_get(object, "has_cuda_source"));
    built->is_private = json_is_true(json_object_get(object, "private"));
    if (json_get_text(object, "file")) {
        built->file = field_name(fields, object, "file");
        built->sha256 = field_digest(fields, object, "sha256");
    }
    return built;
}

static const char *field_optional_name(Fields *fields, const json_t *object, const char *key) {
    return json_object_get(object, key) ? field_name(fields, object, key) : NULL;
}

static void read_wheel(Fields *fields, const json_t *object, LockedPackage *package) {
    package->name = field_name(fields, object, "name");
    package->version = field_name(fields, object, "version");
    package->file = field_name(fields, object, "file");
}

static void read_conda(Fields *fields, const json_t *object, LockedPackage *package) {
    read_wheel(fields, object, package);
    package->subdir = field_name(fields, object, "subdir");
    package->into = field_optional_name(fields, object, "into");
    package->has_base_url = json_is_true(json_object_get(object, "base_url"));
    package->record = with_sorted_keys(fields->arena, field_object(fields, object, "record"));
}

/* A user's file may be called anything. */
static void read_installer(Fields *fields, const json_t *object, LockedPackage *package) {
    const char *version = field_optional_dotted(fields, object, "version");
    package->name = field_text(fields, object, "name");
    package->version = version ? version : "";
    package->file = field_text(fields, object, "file");
    field_require(fields, extra_file_name_valid(package->name), "name");
    field_require(fields, extra_file_name_valid(package->file), "file");
    package->extra_file = extra_file_from_json(fields, object);
    package->subdir = field_optional_name(fields, object, "subdir");
    package->into = field_optional_name(fields, object, "into");
}

static void read_file(Fields *fields, const json_t *object, LockedPackage *package) {
    read_installer(fields, object, package);
    field_require(fields, package->extra_file->use != USE_LAY_OUT, "use");
}

/* The lock gives it its `model`. */
static void read_model(Fields *fields, const json_t *object, LockedPackage *package) {
    HubFile *file = ARENA_NEW(fields->arena, HubFile, 1);
    *file = hub_file_from_json(fields, object);
    package->hub_file = file;
    package->name = field_text(fields, object, "name");
    package->version = field_text(fields, object, "version");
    package->file = file->path;
    package->subdir = path_join(fields->arena, package->name, package->version);
}

const PackageKindFacts package_kinds[PACKAGE_KINDS] = {
    [PACKAGE_CONDA] = {.name = "conda",
                       .folder = "conda",
                       .index_form = INDEX_CONDA_RECORD,
                       .mirror_label = "conda",
                       .read_fields = read_conda},
    [PACKAGE_WHEEL] = {.name = "wheel",
                       .folder = "wheels",
                       .index_form = INDEX_PYTHON_METADATA,
                       .mirror_label = "pip",
                       .read_fields = read_wheel},
    [PACKAGE_INSTALLER] = {.name = "installer",
                           .folder = "installers",
                           .mirror_label = "NVIDIA",
                           .read_fields = read_installer},
    [PACKAGE_FILE] = {.name = "file", .folder = "files", .read_fields = read_file},
    [PACKAGE_MODEL] = {.name = "model",
                       .folder = "models",
                       .mirror_label = "Hugging Face",
                       .read_fields = read_model},
};

PackageKind package_kind_from_json(Fields *fields, const json_t *object) {
    const char *names[PACKAGE_KINDS];
    for (PackageKind kind = 0; kind < PACKAGE_KINDS; kind++)
        names[kind] = package_kinds[kind].name;
    return (PackageKind)field_choice(fields, object, "kind", names, PACKAGE_KINDS);
}

const char *package_member(Arena *arena, const LockedPackage *package) {
    const char *folder = path_join(arena, package_kinds[package->kind].folder, package->subdir);
    return path_join(arena, folder, package->file);
}

const char *package_index_member(Arena *arena, const LockedPackage *package) {
    static const char *const endings[] = {
        [INDEX_CONDA_RECORD] = "json", [INDEX_PYTHON_METADATA] = "metadata"};
    const char *ending = endings[package_kinds[package->kind].index_form];
    return ending ? str_format(arena, "index/%s.%s", package_member(arena, package), ending) : NULL;
}

bool package_is_installed_whole(const LockedPackage *package) {
    return package->model || (package->extra_file && package->extra_file->use == USE_COPY);
}

bool package_is_users_own(const LockedPackage *package) {
    if (package->model)
        return package->model->is_restricted;
    return package->kind == PACKAGE_FILE || (package->built && !package->built->file &&
                                             (!package->address || package->built->is_private));
}

bool package_is_unverified(const LockedPackage *package) {
    return package->extra_file && package->extra_file->role && !package->extra_file->verified;
}

bool package_is_nvidias(const LockedPackage *package) {
    AUTO(arena_free) Arena scratch = {0};
    Str license = str_from(str_lower(&scratch, str_from(package->license)));
    /* The metadata of NVIDIA's own packages often leaves the licence out. */
    return str_has(license, "nvidia") || str_has(license, "cudnn") ||
           (!package->extra_file &&
            (text_equal(package->name, "cudatoolkit") || text_equal(package->name, "cudnn") ||
             str_starts(str_from(package->name), "nvidia-cu")));
}

static json_t *built_to_json(const Built *built) {
    json_t *object = json_object();
    json_put_text(object, "file", built->file);
    json_put(object, "sha256", built->file ? json_digest(built->sha256) : json_null());
    json_put(object, "tools", json_text_list(&built->tools));
    if (built->lacks_compiled_parts)
        json_put(object, "lacks_compiled_parts", json_true());
    if (built->has_cuda_source)
        json_put(object, "has_cuda_source", json_true());
    if (built->is_private)
        json_put(object, "private", json_true());
    return object;
}

json_t *package_to_json(const LockedPackage *package) {
    json_t *object = json_object();
    json_put_text(object, "name", package->name);
    json_put_text(object, "version", package->version[0] ? package->version : NULL);
    json_put_text(object, "kind", package_kinds[package->kind].name);
    json_put_text(object, "source", package->source);
    json_put_optional(object, "subdir", package->hub_file ? NULL : package->subdir);
    json_put_text(object, "file", package->file);
    json_put(object, "size", json_size(package->size));
    json_put(object, "sha256", json_digest(package->sha256));
    json_put_text(object, "license", package->license);
    json_put_text(object, "glibc", package->glibc);
    json_put_optional(object, "into", package->into);
    json_put_optional(object, "address", package->address);
    if (package->extra_file)
        extra_file_to_json(package->extra_file, object);
    if (package->hub_file)
        hub_file_to_json(package->hub_file, object);
    if (package->built)
        json_put(object, "built", built_to_json(package->built));
    if (package->has_base_url)
        json_put(object, "base_url", json_true());
    if (package->record)
        json_put(object, "record", json_incref(package->record));
    return object;
}

LockedPackage package_from_json(Fields *fields, const json_t *object) {
    LockedPackage package = {.kind = package_kind_from_json(fields, object)};
    package_kinds[package.kind].read_fields(fields, object, &package);
    package.source = field_text(fields, object, "source");
    package.size = field_size(fields, object, "size");
    field_require(fields,
                  (package.size > 0 || package.extra_file || package.hub_file) &&
                      package.size <= LIMIT_BUNDLE_BYTES,
                  "size");
    package.sha256 = field_digest(fields, object, "sha256");
    package.license = field_optional_text(fields, object, "license");
    package.glibc = field_optional_dotted(fields, object, "glibc");
    package.address = field_optional_text(fields, object, "address");
    if (json_object_get(object, "built"))
        package.built = built_from_json(fields, field_object(fields, object, "built"));
    return package;
}

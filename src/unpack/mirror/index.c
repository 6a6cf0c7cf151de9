#include "unpack/mirror/index.h"

#include "core/base/path.h"
#include "core/os/file.h"
#include "unpack/mirror/hub_layout.h"

#define MIRROR_INDEX_BYTES_MAX GIB

IndexForm mirror_file_form(const MirrorFile *file) { return package_kinds[file->kind].index_form; }

const char *mirror_package_path(Arena *arena, const LockedPackage *package) {
    if (package->hub_file)
        return path_join(arena, HUB_BLOBS, hub_blob_name(arena, package->hub_file));
    return package_kinds[package->kind].mirror_label ? package_member(arena, package) : NULL;
}

const char *mirror_bundle_path(Arena *arena, const MirrorBundle *bundle) {
    return path_join(arena, "bundles", bundle->file);
}

bool mirror_exists(const char *folder) {
    AUTO(arena_free) Arena scratch = {0};
    return os_stat(path_join(&scratch, folder, MIRROR_INDEX_NAME)).kind == OS_FILE;
}

static const char *field_path(Fields *fields, const json_t *object, const char *key) {
    const char *path = field_text(fields, object, key);
    Err unsafe;
    field_require(fields, path_check(path, &unsafe), key);
    return path;
}

static MirrorFile read_file(Fields *fields, const json_t *object) {
    MirrorFile file = {.path = field_path(fields, object, "path"),
                       .kind = package_kind_from_json(fields, object),
                       .name = field_text(fields, object, "name"),
                       .version = field_text(fields, object, "version"),
                       .size = field_size(fields, object, "size"),
                       .sha256 = field_digest(fields, object, "sha256"),
                       .requires_python = field_optional_text(fields, object, "requires_python")};
    field_require(fields, package_kinds[file.kind].mirror_label != NULL, "kind");
    if (mirror_file_form(&file) == INDEX_PYTHON_METADATA) {
        field_require(fields, path_is_plain_name(file.name), "name");
        file.metadata_sha256 = field_digest(fields, object, "metadata_sha256");
    }
    if (mirror_file_form(&file) == INDEX_CONDA_RECORD)
        file.record = field_object(fields, object, "record");
    return file;
}

static HubModels read_models(Fields *fields, const json_t *array) {
    HubModels models = {0};
    for (size_t i = 0; i < json_array_size(array); i++) {
        HubModel model = hub_model_from_json(fields, json_array_get(array, i));
        const json_t *files = field_array(fields, json_array_get(array, i), "files");
        for (size_t k = 0; k < json_array_size(files); k++)
            VEC_PUSH(fields->arena, &model.files,
                     hub_file_from_json(fields, json_array_get(files, k)));
        VEC_PUSH(fields->arena, &models, model);
    }
    return models;
}

static MirrorBundle read_bundle(Fields *fields, const json_t *object) {
    return (MirrorBundle){.file = field_path(fields, object, "file"),
                          .name = field_text(fields, object, "name"),
                          .platform = field_text(fields, object, "platform"),
                          .stack = field_text(fields, object, "stack"),
                          .serial = field_size(fields, object, "serial"),
                          .size = field_size(fields, object, "size"),
                          .head_blake2b = field_digest(fields, object, "head_blake2b"),
                          .base = field_optional_text(fields, object, "base"),
                          .signers = field_text_list(fields, object, "signers"),
                          .paths = field_text_list(fields, object, "paths"),
                          .models = read_models(fields, json_object_get(object, "models")),
                          .is_withheld = json_is_true(json_object_get(object, "withheld"))};
}

static bool parse(Arena *arena, Str text, MirrorIndex *out, Err *err) {
    Fields fields = {.arena = arena};
    json_t *root = NULL;
    if (!json_parse(arena, text, &root, err))
        return false;
    if (field_size(&fields, root, "format") > MIRROR_FORMAT_WITH_MODELS) {
        err_set(err, ERR_INPUT, "a newer gapcrate has written it");
        return err_hint(err, "use that version of gapcrate");
    }
    const json_t *bundles = field_array(&fields, root, "bundles"),
                 *files = field_array(&fields, root, "files");
    for (size_t i = 0; i < json_array_size(bundles); i++)
        VEC_PUSH(arena, &out->bundles, read_bundle(&fields, json_array_get(bundles, i)));
    for (size_t i = 0; i < json_array_size(files); i++)
        VEC_PUSH(arena, &out->files, read_file(&fields, json_array_get(files, i)));
    return fields_check(&fields, err);
}

bool mirror_index_load(Arena *arena, const char *folder, MirrorIndex *out, Err *err) {
    const char *path = path_join(arena, folder, MIRROR_INDEX_NAME);
    Str text;
    *out = (MirrorIndex){0};
    if (!mirror_exists(folder)) {
        err_set(err, ERR_INPUT, "'%s' is not a mirror: it has no %s", folder, MIRROR_INDEX_NAME);
        return err_hint(err, "`mirror add DIR BUNDLE` makes one, in a new or empty folder");
    }
    if (!os_read_file(arena, path, MIRROR_INDEX_BYTES_MAX, &text, err))
        return false;
    if (parse(arena, text, out, err))
        return true;
    err_wrap(err, "%s", path);
    return !err->hint[0] && err_hint(err, "add the files in its bundles/ to a new mirror");
}

static int by_path(const void *a, const void *b) {
    return strcmp(((const MirrorFile *)a)->path, ((const MirrorFile *)b)->path);
}

static int by_file(const void *a, const void *b) {
    return strcmp(((const MirrorBundle *)a)->file, ((const MirrorBundle *)b)->file);
}

void mirror_index_tidy(Arena *arena, MirrorIndex *contents) {
    Map used = {0};
    size_t kept = 0;
    for (size_t i = 0; i < contents->bundles.len; i++)
        for (size_t k = 0; k < contents->bundles.items[i].paths.len; k++)
            map_put(arena, &used, str_from(contents->bundles.items[i].paths.items[k]), contents);
    for (size_t i = 0; i < contents->files.len; i++)
        if (map_get(&used, str_from(contents->files.items[i].path)))
            contents->files.items[kept++] = contents->files.items[i];
    contents->files.len = kept;
    VEC_SORT(&contents->files, by_path);
    VEC_SORT(&contents->bundles, by_file);
}

static json_t *file_to_json(const MirrorFile *file) {
    json_t *object = json_object();
    json_put_text(object, "path", file->path);
    json_put_text(object, "kind", package_kinds[file->kind].name);
    json_put_text(object, "name", file->name);
    json_put_text(object, "version", file->version);
    json_put(object, "size", json_size(file->size));
    json_put(object, "sha256", json_digest(file->sha256));
    json_put_optional(object, "requires_python", file->requires_python);
    if (mirror_file_form(file) == INDEX_PYTHON_METADATA)
        json_put(object, "metadata_sha256", json_digest(file->metadata_sha256));
    if (mirror_file_form(file) == INDEX_CONDA_RECORD)
        json_put(object, "record", json_incref(file->record));
    return object;
}

static json_t *models_to_json(const HubModels *models) {
    json_t *array = json_array();
    for (const HubModel *model = models->items; model != VEC_END(models); model++) {
        json_t *object = hub_model_to_json(model), *files = json_array();
        for (size_t i = 0; i < model->files.len; i++) {
            json_push(files, json_object());
            hub_file_to_json(&model->files.items[i], json_array_get(files, i));
        }
        json_put(object, "files", files);
        json_push(array, object);
    }
    return array;
}

static json_t *bundle_to_json(const MirrorBundle *bundle) {
    json_t *object = json_object();
    json_put_text(object, "file", bundle->file);
    json_put_text(object, "name", bundle->name);
    json_put(object, "serial", json_size(bundle->serial));
    json_put_text(object, "platform", bundle->platform);
    json_put_text(object, "stack", bundle->stack);
    json_put(object, "size", json_size(bundle->size));
    json_put(object, "head_blake2b", json_digest(bundle->head_blake2b));
    json_put_text(object, "base", bundle->base);
    json_put(object, "signers", json_text_list(&bundle->signers));
    json_put(object, "paths", json_text_list(&bundle->paths));
    if (bundle->models.len > 0)
        json_put(object, "models", models_to_json(&bundle->models));
    if (bundle->is_withheld)
        json_put(object, "withheld", json_true());
    return object;
}

json_t *mirror_index_to_json(const MirrorIndex *contents) {
    json_t *root = json_object(), *bundles = json_array(), *files = json_array();
    bool has_models = false;
    for (size_t i = 0; i < contents->bundles.len; i++) {
        json_push(bundles, bundle_to_json(&contents->bundles.items[i]));
        has_models |= contents->bundles.items[i].models.len > 0;
    }
    for (size_t i = 0; i < contents->files.len; i++)
        json_push(files, file_to_json(&contents->files.items[i]));
    json_put(root, "format",
             json_size(has_models ? MIRROR_FORMAT_WITH_MODELS : MIRROR_FORMAT_PLAIN));
    json_put(root, "bundles", bundles);
    json_put(root, "files", files);
    return root;
}

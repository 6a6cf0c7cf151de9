#include "core/model/hub_model.h"

#include "core/base/glob.h"
#include "core/base/map.h"
#include "core/base/path.h"

#include <inttypes.h>

#define NAME_BYTES_MAX 96
#define OBJECT_ID_DIGITS 40
/* Of a pointer of Git LFS, without the digits of its size. */
#define POINTER_BYTES 125

/* As huggingface_hub's validate_repo_id has it. */
static bool is_name_part(Str part) {
    return part.len > 0 && part.len <= NAME_BYTES_MAX && str_all(part, is_name_char) &&
           !is_one_of(part.ptr[0], ".-") && !is_one_of(part.ptr[part.len - 1], ".-") &&
           !str_has(part, "--") && !str_has(part, "..");
}

bool hub_name_valid(const char *name) {
    Str owner, model;
    bool has_owner = str_cut(str_from(name), "/", &owner, &model);
    return is_name_part(owner) && (!has_owner || is_name_part(model));
}

static bool is_revision_char(char c) { return is_name_char(c) || is_one_of(c, "/+"); }

bool hub_revision_valid(const char *revision) {
    Err unsafe;
    return strlen(revision) <= NAME_BYTES_MAX && str_all(str_from(revision), is_revision_char) &&
           path_check(revision, &unsafe);
}

static bool is_lower_hex_digit(char c) { return is_hex_digit(c) && c == to_lower(c); }

bool hub_is_object_id(Str text) {
    return text.len == OBJECT_ID_DIGITS && str_all(text, is_lower_hex_digit);
}

const char *hub_blob_name(Arena *arena, const HubFile *file) {
    return file->is_lfs ? str_format(arena, "%s", digest_hex(file->sha256).text) : file->git_oid;
}

const char *hub_folder_name(Arena *arena, const char *name) {
    return str_format(arena, "models--%s", str_replace(arena, str_from(name), "/", "--"));
}

const char *hub_model_folder(Arena *arena, const HubModel *model) {
    return path_join(arena, HUB_CACHE_FOLDER, hub_folder_name(arena, model->name));
}

const char *hub_snapshot_folder(Arena *arena, const HubModel *model) {
    return str_format(arena, "%s/snapshots/%s", hub_model_folder(arena, model), model->commit);
}

TextList hub_refs(Arena *arena, const HubModels *models, const HubModel *model) {
    const HubModel *main_branch = NULL;
    TextList refs = {0};
    for (const HubModel *other = models->items; other != VEC_END(models); other++)
        if (text_equal(other->name, model->name) &&
            (!main_branch || text_equal(other->revision, HUB_MAIN_BRANCH)))
            main_branch = other;
    if (!text_equal(model->revision, model->commit))
        list_add(arena, &refs, model->revision);
    if (main_branch == model)
        list_add_once(arena, &refs, HUB_MAIN_BRANCH);
    return refs;
}

static TextList files_named(Arena *arena, const HubModel *model, TextList patterns) {
    TextList paths = {0};
    for (const HubFile *file = model->files.items; file != VEC_END(&model->files); file++)
        if (patterns_match(&patterns, str_lower(arena, str_from(path_name(file->path)))))
            list_add(arena, &paths, file->path);
    return paths;
}

TextList hub_pickle_files(Arena *arena, const HubModel *model) {
    return files_named(arena, model,
                       LIST_OF("*pytorch*.bin", "model*.bin", "adapter*.bin", "training_args.bin",
                               "learned_embeds*.bin", "optimizer*.bin", "*.pt", "*.pth", "*.ckpt",
                               "*.pkl", "*.pickle", "*.joblib", "*.dill", "*.pdparams"));
}

TextList hub_code_files(Arena *arena, const HubModel *model) {
    return files_named(arena, model, LIST_OF("*.py"));
}

json_t *hub_model_to_json(const HubModel *model) {
    json_t *object = json_object();
    json_put_text(object, "name", model->name);
    json_put_optional(object, "new_name", model->new_name);
    json_put_text(object, "revision", model->revision);
    json_put_text(object, "commit", model->commit);
    json_put_text(object, "license", model->license);
    json_put_optional(object, "task", model->task);
    json_put_optional(object, "library", model->library);
    json_put_optional(object, "modified", model->modified);
    json_put(object, "restricted", json_boolean(model->is_restricted));
    json_put(object, "left_out", json_text_list(&model->left_out));
    json_put(object, "left_out_size", json_size(model->left_out_size));
    return object;
}

HubModel hub_model_from_json(Fields *fields, const json_t *object) {
    HubModel model = {.name = field_text(fields, object, "name"),
                      .new_name = field_optional_text(fields, object, "new_name"),
                      .revision = field_text(fields, object, "revision"),
                      .commit = field_text(fields, object, "commit"),
                      .license = field_optional_text(fields, object, "license"),
                      .task = field_optional_text(fields, object, "task"),
                      .library = field_optional_text(fields, object, "library"),
                      .modified = field_optional_text(fields, object, "modified"),
                      .is_restricted = json_is_true(json_object_get(object, "restricted")),
                      .left_out = field_text_list(fields, object, "left_out"),
                      .left_out_size = field_optional_size(fields, object, "left_out_size")};
    field_require(fields, hub_name_valid(model.name), "name");
    field_require(fields, !model.new_name || hub_name_valid(model.new_name), "new_name");
    field_require(fields, hub_revision_valid(model.revision), "revision");
    field_require(fields, hub_is_object_id(str_from(model.commit)), "commit");
    return model;
}

void hub_file_to_json(const HubFile *file, json_t *object) {
    json_put_text(object, "file", file->path);
    json_put(object, "size", json_size(file->size));
    json_put(object, "sha256", json_digest(file->sha256));
    json_put_text(object, "git_oid", file->git_oid);
    json_put(object, "lfs", json_boolean(file->is_lfs));
}

HubFile hub_file_from_json(Fields *fields, const json_t *object) {
    HubFile file = {.path = field_text(fields, object, "file"),
                    .size = field_size(fields, object, "size"),
                    .sha256 = field_digest(fields, object, "sha256"),
                    .git_oid = field_text(fields, object, "git_oid"),
                    .is_lfs = json_is_true(json_object_get(object, "lfs"))};
    Err unsafe;
    field_require(fields, path_check(file.path, &unsafe), "file");
    field_require(fields, hub_is_object_id(str_from(file.git_oid)), "git_oid");
    return file;
}

static json_t *lfs_answer(const HubFile *file, const char *hash_key) {
    AUTO(arena_free) Arena scratch = {0};
    size_t pointer_size = POINTER_BYTES + strlen(str_format(&scratch, "%" PRIu64, file->size));
    return !file->is_lfs ? NULL
                         : json_pack("{so so so}", hash_key, json_digest(file->sha256), "size",
                                     json_size(file->size), "pointerSize", json_size(pointer_size));
}

json_t *hub_info_answer(const HubModel *model) {
    AUTO(arena_free) Arena scratch = {0};
    const char *name = model->new_name ? model->new_name : model->name;
    json_t *siblings = json_array(), *tags = json_array(), *card = json_object();
    for (const HubFile *file = model->files.items; file != VEC_END(&model->files); file++)
        json_push(siblings, json_pack("{so so ss so*}", "rfilename", json_text(file->path), "size",
                                      json_size(file->size), "blobId", file->git_oid, "lfs",
                                      lfs_answer(file, "sha256")));
    if (model->license)
        json_push(tags, json_text(str_format(&scratch, "license:%s", model->license)));
    json_put_optional(card, "license", model->license);
    json_t *object = json_pack("{ss ss ss sb sb so so so}", "id", name, "modelId", name, "sha",
                               model->commit, "private", model->is_restricted, "gated", false,
                               "tags", tags, "cardData", card, "siblings", siblings);
    json_put_optional(object, "pipeline_tag", model->task);
    json_put_optional(object, "library_name", model->library);
    json_put_optional(object, "lastModified", model->modified);
    return object;
}

json_t *hub_tree_answer(const HubModel *model, const char *folder, bool is_recursive) {
    AUTO(arena_free) Arena scratch = {0};
    json_t *entries = json_array();
    Map listed = {0};
    for (const HubFile *file = model->files.items; file != VEC_END(&model->files); file++) {
        Str path = str_from(file->path), rest = path, name;
        bool is_listed = !folder[0] || (str_eat(&rest, folder) && str_eat(&rest, "/"));
        for (; is_listed && str_cut(rest, "/", &name, &rest); is_listed = is_recursive) {
            Str above = str_head(path, path.len - rest.len - 1);
            /* A part of a tree has no object in Git, so the commit stands in. */
            if (!map_get(&listed, above))
                json_push(entries,
                          json_pack("{ss ss si so}", "type", "directory", "oid", model->commit,
                                    "size", 0, "path", json_text(str_copy(&scratch, above))));
            map_put(&scratch, &listed, above, entries);
        }
        if (is_listed)
            json_push(entries, json_pack("{ss ss so so* so}", "type", "file", "oid", file->git_oid,
                                         "size", json_size(file->size), "lfs",
                                         lfs_answer(file, "oid"), "path", json_text(file->path)));
    }
    return entries;
}

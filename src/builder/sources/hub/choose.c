#include "builder/sources/hub/choose.h"

#include "core/base/glob.h"
#include "core/base/path.h"
#include "core/base/text.h"

#define NAMES_SHOWN 6

/* In the usual order of preference. */
typedef enum {
    WEIGHTS_NONE,
    WEIGHTS_SAFETENSORS,
    WEIGHTS_PYTORCH,
    WEIGHTS_ONNX,
    WEIGHTS_TENSORFLOW,
    WEIGHTS_FLAX,
    WEIGHTS_GGUF,
    WEIGHTS_OPENVINO,
    WEIGHTS_TFLITE,
    WEIGHTS_CORE_ML,
    WEIGHTS_RUST,
    WEIGHTS_FORMATS
} WeightsFormat;

/* Patterns for "/" and a path in lower case. Other .bin and .pt files are often no second copy of
 * the weights, but a further part of the model. */
static const struct {
    const char *name, *patterns;
} formats[WEIGHTS_FORMATS] = {
    [WEIGHTS_SAFETENSORS] = {"safetensors", "*.safetensors *.safetensors.index*.json"},
    [WEIGHTS_PYTORCH] = {"PyTorch", "*pytorch_model*.bin *pytorch_model*.bin.index*.json "
                                    "*/adapter_model.bin */consolidated*.pth *.ckpt"},
    [WEIGHTS_ONNX] = {"ONNX", "*.onnx *.onnx_data* *.onnx.data *.ort"},
    [WEIGHTS_TENSORFLOW] = {"TensorFlow", "*.h5 *.h5.index.json *.keras"},
    [WEIGHTS_FLAX] = {"Flax", "*.msgpack *.msgpack.index.json"},
    [WEIGHTS_GGUF] = {"GGUF", "*.gguf"},
    [WEIGHTS_OPENVINO] = {"OpenVINO", "*/openvino*.bin */openvino*.xml"},
    [WEIGHTS_TFLITE] = {"TensorFlow Lite", "*.tflite"},
    [WEIGHTS_CORE_ML] = {"Core ML", "*.mlmodel *.mlpackage/* *.mlmodelc/*"},
    [WEIGHTS_RUST] = {"rust-bert", "*.ot"},
};

typedef struct {
    const HubFile *file;
    const char *folder, *role;
    WeightsFormat format;
    bool is_index; /* of weights in shards */
    bool is_included, is_excluded, is_taken;
} Candidate;

typedef struct {
    Arena *arena;
    VEC(Candidate) candidates;
    Map roles; /* "FORMAT ROLE", of the weights that are not excluded */
    bool has[WEIGHTS_FORMATS];
    bool has_whole_model[WEIGHTS_FORMATS]; /* under a name that a library gives it */
    bool is_pipeline;                      /* of diffusers, with a folder for each part */
    bool includes_weights;
    TextList used_patterns;
} Chooser;

static WeightsFormat format_of(Arena *arena, const char *path) {
    Str lower = str_from(str_format(arena, "/%s", str_lower(arena, str_from(path))));
    for (WeightsFormat format = WEIGHTS_SAFETENSORS; format < WEIGHTS_FORMATS; format++)
        for (Str rest = str_from(formats[format].patterns), pattern;
             str_next(&rest, ' ', &pattern);)
            if (pattern_matches(pattern, lower))
                return format;
    return WEIGHTS_NONE;
}

/* A pattern for a folder is for all that it holds. */
static bool matches(Chooser *chooser, const TextList *patterns, const char *path, bool counts) {
    bool is_matched = false;
    for (size_t i = 0; i < patterns->len; i++) {
        for (const char *part = path; !text_equal(part, ".");
             part = path_parent(chooser->arena, part)) {
            if (!glob_matches(patterns->items[i], part, part != path))
                continue;
            is_matched = true;
            if (counts)
                list_add_once(chooser->arena, &chooser->used_patterns, patterns->items[i]);
        }
    }
    return is_matched;
}

/* What stays of a path in each format: "unet/pytorch_model-00001-of-00002.fp16.bin" gives
 * "unet/model.fp16". */
static const char *role_of(Arena *arena, const char *path) {
    AUTO(buf_free) Buf role = {0};
    Str rest = str_from(path), name = str_from(path_name(path));
    buf_add(&role, str_head(rest, rest.len - name.len));
    rest = str_from(str_replace(arena, name, "pytorch_", ""));
    for (Str word; str_next(&rest, '.', &word);) {
        Str stem, total, number;
        if (str_cut(word, "-of-", &stem, &total) && str_cut_last(stem, '-', &stem, &number))
            word = stem;
        if (rest.len > 0 && !str_is(word, "index") && !str_is(word, "bin") &&
            !str_is(word, "safetensors"))
            buf_format(&role, "%.*s.", STR_ARG(word));
    }
    return str_copy(arena, str_head(buf_str(&role), role.len - (role.len > 0)));
}

static Str role_key(Arena *arena, WeightsFormat format, const char *role) {
    return str_from(str_format(arena, "%d %s", format, role));
}

static bool has_role(const Chooser *chooser, WeightsFormat format, const char *role) {
    return map_get(&chooser->roles, role_key(chooser->arena, format, role)) != NULL;
}

static void add_candidate(Chooser *chooser, const FolderPatterns *patterns, const HubFile *file) {
    Arena *arena = chooser->arena;
    Candidate candidate = {.file = file,
                           .folder = path_parent(arena, file->path),
                           .role = role_of(arena, file->path),
                           .format = format_of(arena, file->path),
                           .is_index = str_ends(str_from(file->path), ".json"),
                           .is_included = matches(chooser, &patterns->include, file->path, true)};
    candidate.is_excluded =
        matches(chooser, &patterns->exclude, file->path, !candidate.is_included) &&
        !candidate.is_included;
    VEC_PUSH(arena, &chooser->candidates, candidate);
    chooser->is_pipeline |= text_equal(file->path, "model_index.json");
    if (candidate.is_excluded || candidate.is_index)
        return;
    chooser->has[candidate.format] = true;
    chooser->has_whole_model[candidate.format] |=
        patterns_match(&LIST_OF("model", "open_clip_model", "*diffusion_model"), candidate.role);
    chooser->includes_weights |= candidate.format && candidate.is_included;
    map_put(arena, &chooser->roles, role_key(arena, candidate.format, candidate.role), chooser);
}

static bool has_package(const Lock *lock, TextList patterns) {
    for (size_t i = 0; i < lock->packages.len; i++)
        if (!lock->packages.items[i].model &&
            patterns_match(&patterns, lock->packages.items[i].name))
            return true;
    return false;
}

/* Safetensors, unless the bundle's packages can load only another format that is there. */
static WeightsFormat best_format(const Chooser *chooser, const Lock *lock) {
    bool has_torch = has_package(lock, LIST_OF("torch", "pytorch"));
    bool has_tensorflow =
        has_package(lock, LIST_OF("tensorflow", "tensorflow-cpu", "tensorflow-gpu"));
    bool has_jax = has_package(lock, LIST_OF("jax"));
    bool has_framework = has_torch || has_tensorflow || has_jax;
    bool is_old = has_package(lock, LIST_OF("transformers", "diffusers", "timm")) &&
                  !has_package(lock, LIST_OF("safetensors"));
    const bool is_needed[WEIGHTS_FORMATS] = {
        [WEIGHTS_PYTORCH] = is_old && has_torch,
        [WEIGHTS_TENSORFLOW] = is_old && has_tensorflow,
        [WEIGHTS_FLAX] = is_old && has_jax,
        [WEIGHTS_ONNX] = !has_framework && has_package(lock, LIST_OF("onnxruntime*")),
        [WEIGHTS_GGUF] = !has_framework && has_package(lock, LIST_OF("llama-cpp*", "llama.cpp")),
        [WEIGHTS_OPENVINO] = !has_framework && has_package(lock, LIST_OF("openvino"))};
    for (WeightsFormat format = WEIGHTS_SAFETENSORS; format < WEIGHTS_FORMATS; format++)
        if (is_needed[format] && chooser->has[format])
            return format;
    if (has_tensorflow && !has_torch && !chooser->has[WEIGHTS_SAFETENSORS] &&
        chooser->has[WEIGHTS_TENSORFLOW])
        return WEIGHTS_TENSORFLOW;
    for (WeightsFormat format = WEIGHTS_SAFETENSORS; format < WEIGHTS_FORMATS; format++)
        if (chooser->has[format])
            return format;
    return WEIGHTS_NONE;
}

/* The checkpoints that the weights were converted from, and those that only training needs. */
static bool is_second_copy(const Chooser *chooser, const Candidate *candidate) {
    const char *path = candidate->file->path;
    if (chooser->is_pipeline && candidate->format &&
        (!strchr(path, '/') || str_has(str_from(path), ".non_ema.")))
        return true;
    return patterns_match(&LIST_OF("original/*.pth", "original/*.safetensors", "consolidated*"),
                          path) &&
           has_role(chooser, WEIGHTS_SAFETENSORS, "model");
}

/* A file in another format can be a further part of the model, so it needs a counterpart. */
static bool is_taken_by_default(const Chooser *chooser, const Candidate *candidate,
                                WeightsFormat best) {
    const char *path = candidate->file->path;
    if (best > WEIGHTS_PYTORCH)
        return !candidate->format || candidate->format == best;
    if (chooser->has_whole_model[best] && is_second_copy(chooser, candidate))
        return false;
    if (candidate->format == best ||
        (!candidate->format && !patterns_match(&LIST_OF("*.bin", "*.pt", "*.pth"), path)))
        return true;
    if (has_role(chooser, best, candidate->role))
        return false;
    if (candidate->format <= WEIGHTS_PYTORCH)
        return !candidate->is_index || has_role(chooser, candidate->format, candidate->role);
    bool is_export = candidate->format != WEIGHTS_ONNX ||
                     patterns_match(&LIST_OF("*/*", "*model*", "*coder*"), path);
    return !is_export || !(chooser->has_whole_model[WEIGHTS_SAFETENSORS] ||
                           chooser->has_whole_model[WEIGHTS_PYTORCH]);
}

/* Weights need their index, GGUF its projector, and model.onnx needs model.onnx_data. */
static bool serves_included_weights(const Chooser *chooser, const Candidate *candidate) {
    for (const Candidate *other = chooser->candidates.items; other != VEC_END(&chooser->candidates);
         other++)
        if (other->is_included && other->format == candidate->format &&
            (candidate->is_index || str_has(str_from(candidate->file->path), "mmproj")
                 ? text_equal(other->folder, candidate->folder)
                 : str_starts(str_from(candidate->file->path), other->file->path)))
            return true;
    return false;
}

/* Each is the whole model at another precision, and together they can be hundreds of gigabytes. */
static bool check_one_gguf(const Chooser *chooser, Err *err) {
    TextList models = {0};
    for (const Candidate *candidate = chooser->candidates.items;
         candidate != VEC_END(&chooser->candidates); candidate++) {
        Str path = str_from(candidate->file->path);
        if (candidate->is_taken && candidate->format == WEIGHTS_GGUF && !str_has(path, "mmproj") &&
            (!str_has(path, "-of-0") || str_has(path, "-00001-of-")))
            list_add(chooser->arena, &models, path.ptr);
    }
    if (models.len <= 1)
        return true;
    err_set(err, ERR_INPUT, "it has %zu GGUF models, and you have not chosen one: %s", models.len,
            msg_join_some(chooser->arena, models, 12, ", "));
    return err_hint(err, "name it in a recipe: models: [{name: ORG/NAME, include: ['%s']}]",
                    models.items[0]);
}

static bool check_patterns(const Chooser *chooser, const FolderPatterns *patterns,
                           const HubModel *model, Arena *arena, Lock *lock, Err *err) {
    for (size_t i = 0; i < patterns->include.len; i++) {
        if (!list_has(&chooser->used_patterns, patterns->include.items[i])) {
            err_set(err, ERR_INPUT, "the pattern '%s' under 'include' matches none of its files",
                    patterns->include.items[i]);
            return err_hint(
                err, "see the files on the model's page; a mirror may have only some of them");
        }
    }
    for (size_t i = 0; i < patterns->exclude.len; i++)
        if (!list_has(&chooser->used_patterns, patterns->exclude.items[i]))
            list_add(arena, &lock->warnings,
                     msg_format(arena, "the pattern '%s' under 'exclude' leaves out nothing of %s",
                                patterns->exclude.items[i], model->name));
    return true;
}

static int largest_first(const void *a, const void *b) {
    const HubFile *left = a, *right = b;
    return left->size != right->size ? COMPARE(right->size, left->size)
                                     : strcmp(left->path, right->path);
}

static void sort_out(Arena *arena, const Chooser *chooser, HubModel *model, TextList *notes) {
    HubFiles taken = {0}, others = {0};
    TextList taken_formats = {0};
    uint64_t size = 0;
    for (const Candidate *candidate = chooser->candidates.items;
         candidate != VEC_END(&chooser->candidates); candidate++) {
        HubFiles *list = candidate->is_taken ? &taken : &others;
        VEC_PUSH(arena, list, *candidate->file);
        *(candidate->is_taken ? &size : &model->left_out_size) += candidate->file->size;
        if (candidate->is_taken && candidate->format && !candidate->is_index)
            list_add_once(arena, &taken_formats, formats[candidate->format].name);
    }
    VEC_SORT(&others, largest_first);
    for (size_t i = 0; i < others.len; i++)
        list_add(arena, &model->left_out, others.items[i].path);
    model->files = taken;
    if (others.len > 0)
        list_add(arena, notes,
                 msg_format(arena,
                            "%s is bundled with %s (%s). Left out are %s: %s. To bundle other "
                            "files, list them under 'include' in a recipe's 'models'",
                            model->name,
                            taken_formats.len > 0
                                ? msg_format(arena, "its %s weights",
                                             msg_join(arena, &taken_formats, " and "))
                                : N_("no weights"),
                            size_label(size).text, size_label(model->left_out_size).text,
                            msg_join_some(arena, model->left_out, NAMES_SHOWN, ", ")));
}

bool model_choose_files(Arena *arena, const FolderPatterns *patterns, HubModel *model, Lock *lock,
                        Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Chooser chooser = {.arena = &scratch};
    for (size_t i = 0; i < model->files.len; i++)
        add_candidate(&chooser, patterns, &model->files.items[i]);
    WeightsFormat best = best_format(&chooser, lock);
    for (Candidate *candidate = chooser.candidates.items; candidate != VEC_END(&chooser.candidates);
         candidate++) {
        if (candidate->is_included || candidate->is_excluded)
            candidate->is_taken = candidate->is_included;
        else if (chooser.includes_weights && candidate->format)
            candidate->is_taken = serves_included_weights(&chooser, candidate);
        else
            candidate->is_taken = is_taken_by_default(&chooser, candidate, best);
    }
    if (!check_patterns(&chooser, patterns, model, arena, lock, err) ||
        (!chooser.includes_weights && !check_one_gguf(&chooser, err)))
        return false;
    sort_out(arena, &chooser, model, &lock->notes);
    if (model->files.len > 0)
        return true;
    err_set(err, ERR_INPUT, "none of its files is left to bundle");
    return err_hint(err, "check its revision and 'exclude'");
}

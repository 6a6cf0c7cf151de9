#include "core/catalog/family.h"

#include "core/base/dotted.h"
#include "core/base/text.h"
#include "core/catalog/section.h"

const char *const pair_projects[PAIR_COUNT] = {"torch", "torchvision", "torchaudio"};

static const struct {
    const char *section, *title, *word;
} families[FAMILY_COUNT] = {{"tensorflow", "TensorFlow", "tf-gpu"},
                            {"pytorch", "PyTorch", "torch"},
                            {"jax", "JAX", "jax-gpu"}};

FamilyId family_of(Framework framework) {
    return framework == FRAMEWORK_PYTORCH ? FAMILY_PYTORCH
           : framework == FRAMEWORK_JAX   ? FAMILY_JAX
                                          : FAMILY_TENSORFLOW;
}

static bool is_set(Fields *fields, const json_t *row, const char *key) {
    const json_t *value = json_object_get(row, key);
    field_require(fields, !value || json_is_boolean(value), key);
    return json_is_true(value);
}

static const json_t *optional_rows(Fields *fields, const json_t *root, const char *key) {
    return json_object_get(root, key) ? field_array(fields, root, key) : NULL;
}

/* A later catalog may add fields, but a slip in one of these would drop a check. */
static void check_spelling(Fields *fields, const json_t *row) {
    TextList optional = LIST_OF("cuda_extra", "cuda_by_range", "cuda_loadable", "cudnn", "default",
                                "extra_fails_in", "fails_from", "first", "glibc", "gpu_on_windows",
                                "kernels", "kernels_recalled", "oldest_card", "cuda");
    json_t *object = (json_t *)row;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at);
        if (list_has(&optional, key))
            continue;
        const char *near = text_suggest(str_from(key), optional.items, optional.len);
        field_require(fields, !near, near);
    }
}

static Build read_build(Fields *fields, const json_t *row, const char *glibc) {
    check_spelling(fields, row);
    Build build = {.label = field_optional_text(fields, row, "label"),
                   .cuda = field_dotted(fields, row, "cuda"),
                   .cuda_loadable = field_dotted_list(fields, row, "cuda_loadable"),
                   .cudnn = field_optional_dotted(fields, row, "cudnn"),
                   .extra = field_optional_text(fields, row, "cuda_extra"),
                   .extra_fails_in = field_dotted_list(fields, row, "extra_fails_in"),
                   .cuda_by_range = is_set(fields, row, "cuda_by_range"),
                   .glibc = dotted_later(glibc, field_optional_dotted(fields, row, "glibc")),
                   .gpu = gpu_needs_from_json(fields, row)};
    build.is_default = !build.label || is_set(fields, row, "default");
    build.gpu.kernels_confirmed = !is_set(fields, row, "kernels_recalled");
    list_add_once(fields->arena, &build.cuda_loadable, build.cuda);
    return build;
}

static void read_caps(Fields *fields, const json_t *rows, Release *release) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        VersionCap cap = {field_text(fields, row, "requirement"),
                          field_text(fields, row, "reason")};
        if (dotted_compare(field_dotted(fields, row, "first"), release->series) <= 0 &&
            dotted_compare(release->series, field_dotted(fields, row, "last")) <= 0)
            VEC_PUSH(fields->arena, &release->caps, cap);
    }
}

static void read_pairs(Fields *fields, const json_t *rows, Release *release) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        Pair pair;
        for (PairPart part = 0; part < PAIR_COUNT; part++)
            pair.versions[part] =
                field_optional_dotted(fields, json_array_get(rows, i), pair_projects[part]);
        field_require(fields, pair.versions[PAIR_TORCH] != NULL, "torch");
        VEC_PUSH(fields->arena, &release->pairs, pair);
    }
    field_require(fields, release->pairs.len > 0, "pairs");
}

/* A row of TensorFlow is its own only build. */
static Release read_release(Fields *fields, FamilyId id, const json_t *row) {
    Release release = {.series = field_dotted(fields, row, "series"),
                       .first = field_optional_dotted(fields, row, "first"),
                       .pythons = field_dotted_list(fields, row, "python"),
                       .glibc = field_optional_dotted(fields, row, "glibc"),
                       .gpu_on_windows = is_set(fields, row, "gpu_on_windows"),
                       .gpu_on_arm = is_set(fields, row, "gpu_on_arm")};
    check_spelling(fields, row);
    field_require(fields, release.pythons.len > 0, "python");
    if (id == FAMILY_TENSORFLOW) {
        release.gpu_projects = field_text_list(fields, row, "gpu_projects");
        release.cpu_project = field_text(fields, row, "cpu_project");
        VEC_PUSH(fields->arena, &release.builds, read_build(fields, row, release.glibc));
        field_require(fields, release.gpu_projects.len > 0, "gpu_projects");
        field_require(fields, release.builds.items[0].cudnn != NULL, "cudnn");
        return release;
    }
    const json_t *builds = field_array(fields, row, "builds");
    for (size_t i = 0; i < json_array_size(builds); i++) {
        VEC_PUSH(fields->arena, &release.builds,
                 read_build(fields, json_array_get(builds, i), release.glibc));
        field_require(fields, release.builds.items[i].label != NULL, "label");
    }
    field_require(fields, release.builds.len > 0, "builds");
    if (id == FAMILY_PYTORCH)
        read_pairs(fields, field_array(fields, row, "pairs"), &release);
    return release;
}

static int oldest_first(const void *a, const void *b) {
    return dotted_compare(((const Release *)a)->series, ((const Release *)b)->series);
}

bool family_load(Arena *arena, const json_t *newer, FamilyId id, Family *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Fields fields = {.arena = arena};
    const json_t *root = NULL;
    *out = (Family){.id = id, .title = families[id].title, .word = families[id].word};
    if (!section_load(&scratch, newer, families[id].section, &root, err))
        return false;
    const json_t *rows = field_array(&fields, root, "releases");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        Release release = read_release(&fields, id, json_array_get(rows, i));
        if (!fields_check(&fields, err)) {
            err_wrap(err, "release %zu (%s)", i + 1, release.series);
            return section_fail(families[id].section, err);
        }
        VEC_PUSH(arena, &out->releases, release);
    }
    field_require(&fields, out->releases.len > 0, "releases");
    VEC_SORT(&out->releases, oldest_first);
    for (size_t i = 0; i < out->releases.len; i++)
        read_caps(&fields, optional_rows(&fields, root, "caps"), &out->releases.items[i]);
    rows = optional_rows(&fields, root, "withdrawn");
    for (size_t i = 0; i < json_array_size(rows); i++)
        VEC_PUSH(arena, &out->withdrawn,
                 (Withdrawn){field_text(&fields, json_array_get(rows, i), "project"),
                             field_text(&fields, json_array_get(rows, i), "reason")});
    return section_check(&fields, families[id].section, err);
}

/* The lists of kernels are those of x86-64's wheels, so on Arm only `build` can tell. TensorFlow
 * has one project there. */
void family_fit_platform(Family *family, const Platform *platform) {
    bool is_arm = text_equal(platform->name, PLATFORM_ARM);
    for (Release *release = family->releases.items; release != VEC_END(&family->releases);
         release++) {
        release->has_gpu_wheels =
            is_arm ? release->gpu_on_arm : !platform->system->is_windows || release->gpu_on_windows;
        if (is_arm && release->cpu_project)
            release->cpu_project = "tensorflow";
        for (size_t i = 0; is_arm && i < release->builds.len; i++)
            release->builds.items[i].gpu.kernels = release->builds.items[i].gpu.ptx = (TextList){0};
    }
}

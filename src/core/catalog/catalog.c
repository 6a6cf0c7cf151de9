#include "core/catalog/catalog.h"

#include "core/base/dotted.h"
#include "core/catalog/section.h"

static int oldest_first(const void *a, const void *b) {
    return dotted_compare(((const CudaRelease *)a)->series, ((const CudaRelease *)b)->series);
}

static void read_cuda(Fields *fields, const json_t *root, const char *platform, Catalog *catalog) {
    const json_t *rows = field_array(fields, root, "releases");
    catalog->cuda_modules = field_text_list(fields, root, "modules");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i), *own = field_object(fields, row, platform);
        CudaRelease release = {.series = field_dotted(fields, row, "series"),
                               .conda = field_text_list(fields, row, "conda"),
                               .wheels = field_text_list(fields, row, "wheels"),
                               .driver = field_dotted(fields, own, "driver"),
                               .driver_floor = field_dotted(fields, own, "driver_floor"),
                               .oldest_card = field_optional_dotted(fields, row, "oldest_card"),
                               .libraries = field_text_list(fields, own, "libraries"),
                               .ptxas_project = field_optional_text(fields, own, "ptxas_project"),
                               .ptxas_conda = field_text_list(fields, own, "ptxas_conda")};
        VEC_PUSH(fields->arena, &catalog->cuda, release);
    }
    field_require(fields, catalog->cuda.len > 0, "releases");
    VEC_SORT(&catalog->cuda, oldest_first);
    rows = json_object_get(root, "cudnn_needs");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (text_equal(field_text(fields, row, "platform"), platform))
            VEC_PUSH(fields->arena, &catalog->cudnn_needs,
                     (CudnnNeeds){field_dotted(fields, row, "major"),
                                  field_text_list(fields, row, "conda")});
    }
    rows = field_array(fields, root, "cudnn");
    for (size_t i = 0; i < json_array_size(rows); i++)
        VEC_PUSH(fields->arena, &catalog->cudnn,
                 (CudnnLimit){field_dotted(fields, json_array_get(rows, i), "first"),
                              field_dotted(fields, json_array_get(rows, i), "oldest_card")});
}

static void read_card_limits(Fields *fields, const json_t *root, Catalog *catalog) {
    const json_t *rows = json_object_get(root, "faults");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        VEC_PUSH(fields->arena, &catalog->faults,
                 (CudaFault){.cuda = field_dotted(fields, row, "cuda"),
                             .reason = field_text(fields, row, "reason"),
                             .cards = field_text_list(fields, row, "cards")});
    }
    rows = json_object_get(root, "first_cuda");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        VEC_PUSH(fields->arena, &catalog->first_cuda,
                 (FirstCuda){.card = field_dotted(fields, row, "card"),
                             .cuda = field_dotted(fields, row, "cuda")});
    }
}

static bool load_packages(Arena *arena, const json_t *newer, Catalog *catalog, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Fields fields = {.arena = arena};
    const json_t *root = NULL;
    if (!section_load(&scratch, newer, "packages", &root, err))
        return false;
    const json_t *rows = field_array(&fields, root, "packages");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        KnownPackage package = {.project = field_text(&fields, row, "project"),
                                .family = field_optional_text(&fields, row, "family"),
                                .first = field_optional_dotted(&fields, row, "first"),
                                .cuda = field_optional_dotted(&fields, row, "cuda"),
                                .cudnn = field_optional_dotted(&fields, row, "cudnn"),
                                .has_cuda_inside =
                                    json_is_true(json_object_get(row, "cuda_inside"))};
        if (catalog->platform->system->has_glibc) {
            package.gpu_glibc = field_optional_dotted(&fields, row, "gpu_glibc");
            package.system_libraries = field_text_list(&fields, row, "system_libraries");
        }
        VEC_PUSH(arena, &catalog->packages, package);
    }
    catalog->nvidia_packages = section_groups(&fields, root, "nvidia");
    return section_check(&fields, "packages", err);
}

static bool check_toolkits(const Catalog *catalog, const Family *family, const Release *release,
                           Err *err) {
    for (size_t i = 0; i < release->builds.len; i++) {
        const TextList *toolkits = &release->builds.items[i].cuda_loadable;
        for (size_t k = 0; k < toolkits->len; k++) {
            if (catalog_cuda(catalog, toolkits->items[k]))
                continue;
            err_set(err, ERR_INPUT,
                    "the catalog's %s %s names CUDA %s, which its cuda section lacks",
                    family->title, release->series, toolkits->items[k]);
            return err_hint(err, "give a cuda.json that has it, with another --catalog");
        }
    }
    return true;
}

static bool load_families(Arena *arena, const json_t *newer, Catalog *catalog, Err *err) {
    for (FamilyId id = 0; id < FAMILY_COUNT; id++) {
        Family *family = &catalog->families[id];
        if (!family_load(arena, newer, id, family, err))
            return false;
        family_fit_platform(family, catalog->platform);
        for (size_t i = 0; i < family->releases.len; i++)
            if (!check_toolkits(catalog, family, &family->releases.items[i], err))
                return false;
    }
    return true;
}

static TextList read_repacked(Fields *fields, json_t *groups, const char *platform) {
    TextList names = {0};
    for (void *at = json_object_iter(groups); at; at = json_object_iter_next(groups, at)) {
        TextList group = field_text_list(fields, groups, json_object_iter_key(at));
        if (!text_equal(json_object_iter_key(at), platform))
            list_add_all(fields->arena, &names, &group);
    }
    return names;
}

bool catalog_load(Arena *arena, const json_t *newer, const char *platform, Catalog *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Fields fields = {.arena = arena};
    const json_t *cuda = NULL, *python = NULL, *exports = NULL;
    *out = (Catalog){.platform = platform_named(platform)};
    platform = out->platform->catalog_name;
    if (!section_load(&scratch, newer, "cuda", &cuda, err) ||
        !section_load(&scratch, newer, "exports", &exports, err) ||
        !section_load(&scratch, newer, "python", &python, err))
        return false;
    read_cuda(&fields, cuda, platform, out);
    read_card_limits(&fields, cuda, out);
    if (!section_check(&fields, "cuda", err) || !load_families(arena, newer, out, err) ||
        !load_packages(arena, newer, out, err))
        return false;
    out->preferred_python = field_text(&fields, python, "preferred");
    TextList others = field_text_list(&fields, python, "others");
    list_add(arena, &out->pythons, out->preferred_python);
    list_add_all(arena, &out->pythons, &others);
    out->common_projects = field_text_list(&fields, python, "common_projects");
    if (!section_check(&fields, "python", err))
        return false;
    out->foreign_packages =
        read_repacked(&fields, field_object(&fields, exports, "conda"), platform);
    out->foreign_projects = read_repacked(&fields, field_object(&fields, exports, "pip"), platform);
    out->anaconda_packages = field_text_list(&fields, exports, "anaconda");
    return section_check(&fields, "exports", err);
}

const CudaRelease *catalog_cuda(const Catalog *catalog, const char *version) {
    for (size_t i = catalog->cuda.len; i > 0; i--)
        if (dotted_agree(catalog->cuda.items[i - 1].series, version))
            return &catalog->cuda.items[i - 1];
    return NULL;
}

const char *catalog_cuda_of_driver(const Catalog *catalog, const char *driver) {
    for (size_t i = catalog->cuda.len; i > 0; i--)
        if (!dotted_is_older(driver, catalog->cuda.items[i - 1].driver))
            return catalog->cuda.items[i - 1].series;
    return "0";
}

const char *catalog_cuda_of_card(const Catalog *catalog, const char *capability) {
    const char *cuda = NULL;
    for (size_t i = 0; i < catalog->first_cuda.len; i++)
        if (dotted_compare(catalog->first_cuda.items[i].card, capability) <= 0)
            cuda = dotted_later(cuda, catalog->first_cuda.items[i].cuda);
    return cuda;
}

const KnownPackage *catalog_package(const Catalog *catalog, const char *project,
                                    const char *version) {
    AUTO(arena_free) Arena scratch = {0};
    Str rest = str_from(version);
    const char *release = dotted_take(&scratch, &rest);
    const KnownPackage *found = NULL;
    for (const KnownPackage *row = catalog->packages.items; row != VEC_END(&catalog->packages);
         row++)
        if (pattern_matches(str_from(row->project), str_from(project)) &&
            dotted_compare(row->first, release) <= 0 &&
            (!found || dotted_compare(row->first, found->first) > 0))
            found = row;
    return found;
}

const char *catalog_cudnn_library(Arena *arena, const Catalog *catalog, const char *cudnn) {
    unsigned major = (unsigned)dotted_part(cudnn, 0);
    return catalog->platform->system->is_windows ? str_format(arena, "cudnn64_%u.dll", major)
                                                 : str_format(arena, "libcudnn.so.%u", major);
}

/* A series that the catalog lacks is taken to be like the one before it, of the same major version.
 */
static const CudaRelease *nearest_cuda(const Catalog *catalog, const char *cuda) {
    const CudaRelease *nearest = catalog_cuda(catalog, cuda);
    for (size_t i = catalog->cuda.len; !nearest && i > 0; i--)
        if (dotted_is_update(cuda, catalog->cuda.items[i - 1].series))
            nearest = &catalog->cuda.items[i - 1];
    return nearest;
}

GpuNeeds catalog_gpu_needs(const Catalog *catalog, GpuNeeds needs, const char *cuda,
                           const char *cudnn) {
    const CudaRelease *release = cuda ? nearest_cuda(catalog, cuda) : NULL;
    if (!release)
        return needs;
    needs.fails_on = (TextList){0};
    for (const CudaFault *fault = catalog->faults.items; fault != VEC_END(&catalog->faults);
         fault++) {
        if (text_equal(fault->cuda, release->series)) {
            needs.fails_on = fault->cards;
            needs.fails_because = fault->reason;
        }
    }
    needs.driver = release->driver;
    needs.driver_floor = release->driver_floor;
    needs.oldest_card = dotted_later(needs.oldest_card, release->oldest_card);
    for (size_t i = 0; i < catalog->cudnn.len; i++)
        if (dotted_compare(catalog->cudnn.items[i].first, cudnn) <= 0)
            needs.oldest_card =
                dotted_later(needs.oldest_card, catalog->cudnn.items[i].oldest_card);
    return needs;
}

const char *catalog_python_among(const Catalog *catalog, const TextList *pythons) {
    size_t count = pythons->len;
    while (count > 1 && dotted_compare(pythons->items[count - 1], catalog->preferred_python) > 0)
        count--;
    return pythons->items[count - 1];
}

bool catalog_marks_export(const Catalog *catalog, const char *name) {
    return patterns_match(&catalog->foreign_packages, name) ||
           (name[0] == '_' && patterns_match(&catalog->anaconda_packages, name));
}

bool catalog_pytorch_is_for_cpu(const Catalog *catalog, const char *version) {
    const Family *family = &catalog->families[FAMILY_PYTORCH];
    bool is_for_cpu = catalog->platform->system->is_windows;
    for (size_t i = 0; version && i < family->releases.len; i++)
        is_for_cpu |= dotted_agree(family->releases.items[i].series, version) &&
                      !family->releases.items[i].has_gpu_wheels;
    return is_for_cpu;
}

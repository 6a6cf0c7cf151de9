#include "builder/image/layers.h"

#include "core/base/path.h"
#include "core/model/hub_model.h"

#define OWN_LAYER_BYTES (32 * MIB)
/* Docker allows 127, with those of the base and of images that are built on this one. */
#define OWN_LAYERS_MAX 48

static int by_path(const void *a, const void *b) {
    return strcmp((*(RootEntry *const *)a)->path, (*(RootEntry *const *)b)->path);
}

/* Adds the folders that are missing, and sorts it. */
static ImageLayer completed(const Rootfs *rootfs, ImageLayer layer) {
    AUTO(arena_free) Arena scratch = {0};
    Map present = {0};
    for (size_t i = 0; i < layer.entries.len; i++)
        map_put(&scratch, &present, str_from(layer.entries.items[i]->path), &present);
    for (size_t i = 0; i < layer.entries.len; i++) { /* the list grows meanwhile */
        Str parent, name;
        if (!str_cut_last(str_from(layer.entries.items[i]->path), '/', &parent, &name) ||
            map_get(&present, parent))
            continue;
        map_put(&scratch, &present, parent, &present);
        VEC_PUSH(rootfs->arena, &layer.entries, (RootEntry *)map_get(&rootfs->by_path, parent));
    }
    vec_sort(layer.entries.items, layer.entries.len, sizeof(void *), by_path);
    return layer;
}

static void add_entry(Arena *arena, ImageLayer *layer, RootEntry *entry) {
    VEC_PUSH(arena, &layer->entries, entry);
    layer->size += entry->size;
}

ImageLayer layer_of_all(const Rootfs *rootfs, const char *name) {
    ImageLayer layer = {.name = name};
    for (size_t i = 0; i < rootfs->entries.len; i++)
        add_entry(rootfs->arena, &layer, rootfs->entries.items[i]);
    return completed(rootfs, layer);
}

/* The start of a path in the prefix that its likes share: "lib/libcudnn" for lib/libcudnn_ops.so.8.
 */
static Str family_of(Str path) {
    Str before, rest = path, name = str_from(path_name(path.ptr));
    const char *ends = "/";
    if (str_cut(path, "/site-packages/", &before, &rest)) {
        str_eat(&rest, "nvidia/");
    } else if (str_starts(path, HUB_CACHE_FOLDER "/")) {
        rest = str_skip(path, strlen(HUB_CACHE_FOLDER "/"));
    } else if (str_starts(name, "lib") && (str_has(name, ".so") || str_ends(name, ".a"))) {
        rest = name;
        ends = "._-";
    } else if (!str_cut(path, "/", &before, &rest)) {
        return path;
    }
    str_take_until(&rest, ends);
    return str_head(path, path.len - rest.len);
}

static int largest_first(const void *a, const void *b) {
    const ImageLayer *left = *(ImageLayer *const *)a, *right = *(ImageLayer *const *)b;
    return left->size != right->size ? COMPARE(right->size, left->size)
                                     : strcmp(left->name, right->name);
}

static bool deserves_layer(const ImageLayer *family) {
    return family->size >= OWN_LAYER_BYTES || str_starts(str_from(family->name), HUB_CACHE_FOLDER);
}

ImageLayers layers_cut(const Rootfs *environment) {
    Arena *arena = environment->arena;
    ImageLayer others = {.name = "Python and other libraries"},
               packages = {.name = "other Python packages"},
               generated = {.name = "links and generated files"};
    VEC(ImageLayer *) families = {0};
    Map by_name = {0};
    ImageLayers layers = {0};
    for (size_t i = 0; i < environment->entries.len; i++) {
        RootEntry *entry = environment->entries.items[i];
        Str name =
            entry->is_packaged ? family_of(str_from(entry->path + strlen(IMAGE_PREFIX))) : STR("");
        ImageLayer *family = entry->is_packaged ? map_get(&by_name, name) : &generated;
        if (!family) {
            family = ARENA_NEW(arena, ImageLayer, 1);
            family->name = str_copy(arena, name);
            map_put(arena, &by_name, name, family);
            VEC_PUSH(arena, &families, family);
        }
        add_entry(arena, family, entry);
    }
    vec_sort(families.items, families.len, sizeof(void *), largest_first);
    for (size_t i = 0; i < families.len; i++) {
        const ImageLayer *family = families.items[i];
        bool is_own = deserves_layer(family) && layers.len < OWN_LAYERS_MAX;
        if (is_own)
            VEC_PUSH(arena, &layers, completed(environment, *family));
        for (size_t k = 0; !is_own && k < family->entries.len; k++)
            add_entry(arena,
                      str_has(str_from(family->name), "/site-packages/") ? &packages : &others,
                      family->entries.items[k]);
    }
    const ImageLayer *rest[] = {&others, &packages, &generated};
    for (size_t i = 0; i < COUNT(rest); i++)
        if (rest[i]->entries.len > 0)
            VEC_PUSH(arena, &layers, completed(environment, *rest[i]));
    return layers;
}

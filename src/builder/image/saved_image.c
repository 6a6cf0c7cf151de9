/* Reads the archives of `docker save`, `podman save` and skopeo: Docker's own layout, or OCI's. */
#include "builder/archive/entry_names.h"
#include "builder/archive/library_reader.h"
#include "builder/cache/sha256.h"
#include "builder/image/base.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/bundle/framing.h"
#include "core/os/thread.h"

#define INDEXES_NESTED_MAX 4
#define WHITEOUT ".wh."
#define OPAQUE_WHITEOUT ".wh..wh..opq"

typedef struct {
    Arena *arena;
    Rootfs names; /* of the archive's members, some of which are links */
    Map members;  /* each a Source */
    const char *architecture;
    bool needs_all;
    const OsStage *work;
    size_t files_written;
} SavedImage;

static bool fail_no_image(const char *why, Err *err) {
    err_set(err, ERR_INPUT, "it is not a saved image: %s", why);
    return err_hint(err, "write one image to a plain .tar file with `docker save` or `podman "
                         "save`; unpack a .tar.gz first");
}

static bool list_members(SavedImage *image, Source file, Err *err) {
    AUTO(library_reader_free) LibraryReader from = {.source = file, .err = err};
    struct archive_entry *entry = NULL;
    if (!library_reader_open(&from, UNPACK_ANY))
        return fail_no_image(N_("it is not a tar file"), err);
    while (library_reader_next(&from, &entry) && entry) {
        if (archive_filter_code(from.archive, 0) != ARCHIVE_FILTER_NONE ||
            (archive_format(from.archive) & ARCHIVE_FORMAT_BASE_MASK) != ARCHIVE_FORMAT_TAR)
            return fail_no_image(N_("it is not a plain tar file"), err);
        const char *path = library_reader_path(image->arena, entry),
                   *target = entry_name(image->arena, entry, ENTRY_SYMLINK);
        Source *member = ARENA_NEW(image->arena, Source, 1);
        if (!source_slice(file, (uint64_t)archive_filter_bytes(from.archive, 0),
                          (uint64_t)archive_entry_size(entry), member, err))
            return err_hint(err, "it is cut short; copy it again");
        if (target && path_check(path, err))
            rootfs_add_link(&image->names, path, target);
        map_put(image->arena, &image->members, str_from(path), member);
    }
    return !entry || fail_no_image(N_("it is damaged or cut short"), err);
}

/* Most members are named by their hash. */
static bool open_member(const SavedImage *image, const char *path, Source *out, Err *err) {
    const char *real = rootfs_resolve(&image->names, str_from(path).ptr);
    const Source *member = map_get(&image->members, str_from(real));
    Digest named, actual;
    if (!member)
        return fail_no_image(msg_format(image->arena, "it lacks '%s'", real), err);
    *out = *member;
    if (!digest_parse(str_head(str_from(path_name(real)), 2 * sizeof named.bytes), &named))
        return true;
    if (!sha256_of_source(*member, &actual, err))
        return false;
    if (digest_equal(named, actual))
        return true;
    err_set(err, ERR_INTEGRITY, "its %s is damaged", real);
    return err_hint(err, "copy or save the image again");
}

static bool read_json(const SavedImage *image, const char *path, json_t **out, Err *err) {
    Source member;
    Str text;
    if (!open_member(image, path, &member, err) ||
        !source_load(image->arena, member, 0, MIN(member.size, LIMIT_DOCUMENT_BYTES), &text, err))
        return false;
    *out = json_loadb(text.ptr, text.len, 0, NULL);
    return *out ? json_keep(image->arena, *out) != NULL
                : fail_no_image(N_("it has a file that should be JSON and is not"), err);
}

static const char *blob_path(Arena *arena, const json_t *descriptor) {
    return path_join(arena, "blobs",
                     str_replace(arena, str_from(json_get_text(descriptor, "digest")), ":", "/"));
}

static bool find_in_oci_layout(const SavedImage *image, const char **config, TextList *layers,
                               Err *err) {
    json_t *level = NULL;
    if (!read_json(image, "index.json", &level, err))
        return false;
    for (size_t depth = 0; json_object_get(level, "manifests") && depth < INDEXES_NESTED_MAX;
         depth++) {
        const json_t *manifests = json_object_get(level, "manifests");
        TextList fitting = {0};
        for (size_t i = 0; i < json_array_size(manifests); i++) {
            const char *architecture = json_get_text(
                json_object_get(json_array_get(manifests, i), "platform"), "architecture");
            if (!architecture || text_equal(architecture, image->architecture))
                list_add_once(image->arena, &fitting,
                              blob_path(image->arena, json_array_get(manifests, i)));
        }
        if (fitting.len != 1)
            return fail_no_image(msg_format(image->arena, "it has %zu images for %s", fitting.len,
                                            image->architecture),
                                 err);
        if (!read_json(image, fitting.items[0], &level, err))
            return false;
    }
    *config = blob_path(image->arena, json_object_get(level, "config"));
    for (size_t i = 0; i < json_array_size(json_object_get(level, "layers")); i++)
        list_add(image->arena, layers,
                 blob_path(image->arena, json_array_get(json_object_get(level, "layers"), i)));
    return true;
}

static bool find_parts(const SavedImage *image, const char **config, TextList *layers, Err *err) {
    Fields fields = {.arena = image->arena};
    json_t *images = NULL;
    if (!map_get(&image->members, STR("manifest.json")))
        return find_in_oci_layout(image, config, layers, err);
    if (!read_json(image, "manifest.json", &images, err))
        return false;
    if (json_array_size(images) != 1)
        return fail_no_image(msg_format(image->arena, "it has %zu images", json_array_size(images)),
                             err);
    *config = field_text(&fields, json_array_get(images, 0), "Config");
    *layers = field_text_list(&fields, json_array_get(images, 0), "Layers");
    return fields_check(&fields, err);
}

/* Only what earlier layers have put there. */
static void remove_below(Rootfs *rootfs, const char *folder, const Map *of_this_layer,
                         bool with_folder) {
    for (size_t i = 0; i < rootfs->entries.len; i++) {
        RootEntry *entry = rootfs->entries.items[i];
        Str rest = str_from(entry->path);
        if (str_eat(&rest, folder) &&
            (rest.len == 0 ? with_folder : rest.ptr[0] == '/' || !folder[0]) &&
            !map_get(of_this_layer, str_from(entry->path)))
            entry->kind = OS_MISSING;
    }
}

static bool save_content(SavedImage *image, LibraryReader *from, RootEntry *entry, Err *err) {
    AUTO(os_file_close) OsFile file = {0};
    char chunk[64 * KIB];
    const char *name = str_format(image->arena, "%zu", image->files_written++);
    entry->content = path_join(image->arena, image->work->path, name);
    if (!os_stage_file(image->work, name, entry->mode & 0111 ? OS_MODE_EXECUTABLE : OS_MODE_PLAIN,
                       &file, err))
        return false;
    for (la_ssize_t count = 0;
         (count = archive_read_data(from->archive, chunk, sizeof chunk)) != 0;)
        if (count < 0 ? !library_reader_fail(from)
                      : !os_file_write(&file, (Str){chunk, (size_t)count}, err))
            return false;
    return os_file_finish(&file, err);
}

/* The OCI image specification, "Image Layer Filesystem Changeset". */
static bool apply_entry(SavedImage *image, LibraryReader *from, struct archive_entry *header,
                        Map *of_this_layer, Rootfs *rootfs) {
    Arena *arena = image->arena;
    const char *written = library_reader_path(arena, header),
               *original = entry_name(arena, header, ENTRY_HARD_LINK);
    const char *folder = rootfs_resolve(rootfs, path_parent(arena, written));
    Str name = str_from(path_name(written));
    Err unusual;
    RootEntry entry = {.path = path_join(arena, folder, name.ptr),
                       .mode = archive_entry_perm(header),
                       .target = entry_name(arena, header, ENTRY_SYMLINK)};
    if (str_starts(name, WHITEOUT)) {
        bool is_opaque = str_is(name, OPAQUE_WHITEOUT);
        remove_below(rootfs,
                     is_opaque ? folder : path_join(arena, folder, name.ptr + strlen(WHITEOUT)),
                     of_this_layer, !is_opaque);
        return true;
    }
    const RootEntry *before = rootfs_at(rootfs, entry.path),
                    *same = original ? rootfs_at(rootfs, rootfs_resolve(rootfs, original)) : NULL;
    entry.kind = entry.target                                 ? OS_LINK
                 : archive_entry_filetype(header) == AE_IFDIR ? OS_DIRECTORY
                                                              : OS_FILE;
    if (!path_check(entry.path, &unusual))
        return true;
    if (before && before->kind == OS_DIRECTORY && entry.kind != OS_DIRECTORY)
        remove_below(rootfs, entry.path, of_this_layer, false);
    entry.content = same ? same->content : NULL;
    if (!original && archive_entry_filetype(header) == AE_IFREG &&
        (image->needs_all || str_has(name, ".so")) && !save_content(image, from, &entry, from->err))
        return false;
    map_put(arena, of_this_layer, str_from(entry.path), rootfs);
    rootfs_add(rootfs, entry);
    return os_keep_going(from->err);
}

static bool apply_layer(SavedImage *image, SavedLayer *layer, Rootfs *rootfs, Err *err) {
    AUTO(library_reader_free) LibraryReader from = {.source = layer->blob, .err = err};
    struct archive_entry *entry = NULL;
    Map of_this_layer = {0};
    if (!library_reader_open(&from, UNPACK_ANY))
        return false;
    int filter = archive_filter_code(from.archive, 0);
    layer->media_type = str_format(image->arena, "application/vnd.oci.image.layer.v1.tar%s",
                                   filter == ARCHIVE_FILTER_GZIP   ? "+gzip"
                                   : filter == ARCHIVE_FILTER_ZSTD ? "+zstd"
                                                                   : "");
    while (library_reader_next(&from, &entry)) {
        if (!entry)
            return true;
        if (!apply_entry(image, &from, entry, &of_this_layer, rootfs))
            return false;
    }
    return false;
}

static bool check_config(const SavedImage *image, const json_t *config, size_t layer_count,
                         Err *err) {
    const char *architecture = json_get_text(config, "architecture"),
               *system = json_get_text(config, "os");
    if (layer_count == 0 || json_array_size(json_object_get(json_object_get(config, "rootfs"),
                                                            "diff_ids")) != layer_count)
        return fail_no_image(N_("its configuration does not list its layers"), err);
    if (text_equal(architecture, image->architecture) && text_equal(system, "linux"))
        return true;
    err_set(err, ERR_UNFIT, "it is for %s/%s, and the bundle is for linux/%s", str_from(system).ptr,
            str_from(architecture).ptr, image->architecture);
    return err_hint(err, "pull the base with --platform linux/%s, and save it again",
                    image->architecture);
}

/* An older `docker save` names a layer by no hash, but its configuration has that. */
static bool check_plain_layer(const SavedLayer *layer, const json_t *config, size_t index,
                              Err *err) {
    Str listed = str_from(json_string_value(
        json_array_get(json_object_get(json_object_get(config, "rootfs"), "diff_ids"), index)));
    Digest actual;
    if (!str_ends(str_from(layer->media_type), ".tar"))
        return true;
    if (!sha256_of_source(layer->blob, &actual, err))
        return false;
    if (str_ends(listed, digest_hex(actual).text))
        return true;
    err_set(err, ERR_INTEGRITY, "its layer %zu is damaged", index + 1);
    return err_hint(err, "copy or save the image again");
}

bool saved_image_read(const char *path, const Platform *platform, bool needs_all,
                      const OsStage *work, ImageBase *out, Err *err) {
    Arena *arena = out->rootfs.arena;
    SavedImage image = {.arena = arena,
                        .names.arena = arena,
                        .architecture = image_architecture(platform),
                        .needs_all = needs_all,
                        .work = work};
    const char *config = NULL;
    TextList layers = {0};
    Source file;
    out->label = path;
    if (!os_open_source(arena, path, &file, err))
        return false;
    if (!list_members(&image, file, err) || !find_parts(&image, &config, &layers, err) ||
        !read_json(&image, config, &out->config, err) ||
        !check_config(&image, out->config, layers.len, err))
        return err_wrap(err, "%s", path);
    for (size_t i = 0; i < layers.len; i++) {
        SavedLayer layer = {0};
        if (!open_member(&image, layers.items[i], &layer.blob, err) ||
            !apply_layer(&image, &layer, &out->rootfs, err) ||
            !check_plain_layer(&layer, out->config, i, err))
            return err_wrap(err, "%s", path);
        VEC_PUSH(arena, &out->layers, layer);
    }
    return true;
}

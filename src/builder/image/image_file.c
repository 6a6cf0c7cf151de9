#include "builder/image/image_file.h"

#include "builder/archive/folder.h"
#include "builder/cache/sha256.h"
#include "builder/image/config.h"
#include "builder/image/gzip_writer.h"
#include "core/bundle/framing.h"
#include "core/os/progress.h"

#define TYPE_MANIFEST "application/vnd.oci.image.manifest.v1+json"
#define WRITE_BACK_BYTES (32 * MIB)
/* A blob from more than this may reach the 8 GiB that need a longer tar header. */
#define HUGE_BYTES (6 * GIB)

static const char zeros[2 * TAR_BLOCK];

typedef struct {
    Arena *arena;
    OsFile *file;
    uint64_t end;
    Progress progress;
    Map written; /* the blobs' names */

    /* The blob that is being written. */
    Sha256 hash;
    uint64_t header_at, data_at;
    bool may_be_huge;
} ImageWriter;

static void writer_free(ImageWriter *writer) { sha256_free(&writer->hash); }

static bool append(ImageWriter *writer, Str bytes, Err *err) {
    if ((writer->end + bytes.len) / WRITE_BACK_BYTES != writer->end / WRITE_BACK_BYTES)
        os_file_start_sync(writer->file);
    writer->end += bytes.len;
    return os_file_write_at(writer->file, writer->end - bytes.len, bytes, err);
}

static bool add_text(ImageWriter *writer, const char *name, Str text, Err *err) {
    AUTO(buf_free) Buf member = {0};
    tar_add_header(&member, name, text.len, false);
    buf_add(&member, text);
    buf_add_zeros(&member, tar_padding(text.len));
    return append(writer, buf_str(&member), err);
}

/* Apptainer makes no folder that the archive does not list. */
static bool add_start(ImageWriter *writer, Err *err) {
    AUTO(buf_free) Buf headers = {0};
    static const char *const folders[] = {"blobs/", "blobs/sha256/"};
    for (size_t i = 0; i < COUNT(folders); i++)
        tar_add_entry(&headers, &(TarEntry){.name = folders[i],
                                            .is_folder = true,
                                            .mode = 0755,
                                            .time = FIXED_FILE_TIME});
    return add_text(writer, IMAGE_FIRST_MEMBER, STR("{\"imageLayoutVersion\":\"1.0.0\"}\n"), err) &&
           append(writer, buf_str(&headers), err);
}

static const char *blob_name(Arena *arena, Digest digest) {
    return str_format(arena, "blobs/sha256/%s", digest_hex(digest).text);
}

static void add_blob_header(const ImageWriter *writer, Digest digest, uint64_t size, Buf *out) {
    tar_add_entry(out, &(TarEntry){.name = blob_name(writer->arena, digest),
                                   .mode = 0644,
                                   .size = size,
                                   .time = FIXED_FILE_TIME,
                                   .may_be_huge = writer->may_be_huge});
}

/* Its name is its hash, so its header is written last. */
static void begin_blob(ImageWriter *writer, uint64_t plain_size) {
    AUTO(buf_free) Buf header = {0};
    writer->may_be_huge = plain_size > HUGE_BYTES;
    add_blob_header(writer, (Digest){{0}}, 0, &header);
    writer->header_at = writer->end;
    writer->data_at = writer->end += header.len;
}

static bool write_blob(void *self, Str bytes, Err *err) {
    ImageWriter *writer = self;
    sha256_add(&writer->hash, bytes);
    return append(writer, bytes, err);
}

/* `*out` is OCI's descriptor of it, which lives in the arena. */
static bool end_blob(ImageWriter *writer, const char *media_type, json_t **out, Err *err) {
    AUTO(buf_free) Buf header = {0};
    Digest digest = sha256_finish(&writer->hash);
    uint64_t size = writer->end - writer->data_at;
    Str name = str_from(blob_name(writer->arena, digest));
    *out = json_keep(writer->arena, json_pack("{ss so so}", "mediaType", media_type, "digest",
                                              json_text(str_format(writer->arena, "sha256:%s",
                                                                   digest_hex(digest).text)),
                                              "size", json_size(size)));
    if (map_get(&writer->written, name)) { /* a base can have one layer twice */
        writer->end = writer->header_at;
        return os_file_truncate(writer->file, writer->end, err);
    }
    map_put(writer->arena, &writer->written, name, writer);
    add_blob_header(writer, digest, size, &header);
    return os_file_write_at(writer->file, writer->header_at, buf_str(&header), err) &&
           append(writer, (Str){zeros, tar_padding(size)}, err);
}

static bool copy_blob(ImageWriter *writer, Source content, const char *media_type, json_t **out,
                      Err *err) {
    begin_blob(writer, content.size);
    return source_copy(content, (Sink){write_blob, writer}, err) &&
           end_blob(writer, media_type, out, err);
}

static bool add_json_blob(ImageWriter *writer, json_t *value, const char *media_type, json_t **out,
                          Err *err) {
    Str text = json_render(writer->arena, json_incref(value), JSON_ONE_LINE);
    return copy_blob(writer, source_over(&text), media_type, out, err);
}

typedef struct {
    Sha256 diff_id;
    GzipWriter gzip;
} LayerWriter;

static void layer_writer_free(LayerWriter *layer) {
    sha256_free(&layer->diff_id);
    gzip_writer_free(&layer->gzip);
}

static bool write_plain(void *self, Str bytes, Err *err) {
    LayerWriter *layer = self;
    sha256_add(&layer->diff_id, bytes);
    return gzip_write(&layer->gzip, bytes, err);
}

static bool write_entry(LayerWriter *layer, const RootEntry *entry, Progress *progress, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(buf_free) Buf header = {0};
    Meter meter = {.progress = progress};
    bool is_folder = entry->kind == OS_DIRECTORY;
    tar_add_entry(&header, &(TarEntry){.name = str_format(&scratch, "%s%s", entry->path,
                                                          is_folder ? "/" : ""),
                                       .target = entry->target,
                                       .is_folder = is_folder,
                                       .mode = entry->mode,
                                       .size = entry->size,
                                       .time = entry->time});
    if (!write_plain(layer, buf_str(&header), err))
        return false;
    if (entry->kind != OS_FILE)
        return true;
    if (!os_open_source(&scratch, entry->content, &meter.source, err) ||
        !source_slice(meter.source, 0, entry->size, &meter.source, err))
        return false;
    return source_copy(meter_source(&meter), (Sink){write_plain, layer}, err) &&
           write_plain(layer, (Str){zeros, tar_padding(entry->size)}, err);
}

static bool add_layer(ImageWriter *writer, const ImageLayer *layer, json_t *config, json_t **out,
                      Err *err) {
    AUTO(layer_writer_free) LayerWriter plain = {.gzip.out = {write_blob, writer}};
    begin_blob(writer, layer->size + layer->entries.len * 4 * TAR_BLOCK);
    for (size_t i = 0; i < layer->entries.len; i++)
        if (!write_entry(&plain, layer->entries.items[i], &writer->progress, err))
            return false;
    if (!write_plain(&plain, (Str){zeros, sizeof zeros}, err) || !gzip_finish(&plain.gzip, err))
        return false;
    image_config_add_layer(config, layer->name, sha256_finish(&plain.diff_id));
    return end_blob(writer, "application/vnd.oci.image.layer.v1.tar+gzip", out, err);
}

static bool add_layers(ImageWriter *writer, const ImageContent *content, json_t *descriptors,
                       Err *err) {
    const ImageBase *base = content->base;
    json_t *descriptor = NULL;
    for (const SavedLayer *layer = base->layers.items; layer != VEC_END(&base->layers); layer++) {
        if (!copy_blob(writer, layer->blob, layer->media_type, &descriptor, err))
            return false;
        json_push(descriptors, json_incref(descriptor));
    }
    progress_start(&writer->progress, content->console, N_("Compressing"), 0);
    for (size_t i = 0; i < content->layers.len; i++)
        progress_expect(&writer->progress, content->layers.items[i].size);
    for (size_t i = 0; i < content->layers.len; i++) {
        if (!add_layer(writer, &content->layers.items[i], content->config, &descriptor, err))
            return false;
        json_push(descriptors, json_incref(descriptor));
    }
    progress_finish(&writer->progress);
    return true;
}

static json_t *path_of(Arena *arena, const json_t *descriptor) {
    return json_text(
        str_format(arena, "blobs/%s",
                   str_replace(arena, str_from(json_get_text(descriptor, "digest")), ":", "/")));
}

static Str dockers_manifest(Arena *arena, const char *name, const json_t *manifest) {
    const json_t *descriptors = json_object_get(manifest, "layers");
    json_t *layers = json_array();
    TextList names = {0};
    list_add(arena, &names, image_full_name(arena, name));
    list_add_once(arena, &names, name);
    for (size_t i = 0; i < json_array_size(descriptors); i++)
        json_push(layers, path_of(arena, json_array_get(descriptors, i)));
    return json_render(arena,
                       json_pack("[{so so so}]", "Config",
                                 path_of(arena, json_object_get(manifest, "config")), "RepoTags",
                                 json_text_list(&names), "Layers", layers),
                       JSON_ONE_LINE);
}

bool image_file_write(Arena *arena, const ImageContent *content, OsFile *out, json_t **manifest,
                      Err *err) {
    AUTO(writer_free) ImageWriter writer = {.arena = arena, .file = out};
    const char *name = image_full_name(arena, content->name);
    json_t *layers = json_keep(arena, json_array()), *config = NULL, *top = NULL;
    if (!add_start(&writer, err) || !add_layers(&writer, content, layers, err) ||
        !add_json_blob(&writer, content->config, "application/vnd.oci.image.config.v1+json",
                       &config, err))
        return false;
    *manifest = json_keep(arena, json_pack("{si ss sO sO}", "schemaVersion", 2, "mediaType",
                                           TYPE_MANIFEST, "config", config, "layers", layers));
    if (!add_json_blob(&writer, *manifest, TYPE_MANIFEST, &top, err))
        return false;
    json_put(top, "annotations",
             json_pack("{ss ss}", "io.containerd.image.name", name,
                       "org.opencontainers.image.ref.name", name));
    json_t *index = json_pack("{si ss s[O]}", "schemaVersion", 2, "mediaType",
                              "application/vnd.oci.image.index.v1+json", "manifests", top);
    return add_text(&writer, "index.json", json_render(arena, index, JSON_ONE_LINE), err) &&
           add_text(&writer, "manifest.json", dockers_manifest(arena, content->name, *manifest),
                    err) &&
           append(&writer, (Str){zeros, sizeof zeros}, err);
}

#include "builder/sources/conda/contents.h"

#include "builder/archive/tar.h"
#include "builder/archive/zip.h"
#include "builder/sources/conda/env_vars.h"
#include "core/codec/decoder.h"

/* CEP 35: a .conda is an uncompressed zip of info-*.tar.zst and pkg-*.tar.zst. */
static bool add_tarball(Arena *arena, Source archive, const ZipEntries *entries, const char *prefix,
                        Stream stream, Contents *out, Err *err) {
    for (size_t i = 0; i < entries->len; i++) {
        Str name = str_from(entries->items[i].name);
        if (!str_starts(name, prefix) || !str_ends(name, ".tar.zst"))
            continue;
        if (!zip_locate(archive, &entries->items[i], &stream, err))
            return false;
        if (stream.codec != CODEC_NONE)
            return err_set(err, ERR_INTEGRITY,
                           "its zip is compressed, which a .conda's may not be");
        stream.codec = CODEC_ZSTD;
        if (!codec_find_window(archive, &stream, err))
            return false;
        VEC_PUSH(arena, &out->tarballs, (Tarball){.stream = stream});
        return true;
    }
    return err_set(err, ERR_INTEGRITY, "it holds no %s*.tar.zst", prefix);
}

bool contents_open(Arena *arena, const LockedPackage *package, Source archive, Contents *out,
                   Err *err) {
    Stream whole = {.package = package->name,
                    .member = package_member(arena, package),
                    .offset = 0,
                    .size = archive.size,
                    .codec = CODEC_BZIP2,
                    .window = 0};
    ZipEntries entries;
    *out = (Contents){0};
    if (str_ends(str_from(package->file), ".tar.bz2")) {
        VEC_PUSH(arena, &out->tarballs, (Tarball){.stream = whole});
        return true;
    }
    return zip_list(arena, archive, &entries, err) &&
           add_tarball(arena, archive, &entries, "info-", whole, out, err) &&
           add_tarball(arena, archive, &entries, "pkg-", whole, out, err);
}

uint64_t contents_memory(const Contents *contents) {
    uint64_t most = 0;
    for (size_t i = 0; i < contents->tarballs.len; i++)
        most = MAX(most, codec_memory(&contents->tarballs.items[i].stream));
    return most;
}

/* A .conda's info has a SHA-256 for each file, which does not compress. A .tar.bz2 gives no such
 * sign, so we guess, and cap the guess: the largest of them hold a few huge libraries. */
uint64_t contents_guess_files(const Contents *contents) {
    uint64_t first_size = contents->tarballs.items[0].stream.size;
    return contents->tarballs.len > 1 ? first_size / sizeof(Digest)
                                      : MIN(first_size / (4 * KIB), 8000);
}

bool is_python_metadata(Str path) {
    Str before, folder, file;
    if (!str_cut(path, "site-packages/", &before, &path))
        return false;
    if (!str_cut(path, "/", &folder, &file))
        return str_ends(folder, ".egg-info");
    return (str_ends(folder, ".dist-info") && str_is(file, "METADATA")) ||
           (str_ends(folder, ".egg-info") && str_is(file, "PKG-INFO"));
}

bool is_link_script(Str path) {
    bool is_script = (str_starts(path, "bin/.") && str_eat_end(&path, ".sh")) ||
                     (str_starts(path, "Scripts/.") && str_eat_end(&path, ".bat"));
    return is_script && (str_ends(path, "-post-link") || str_ends(path, "-pre-link"));
}

static bool keep_content(Str path) {
    static const char *const kept[] = {"info/paths.json", "info/index.json", "info/link.json",
                                       "info/files", "info/has_prefix"};
    for (size_t i = 0; i < COUNT(kept); i++)
        if (str_is(path, kept[i]))
            return true;
    return is_python_metadata(path) || is_link_script(path) || is_env_vars_file(path) ||
           is_activation_script(path);
}

bool contents_scan(Arena *arena, Source archive, Contents *contents, Err *err) {
    for (size_t i = 0; i < contents->tarballs.len; i++) {
        Tarball *tarball = &contents->tarballs.items[i];
        if (!tar_scan(arena, archive, &tarball->stream, keep_content, contents->binary_buffer,
                      &tarball->files, err))
            return false;
        for (size_t k = 0; k < tarball->files.len; k++) /* as with tar, a later entry wins */
            map_put(arena, &contents->file_by_path, str_from(tarball->files.items[k].path),
                    &tarball->files.items[k]);
    }
    return true;
}

const Scanned *contents_find(const Contents *contents, const char *path) {
    return map_get(&contents->file_by_path, str_from(path));
}

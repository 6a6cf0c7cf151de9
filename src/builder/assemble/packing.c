#include "builder/assemble/packing.h"

#include "core/base/path.h"
#include "core/bundle/framing.h"
#include "core/model/manifest.h"

/* A pack's entries are in the unpacker's memory together. */
#define PACK_FILES_MAX 8192
#define END_BYTES (UINT64_C(2) * TAR_BLOCK)
#define LIBRARY_KIND "so"

typedef VEC(Packed *) Sorted;

static const char *kind_of(const char *path) {
    const char *name = path_name(path), *dot = strrchr(name, '.');
    return str_has(str_from(name), ".so.") ? LIBRARY_KIND : dot ? dot + 1 : "";
}

static int by_content(const void *a, const void *b) {
    const Packed *left = *(Packed *const *)a, *right = *(Packed *const *)b;
    int order = COMPARE(left->is_in_base, right->is_in_base);
    order = order ? order : memcmp(&left->entry.blake2b, &right->entry.blake2b, sizeof(Digest));
    return order ? order : COMPARE(left, right);
}

/* Libraries go by name, which brings two releases of one together. Twins follow the first. */
static int by_likeness(const void *a, const void *b) {
    const Packed *first = *(Packed *const *)a, *second = *(Packed *const *)b;
    const Packed *left = first->twin, *right = second->twin;
    int order = COMPARE(left->is_in_base, right->is_in_base);
    order = order ? order : strcmp(left->kind, right->kind);
    if (!order && text_equal(left->kind, LIBRARY_KIND))
        order = strcmp(path_name(left->entry.path), path_name(right->entry.path));
    order = order ? order : strcmp(left->entry.path, right->entry.path);
    return order ? order : COMPARE(first, second);
}

static int largest_first(const void *a, const void *b) {
    const Pack *left = a, *right = b;
    return left->size != right->size ? COMPARE(right->size, left->size)
                                     : COMPARE(left->files, right->files);
}

static Sorted sort_files(Arena *arena, PackedFiles *files) {
    Sorted sorted = {0};
    for (size_t i = 0; i < files->len; i++)
        VEC_PUSH(arena, &sorted, &files->items[i]);
    vec_sort(sorted.items, sorted.len, sizeof(void *), by_content);
    for (size_t i = 0; i < sorted.len; i++) {
        Packed *file = sorted.items[i];
        const Packed *before = i > 0 ? sorted.items[i - 1] : NULL;
        bool is_twin = before && before->is_in_base == file->is_in_base &&
                       digest_equal(before->entry.blake2b, file->entry.blake2b);
        file->twin = is_twin ? before->twin : file;
        file->kind = kind_of(file->entry.path);
    }
    vec_sort(sorted.items, sorted.len, sizeof(void *), by_likeness);
    return sorted;
}

void packing_add_header(Buf *out, const Packed *file) {
    tar_add_header(out, file->entry.path, file->entry.size, file->entry.executable);
}

Packs packing_choose(Arena *arena, PackedFiles *files) {
    AUTO(buf_free) Buf header = {0};
    Sorted sorted = sort_files(arena, files);
    Packs packs = {0};
    uint64_t spooled = 0;
    for (size_t i = 0; i < sorted.len; i++) {
        Packed *file = sorted.items[i];
        Pack *pack = packs.len ? &packs.items[packs.len - 1] : NULL;
        if (pack && file->twin != file) {
            file->offset = file->twin->offset;
            pack->count++;
            continue;
        }
        header.len = 0;
        packing_add_header(&header, file);
        uint64_t size = header.len + file->entry.size + tar_padding(file->entry.size);
        /* The pack's own tar header shares its first frame. */
        if (!pack || pack->size + size + TAR_BLOCK > FRAME_CONTENT_MAX ||
            pack->count >= PACK_FILES_MAX || pack->files[0]->is_in_base != file->is_in_base) {
            spooled += pack && !pack->files[0]->is_in_base ? pack->size : 0;
            VEC_PUSH(arena, &packs,
                     (Pack){.files = &sorted.items[i],
                            .count = 0,
                            .spooled_at = spooled,
                            .size = END_BYTES});
            pack = &packs.items[packs.len - 1];
        }
        file->spooled_at = spooled + pack->size - END_BYTES;
        file->offset = pack->size - END_BYTES + header.len;
        pack->size += size;
        pack->count++;
    }
    VEC_SORT(&packs, largest_first);
    return packs;
}

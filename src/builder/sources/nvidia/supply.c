#include "builder/sources/nvidia/supply.h"

#include "builder/sources/nvidia/redistrib.h"
#include "core/base/dotted.h"
#include "core/base/limits.h"
#include "core/filetype/known_hash.h"
#include "core/os/file.h"

#define FIRST_WITH_COMPONENTS "11.4"

static void take(const Slot *slot, Given *given) {
    given->is_free = false;
    given->cargo.use = USE_LAY_OUT;
    given->cargo.to = slot->to;
    given->pin.into = slot->into;
}

/* `*taken` is valid until the next is taken. */
static bool take_download(const Supplier *supplier, const Slot *slot, const Original *original,
                          Given **taken, Err *err) {
    Given given;
    if (!bring_original(&supplier->bringer, original, &given, err))
        return false;
    take(slot, &given);
    VEC_PUSH(supplier->bringer.arena, supplier->givens, given);
    *taken = &supplier->givens->items[supplier->givens->len - 1];
    return true;
}

static bool is_of_series(const Supplier *supplier, const Original *row, CargoRole role,
                         const char *cuda) {
    return row->role == role && dotted_agree(row->version, cuda) &&
           (!row->platform || text_equal(row->platform, supplier->platform));
}

/* What an earlier lock has comes first, and then what can be verified. */
static int standing(const Supplier *supplier, const Original *row) {
    return bringer_kept(&supplier->bringer, row) ? 2 : row->has_sha256;
}

static const Original *newest(const Supplier *supplier, CargoRole role, const char *cuda) {
    const Originals *originals = supplier->bringer.originals;
    const Original *best = NULL;
    for (size_t i = 0; i < originals->len; i++) {
        const Original *row = &originals->items[i];
        if (!is_of_series(supplier, row, role, cuda))
            continue;
        int order = best ? COMPARE(standing(supplier, row), standing(supplier, best)) : 1;
        if (order > 0 || (order == 0 && dotted_compare(row->version, best->version) > 0))
            best = row;
    }
    return best;
}

static bool load_components(const Supplier *supplier, const Original *manifest, Originals *out,
                            Err *err) {
    Arena *arena = supplier->bringer.arena;
    Given copy;
    Str text;
    return bring_original_now(&supplier->bringer, manifest, &copy, err) &&
           ((os_read_file(arena, copy.path, LIMIT_DOCUMENT_BYTES, &text, err) &&
             redistrib_parse(arena, text, manifest->url, supplier->layout, out, err)) ||
            err_wrap(err, "%s", manifest->file));
}

/* The user's own copies are in the cache by now, where the downloads will find them. */
static bool choose_given(const Supplier *supplier, const Originals *components, TextList *chosen,
                         Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Givens *givens = supplier->givens;
    for (size_t i = 0; i < givens->len;) {
        const Given *given = &givens->items[i];
        const Original *component = NULL;
        Source content;
        if (given->is_free &&
            (!os_open_source(&scratch, given->path, &content, err) ||
             !vet_file(components, given->name, content, given->pin.sha256, &component, err)))
            return err_wrap(err, "%s", given->want->origin);
        if (!component) {
            i++;
            continue;
        }
        if (!redistrib_choose(supplier->bringer.arena, components, supplier->layout,
                              component->name, chosen, err))
            return false;
        memmove(&givens->items[i], &givens->items[i + 1], (--givens->len - i) * sizeof(Given));
    }
    return true;
}

static bool choose_components(const Supplier *supplier, const Slot *slot,
                              const Originals *components, TextList *chosen, Err *err) {
    Arena *arena = supplier->bringer.arena;
    const ToolkitLayout *layout = supplier->layout;
    TextList asked = {0};
    list_add_all(arena, &asked, &supplier->components);
    if (asked.len == 0)
        list_add(arena, &asked, layout->compiler);
    if (supplier->components.len == 0 || slot->serves_framework)
        list_add(arena, &asked, "runtime");
    for (size_t i = 0; i < asked.len; i++) {
        TextList names = str_is_any_case(str_from(asked.items[i]), "runtime")
                             ? layout->runtime
                             : (TextList){&asked.items[i], 1};
        for (size_t k = 0; k < names.len; k++)
            if (!redistrib_choose(arena, components, layout, names.items[k], chosen, err))
                return err_wrap(err, "the components of CUDA %s", slot->cuda);
    }
    if (!choose_given(supplier, components, chosen, err))
        return false;
    list_sort(chosen);
    return true;
}

/* How many of the components that the user holds, or that an earlier lock has, are not listed. */
static size_t count_unlisted(const Supplier *supplier, const Originals *components) {
    const Pins *kept = &supplier->bringer.kept;
    size_t count = 0;
    for (size_t i = 0; i < kept->len; i++)
        count += kept->items[i].cargo->role == ROLE_COMPONENT &&
                 !original_with_hash(components, kept->items[i].sha256);
    for (size_t i = 0; i < supplier->givens->len; i++) {
        const Given *given = &supplier->givens->items[i];
        count += given->is_free && !original_with_hash(components, given->pin.sha256) &&
                 (given->cargo.role == ROLE_COMPONENT ||
                  (!given->cargo.role && str_has(str_from(given->name), "-archive")));
    }
    return count;
}

/* Another update of the series may be the one that those are from. A mirror need not have it. */
static void prefer_their_manifest(const Supplier *supplier, const Slot *slot,
                                  const Original **manifest, Originals *components) {
    const Originals *originals = supplier->bringer.originals;
    for (size_t i = 0; i < originals->len && count_unlisted(supplier, components) > 0; i++) {
        const Original *row = &originals->items[i];
        Originals others;
        Err absent;
        if (is_of_series(supplier, row, ROLE_MANIFEST, slot->cuda) &&
            load_components(supplier, row, &others, &absent) &&
            count_unlisted(supplier, &others) < count_unlisted(supplier, components)) {
            *manifest = row;
            *components = others;
        }
    }
}

static bool supply_components(const Supplier *supplier, const Slot *slot, const Original *manifest,
                              Err *err) {
    Originals components;
    TextList chosen = {0};
    if (!supplier->bringer.network)
        return true;
    if (!load_components(supplier, manifest, &components, err))
        return false;
    prefer_their_manifest(supplier, slot, &manifest, &components);
    if (!choose_components(supplier, slot, &components, &chosen, err))
        return false;
    for (size_t i = 0; i < chosen.len; i++) {
        const Original *component = redistrib_find(&components, chosen.items[i]);
        Given *taken = NULL;
        if (!take_download(supplier, slot, component, &taken, err))
            return false;
        taken->cargo.verified = manifest->has_sha256 ||
                                original_with_hash(supplier->bringer.originals, component->sha256);
    }
    return true;
}

static bool fail_no_toolkit(const Supplier *supplier, const Slot *slot, bool wants_components,
                            Err *err) {
    if (wants_components && dotted_compare(slot->cuda, FIRST_WITH_COMPONENTS) < 0) {
        err_set(err, ERR_UNFIT,
                "NVIDIA has separate components only from CUDA 11.4.2 on, not for %s", slot->cuda);
        return err_hint(
            err, "leave out 'cuda-components' to take the whole installer, or name a later CUDA");
    }
    err_set(err, ERR_UNFIT, "the catalog has no %s of CUDA %s for %s",
            wants_components ? "manifest" : "installer", slot->cuda, supplier->platform);
    return err_hint(
        err, "download NVIDIA's installer and give it with --file, or use 'cuda-from: conda'");
}

static bool supply_toolkit(const Supplier *supplier, const Slot *slot, Err *err) {
    const Original *installer = newest(supplier, ROLE_TOOLKIT, slot->cuda);
    const Original *manifest = newest(supplier, ROLE_MANIFEST, slot->cuda);
    bool wants_components = supplier->components.len > 0;
    Given *taken = NULL;
    for (size_t i = 0; i < supplier->givens->len; i++) {
        Given *given = &supplier->givens->items[i];
        wants_components |= given->is_free && given->cargo.role == ROLE_COMPONENT && manifest;
        if (!given->is_free || given->cargo.role != ROLE_TOOLKIT ||
            !dotted_agree(given->pin.version, slot->cuda))
            continue;
        if (supplier->components.len > 0)
            list_add(supplier->bringer.arena, supplier->notes,
                     str_format(supplier->bringer.arena,
                                "%s is taken whole, whatever 'cuda-components' says",
                                given->pin.file));
        take(slot, given);
        return true;
    }
    if (manifest && (wants_components || !installer))
        return supply_components(supplier, slot, manifest, err);
    /* The components are meant for the toolkit that was asked for, not for one that repairs it. */
    wants_components &= text_equal(slot->to, EXTRA_CUDA_FOLDER);
    return installer && !wants_components ? take_download(supplier, slot, installer, &taken, err)
                                          : fail_no_toolkit(supplier, slot, wants_components, err);
}

bool given_fits_cuda(const Given *cudnn, const char *cuda) {
    return cudnn->is_free && cudnn->cargo.role == ROLE_CUDNN &&
           dotted_agree(cudnn->cargo.cuda, cuda);
}

static bool accepts_cudnn(const Slot *slot, const char *version) {
    return dotted_agree(slot->cudnn, version) ||
           (!slot->cudnn_is_named && dotted_is_update(version, slot->cudnn));
}

/* The series nearest to the one that the framework was built with, and its last release. */
static bool is_better_cudnn(const Supplier *supplier, const Slot *slot, const Original *row,
                            const Original *best) {
    if (standing(supplier, row) != standing(supplier, best))
        return standing(supplier, row) > standing(supplier, best);
    int series = COMPARE(dotted_part(best->version, 1), dotted_part(row->version, 1));
    return dotted_parts(slot->cudnn) >= 2 && series
               ? series > 0
               : dotted_compare(row->version, best->version) > 0;
}

static bool download_cudnn(const Supplier *supplier, const Slot *slot, Given **taken, Err *err) {
    const Originals *originals = supplier->bringer.originals;
    const Original *best = NULL;
    for (size_t i = 0; i < originals->len; i++) {
        const Original *row = &originals->items[i];
        if (row->role == ROLE_CUDNN && text_equal(row->platform, supplier->platform) &&
            dotted_agree(row->cuda, slot->cuda) && accepts_cudnn(slot, row->version) &&
            (!best || is_better_cudnn(supplier, slot, row, best)))
            best = row;
    }
    if (best)
        return take_download(supplier, slot, best, taken, err);
    Arena *arena = supplier->bringer.arena;
    err_set(err, ERR_UNFIT, "the catalog has no archive of %s",
            original_label(
                arena, &(Original){ROLE_CUDNN, NULL, slot->cudnn, slot->cuda, supplier->platform}));
    if (slot->cudnn_need != CUDNN_REQUIRED) {
        list_add(arena, supplier->notes,
                 str_format(arena, "%s, so PREFIX/%s has no cuDNN", err->text, slot->to));
        return true;
    }
    return err_hint(err,
                    "download it from NVIDIA and give it with --file, or use 'cuda-from: conda'");
}

static bool supply_cudnn(const Supplier *supplier, const Slot *slot, Given **taken, Err *err) {
    for (size_t i = 0; !*taken && i < supplier->givens->len; i++)
        if (given_fits_cuda(&supplier->givens->items[i], slot->cuda))
            *taken = &supplier->givens->items[i];
    if (!*taken)
        return slot->cudnn_need == CUDNN_IF_GIVEN || download_cudnn(supplier, slot, taken, err);
    Given *given = *taken;
    if (slot->cudnn_need != CUDNN_IF_GIVEN && !accepts_cudnn(slot, given->pin.version)) {
        err_set(err, ERR_UNFIT, "%s: %s is cuDNN %s, and the stack needs %s%s", given->want->origin,
                given->name, given->pin.version, slot->cudnn,
                slot->cudnn_is_named ? "" : " or a later one of that major version");
        return err_hint(err, "leave the file out, and the right one is downloaded");
    }
    if (!given->cargo.cuda)
        list_add(
            supplier->bringer.arena, supplier->notes,
            str_format(supplier->bringer.arena,
                       "%s does not tell which CUDA it is built for, and is taken to be for %s",
                       given->pin.file, slot->cuda));
    take(slot, given);
    return true;
}

bool supply_slot(const Supplier *supplier, const Slot *slot, const char **cudnn, Err *err) {
    Given *taken = NULL;
    /* cuDNN goes first, since a wrong one should not wait for gigabytes of toolkit. */
    if (!supply_cudnn(supplier, slot, &taken, err))
        return false;
    *cudnn = taken ? taken->pin.version : NULL;
    return !slot->needs_toolkit || supply_toolkit(supplier, slot, err);
}

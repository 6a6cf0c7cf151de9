#include "builder/sources/nvidia/supply.h"

#include "builder/sources/nvidia/redistrib.h"
#include "core/base/dotted.h"
#include "core/base/limits.h"
#include "core/filetype/known_hash.h"
#include "core/os/file.h"

#define FIRST_WITH_COMPONENTS "11.4"

static void take(const ToolkitSlot *slot, InputFile *input) {
    input->is_free = false;
    input->extra_file.use = USE_LAY_OUT;
    input->extra_file.to = slot->to;
    input->package.into = slot->into;
}

/* `*taken` is valid until the next is taken. */
static bool take_download(const Supplier *supplier, const ToolkitSlot *slot,
                          const NvidiaFile *nvidia_file, InputFile **taken, Err *err) {
    InputFile input;
    if (!acquire_nvidia_file(&supplier->fetcher, nvidia_file, &input, err))
        return false;
    take(slot, &input);
    VEC_PUSH(supplier->fetcher.arena, supplier->input_files, input);
    *taken = &supplier->input_files->items[supplier->input_files->len - 1];
    return true;
}

static bool is_of_series(const Supplier *supplier, const NvidiaFile *row, NvidiaRole role,
                         const char *cuda) {
    return row->role == role && dotted_agree(row->version, cuda) &&
           (!row->platform || text_equal(row->platform, supplier->platform));
}

/* What an earlier lock has comes first, and then what can be verified. */
static int standing(const Supplier *supplier, const NvidiaFile *row) {
    return file_fetcher_kept(&supplier->fetcher, row) ? 2 : row->has_sha256;
}

static const NvidiaFile *newest(const Supplier *supplier, NvidiaRole role, const char *cuda) {
    const NvidiaFiles *nvidia_files = supplier->fetcher.nvidia_files;
    const NvidiaFile *best = NULL;
    for (size_t i = 0; i < nvidia_files->len; i++) {
        const NvidiaFile *row = &nvidia_files->items[i];
        if (!is_of_series(supplier, row, role, cuda))
            continue;
        int order = best ? COMPARE(standing(supplier, row), standing(supplier, best)) : 1;
        if (order > 0 || (order == 0 && dotted_compare(row->version, best->version) > 0))
            best = row;
    }
    return best;
}

static bool load_components(const Supplier *supplier, const NvidiaFile *manifest, NvidiaFiles *out,
                            Err *err) {
    Arena *arena = supplier->fetcher.arena;
    InputFile copy;
    Str text;
    return download_nvidia_file(&supplier->fetcher, manifest, &copy, err) &&
           ((os_read_file(arena, copy.path, LIMIT_DOCUMENT_BYTES, &text, err) &&
             redistrib_parse(arena, text, manifest->url, supplier->layout, out, err)) ||
            err_wrap(err, "%s", manifest->file));
}

/* The user's own copies are in the cache by now, where the downloads will find them. */
static bool choose_input_file(const Supplier *supplier, const NvidiaFiles *components,
                              TextList *chosen, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    InputFiles *input_files = supplier->input_files;
    for (size_t i = 0; i < input_files->len;) {
        const InputFile *input = &input_files->items[i];
        const NvidiaFile *component = NULL;
        Source content;
        if (input->is_free && (!os_open_source(&scratch, input->path, &content, err) ||
                               !known_hash_check(components, input->name, content,
                                                 input->package.sha256, &component, err)))
            return err_wrap(err, "%s", input->requested->origin);
        if (!component) {
            i++;
            continue;
        }
        if (!redistrib_choose(supplier->fetcher.arena, components, supplier->layout,
                              component->name, chosen, err))
            return false;
        memmove(&input_files->items[i], &input_files->items[i + 1],
                (--input_files->len - i) * sizeof(InputFile));
    }
    return true;
}

static bool choose_components(const Supplier *supplier, const ToolkitSlot *slot,
                              const NvidiaFiles *components, TextList *chosen, Err *err) {
    Arena *arena = supplier->fetcher.arena;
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
    if (!choose_input_file(supplier, components, chosen, err))
        return false;
    list_sort(chosen);
    return true;
}

/* How many of the components that the user holds, or that an earlier lock has, are not listed. */
static size_t count_unlisted(const Supplier *supplier, const NvidiaFiles *components) {
    const LockedPackages *kept = &supplier->fetcher.kept;
    size_t count = 0;
    for (size_t i = 0; i < kept->len; i++)
        count += kept->items[i].extra_file->role == ROLE_COMPONENT &&
                 !nvidia_file_with_hash(components, kept->items[i].sha256);
    for (size_t i = 0; i < supplier->input_files->len; i++) {
        const InputFile *input = &supplier->input_files->items[i];
        count += input->is_free && !nvidia_file_with_hash(components, input->package.sha256) &&
                 (input->extra_file.role == ROLE_COMPONENT ||
                  (!input->extra_file.role && str_has(str_from(input->name), "-archive")));
    }
    return count;
}

/* Another update of the series may be the one that those are from. A mirror need not have it. */
static void prefer_their_manifest(const Supplier *supplier, const ToolkitSlot *slot,
                                  const NvidiaFile **manifest, NvidiaFiles *components) {
    const NvidiaFiles *nvidia_files = supplier->fetcher.nvidia_files;
    for (size_t i = 0; i < nvidia_files->len && count_unlisted(supplier, components) > 0; i++) {
        const NvidiaFile *row = &nvidia_files->items[i];
        NvidiaFiles others;
        Err absent;
        if (is_of_series(supplier, row, ROLE_MANIFEST, slot->cuda) &&
            load_components(supplier, row, &others, &absent) &&
            count_unlisted(supplier, &others) < count_unlisted(supplier, components)) {
            *manifest = row;
            *components = others;
        }
    }
}

static bool supply_components(const Supplier *supplier, const ToolkitSlot *slot,
                              const NvidiaFile *manifest, Err *err) {
    NvidiaFiles components;
    TextList chosen = {0};
    if (!supplier->fetcher.context)
        return true;
    if (!load_components(supplier, manifest, &components, err))
        return false;
    prefer_their_manifest(supplier, slot, &manifest, &components);
    if (!choose_components(supplier, slot, &components, &chosen, err))
        return false;
    for (size_t i = 0; i < chosen.len; i++) {
        const NvidiaFile *component = redistrib_find(&components, chosen.items[i]);
        InputFile *taken = NULL;
        if (!take_download(supplier, slot, component, &taken, err))
            return false;
        taken->extra_file.verified =
            manifest->has_sha256 ||
            nvidia_file_with_hash(supplier->fetcher.nvidia_files, component->sha256);
    }
    return true;
}

static bool fail_no_toolkit(const Supplier *supplier, const ToolkitSlot *slot,
                            bool wants_components, Err *err) {
    if (wants_components && dotted_compare(slot->cuda, FIRST_WITH_COMPONENTS) < 0) {
        err_set(err, ERR_UNFIT,
                "NVIDIA has separate components only from CUDA 11.4.2 on, not for %s", slot->cuda);
        return err_hint(
            err, "leave out 'cuda-components' to take the whole installer, or name a later CUDA");
    }
    err_set(err, ERR_UNFIT,
            wants_components ? N_("the catalog has no manifest of CUDA %s for %s")
                             : N_("the catalog has no installer of CUDA %s for %s"),
            slot->cuda, supplier->platform);
    return err_hint(
        err, "download NVIDIA's installer and give it with --file, or use 'cuda-from: conda'");
}

static bool supply_toolkit(const Supplier *supplier, const ToolkitSlot *slot, Err *err) {
    const NvidiaFile *installer = newest(supplier, ROLE_TOOLKIT, slot->cuda);
    const NvidiaFile *manifest = newest(supplier, ROLE_MANIFEST, slot->cuda);
    bool wants_components = supplier->components.len > 0;
    InputFile *taken = NULL;
    for (size_t i = 0; i < supplier->input_files->len; i++) {
        InputFile *input = &supplier->input_files->items[i];
        wants_components |= input->is_free && input->extra_file.role == ROLE_COMPONENT && manifest;
        if (!input->is_free || input->extra_file.role != ROLE_TOOLKIT ||
            !dotted_agree(input->package.version, slot->cuda))
            continue;
        if (supplier->components.len > 0)
            list_add(supplier->fetcher.arena, supplier->notes,
                     msg_format(supplier->fetcher.arena,
                                "all of %s is used, whatever 'cuda-components' says",
                                input->package.file));
        take(slot, input);
        return true;
    }
    if (manifest && (wants_components || !installer))
        return supply_components(supplier, slot, manifest, err);
    /* The components are meant for the toolkit that was asked for, not for one that repairs it. */
    wants_components &= text_equal(slot->to, EXTRA_CUDA_FOLDER);
    return installer && !wants_components ? take_download(supplier, slot, installer, &taken, err)
                                          : fail_no_toolkit(supplier, slot, wants_components, err);
}

bool input_file_fits_cuda(const InputFile *cudnn, const char *cuda) {
    return cudnn->is_free && cudnn->extra_file.role == ROLE_CUDNN &&
           dotted_agree(cudnn->extra_file.cuda, cuda);
}

static bool accepts_cudnn(const ToolkitSlot *slot, const char *version) {
    return dotted_agree(slot->cudnn, version) ||
           (!slot->cudnn_is_named && dotted_is_update(version, slot->cudnn));
}

/* The series nearest to the one that the framework was built with, and its last release. */
static bool is_better_cudnn(const Supplier *supplier, const ToolkitSlot *slot,
                            const NvidiaFile *row, const NvidiaFile *best) {
    if (standing(supplier, row) != standing(supplier, best))
        return standing(supplier, row) > standing(supplier, best);
    int series = COMPARE(dotted_part(best->version, 1), dotted_part(row->version, 1));
    return dotted_parts(slot->cudnn) >= 2 && series
               ? series > 0
               : dotted_compare(row->version, best->version) > 0;
}

static bool download_cudnn(const Supplier *supplier, const ToolkitSlot *slot, InputFile **taken,
                           Err *err) {
    const NvidiaFiles *nvidia_files = supplier->fetcher.nvidia_files;
    const NvidiaFile *best = NULL;
    for (size_t i = 0; i < nvidia_files->len; i++) {
        const NvidiaFile *row = &nvidia_files->items[i];
        if (row->role == ROLE_CUDNN && text_equal(row->platform, supplier->platform) &&
            dotted_agree(row->cuda, slot->cuda) && accepts_cudnn(slot, row->version) &&
            (!best || is_better_cudnn(supplier, slot, row, best)))
            best = row;
    }
    if (best)
        return take_download(supplier, slot, best, taken, err);
    Arena *arena = supplier->fetcher.arena;
    err_set(err, ERR_UNFIT, "the catalog has no archive of %s",
            nvidia_file_label(arena, &(NvidiaFile){.role = ROLE_CUDNN,
                                                   .name = NULL,
                                                   .version = slot->cudnn,
                                                   .cuda = slot->cuda,
                                                   .platform = supplier->platform}));
    if (slot->cudnn_need != CUDNN_REQUIRED) {
        list_add(arena, supplier->notes,
                 msg_format(arena, "%s, so PREFIX/%s has no cuDNN", err->text, slot->to));
        return true;
    }
    return err_hint(err,
                    "download it from NVIDIA and give it with --file, or use 'cuda-from: conda'");
}

static bool supply_cudnn(const Supplier *supplier, const ToolkitSlot *slot, InputFile **taken,
                         Err *err) {
    for (size_t i = 0; !*taken && i < supplier->input_files->len; i++)
        if (input_file_fits_cuda(&supplier->input_files->items[i], slot->cuda))
            *taken = &supplier->input_files->items[i];
    if (!*taken)
        return slot->cudnn_need == CUDNN_IF_GIVEN || download_cudnn(supplier, slot, taken, err);
    InputFile *input = *taken;
    if (slot->cudnn_need != CUDNN_IF_GIVEN && !accepts_cudnn(slot, input->package.version)) {
        err_set(err, ERR_UNFIT, "%s: %s is cuDNN %s, and the stack needs %s%s",
                input->requested->origin, input->name, input->package.version, slot->cudnn,
                slot->cudnn_is_named ? "" : N_(" or a later one of that major version"));
        return err_hint(err, "leave the file out, and gapcrate downloads the right one");
    }
    if (!input->extra_file.cuda)
        list_add(
            supplier->fetcher.arena, supplier->notes,
            msg_format(supplier->fetcher.arena,
                       "%s does not tell which CUDA it is built for, and is assumed to be for %s",
                       input->package.file, slot->cuda));
    take(slot, input);
    return true;
}

bool supply_slot(const Supplier *supplier, const ToolkitSlot *slot, const char **cudnn, Err *err) {
    InputFile *taken = NULL;
    /* cuDNN goes first, since a wrong one should not wait for gigabytes of toolkit. */
    if (!supply_cudnn(supplier, slot, &taken, err))
        return false;
    *cudnn = taken ? taken->package.version : NULL;
    return !slot->needs_toolkit || supply_toolkit(supplier, slot, err);
}

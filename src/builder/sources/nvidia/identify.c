#include "builder/sources/nvidia/identify.h"

#include "builder/cache/named_hash.h"
#include "builder/sources/nvidia/layout.h"
#include "core/base/dotted.h"
#include "core/base/path.h"
#include "core/catalog/system.h"
#include "core/filetype/diagnose.h"

#include <inttypes.h>

typedef struct {
    Arena *arena, *scratch;
    InputFile *input;
    ArchiveRequest request;
    FileType type;
} Inquiry;

/* The dotted number that follows `mark`, or NULL. */
static const char *number_after(Arena *arena, Str text, const char *mark) {
    Str before, rest;
    if (!str_cut(text, mark, &before, &rest))
        return NULL;
    rest = str_trim_start(rest);
    return dotted_take(arena, &rest);
}

static Str text_of(const ToolkitPart *part, const char *path) {
    const ArchiveItem *item = part_find(part, path);
    return item ? item->file.content : STR("");
}

static const char *macro(Arena *arena, Str header, const char *name) {
    return number_after(arena, header, str_format(arena, "#define %s", name));
}

/* CUDA writes 10.1 as 10010. */
static const char *series_of_number(Arena *arena, uint64_t number) {
    return number >= 1000 && number < 100000
               ? str_format(arena, "%" PRIu64 ".%" PRIu64, number / 1000, number % 1000 / 10)
               : NULL;
}

static const char *toolkit_version(const Inquiry *inquiry, const ToolkitPart *part) {
    Arena *arena = inquiry->arena;
    const ArchiveItem *runtime = part_find(part, "lib/libcudart.so.*.*");
    json_t *root = NULL;
    Err absent;
    bool has_json = json_parse(arena, text_of(part, "version.json"), &root, &absent);
    const char *clues[] = {
        has_json ? json_get_text(json_object_get(root, "cuda"), "version") : NULL,
        number_after(arena, text_of(part, "version.txt"), "CUDA Version"),
        series_of_number(
            arena,
            dotted_part(macro(arena, text_of(part, "include/cuda_runtime_api.h"), "CUDART_VERSION"),
                        0)),
        runtime ? number_after(arena, str_from(runtime->file.path), ".so.") : NULL,
        number_after(arena, str_from(inquiry->input->name), "cuda_")};
    for (size_t i = 0; i < COUNT(clues); i++)
        if (clues[i] && dotted_valid(clues[i]) && dotted_parts(clues[i]) >= 2)
            return clues[i];
    return NULL;
}

static bool read_part(const Inquiry *inquiry, NvidiaRole role, const char *platform,
                      ToolkitPart *out, Err *err) {
    ToolkitLayout layout;
    return toolkit_layout_load(inquiry->scratch, inquiry->request.context->newer_catalog, platform,
                               &layout, err) &&
           (part_read(inquiry->scratch, &layout, role, role_package(role), inquiry->request, out,
                      err) ||
            fail_unknown_layout(err));
}

/* A file that is compiled for none of our platforms has no `binary`. */
static const char *platform_of(const ArchiveItem *library) {
    if (!library || !library->file.binary)
        return N_("another processor");
    if (library->file.binary->platform)
        return library->file.binary->platform->name;
    return str_starts(str_from(library->file.start), "MZ") ? PLATFORM_WINDOWS : PLATFORM_LINUX;
}

static bool identify_toolkit(const Inquiry *inquiry, Err *err) {
    bool is_linux = inquiry->type.kind == FILE_TYPE_MAKESELF;
    NvidiaFile found = {.role = ROLE_TOOLKIT,
                        .name = role_package(ROLE_TOOLKIT),
                        .platform = is_linux ? PLATFORM_LINUX : PLATFORM_WINDOWS};
    ToolkitPart part;
    if (!read_part(inquiry, ROLE_TOOLKIT, found.platform, &part, err))
        return false;
    found.version = toolkit_version(inquiry, &part);
    if (!found.version) {
        err_set(err, ERR_INPUT, "no file in it tells which CUDA it is");
        return fail_unknown_layout(err);
    }
    if (is_linux)
        found.platform = platform_of(part_find(&part, "lib/libcudart.so*"));
    input_file_set_role(inquiry->input, &found);
    inquiry->input->extra_file.driver =
        part.driver ? str_copy(inquiry->arena, str_from(part.driver))
                    : driver_of_toolkit_name(inquiry->arena, inquiry->input->name);
    return true;
}

static const char *cudnn_version(Arena *arena, const ToolkitPart *part) {
    Str header =
        text_of(part, part_find(part, "include/cudnn_version.h") ? "include/cudnn_version.h"
                                                                 : "include/cudnn.h");
    TextList numbers =
        LIST_OF(macro(arena, header, "CUDNN_MAJOR"), macro(arena, header, "CUDNN_MINOR"),
                macro(arena, header, "CUDNN_PATCHLEVEL"));
    return list_has(&numbers, NULL) ? NULL : list_join(arena, &numbers, ".");
}

/* The one that has the code of cudnnGetCudartVersion, in cuDNN 9, 8 and 7. */
static const ArchiveItem *cudnn_core(const ToolkitPart *part) {
    static const char *const patterns[] = {
        "lib/libcudnn_graph.so*",      "bin/*cudnn_graph64_*.dll", "lib/libcudnn_ops_infer.so*",
        "bin/cudnn_ops_infer64_*.dll", "lib/libcudnn.so*",         "bin/*cudnn64_*.dll"};
    const ArchiveItem *largest = NULL;
    /* Where Windows has unpacked the archive, what were links are empty files. */
    for (size_t i = 0; !largest && i < COUNT(patterns); i++)
        for (const ArchiveItem *item = part->items.items; item != VEC_END(&part->items); item++)
            if (item->file.size > (largest ? largest->file.size : 0) &&
                pattern_matches(str_from(patterns[i]), str_from(item->file.path)))
                largest = item;
    return largest;
}

/* No header says which CUDA a cuDNN is built for, but one function returns it as a constant. */
static bool ask_library(const Inquiry *inquiry, const ToolkitPart *part, const ArchiveItem *core,
                        const char **out, Err *err) {
    AUTO(os_file_close) OsFile copy = {0};
    Source library;
    if (!os_file_open_scratch(&copy, inquiry->request.context->scratch_folder, err) ||
        !archive_item_copy(&part->listing, core, UINT64_MAX, os_file_sink(&copy), err) ||
        !os_file_source(&copy, &library, err))
        return false;
    *out = series_of_number(inquiry->arena, binary_constant(library, "cudnnGetCudartVersion"));
    return true;
}

static const char *cuda_in_names(const Inquiry *inquiry, const ToolkitPart *part) {
    Arena *arena = inquiry->arena;
    Str name = str_from(str_lower(arena, str_from(inquiry->input->name)));
    const char *clues[] = {
        number_after(arena, str_from(part->listing.items.items[0].file.path), "_cuda"),
        number_after(arena, name, "_cuda"),
        str_has(name, "-x64-v") ? number_after(arena, name, "cudnn-") : NULL};
    for (size_t i = 0; i < COUNT(clues); i++)
        if (clues[i])
            return clues[i];
    return NULL;
}

static bool identify_cudnn(const Inquiry *inquiry, Err *err) {
    Arena *arena = inquiry->arena;
    NvidiaFile found = {.role = ROLE_CUDNN, .name = role_package(ROLE_CUDNN)};
    ToolkitPart part;
    if (!read_part(inquiry, ROLE_CUDNN, PLATFORM_LINUX, &part, err))
        return false;
    const ArchiveItem *core = cudnn_core(&part);
    found.version = cudnn_version(arena, &part);
    if (!found.version || !core) {
        err_set(err, ERR_INPUT,
                core ? N_("its cudnn.h does not tell which cuDNN it is")
                     : N_("its cuDNN library is empty"));
        return fail_unknown_layout(err);
    }
    found.platform = platform_of(core);
    if (!ask_library(inquiry, &part, core, &found.cuda, err))
        return false;
    found.cuda = found.cuda ? found.cuda : cuda_in_names(inquiry, &part);
    /* From 8.1 on, one build serves every toolkit of its major version. */
    if (dotted_compare(found.version, "8.1") >= 0 && dotted_part(found.cuda, 0) >= 11)
        found.cuda = str_format(arena, "%" PRIu64, dotted_part(found.cuda, 0));
    input_file_set_role(inquiry->input, &found);
    return true;
}

static bool identify_driver(const Inquiry *inquiry) {
    NvidiaFile found = {
        .role = ROLE_DRIVER, .name = role_package(ROLE_DRIVER), .platform = PLATFORM_LINUX};
    Str label = str_from(inquiry->type.label);
    if (str_starts(label, "NVIDIA"))
        found.version = number_after(inquiry->arena, label, "Driver for Linux-x86_64");
    if (!found.version)
        found.version = driver_of_file_name(inquiry->arena, inquiry->input->name, &found.platform);
    if (found.version)
        input_file_set_role(inquiry->input, &found);
    return found.version != NULL;
}

static bool any_matches(Arena *arena, const TextList *paths, const TextList *patterns) {
    for (size_t i = 0; i < paths->len; i++)
        if (patterns_match(patterns, str_lower(arena, str_from(paths->items[i]))))
            return true;
    return false;
}

/* Opening a data set just to find that it is none would take long, so this goes by a quick look. */
static NvidiaRole guess_role(const Inquiry *inquiry) {
    Arena *scratch = inquiry->scratch;
    FileTypeKind kind = inquiry->type.kind;
    TextList name = LIST_OF(inquiry->input->name);
    TextList paths = archive_peek_paths(scratch, inquiry->request.file, &inquiry->type);
    if (kind == FILE_TYPE_MAKESELF ||
        (kind == FILE_TYPE_7Z &&
         any_matches(scratch, &paths, &LIST_OF("*cudart*/bin/*cudart64_*.dll"))))
        return ROLE_TOOLKIT;
    if (any_matches(scratch, &paths,
                    &LIST_OF("*include/cudnn*.h", "*lib*/libcudnn*", "*bin/cudnn*.dll",
                             "*nvidia_sla_cudnn*", "cudnn-*-archive/*")) ||
        any_matches(scratch, &name, &LIST_OF("cudnn-*", "libcudnn*")))
        return ROLE_CUDNN;
    bool is_installer = number_after(scratch, str_from(name.items[0]), "cuda_") &&
                        str_starts(str_from(name.items[0]), "cuda_");
    return is_installer || any_matches(scratch, &name, &LIST_OF("cuda-repo-*")) ? ROLE_TOOLKIT
                                                                                : ROLE_NONE;
}

/* Other people's archives hold cuDNN's files too, and other programs come in makeself files. */
static bool calls_itself_nvidias(const Inquiry *inquiry) {
    return any_matches(inquiry->scratch,
                       &LIST_OF(inquiry->input->name, str_from(inquiry->type.label).ptr),
                       &LIST_OF("cuda*", "*cudnn*", "nvidia*"));
}

static bool check_own_sum(const Inquiry *inquiry, Err *err) {
    const FileType *type = &inquiry->type;
    const RequestedFile *requested = inquiry->input->requested;
    const char *actual = NULL;
    Source summed;
    if (!type->md5 || requested->sha256 || requested->md5)
        return true;
    FileFault fault = file_diagnose(inquiry->scratch, inquiry->request.file, 0, false);
    if (fault.kind)
        return file_fault_fail(fault, inquiry->input->name, err);
    if (!source_slice(inquiry->request.file, type->summed.offset, type->summed.size, &summed,
                      err) ||
        !hash_named(inquiry->scratch, "md5", summed, &actual, err))
        return false;
    if (text_equal(actual, type->md5))
        return true;
    err_set(err, ERR_INTEGRITY,
            "%s is damaged or cut short: it does not match the MD5 in its own header",
            inquiry->input->name);
    return err_hint(err, "download or copy it again; to use it as it is, state its 'sha256'");
}

bool identify(Arena *arena, const BuilderContext *context, InputFile *input, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    BinaryBuffer binary_buffer = {.arena = &scratch, .folder = context->scratch_folder};
    Inquiry inquiry = {.arena = arena,
                       .scratch = &scratch,
                       .input = input,
                       .request = {.context = context,
                                   .path = input->path,
                                   .lasting = &scratch,
                                   .binary_buffer = &binary_buffer}};
    if (any_matches(&scratch, &LIST_OF(input->name), &LIST_OF("tensorrt-*", "nccl_*")))
        input->package.license = "NVIDIA Software License Agreement";
    if (!os_open_source(&scratch, input->path, &inquiry.request.file, err) ||
        !file_type_of(&scratch, inquiry.request.file, &inquiry.type, err) ||
        !check_own_sum(&inquiry, err))
        return false;
    if (identify_driver(&inquiry) || !input->is_free)
        return true;
    NvidiaRole role = guess_role(&inquiry);
    if (role == ROLE_NONE)
        return true;
    FileFault fault = file_diagnose(&scratch, inquiry.request.file, 0, false);
    if (fault.kind)
        return file_fault_fail(fault, input->name, err);
    console_status(context->console, "Reading %s, whose hash the catalog does not know",
                   input->name);
    return (role == ROLE_TOOLKIT ? identify_toolkit : identify_cudnn)(&inquiry, err) ||
           (err->kind == ERR_INPUT && !calls_itself_nvidias(&inquiry)) ||
           err_wrap(err, "%s", input->name);
}

/* Gives each toolkit its files, and puts those and the user's into the lock. */
#include "builder/resolve/steps.h"
#include "builder/sources/nvidia/layout.h"
#include "core/base/dotted.h"
#include "core/base/path.h"

typedef VEC(ToolkitSlot) ToolkitSlots;

/* The framework's first. */
static ToolkitSlots slots_of(Arena *arena, const Judgement *judgement, const Stack *stack) {
    const Verdict *verdict = &judgement->verdict;
    const StackSpec *spec = &judgement->normalized.stack;
    bool from_nvidia = spec->cuda_from == CUDA_FROM_NVIDIA;
    bool is_loaded = stack->cuda && !verdict->cuda_from_wheels;
    const char *apart = verdict->extra_cuda ? verdict->extra_cuda->series
                        : is_loaded         ? NULL
                                            : stack->cuda;
    ToolkitSlots slots = {0};
    if (is_loaded)
        VEC_PUSH(arena, &slots,
                 (ToolkitSlot){.cuda = stack->cuda,
                               .to = !from_nvidia ? ""
                                     : apart
                                         ? str_format(arena, EXTRA_CUDA_FOLDER "-%s", stack->cuda)
                                         : EXTRA_CUDA_FOLDER,
                               .needs_toolkit = from_nvidia,
                               .serves_framework = verdict->project != NULL,
                               .cudnn_need = (verdict->cudnn || spec->cudnn) &&
                                                     (from_nvidia || spec->has_own_cudnn)
                                                 ? CUDNN_REQUIRED
                                                 : CUDNN_IF_GIVEN,
                               .cudnn = verdict->cudnn,
                               .cudnn_is_named = text_equal(verdict->cudnn, spec->cudnn)});
    if (apart && (from_nvidia || stack->extra_cuda))
        VEC_PUSH(arena, &slots,
                 (ToolkitSlot){.cuda = apart,
                               .to = EXTRA_CUDA_FOLDER,
                               .into = EXTRA_CUDA_FOLDER,
                               .needs_toolkit = from_nvidia,
                               .cudnn_need =
                                   from_nvidia && spec->cudnn ? CUDNN_IF_KNOWN : CUDNN_IF_GIVEN,
                               .cudnn = str_from(spec->cudnn).len ? spec->cudnn : NULL,
                               .cudnn_is_named = true});
    return slots;
}

static bool fail_unused(Arena *arena, const ToolkitSlots *slots, const InputFile *input, Err *err) {
    TextList toolkits = {0};
    bool fits = false;
    for (size_t i = 0; i < slots->len; i++) {
        if (input->extra_file.role != ROLE_CUDNN && !slots->items[i].needs_toolkit)
            continue;
        list_add(arena, &toolkits, slots->items[i].cuda);
        fits |= dotted_agree(slots->items[i].cuda, input->extra_file.role == ROLE_TOOLKIT
                                                       ? input->package.version
                                                       : input->extra_file.cuda);
    }
    const char *why =
        toolkits.len == 0 ? N_("nothing in this bundle comes from NVIDIA's own files")
        : input->extra_file.role == ROLE_COMPONENT
            ? N_("the manifest of the bundle's CUDA does not list it")
        : fits ? N_("another file is used instead")
               : msg_format(arena, "the bundle has CUDA %s", msg_join(arena, &toolkits, " and "));
    err_set(err, ERR_UNFIT, "%s: %s is %s, and %s", input->requested->origin, input->name,
            input_file_label(arena, input), why);
    return err_hint(err, "%s, or carry it unopened with 'carry: true' or --carry",
                    toolkits.len ? N_("leave it out, change the stack")
                                 : N_("name a CUDA and 'cuda-from: nvidia'"));
}

/* A file that no toolkit could take is refused before any is downloaded. */
static bool check_each_has_a_use(Arena *arena, const InputFiles *files, const ToolkitSlots *slots,
                                 Err *err) {
    for (size_t i = 0; i < files->len; i++) {
        const InputFile *input = &files->items[i];
        NvidiaRole role = input->extra_file.role;
        bool has_use = !input->is_free || role < ROLE_TOOLKIT || role > ROLE_CUDNN;
        for (const ToolkitSlot *slot = slots->items; slot != VEC_END(slots); slot++)
            has_use |= role == ROLE_CUDNN ? input_file_fits_cuda(input, slot->cuda)
                                          : slot->needs_toolkit &&
                                                (role == ROLE_COMPONENT ||
                                                 dotted_agree(input->package.version, slot->cuda));
        if (!has_use)
            return fail_unused(arena, slots, input, err);
    }
    return true;
}

static void note_files(Arena *arena, const InputFiles *files, Lock *lock) {
    TextList unverified = {0}, carried = {0};
    const char *driver = packages_driver(&lock->packages), *floor = lock->stack.gpu.driver_floor;
    for (size_t i = 0; i < files->len; i++) {
        const InputFile *input = &files->items[i];
        if (input->extra_file.role && !input->extra_file.verified)
            list_add(
                arena, &unverified,
                msg_format(arena, "%s (%s)", input->package.file, input_file_label(arena, input)));
        if (input->is_free && !input->extra_file.role)
            list_add(arena, &carried, input->package.file);
    }
    msg_add_listing(arena, &lock->notes,
                    "these files are unverified, since the catalog has no hash for them: %s. The "
                    "lock pins them as they are",
                    &unverified);
    msg_add_listing(arena, &lock->notes,
                    "these files are only carried and will not be installed, since no 'to' gives "
                    "them a place in the prefix: %s",
                    &carried);
    if (driver && floor && dotted_compare(driver, floor) < 0)
        list_add(arena, &lock->notes,
                 msg_format(arena,
                            "the carried driver %s is too old for this stack, which needs %s",
                            driver, floor));
    else if (driver && lock->target.driver && dotted_compare(lock->target.driver, driver) < 0)
        list_add(arena, &lock->notes,
                 msg_format(arena,
                            "the stack is checked against the carried driver %s, not the target's "
                            "%s; `install` says if an administrator must install it",
                            driver, lock->target.driver));
}

/* Guides say to copy libraries into cuda/lib64, which is a link here. */
static void avoid_toolkit_links(Arena *arena, const Platform *platform, const ToolkitSlots *slots,
                                InputFiles *files) {
    for (const ToolkitSlot *slot = slots->items; slot != VEC_END(slots); slot++) {
        for (size_t i = 0; slot->needs_toolkit && i < files->len; i++) {
            ExtraFile *extra_file = &files->items[i].extra_file;
            Str rest = str_from(extra_file->to);
            if (str_eat(&rest, slot->to) && str_eat(&rest, "/"))
                extra_file->to =
                    path_join(arena, slot->to, toolkit_real_path(arena, platform, rest.ptr));
        }
    }
}

/* What the files really need shows only when building. */
static void allow_for_glibc(const ResolveInputs *inputs, const char *glibc, Lock *lock) {
    Target *target = &lock->target;
    if (dotted_compare(glibc, target->glibc) <= 0)
        return;
    list_add(inputs->arena, &lock->notes,
             msg_format(inputs->arena,
                        "NVIDIA's files may need a glibc as new as %s; `build` reads the exact "
                        "version from them",
                        glibc));
    if (!inputs->request->target.glibc)
        target->glibc = glibc;
}

static void add_package(Arena *arena, LockedPackages *packages, LockedPackage package) {
    for (size_t i = 0; i < packages->len; i++)
        if (packages->items[i].kind == package.kind &&
            text_equal(packages->items[i].file, package.file) && !packages->items[i].subdir &&
            !digest_equal(packages->items[i].sha256, package.sha256))
            package.subdir = str_format(arena, "%.16s", digest_hex(package.sha256).text);
    VEC_PUSH(arena, packages, package);
}

/* Toolkits, then cuDNN, then the user's own, since the later wins a path. */
static void add_packages(Arena *arena, const InputFiles *files, Lock *lock) {
    for (int rank = 0; rank < 3; rank++) {
        for (size_t i = 0; i < files->len; i++) {
            const InputFile *input = &files->items[i];
            if (rank !=
                (input->extra_file.use != USE_LAY_OUT ? 2 : input->extra_file.role == ROLE_CUDNN))
                continue;
            add_package(arena, &lock->packages, input_file_lock_entry(arena, input));
            for (size_t k = 0; k < input->parts.len; k++)
                VEC_PUSH(arena, &lock->packages, input_file_part_entry(arena, input, k));
        }
    }
}

/* "libcublas" has libcublasLt.so.11, and "cuda_cudart" has cudart64_110.dll. */
static bool is_in_a_part(Arena *arena, const LockedPackages *packages, const char *library) {
    for (size_t i = 0; i < packages->len; i++) {
        Str part = str_from(packages->items[i].name);
        if (!str_eat(&part, "cuda_"))
            str_eat(&part, "lib");
        if (packages->items[i].kind == PACKAGE_INSTALLER &&
            str_has(str_from(str_lower(arena, str_from(library))), part.ptr))
            return true;
    }
    return false;
}

/* With no framework, nothing needs the components that the user left out. */
static void drop_unwanted_libraries(Arena *arena, Lock *lock) {
    TextList kept = {0};
    for (size_t i = 0; i < lock->packages.len; i++)
        if (lock->packages.items[i].extra_file &&
            lock->packages.items[i].extra_file->role == ROLE_TOOLKIT)
            return;
    for (size_t i = 0; i < lock->stack.libraries.len; i++)
        if (is_in_a_part(arena, &lock->packages, lock->stack.libraries.items[i]))
            list_add(arena, &kept, lock->stack.libraries.items[i]);
    lock->stack.libraries = kept;
}

static bool check_cuda_is_named(const Judgement *judgement, const ToolkitSlots *slots, Err *err) {
    if (slots->len > 0 || judgement->normalized.stack.cuda_from != CUDA_FROM_NVIDIA)
        return true;
    err_set(err, ERR_INPUT, "NVIDIA's toolkit is asked for, but nothing says which CUDA");
    return err_hint(err, "name it, as in \"CUDA 11.8\"");
}

/* `files` gains the downloads, and `lock` what they need and what is to be said of them. */
static bool supply_slots(const ResolveInputs *inputs, FileFetcher fetcher,
                         const ToolkitSlots *slots, InputFiles *files, Lock *lock, Err *err) {
    ToolkitLayout layout;
    Supplier supplier = {.fetcher = fetcher,
                         .layout = &layout,
                         .platform = lock->target.platform,
                         .components = inputs->request->cuda_components,
                         .input_files = files,
                         .notes = &lock->notes};
    const char *glibc = NULL;
    if (!toolkit_layout_load(inputs->arena, inputs->context->newer_catalog, supplier.platform,
                             &layout, err))
        return false;
    for (const ToolkitSlot *slot = slots->items; slot != VEC_END(slots); slot++) {
        const char *cudnn = NULL;
        if (!supply_slot(&supplier, slot, &cudnn, err))
            return false;
        if (cudnn && !slot->into)
            lock->stack.cudnn = cudnn;
        glibc = dotted_later(
            glibc, toolkit_glibc(&layout, slot->needs_toolkit ? slot->cuda : NULL, cudnn));
    }
    allow_for_glibc(inputs, glibc, lock);
    return true;
}

bool extra_files_preview(const ResolveInputs *inputs, const Judgement *judgement, TextList *notes,
                         Err *err) {
    Arena *arena = inputs->arena;
    const RequestedFiles *requested = &inputs->request->extra_files;
    NvidiaFiles catalog;
    Lock lock = {.target = inputs->target, .stack.cuda = judgement->verdict.cuda};
    if (!lock.target.glibc)
        lock.target.glibc = judgement->verdict.glibc;
    for (size_t i = 0; i < requested->len; i++) {
        if (!requested->items[i].to && !requested->items[i].carry) {
            list_add(arena, notes,
                     N_("`plan` does not read your files; a toolkit or cuDNN among them can change "
                        "what `lock` and `build` choose"));
            return true;
        }
    }
    if (judgement->normalized.stack.cuda_from != CUDA_FROM_NVIDIA)
        return true;
    ToolkitSlots slots = slots_of(arena, judgement, &lock.stack);
    FileFetcher dry_run = {.arena = arena, .nvidia_files = &catalog};
    if (!nvidia_files_load(arena, inputs->context->newer_catalog, &catalog, err))
        return false;
    if (!check_cuda_is_named(judgement, &slots, err))
        return false;
    if (!supply_slots(inputs, dry_run, &slots, &(InputFiles){0}, &lock, err))
        return false;
    list_add_all(arena, notes, &lock.notes);
    return true;
}

bool extra_files_add(const ResolveInputs *inputs, const Judgement *judgement, Lock lock, Lock *out,
                     Err *err) {
    Arena *arena = inputs->arena;
    ToolkitSlots slots = slots_of(arena, judgement, &lock.stack);
    FileFetcher fetcher = {.arena = arena,
                           .context = inputs->context,
                           .nvidia_files = &inputs->acquired.catalog,
                           .kept = inputs->options->kept_files};
    InputFiles files = {0};
    for (size_t i = 0; i < inputs->acquired.files.len; i++)
        VEC_PUSH(arena, &files, inputs->acquired.files.items[i]);
    if (!check_each_has_a_use(arena, &files, &slots, err))
        return false;
    if (!check_cuda_is_named(judgement, &slots, err))
        return false;
    if (!supply_slots(inputs, fetcher, &slots, &files, &lock, err))
        return false;
    avoid_toolkit_links(arena, inputs->catalog.platform, &slots, &files);
    for (const InputFile *input = files.items; input != VEC_END(&files); input++)
        if (input->is_free && input->extra_file.role >= ROLE_TOOLKIT &&
            input->extra_file.role <= ROLE_CUDNN)
            return fail_unused(arena, &slots, input, err);
    add_packages(arena, &files, &lock);
    if (slots.len > 0 && slots.items[0].needs_toolkit && !judgement->verdict.project)
        drop_unwanted_libraries(arena, &lock);
    lock.stack.gpu = catalog_gpu_needs(&inputs->catalog, judgement->verdict.gpu, lock.stack.cuda,
                                       lock.stack.cudnn);
    note_files(arena, &files, &lock);
    *out = lock;
    return true;
}

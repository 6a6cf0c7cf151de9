/* Gives each toolkit its files, and puts those and the user's into the lock. */
#include "builder/resolve/steps.h"
#include "builder/sources/nvidia/layout.h"
#include "core/base/dotted.h"
#include "core/base/path.h"

typedef VEC(Slot) Slots;

/* The framework's first. */
static Slots slots_of(const Resolution *resolution) {
    Arena *arena = resolution->arena;
    const Verdict *verdict = &resolution->verdict;
    const StackSpec *spec = &resolution->intent.stack;
    const Stack *stack = &resolution->lock->stack;
    bool from_nvidia = spec->cuda_from == CUDA_FROM_NVIDIA;
    bool is_loaded = stack->cuda && !verdict->cuda_from_wheels;
    const char *apart = verdict->extra_cuda ? verdict->extra_cuda->series
                        : is_loaded         ? NULL
                                            : stack->cuda;
    Slots slots = {0};
    if (is_loaded)
        VEC_PUSH(arena, &slots,
                 (Slot){.cuda = stack->cuda,
                        .to = !from_nvidia ? ""
                              : apart      ? str_format(arena, EXTRA_CUDA_FOLDER "-%s", stack->cuda)
                                           : EXTRA_CUDA_FOLDER,
                        .needs_toolkit = from_nvidia,
                        .serves_framework = verdict->project != NULL,
                        .cudnn_need =
                            (verdict->cudnn || spec->cudnn) && (from_nvidia || spec->has_own_cudnn)
                                ? CUDNN_REQUIRED
                                : CUDNN_IF_GIVEN,
                        .cudnn = verdict->cudnn,
                        .cudnn_is_named = text_equal(verdict->cudnn, spec->cudnn)});
    if (apart && (from_nvidia || stack->extra_cuda))
        VEC_PUSH(arena, &slots,
                 (Slot){.cuda = apart,
                        .to = EXTRA_CUDA_FOLDER,
                        .into = EXTRA_CUDA_FOLDER,
                        .needs_toolkit = from_nvidia,
                        .cudnn_need = from_nvidia && spec->cudnn ? CUDNN_IF_KNOWN : CUDNN_IF_GIVEN,
                        .cudnn = str_from(spec->cudnn).len ? spec->cudnn : NULL,
                        .cudnn_is_named = true});
    return slots;
}

static bool fail_unused(const Resolution *resolution, const Slots *slots, const Given *given,
                        Err *err) {
    Arena *arena = resolution->arena;
    TextList toolkits = {0};
    bool fits = false;
    for (size_t i = 0; i < slots->len; i++) {
        if (given->cargo.role != ROLE_CUDNN && !slots->items[i].needs_toolkit)
            continue;
        list_add(arena, &toolkits, slots->items[i].cuda);
        fits |= dotted_agree(slots->items[i].cuda, given->cargo.role == ROLE_TOOLKIT
                                                       ? given->pin.version
                                                       : given->cargo.cuda);
    }
    const char *why =
        toolkits.len == 0 ? "nothing in this bundle comes from NVIDIA's own files"
        : given->cargo.role == ROLE_COMPONENT ? "the manifest of the bundle's CUDA does not list it"
        : fits                                ? "another file has taken its place"
               : str_format(arena, "the bundle has CUDA %s", list_join(arena, &toolkits, " and "));
    err_set(err, ERR_UNFIT, "%s: %s is %s, and %s", given->want->origin, given->name,
            given_label(arena, given), why);
    return err_hint(err, "%s, or carry it unopened with 'carry: true' or --carry",
                    toolkits.len ? "leave it out, change the stack"
                                 : "name a CUDA and 'cuda-from: nvidia'");
}

/* A file that no toolkit could take is refused before any is downloaded. */
static bool check_each_has_a_use(const Resolution *resolution, const Slots *slots, Err *err) {
    for (size_t i = 0; i < resolution->givens.len; i++) {
        const Given *given = &resolution->givens.items[i];
        CargoRole role = given->cargo.role;
        bool has_use = !given->is_free || role < ROLE_TOOLKIT || role > ROLE_CUDNN;
        for (const Slot *slot = slots->items; slot < slots->items + slots->len; slot++)
            has_use |= role == ROLE_CUDNN
                           ? given_fits_cuda(given, slot->cuda)
                           : slot->needs_toolkit && (role == ROLE_COMPONENT ||
                                                     dotted_agree(given->pin.version, slot->cuda));
        if (!has_use)
            return fail_unused(resolution, slots, given, err);
    }
    return true;
}

static void note_files(Resolution *resolution) {
    Arena *arena = resolution->arena;
    Lock *lock = resolution->lock;
    TextList unverified = {0}, carried = {0};
    const char *driver = pins_driver(&lock->pins), *floor = lock->stack.gpu.driver_floor;
    for (size_t i = 0; i < resolution->givens.len; i++) {
        const Given *given = &resolution->givens.items[i];
        if (given->cargo.role && !given->cargo.verified)
            list_add(arena, &unverified,
                     str_format(arena, "%s (%s)", given->pin.file, given_label(arena, given)));
        if (given->is_free && !given->cargo.role)
            list_add(arena, &carried, given->pin.file);
    }
    list_add_joined(arena, &lock->notes,
                    "unverified, since the catalog has no hash for them: ", &unverified,
                    ". The lock pins them as they are");
    list_add_joined(arena, &lock->notes,
                    "only carried, since no 'to' gives them a place in the prefix: ", &carried, "");
    if (driver && floor && dotted_compare(driver, floor) < 0)
        list_add(arena, &lock->notes,
                 str_format(arena,
                            "the carried driver %s is too old for this stack, which needs %s",
                            driver, floor));
    else if (driver && lock->target.driver && dotted_compare(lock->target.driver, driver) < 0)
        list_add(arena, &lock->notes,
                 str_format(arena,
                            "the stack is judged for the carried driver %s, not for the target's "
                            "%s; `install` says if an administrator must install it",
                            driver, lock->target.driver));
}

/* Guides say to copy libraries into cuda/lib64, which is a link here. */
static void avoid_toolkit_links(Resolution *resolution, const Slots *slots) {
    Arena *arena = resolution->arena;
    for (const Slot *slot = slots->items; slot < slots->items + slots->len; slot++) {
        for (size_t i = 0; slot->needs_toolkit && i < resolution->givens.len; i++) {
            Cargo *cargo = &resolution->givens.items[i].cargo;
            Str rest = str_from(cargo->to);
            if (str_eat(&rest, slot->to) && str_eat(&rest, "/"))
                cargo->to = path_join(arena, slot->to, toolkit_real_path(arena, rest.ptr));
        }
    }
}

/* What the files really need shows only when building. */
static void allow_for_glibc(Resolution *resolution, const char *glibc) {
    Target *target = &resolution->lock->target;
    if (dotted_compare(glibc, target->glibc) <= 0)
        return;
    list_add(
        resolution->arena, &resolution->lock->notes,
        str_format(resolution->arena,
                   "NVIDIA's files may need a glibc as new as %s; `build` reads from them which",
                   glibc));
    if (!resolution->order->request->target.glibc)
        target->glibc = glibc;
}

static void add_pin(Arena *arena, Pins *pins, Pin pin) {
    for (size_t i = 0; i < pins->len; i++)
        if (pins->items[i].kind == pin.kind && text_equal(pins->items[i].file, pin.file) &&
            !pins->items[i].subdir && !digest_equal(pins->items[i].sha256, pin.sha256))
            pin.subdir = str_format(arena, "%.16s", digest_hex(pin.sha256).text);
    VEC_PUSH(arena, pins, pin);
}

/* Toolkits, then cuDNN, then the user's own, since the later wins a path. */
static void add_pins(Resolution *resolution) {
    for (int rank = 0; rank < 3; rank++) {
        for (size_t i = 0; i < resolution->givens.len; i++) {
            const Given *given = &resolution->givens.items[i];
            if (rank == (given->cargo.use != USE_LAY_OUT ? 2 : given->cargo.role == ROLE_CUDNN))
                add_pin(resolution->arena, &resolution->lock->pins,
                        given_pin(resolution->arena, given));
        }
    }
}

/* "libcublas" has libcublasLt.so.11, and "cuda_cudart" has cudart64_110.dll. */
static bool is_in_a_part(Arena *arena, const Pins *pins, const char *library) {
    for (size_t i = 0; i < pins->len; i++) {
        Str part = str_from(pins->items[i].name);
        if (!str_eat(&part, "cuda_"))
            str_eat(&part, "lib");
        if (pins->items[i].kind == PIN_INSTALLER &&
            str_has(str_from(str_lower(arena, str_from(library))), part.ptr))
            return true;
    }
    return false;
}

/* With no framework, nothing needs the components that the user left out. */
static void drop_unwanted_libraries(Arena *arena, Lock *lock) {
    TextList kept = {0};
    for (size_t i = 0; i < lock->pins.len; i++)
        if (lock->pins.items[i].cargo && lock->pins.items[i].cargo->role == ROLE_TOOLKIT)
            return;
    for (size_t i = 0; i < lock->stack.libraries.len; i++)
        if (is_in_a_part(arena, &lock->pins, lock->stack.libraries.items[i]))
            list_add(arena, &kept, lock->stack.libraries.items[i]);
    lock->stack.libraries = kept;
}

static bool supply_slots(Resolution *resolution, const Slots *slots, Err *err) {
    const Request *request = resolution->order->request;
    Lock *lock = resolution->lock;
    ToolkitLayout layout;
    Supplier supplier = {cargo_bringer(resolution), &layout,
                         lock->target.platform,     request->cuda_components,
                         &resolution->givens,       &lock->notes};
    const char *glibc = NULL;
    if (slots->len == 0 && resolution->intent.stack.cuda_from == CUDA_FROM_NVIDIA) {
        err_set(err, ERR_INPUT, "NVIDIA's toolkit is asked for, but nothing says which CUDA");
        return err_hint(err, "name it, as in \"CUDA 11.8\"");
    }
    if (!toolkit_layout_load(resolution->arena, request->newer_catalog, supplier.platform, &layout,
                             err))
        return false;
    for (const Slot *slot = slots->items; slot < slots->items + slots->len; slot++) {
        const char *cudnn = NULL;
        if (!supply_slot(&supplier, slot, &cudnn, err))
            return false;
        if (cudnn && !slot->into)
            lock->stack.cudnn = cudnn;
        glibc = dotted_later(
            glibc, toolkit_glibc(&layout, slot->needs_toolkit ? slot->cuda : NULL, cudnn));
    }
    allow_for_glibc(resolution, glibc);
    return true;
}

bool cargo_pins_foresee(Resolution *resolution, Err *err) {
    const Request *request = resolution->order->request;
    Verdict *verdict = &resolution->verdict;
    Lock lock = {.target = {resolution->catalog.windows ? PLATFORM_WINDOWS : PLATFORM_LINUX,
                            request->target.glibc ? request->target.glibc : verdict->glibc},
                 .stack.cuda = verdict->cuda};
    for (size_t i = 0; i < request->cargo.len; i++) {
        if (!request->cargo.items[i].to && !request->cargo.items[i].carry) {
            list_add(resolution->arena, &verdict->notes,
                     "`plan` does not read the files; a toolkit or cuDNN among them has a say in "
                     "`lock`");
            return true;
        }
    }
    if (resolution->intent.stack.cuda_from != CUDA_FROM_NVIDIA)
        return true;
    Resolution trial = *resolution;
    trial.lock = &lock;
    Slots slots = slots_of(&trial);
    if (!originals_load(trial.arena, request->newer_catalog, &trial.originals, err) ||
        !supply_slots(&trial, &slots, err))
        return false;
    list_add_all(resolution->arena, &verdict->notes, &lock.notes);
    return true;
}

bool cargo_pins_complete(Resolution *resolution, Err *err) {
    Lock *lock = resolution->lock;
    Slots slots = slots_of(resolution);
    if (!check_each_has_a_use(resolution, &slots, err) || !supply_slots(resolution, &slots, err))
        return false;
    avoid_toolkit_links(resolution, &slots);
    for (size_t i = 0; i < resolution->givens.len; i++) {
        const Given *given = &resolution->givens.items[i];
        if (given->is_free && given->cargo.role >= ROLE_TOOLKIT && given->cargo.role <= ROLE_CUDNN)
            return fail_unused(resolution, &slots, given, err);
    }
    add_pins(resolution);
    if (slots.len > 0 && slots.items[0].needs_toolkit && !resolution->verdict.project)
        drop_unwanted_libraries(resolution->arena, lock);
    lock->stack.gpu = catalog_gpu_needs(&resolution->catalog, resolution->verdict.gpu,
                                        lock->stack.cuda, lock->stack.cudnn);
    note_files(resolution);
    return true;
}

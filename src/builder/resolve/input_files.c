/* The user's `files`: what each is, and what it says about the stack. */
#include "builder/resolve/steps.h"
#include "builder/sources/nvidia/identify.h"
#include "core/base/dotted.h"
#include "core/base/path.h"
#include "core/base/url.h"

Bringer cargo_bringer(Resolution *resolution) {
    return (Bringer){resolution->arena, resolution->order->network, &resolution->originals,
                     resolution->order->kept_cargo};
}

static bool check_platform(const Resolution *resolution, Given *given, Err *err) {
    const char *platform = resolution->lock->target.platform;
    if (!given->platform || text_equal(given->platform, platform))
        return true;
    given->cargo.driver = NULL;
    if (!given->is_free)
        return true;
    err_set(err, ERR_UNFIT, "%s is %s, and the bundle is for %s", given->name,
            given_label(resolution->arena, given), platform);
    return err_hint(err,
                    "give the file for %s, change --platform, or carry this one unopened with "
                    "'carry: true'",
                    platform);
}

bool cargo_givens_bring(Resolution *resolution, Err *err) {
    const Request *request = resolution->order->request;
    Bringer bringer = cargo_bringer(resolution);
    if (request->cargo.len == 0 && !request->stack.cuda_from)
        return true;
    if (!originals_load(resolution->arena, request->newer_catalog, &resolution->originals, err))
        return false;
    for (size_t i = 0; i < request->cargo.len; i++) {
        const FileWant *want = &request->cargo.items[i];
        Given given;
        bool is_repeated = false;
        if (!bring_wanted(&bringer, want, &given, err) ||
            (!given.cargo.role && !identify(resolution->arena, &bringer.network->cache,
                                            request->newer_catalog, &given, err)) ||
            !check_platform(resolution, &given, err))
            return err_wrap(err, "%s", want->origin);
        for (size_t k = 0; given.is_free && k < resolution->givens.len; k++)
            is_repeated |= resolution->givens.items[k].is_free && given.cargo.role &&
                           digest_equal(resolution->givens.items[k].pin.sha256, given.pin.sha256);
        if (!is_repeated)
            VEC_PUSH(resolution->arena, &resolution->givens, given);
    }
    return true;
}

const char *cargo_givens_driver(const Resolution *resolution) {
    const FileWants *wants = &resolution->order->request->cargo;
    const char *driver = NULL, *platform = NULL;
    for (size_t i = 0; i < resolution->givens.len; i++)
        if (resolution->givens.items[i].cargo.role == ROLE_DRIVER)
            driver = dotted_later(driver, resolution->givens.items[i].cargo.driver);
    /* `plan` reads no file, and goes by names. */
    for (size_t i = 0; resolution->givens.len == 0 && i < wants->len; i++) {
        const FileWant *want = &wants->items[i];
        const char *name =
            want->url ? url_file_name(resolution->arena, want->url) : path_name(want->path);
        const char *version = driver_of_file_name(resolution->arena, name, &platform);
        if (text_equal(platform, PLATFORM_WINDOWS) ==
            target_is_windows(&resolution->order->request->target))
            driver = dotted_later(driver, version);
    }
    return driver;
}

void cargo_givens_shape_stack(const Resolution *resolution, StackSpec *stack) {
    const char *newest = NULL;
    for (size_t i = 0; i < resolution->givens.len; i++) {
        const Given *given = &resolution->givens.items[i];
        CargoRole role = given->is_free ? given->cargo.role : ROLE_NONE;
        if (role == ROLE_TOOLKIT)
            newest = dotted_later(newest, dotted_series(resolution->arena, given->pin.version));
        if ((role == ROLE_TOOLKIT || role == ROLE_COMPONENT) && !stack->cuda_from)
            stack->cuda_from = CUDA_FROM_NVIDIA;
    }
    if (newest && stack->cuda_from == CUDA_FROM_NVIDIA && !str_from(stack->cuda).len)
        stack->cuda = newest;
}

bool cargo_givens_have_cudnn(const Resolution *resolution) {
    for (size_t i = 0; resolution->verdict.cuda && i < resolution->givens.len; i++)
        if (given_fits_cuda(&resolution->givens.items[i], resolution->verdict.cuda))
            return true;
    return false;
}

/* The user's `files`: what each is, and what it says about the stack. */
#include "builder/resolve/steps.h"
#include "builder/sources/nvidia/identify.h"
#include "core/base/dotted.h"
#include "core/base/path.h"
#include "core/base/url.h"

FileFetcher file_fetcher_of(Resolution *resolution) {
    return (FileFetcher){.arena = resolution->arena,
                         .network = resolution->options->network,
                         .nvidia_files = &resolution->nvidia_files,
                         .kept = resolution->options->kept_files};
}

static bool check_platform(const Resolution *resolution, InputFile *input, Err *err) {
    const char *platform = resolution->lock->target.platform;
    if (!input->platform || text_equal(input->platform, platform))
        return true;
    input->extra_file.driver = NULL;
    if (!input->is_free)
        return true;
    err_set(err, ERR_UNFIT, "%s is %s, and the bundle is for %s", input->name,
            input_file_label(resolution->arena, input), platform);
    return err_hint(err,
                    "give the file for %s, change --platform, or carry this one unopened with "
                    "'carry: true'",
                    platform);
}

bool input_files_acquire(Resolution *resolution, Err *err) {
    const Request *request = resolution->options->request;
    FileFetcher fetcher = file_fetcher_of(resolution);
    if (request->extra_file.len == 0 && !request->stack.cuda_from)
        return true;
    if (!nvidia_files_load(resolution->arena, request->newer_catalog, &resolution->nvidia_files,
                           err))
        return false;
    for (size_t i = 0; i < request->extra_file.len; i++) {
        const RequestedFile *requested = &request->extra_file.items[i];
        InputFile input;
        bool is_repeated = false;
        if (!acquire_requested(&fetcher, requested, &input, err) ||
            (!input.extra_file.role && !identify(resolution->arena, &fetcher.network->cache,
                                                 request->newer_catalog, &input, err)) ||
            !check_platform(resolution, &input, err))
            return err_wrap(err, "%s", requested->origin);
        for (size_t k = 0; input.is_free && k < resolution->input_files.len; k++)
            is_repeated |=
                resolution->input_files.items[k].is_free && input.extra_file.role &&
                digest_equal(resolution->input_files.items[k].package.sha256, input.package.sha256);
        if (!is_repeated)
            VEC_PUSH(resolution->arena, &resolution->input_files, input);
    }
    return true;
}

const char *input_files_driver(const Resolution *resolution) {
    const RequestedFiles *requirements = &resolution->options->request->extra_file;
    const char *driver = NULL, *platform = NULL;
    for (size_t i = 0; i < resolution->input_files.len; i++)
        if (resolution->input_files.items[i].extra_file.role == ROLE_DRIVER)
            driver = dotted_later(driver, resolution->input_files.items[i].extra_file.driver);
    /* `plan` reads no file, and goes by names. */
    for (size_t i = 0; resolution->input_files.len == 0 && i < requirements->len; i++) {
        const RequestedFile *requested = &requirements->items[i];
        const char *name = requested->url ? url_file_name(resolution->arena, requested->url)
                                          : path_name(requested->path);
        const char *version = driver_of_file_name(resolution->arena, name, &platform);
        if (text_equal(platform, PLATFORM_WINDOWS) ==
            target_is_windows(&resolution->options->request->target))
            driver = dotted_later(driver, version);
    }
    return driver;
}

void input_files_complete_stack(const Resolution *resolution, StackSpec *stack) {
    const char *newest = NULL;
    for (size_t i = 0; i < resolution->input_files.len; i++) {
        const InputFile *input = &resolution->input_files.items[i];
        NvidiaRole role = input->is_free ? input->extra_file.role : ROLE_NONE;
        if (role == ROLE_TOOLKIT)
            newest = dotted_later(newest, dotted_series(resolution->arena, input->package.version));
        if ((role == ROLE_TOOLKIT || role == ROLE_COMPONENT) && !stack->cuda_from)
            stack->cuda_from = CUDA_FROM_NVIDIA;
    }
    if (newest && stack->cuda_from == CUDA_FROM_NVIDIA && !str_from(stack->cuda).len)
        stack->cuda = newest;
}

bool input_files_have_cudnn(const Resolution *resolution) {
    for (size_t i = 0; resolution->verdict.cuda && i < resolution->input_files.len; i++)
        if (input_file_fits_cuda(&resolution->input_files.items[i], resolution->verdict.cuda))
            return true;
    return false;
}

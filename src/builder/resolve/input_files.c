/* The user's `files`: what each is, and what it says about the stack. */
#include "builder/resolve/steps.h"
#include "builder/sources/nvidia/identify.h"
#include "core/base/dotted.h"
#include "core/base/path.h"
#include "core/base/url.h"

static bool check_platform(Arena *arena, const char *platform, InputFile *input, Err *err) {
    if (!input->platform || text_equal(input->platform, platform))
        return true;
    input->extra_file.driver = NULL;
    if (!input->is_free)
        return true;
    err_set(err, ERR_UNFIT, "%s is %s, and the bundle is for %s", input->name,
            input_file_label(arena, input), platform);
    return err_hint(err,
                    "give the file for %s, change --platform, or carry this one unopened with "
                    "'carry: true'",
                    platform);
}

static bool is_repeated(const InputFiles *earlier, const InputFile *input) {
    for (size_t i = 0; input->is_free && input->extra_file.role && i < earlier->len; i++)
        if (earlier->items[i].is_free &&
            digest_equal(earlier->items[i].package.sha256, input->package.sha256))
            return true;
    return false;
}

static bool acquire_one(const FileFetcher *fetcher, const Target *target,
                        const RequestedFile *requested, InputFile *out, Err *err) {
    if (!acquire_requested(fetcher, requested, out, err))
        return false;
    if (!out->extra_file.role && !identify(fetcher->arena, fetcher->context, out, err))
        return false;
    return check_platform(fetcher->arena, target->platform, out, err);
}

bool input_files_acquire(Arena *arena, const ResolveOptions *options, const Target *target,
                         AcquiredFiles *out, Err *err) {
    const RequestedFiles *requested = &options->request->extra_files;
    FileFetcher fetcher = {.arena = arena,
                           .context = options->context,
                           .nvidia_files = &out->catalog,
                           .kept = options->kept_files};
    *out = (AcquiredFiles){0};
    if (requested->len == 0 && !options->request->stack.cuda_from)
        return true;
    if (!nvidia_files_load(arena, options->context->newer_catalog, &out->catalog, err))
        return false;
    for (size_t i = 0; i < requested->len; i++) {
        InputFile input;
        if (!acquire_one(&fetcher, target, &requested->items[i], &input, err))
            return err_wrap(err, "%s", requested->items[i].origin);
        if (!is_repeated(&out->files, &input))
            VEC_PUSH(arena, &out->files, input);
    }
    return true;
}

const char *input_files_driver(const ResolveInputs *inputs) {
    const RequestedFiles *files = &inputs->request->extra_files;
    const char *driver = NULL, *platform = NULL;
    for (size_t i = 0; i < inputs->acquired.files.len; i++)
        if (inputs->acquired.files.items[i].extra_file.role == ROLE_DRIVER)
            driver = dotted_later(driver, inputs->acquired.files.items[i].extra_file.driver);
    /* `plan` reads no file, and goes by names. */
    for (size_t i = 0; inputs->acquired.files.len == 0 && i < files->len; i++) {
        const RequestedFile *requested = &files->items[i];
        const char *name = requested->url ? url_file_name(inputs->arena, requested->url)
                                          : path_name(requested->path);
        const char *version = driver_of_file_name(inputs->arena, name, &platform);
        if (text_equal(platform, inputs->target.platform))
            driver = dotted_later(driver, version);
    }
    return driver;
}

StackSpec input_files_complete_stack(const ResolveInputs *inputs, StackSpec stack) {
    const char *newest = NULL;
    for (size_t i = 0; i < inputs->acquired.files.len; i++) {
        const InputFile *input = &inputs->acquired.files.items[i];
        NvidiaRole role = input->is_free ? input->extra_file.role : ROLE_NONE;
        if (role == ROLE_TOOLKIT)
            newest = dotted_later(newest, dotted_series(inputs->arena, input->package.version));
        if ((role == ROLE_TOOLKIT || role == ROLE_COMPONENT) && !stack.cuda_from)
            stack.cuda_from = CUDA_FROM_NVIDIA;
    }
    if (newest && stack.cuda_from == CUDA_FROM_NVIDIA && !str_from(stack.cuda).len)
        stack.cuda = newest;
    return stack;
}

bool input_files_have_cudnn(const ResolveInputs *inputs, const char *cuda) {
    for (size_t i = 0; cuda && i < inputs->acquired.files.len; i++)
        if (input_file_fits_cuda(&inputs->acquired.files.items[i], cuda))
            return true;
    return false;
}

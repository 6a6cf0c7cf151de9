#include "builder/cmd/online.h"
#include "builder/input/recipe.h"
#include "builder/input/spec.h"
#include "core/base/dotted.h"
#include "core/cli/catalog_option.h"

const Option input_options[] = {
    {"requirements", "FILE", "Add a requirements.txt, environment.yml or pylock.toml",
     .letter = 'r', .repeats = true},
    {"constraints", "FILE_OR_TEXT", "Limit the versions of packages, should anything need them",
     .repeats = true},
    {"overrides", "FILE_OR_TEXT", "Take these versions, whatever packages ask for",
     .repeats = true},
    {"file", "PATH_OR_URL", "Add a file, such as a CUDA installer or cuDNN that you hold",
     .repeats = true},
    {"carry", "PATH_OR_URL", "Add a file or a folder, and only carry it", .repeats = true},
    {"exclude-newer", "DATE", "Take only what had been published by that date"},
    {.name = "pre", .help = "Take pre-releases too"},
    {.name = "no-deps", .help = "Take the wheels that are named, and not what they need"},
    {.name = "no-build", .help = "Never build from source, which runs a package's code"},
    {.name = "wheels-only", .help = "Take nothing from conda, and use the target's own Python"},
    {.name = "upgrade",
     .help = "Take the newest versions, not the pins of an earlier lock",
     .letter = 'U'},
    {"upgrade-package", "NAME", "Take the newest of this package, and keep the other pins",
     .letter = 'P', .repeats = true},
    {.name = "offline", .help = "Use only a lock and the cache"},
    {0},
};

const Option target_options[] = {
    {"platform", "NAME", "The target's system: linux-64 or win-64 (default: linux-64)"},
    {"python", "VERSION", "The Python version (default: the newest that fits, up to 3.12)"},
    {"glibc", "VERSION", "The target's glibc (default: 2.17, or what the pins need)"},
    {"driver", "VERSION", "The target's NVIDIA driver, such as 470.82"},
    {"gpu", "NAME", "The target's card, such as \"RTX 3090\", or its compute capability"},
    {"target", "FILE", "The target's system, glibc, CPU, driver and cards, from `probe -o`"},
    {"cuda-from", "SOURCE",
     "Where CUDA comes from: conda, wheels or nvidia (default: what the framework usually takes)"},
    {"cuda-components", "NAMES", "Take only these parts of NVIDIA's toolkit, such as nvcc",
     .repeats = true},
    {.name = "strict",
     .help = "Refuse to repair a stack or an export, and to bundle files that would not load"},
    {0},
};

const Option address_options[] = {
    {"index-url", "URL", "The Python index (default: pip's)", .letter = 'i'},
    {"extra-index-url", "URL", "Another Python index, which is asked first", .repeats = true},
    {"find-links", "DIR_OR_URL", "A folder or a page with more Python packages", .letter = 'f',
     .repeats = true},
    {.name = "no-index", .help = "Use no Python index, only --find-links"},
    {"channel", "NAME_OR_URL", "A conda channel (default: conda's, or conda-forge)", .letter = 'c',
     .repeats = true},
    {"nvidia-url", "URL", "A mirror of NVIDIA's download site, or a folder of its files"},
    {CACHE_DIR_OPTION},
    {0},
};

/* These are a recipe's keys too. */
static const char *const resolving_keys[] = {
    "requirements", "constraints", "overrides",       "exclude-newer", "pre",
    "no-deps",      "cuda-from",   "cuda-components", "carry"};
static const char *const target_keys[] = {"platform", "glibc", "driver", "gpu"};

static bool take_as_key(Call *call, const char *key, Request *request, Err *err) {
    TextList values = call_values(call, key);
    for (size_t i = 0; i < values.len; i++)
        if (!recipe_take_option(call->arena, request, key, values.items[i], err))
            return false;
    return true;
}

static bool read_target(Call *call, Target *out, Err *err) {
    *out = (Target){0};
    if (call_has(call, "target") &&
        !recipe_load_target(call->arena, call_value(call, "target"), out, err))
        return false;
    for (size_t i = 0; i < COUNT(target_keys); i++) {
        const char *value = call_value(call, target_keys[i]);
        if (value && !target_set(call->arena, out, target_keys[i], value, err))
            return err_wrap(err, "--%s", target_keys[i]);
    }
    if (call_has(call, "target") && !out->driver && !out->gpu && out->cards.len == 0)
        console_note(
            call->console,
            "%s names no driver and no card, so neither is checked; on a cluster, probe a GPU node",
            call_value(call, "target"));
    return true;
}

static bool check_lock_fits(Call *call, const Lock *lock, const Target *asked, Err *err) {
    Target merged = lock->target;
    const char *changing = call_has(call, "wheels-only") && !lock_is_wheels_only(lock)
                               ? "wheels-only"
                           : call_has(call, "upgrade")         ? "upgrade"
                           : call_has(call, "upgrade-package") ? "upgrade-package"
                                                               : NULL;
    for (size_t i = 0; i < COUNT(resolving_keys); i++)
        changing = call_has(call, resolving_keys[i]) ? resolving_keys[i] : changing;
    target_override(&merged, asked);
    if (changing)
        err_set(err, ERR_INPUT, "%s is a lock, which --%s cannot change", call->operands.items[0],
                changing);
    else if (!text_equal(merged.platform, lock->target.platform) ||
             !dotted_agree(call_value(call, "python"), lock->stack.python))
        err_set(err, ERR_INPUT,
                "%s is a lock, made for another target or Python than the options name",
                call->operands.items[0]);
    else
        return true;
    return err_hint(err,
                    "leave those options out, or give the spec or recipe that it was made from");
}

static bool take_files(Call *call, Request *request, Err *err) {
    TextList values = call_values(call, "file");
    for (size_t i = 0; i < values.len; i++)
        if (!recipe_take_file(call->arena, request, values.items[i], err))
            return false;
    return true;
}

static bool settle_cuda_source(Request *request, Err *err) {
    CudaFrom *from = &request->stack.cuda_from;
    *from = request->cuda_components.len > 0 && !*from ? CUDA_FROM_NVIDIA : *from;
    if (request->cuda_components.len > 0 && *from != CUDA_FROM_NVIDIA)
        err_set(err, ERR_INPUT,
                "'cuda-components' are NVIDIA's, and 'cuda-from' names another source");
    else if (request->policy.wheels_only && *from == CUDA_FROM_CONDA)
        err_set(err, ERR_INPUT,
                "'wheels-only' takes nothing from conda, and 'cuda-from' names conda");
    else
        return true;
    return err_hint(err, "leave one of them out");
}

static bool override_request(Call *call, const Target *target, Request *request, Err *err) {
    for (size_t i = 0; i < COUNT(resolving_keys); i++)
        if (!take_as_key(call, resolving_keys[i], request, err))
            return false;
    if (!settle_cuda_source(request, err))
        return false;
    if (call_has(call, "offline")) {
        err_set(err, ERR_INPUT,
                "--offline needs a lock: a spec or recipe can only be resolved online");
        return err_hint(
            err, "make one with `gapcrate lock`, or take lock.json out of an earlier bundle");
    }
    target_override(&request->target, target);
    request->policy.strict = call_has(call, "strict");
    if (!call_has(call, "python"))
        return true;
    request->stack.python = NULL;
    return spec_set_python(call->arena, &request->stack, call_value(call, "python"), err) ||
           err_wrap(err, "--python");
}

static bool override_addresses(Call *call, Request *request, Err *err) {
    Addresses *addresses = &request->addresses;
    if (call_has(call, "index-url"))
        addresses->index_url = call_value(call, "index-url");
    if (call_has(call, "extra-index-url"))
        addresses->extra_index_urls = call_values(call, "extra-index-url");
    if (call_has(call, "channel")) {
        addresses->channels = call_values(call, "channel");
        addresses->channels_from_conda_file = false;
    }
    return take_as_key(call, "nvidia-url", request, err) &&
           take_as_key(call, "find-links", request, err) &&
           take_as_key(call, "no-index", request, err);
}

bool call_read_input(Call *call, Input *out, Err *err) {
    TextList added = call_values(call, "requirements");
    Target target;
    if (call->operands.len + added.len == 0 && !call_has(call, "file") &&
        !call_has(call, "carry")) {
        err_set(err, ERR_INPUT, "%s needs a spec, a recipe, a lock or a file of requirements",
                call->command->name);
        return call_hint_example(call, err);
    }
    if (!input_read(call->arena, &call->operands, out, err) || !read_target(call, &target, err) ||
        !take_files(call, &out->request, err) ||
        !take_as_key(call, "no-build", &out->request, err) ||
        !take_as_key(call, "wheels-only", &out->request, err) ||
        !call_newer_catalog(call, &out->request.newer_catalog, err))
        return false;
    if (out->is_lock) {
        out->request.target = target;
        return check_lock_fits(call, &out->lock, &target, err);
    }

    if (!override_request(call, &target, &out->request, err))
        return false;
    if (!out->request.name && added.len > 0)
        out->request.name = input_name_from_file(call->arena, added.items[0]);
    for (size_t i = 0; i < out->request.warnings.len; i++)
        console_warn(call->console, "%s", out->request.warnings.items[i]);
    return true;
}

bool call_open_network(Call *call, Input *input, Network *out, Err *err) {
    Addresses *addresses = &input->request.addresses;
    TextList locked_channels = {0};
    *out = (Network){0};
    for (size_t i = 0; i < input->lock.pins.len; i++)
        if (input->lock.pins.items[i].kind == PIN_CONDA)
            list_add_once(call->arena, &locked_channels, input->lock.pins.items[i].source);
    return override_addresses(call, &input->request, err) &&
           cache_open(call->arena, call_value(call, "cache-dir"), call->console, &out->cache,
                      err) &&
           (call_has(call, "offline") ||
            network_configure(call->arena, addresses, &locked_channels, out, err));
}

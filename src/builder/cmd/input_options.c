#include "builder/cmd/online.h"
#include "builder/input/common/spec.h"
#include "builder/input/recipe.h"
#include "builder/input/targets.h"
#include "core/base/dotted.h"
#include "core/cli/catalog_option.h"

const Option input_options[] = {
    {"requirements", "FILE", N_("Add a requirements.txt, an environment.yml, a project or a lock"),
     .letter = 'r', .repeats = true},
    {"extra", "NAME", N_("Also include this extra of the project"), .repeats = true},
    {"group", "NAME", N_("Also include this dependency group of the project"), .repeats = true},
    {"environment", "NAME", N_("Use this environment of a pixi project (default: default)")},
    {.name = "no-install-project",
     .help = N_("Include the project's dependencies, but not the project itself")},
    {"env", "NAME=VALUE", N_("Set a variable in the installed environment"), .repeats = true},
    {"build-env", "NAME=VALUE", N_("Set a variable for builds from source"), .repeats = true},
    {"constraints", "FILE_OR_TEXT", N_("Limit the versions of packages, if they are needed"),
     .repeats = true},
    {"overrides", "FILE_OR_TEXT", N_("Use these versions, whatever other packages ask for"),
     .repeats = true},
    {"file", "PATH_OR_URL",
     N_("Add a file, such as a CUDA installer or cuDNN that you have already"), .repeats = true},
    {"carry", "PATH_OR_URL", N_("Add a file or a folder to the bundle, without installing it"),
     .repeats = true},
    {"exclude-newer", "DATE", N_("Use only packages that were published by that date")},
    {.name = "pre", .help = N_("Allow pre-releases")},
    {.name = "no-deps",
     .help = N_("Include only the wheels that are named, without their dependencies")},
    {.name = "no-build", .help = N_("Never build from source, which runs a package's code")},
    {.name = "wheels-only", .help = N_("Use no conda package, and use the target's own Python")},
    {.name = "upgrade",
     .help = N_("Use the newest versions, not those of an earlier lock"),
     .letter = 'U'},
    {"upgrade-package", "NAME",
     N_("Use the newest version of this package, and keep the other locked versions"),
     .letter = 'P', .repeats = true},
    {.name = "offline", .help = N_("Use only a lock and the cache")},
    {0},
};

const Option target_options[] = {
    {"platform", "NAME",
     N_("The target's system: linux-64, linux-aarch64 or win-64 (default: linux-64)")},
    {"python", "VERSION", N_("The Python version (default: the newest that fits, up to 3.12)")},
    {"glibc", "VERSION", N_("The target's glibc (default: 2.17, or what the named versions need)")},
    {"driver", "VERSION", N_("The target's NVIDIA driver, such as 470.82")},
    {"gpu", "NAME", N_("The target's card, such as \"RTX 3090\", or its compute capability")},
    {"target", "FILE_OR_DIR",
     N_("A target machine, as a file from `probe -o`; or a folder of such files"), .repeats = true},
    {"cpu-only", "NAME", N_("Use this package only on the CPU, so that it need not fit the card"),
     .repeats = true},
    {"cuda-from", "SOURCE",
     N_("Where CUDA comes from: conda, wheels or nvidia (default: what the framework usually "
        "takes)")},
    {"cuda-components", "NAMES", N_("Include only these parts of NVIDIA's toolkit, such as nvcc"),
     .repeats = true},
    {.name = "strict",
     .help = N_(
         "Fail, instead of repairing a stack or an export, or bundling files that would not load")},
    {0},
};

const Option address_options[] = {
    {"index-url", "URL", N_("The Python index (default: pip's)"), .letter = 'i'},
    {"extra-index-url", "URL", N_("Another Python index, which is searched first"),
     .repeats = true},
    {"find-links", "DIR_OR_URL", N_("A folder or a page with more Python packages"), .letter = 'f',
     .repeats = true},
    {.name = "no-index", .help = N_("Use no Python index, only --find-links")},
    {"channel", "NAME_OR_URL", N_("A conda channel (default: conda's, or conda-forge)"),
     .letter = 'c', .repeats = true},
    {"nvidia-url", "URL", N_("A mirror of NVIDIA's download site, or a folder of its files")},
    {CACHE_DIR_OPTION},
    {0},
};

/* These are a recipe's keys too. */
static const char *const resolving_keys[] = {
    "requirements", "constraints", "overrides",       "exclude-newer", "pre",
    "no-deps",      "cuda-from",   "cuda-components", "carry",         "env"};
/* These say how the inputs are to be read. */
static const char *const early_keys[] = {"extra", "group", "environment", "no-install-project"};
/* These go with a lock too. */
static const char *const building_keys[] = {"no-build", "wheels-only", "build-env", "cpu-only"};
static const char *const target_keys[] = {"platform", "glibc", "driver", "gpu"};

static bool take_as_key(CommandContext *cli, const char *key, Request *request, Err *err) {
    TextList values = cli_values(cli, key);
    for (size_t i = 0; i < values.len; i++)
        if (!recipe_take_option(cli->arena, request, key, values.items[i], err))
            return false;
    return true;
}

static bool take_as_keys(CommandContext *cli, const char *const *keys, size_t count,
                         Request *request, Err *err) {
    for (size_t i = 0; i < count; i++)
        if (!take_as_key(cli, keys[i], request, err))
            return false;
    return true;
}

static bool read_target(CommandContext *cli, Target *out, Err *err) {
    TextList probes = cli_values(cli, "target");
    *out = (Target){0};
    if (probes.len > 0 && !targets_load(cli->arena, &probes, out, err))
        return false;
    for (size_t i = 0; i < COUNT(target_keys); i++) {
        const char *value = cli_value(cli, target_keys[i]);
        if (value && !target_set(cli->arena, out, target_keys[i], value, err))
            return err_wrap(err, "--%s", target_keys[i]);
    }
    if (cli_has(cli, "target") && !out->driver && !out->gpu && out->cards.len == 0)
        console_note(
            cli->console,
            "%s names no driver and no card, so neither is checked; on a cluster, probe a GPU node",
            cli_value(cli, "target"));
    return true;
}

static bool check_lock_fits(CommandContext *cli, const Lock *lock, const Target *asked, Err *err) {
    Target merged = lock->target;
    const char *changing = cli_has(cli, "wheels-only") && !lock_is_wheels_only(lock) ? "wheels-only"
                           : cli_has(cli, "upgrade")                                 ? "upgrade"
                           : cli_has(cli, "upgrade-package") ? "upgrade-package"
                                                             : NULL;
    for (size_t i = 0; i < COUNT(resolving_keys); i++)
        changing = cli_has(cli, resolving_keys[i]) ? resolving_keys[i] : changing;
    for (size_t i = 0; i < COUNT(early_keys); i++)
        changing = cli_has(cli, early_keys[i]) ? early_keys[i] : changing;
    target_override(cli->arena, &merged, asked);
    if (changing)
        err_set(err, ERR_INPUT, "%s is a lock, which --%s cannot change", cli->operands.items[0],
                changing);
    else if (!text_equal(merged.platform, lock->target.platform) ||
             !dotted_agree(cli_value(cli, "python"), lock->stack.python))
        err_set(err, ERR_INPUT,
                "%s is a lock, made for another target or Python than the options name",
                cli->operands.items[0]);
    else
        return true;
    return err_hint(err,
                    "leave those options out, or give the spec or recipe that it was made from");
}

static bool take_files(CommandContext *cli, Request *request, Err *err) {
    TextList values = cli_values(cli, "file");
    for (size_t i = 0; i < values.len; i++)
        if (!recipe_take_file(cli->arena, request, values.items[i], err))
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

static bool override_request(CommandContext *cli, const Target *target, Request *request,
                             Err *err) {
    if (!take_as_keys(cli, resolving_keys, COUNT(resolving_keys), request, err))
        return false;
    if (!settle_cuda_source(request, err) || !input_check_not_empty(request, err))
        return false;
    if (cli_has(cli, "offline")) {
        err_set(err, ERR_INPUT,
                "--offline needs a lock: a spec or recipe can only be resolved online");
        return err_hint(
            err, "make one with `gapcrate lock`, or take lock.json out of an earlier bundle");
    }
    target_override(cli->arena, &request->target, target);
    request->policy.strict = cli_has(cli, "strict");
    if (!cli_has(cli, "python"))
        return true;
    request->stack.python = NULL;
    return spec_set_python(cli->arena, &request->stack, cli_value(cli, "python"), err) ||
           err_wrap(err, "--python");
}

static bool override_addresses(CommandContext *cli, Request *request, Err *err) {
    Addresses *addresses = &request->addresses;
    if (cli_has(cli, "extra-index-url"))
        addresses->extra_index_urls = (TextList){0};
    if (!take_as_key(cli, "index-url", request, err) ||
        !take_as_key(cli, "extra-index-url", request, err))
        return false;
    if (cli_has(cli, "channel")) {
        addresses->channels = cli_values(cli, "channel");
        addresses->channels_from_conda_file = false;
    }
    return take_as_key(cli, "nvidia-url", request, err) &&
           take_as_key(cli, "find-links", request, err) &&
           take_as_key(cli, "no-index", request, err);
}

bool cli_read_input(CommandContext *cli, Input *out, Err *err) {
    TextList added = cli_values(cli, "requirements");
    Target target;
    if (cli->operands.len + added.len == 0 && !cli_has(cli, "file") && !cli_has(cli, "carry")) {
        err_set(err, ERR_INPUT, "%s needs a spec, a recipe, a lock or a file of requirements",
                cli->command->name);
        return cli_hint_example(cli, err);
    }
    *out = (Input){0};
    if (!take_as_keys(cli, early_keys, COUNT(early_keys), &out->request, err))
        return false;
    if (!input_read(cli->arena, &cli->operands, out, err) || !read_target(cli, &target, err))
        return false;
    if (!take_files(cli, &out->request, err) ||
        !take_as_keys(cli, building_keys, COUNT(building_keys), &out->request, err))
        return false;
    if (!cli_newer_catalog(cli, &out->newer_catalog, err))
        return false;
    if (out->is_lock) {
        out->request.target = target;
        return check_lock_fits(cli, &out->lock, &target, err);
    }

    if (!override_request(cli, &target, &out->request, err) ||
        !input_settle(cli->arena, &out->request, err))
        return false;
    if (!out->request.name && added.len > 0)
        out->request.name = input_name_from_file(cli->arena, added.items[0]);
    for (size_t i = 0; i < out->request.statuses.len; i++)
        console_status(cli->console, "%s", out->request.statuses.items[i]);
    for (size_t i = 0; i < out->request.warnings.len; i++)
        console_warn(cli->console, "%s", out->request.warnings.items[i]);
    return true;
}

bool cli_open_context(CommandContext *cli, Input *input, BuilderContext *out, Err *err) {
    Addresses *addresses = &input->request.addresses;
    TextList locked_channels = {0};
    *out = (BuilderContext){.console = cli->console, .newer_catalog = input->newer_catalog};
    for (size_t i = 0; i < input->lock.packages.len; i++)
        if (input->lock.packages.items[i].kind == PACKAGE_CONDA)
            list_add_once(cli->arena, &locked_channels, input->lock.packages.items[i].source);
    if (!override_addresses(cli, &input->request, err))
        return false;
    if (!cache_open(cli->arena, cli_value(cli, "cache-dir"), cli->console, &out->cache, err))
        return false;
    out->scratch_folder = out->cache.folder;
    return cli_has(cli, "offline") ||
           network_configure(cli->arena, addresses, &locked_channels, input->newer_catalog,
                             cli->console, &out->network, err);
}

#include "builder/cmd/commands.h"
#include "builder/cmd/online.h"
#include "builder/cmd/stored.h"
#include "builder/export/formats.h"
#include "core/cli/open_bundle.h"
#include "core/cli/output_option.h"
#include "core/os/dir.h"

static const Option own_options[] = {
    {"format", "NAME", N_("The format: requirements, pylock, conda-explicit or cyclonedx")},
    {"output", "FILE", N_("The file to write (default: standard output)"), .letter = 'o'},
    {.name = "no-hashes", .help = N_("Leave hashes out of requirements and conda-explicit")},
    {.name = "offline", .help = N_("Give paths into an extracted bundle in place of addresses")},
    {0},
};

/* One that a person wrote is the source of a lock, and no export of one. */
static bool starts_requirements(Str start) {
    Str heading = str_take_until(&start, "\n");
    AUTO(arena_free) Arena scratch = {0};
    bool names_platform = false;
    for (size_t i = 0; i < PLATFORM_COUNT; i++)
        names_platform |= str_has(heading, str_format(&scratch, ", for %s", platforms[i].name));
    return str_starts(heading, "# ") && names_platform && !str_has(start, "\n@EXPLICIT") &&
           !str_has(start, "\nlock-version");
}

static bool starts_pylock(Str start) {
    return str_starts(start, "lock-version") || str_has(start, "\nlock-version");
}

static bool starts_explicit(Str start) {
    return str_starts(start, "@EXPLICIT") || str_has(start, "\n@EXPLICIT");
}

static bool starts_sbom(Str start) {
    return str_starts(start, "{") && str_has(start, "\"bomFormat\"");
}

static const struct {
    const char *name;
    Exporter *write;
    bool has_addresses;
    TextKind kind;
} formats[] = {
    {"requirements",
     export_requirements,
     false,
     {N_("a requirements file that gapcrate exported"), starts_requirements}},
    {"pylock", export_pylock, true, {N_("a pylock file"), starts_pylock}},
    {"conda-explicit",
     export_conda_explicit,
     true,
     {N_("a conda list with @EXPLICIT"), starts_explicit}},
    {"cyclonedx", export_cyclonedx, false, {N_("a CycloneDX file"), starts_sbom}},
};

static bool run(CommandContext *cli, Err *err) {
    AUTO(buf_free) Buf text = {0};
    const char *path = cli->operands.items[0], *output = cli_value(cli, "output");
    size_t chosen = 0;
    Input input = {0};
    BuilderContext context;
    ExportOptions options = {.lock = &input.lock, .with_hashes = !cli_has(cli, "no-hashes")};
    while (chosen < COUNT(formats) &&
           !str_is_any_case(str_from(cli_value(cli, "format")), formats[chosen].name))
        chosen++;
    if (chosen == COUNT(formats)) {
        err_set(
            err, ERR_INPUT,
            "export needs --format with one of requirements, pylock, conda-explicit or cyclonedx");
        return cli_hint_example(cli, err);
    }
    if (output && !cli_check_not_input(cli, output, &LIST_OF(path), err))
        return false;
    if (formats[chosen].has_addresses && !cli_has(cli, "offline"))
        options.context = &context;
    if (!cli_load_lock(cli, path, &input.lock, err) ||
        (options.context && !cli_open_context(cli, &input, &context, err)) ||
        !formats[chosen].write(cli->arena, &options, &text, err))
        return false;
    for (size_t i = 0; i < options.warnings.len; i++)
        console_warn(cli->console, "%s", options.warnings.items[i]);
    json_put(cli->result, "warnings", json_text_list(&options.warnings));
    return cli_write_text(cli, output ? output : "-", buf_str(&text), &formats[chosen].kind, err);
}

const Command cmd_export = {
    .name = "export",
    .usage = "LOCK_OR_BUNDLE --format NAME",
    .about = N_("Write a lock for pip, uv or conda, or as a bill of materials"),
    .example = "tf2.lock.json --format requirements -o requirements.txt",
    .min_operands = 1,
    .max_operands = 1,
    .options = {own_options, trust_options, address_options},
    .run = run,
};

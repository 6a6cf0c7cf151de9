#include "unpack/host/probe.h"
#include "core/cli/catalog_option.h"
#include "core/cli/output_option.h"
#include "core/cli/shell_word.h"
#include "core/os/dir.h"
#include "core/os/input.h"
#include "core/os/terminal.h"
#include "unpack/cmd/commands.h"

#include <inttypes.h>

#define SMI_BYTES_MAX (2 * MIB)

static const Option own_options[] = {
    {"smi", "FILE",
     N_("Describe another machine from its nvidia-smi output; - means standard input")},
    {"output", "FILE", N_("The file to write for --target, or - for standard output"),
     .letter = 'o'},
    {0},
};

static bool collect(void *self, Str bytes, Err *err) {
    Buf *text = self;
    buf_add(text, bytes);
    if (text->len <= SMI_BYTES_MAX)
        return true;
    err_set(err, ERR_INPUT, "what --smi reads is larger than the limit of %u MiB",
            (unsigned)(SMI_BYTES_MAX / MIB));
    return err_hint(err, "give it only the output of nvidia-smi");
}

static bool read_pasted(CommandContext *cli, const json_t *newer, Probe *out, Err *err) {
    const char *path = cli_value(cli, "smi"), *output = cli_value(cli, "output");
    bool piped = text_equal(path, "-");
    AUTO(buf_free) Buf text = {0};
    if (!piped && output && !cli_check_not_input(cli, output, &LIST_OF(path), err))
        return false;
    if (piped)
        console_step(cli->console, NULL);
    if (piped && console_can_ask(cli->console))
        console_status(cli->console, "Paste the output of nvidia-smi, then press %s",
                       os_end_of_input());
    if (!os_copy_input(piped ? NULL : path, (Sink){collect, &text}, err))
        return false;
    return probe_from_smi(cli->arena, newer, buf_str(&text), out, err) ||
           err_wrap(err, "%s", piped ? N_("standard input") : path);
}

static const char *or_unknown(Arena *arena, const char *text) {
    return text && text[0] ? text : msg_translate(arena, N_("unknown"));
}

static void show(CommandContext *cli, const Probe *probe) {
    const Target *target = &probe->target;
    Console *console = cli->console;
    console_row(console, ROW_MARGIN, N_("Platform:"), "%s%s",
                or_unknown(cli->arena, target->platform), probe->wsl ? " (WSL2)" : "");
    if (target_system(target)->has_glibc)
        console_row(console, ROW_MARGIN, N_("glibc:"), "%s", or_unknown(cli->arena, target->glibc));
    console_row(console, ROW_MARGIN, N_("CPU:"), "%s",
                or_unknown(cli->arena, list_join(cli->arena, &target->cpu_features, " ")));
    console_row(console, ROW_MARGIN, N_("Driver:"), "%s", or_unknown(cli->arena, target->driver));
    if (probe->max_cuda)
        console_row(console, ROW_MARGIN, N_("CUDA:"),
                    "up to %s (the newest that the driver supports, not an installed CUDA)",
                    probe->max_cuda);
    if (target->cards.len == 0)
        console_row(console, ROW_MARGIN, N_("GPU:"),
                    probe->status == GPU_NO_CARD ? N_("none") : N_("unknown"));
    for (size_t i = 0; i < target->cards.len; i++) {
        uint64_t memory = probe->details.items[i].memory_mib;
        console_row(console, ROW_MARGIN, N_("GPU:"), "%s%s",
                    card_label(cli->arena, target->cards.items[i]),
                    memory ? str_format(cli->arena, ", %" PRIu64 " MiB", memory) : "");
    }
}

static void explain_gaps(CommandContext *cli, const Probe *probe) {
    const Target *target = &probe->target;
    TextList strangers = {0};
    for (size_t i = 0; i < probe->system_cudas.len; i++)
        console_note(cli->console,
                     "PATH has %s. That does not matter, since a bundle brings its own CUDA",
                     system_cuda_label(cli->arena, probe->system_cudas.items[i]));
    if (probe->status != GPU_OK) {
        console_warn(cli->console, "%s; %s", probe_problem(cli->arena, probe), probe_remedy(probe));
        return;
    }
    if (probe->complaint)
        console_warn(cli->console, "nvidia-smi also said: %s", probe->complaint);
    for (size_t i = 0; i < target->cards.len; i++)
        if (!target->cards.items[i].compute_capability)
            list_add_once(cli->arena, &strangers, target->cards.items[i].name);
    for (size_t i = 0; i < strangers.len; i++)
        console_warn(
            cli->console,
            card_name_is_cut(strangers.items[i])
                ? N_("the name '%s' is cut too short to identify the card; add the output of "
                     "nvidia-smi -L")
                : N_("the catalog lacks '%s'; give its compute capability, as in --gpu 8.6"),
            strangers.items[i]);
    if (!target->driver)
        console_note(cli->console, "the driver is not shown; add the output of plain nvidia-smi");
    if (!target->platform)
        console_note(cli->console,
                     "the platform is not shown; for Windows, build with "
                     "--platform %s",
                     PLATFORM_WINDOWS);
}

static bool starts_probe(Str start) {
    return str_starts(str_trim_start(start), "{") && str_has(start, "\"platform\"") &&
           str_has(start, "\"wsl\"");
}

static bool save(CommandContext *cli, const char *path, const Probe *probe, Err *err) {
    return output_check_text(path, &(TextKind){N_("a file that `probe` wrote"), starts_probe},
                             err) &&
           os_write_file(os_absolute_path(cli->arena, path),
                         json_render(cli->arena, probe_to_json(probe), JSON_INDENTED),
                         OS_MODE_PLAIN, err);
}

static bool run(CommandContext *cli, Err *err) {
    const char *output = cli_value(cli, "output");
    const json_t *newer = NULL;
    Probe probe;
    if (!cli_newer_catalog(cli, &newer, err) ||
        !(cli_has(cli, "smi") ? read_pasted(cli, newer, &probe, err)
                              : host_probe(cli->arena, newer, &probe, err) &&
                                    probe_add_libraries(cli->arena, newer, &probe, err)))
        return false;
    if (text_equal(output, "-")) {
        cli->json = cli->console->no_results = true;
        output = NULL;
    }
    if (output && !save(cli, output, &probe, err))
        return false;
    json_object_update(cli->result, json_keep(cli->arena, probe_to_json(&probe)));
    show(cli, &probe);
    explain_gaps(cli, &probe);
    if (output)
        console_status(cli->console, "Wrote %s; build for this machine with --target %s", output,
                       shell_word(cli->arena, output));
    else if (!cli->json)
        console_status(cli->console, "To build for this machine, save this with -o machine.json");
    return true;
}

const Command cmd_probe = {
    .name = "probe",
    .usage = "",
    .about = N_("Describe this machine, so that a bundle can be built for it"),
    .example = "-o machine.json",
    .options = {own_options, catalog_options},
    .run = run,
};

#include "unpack/host/probe.h"

#include "core/base/dotted.h"
#include "core/base/text.h"
#include "core/catalog/catalog.h"
#include "core/catalog/system.h"
#include "core/os/child.h"
#include "core/os/machine.h"
#include "core/os/process.h"
#include "unpack/host/smi.h"

#define SMI_SECONDS 30 /* eight idle cards can take twenty to wake */
#define SMI_SECONDS_MAX 3600
#define QUERY "--query-gpu=name,driver_version,memory.total"

typedef struct {
    Arena *arena;
    const CardTable *table;
    const char *program;
    uint64_t seconds;
} Asker;

static bool read_time_limit(uint64_t *seconds, Err *err) {
    const char *setting = os_env("GAPCRATE_SMI_SECONDS");
    *seconds = SMI_SECONDS;
    if (!setting ||
        (str_to_u64(str_from(setting), seconds) && *seconds > 0 && *seconds <= SMI_SECONDS_MAX))
        return true;
    err_set(err, ERR_INPUT, "GAPCRATE_SMI_SECONDS is '%s'", setting);
    return err_hint(err, "set it to a whole number from 1 to %d, or unset it", SMI_SECONDS_MAX);
}

static bool ask(const Asker *asker, TextList argv, SmiReport *out, Err *err) {
    OsCommand command = {.argv = argv, .inherits = true, .limit_ms = asker->seconds * 1000};
    OsOutcome outcome;
    if (!os_run(asker->arena, &command, &outcome, err)) {
        *out = (SmiReport){.failure = GPU_FAILED,
                           .complaint = str_copy(asker->arena, str_from(err->text))};
        return !os_interrupted();
    }
    Str text = str_trim(text_decode(asker->arena, outcome.output));
    *out = smi_read(asker->arena, asker->table, text);
    if (outcome.timed_out) {
        *out = (SmiReport){.failure = GPU_NO_ANSWER};
    } else if (out->cards.len == 0 && out->failure == GPU_OK) {
        Str line = str_head(str_take_until(&text, "\n"), 200);
        out->failure = GPU_FAILED;
        out->complaint = line.len > 0 ? str_copy(asker->arena, line) : NULL;
    }
    return true;
}

static bool worth_another_way(const SmiReport *report) {
    return report->cards.len == 0 &&
           (report->failure == GPU_UNKNOWN_FIELD || report->failure == GPU_FAILED);
}

/* compute_cap came with driver 510. Only the table shows the newest CUDA. */
static bool ask_smi(const Asker *asker, SmiReport *out, Err *err) {
    const char *program = asker->program, *full_query = QUERY ",compute_cap";
    SmiReport table = {0};
    if (!ask(asker, LIST_OF(program, full_query, "--format=csv"), out, err) ||
        (worth_another_way(out) &&
         !ask(asker, LIST_OF(program, QUERY, "--format=csv"), out, err)) ||
        (worth_another_way(out) && !ask(asker, LIST_OF(program, "-L"), out, err)))
        return false;
    if ((out->cards.len > 0 || worth_another_way(out)) &&
        !ask(asker, LIST_OF(program), &table, err))
        return false;
    if (out->cards.len == 0 && table.cards.len > 0)
        *out = table;
    out->driver = out->driver ? out->driver : table.driver;
    out->max_cuda = table.max_cuda;
    if (out->failure == GPU_UNKNOWN_FIELD)
        out->failure = GPU_FAILED;
    return true;
}

/* A card that has failed beside working ones is a complaint, not the machine's status. */
static GpuStatus status_of(const SmiReport *report) {
    return report->cards.len > 0 && report->failure != GPU_MISMATCH ? GPU_OK : report->failure;
}

/* Fills in what nvidia-smi, which may be missing, did not tell. */
static GpuStatus ask_kernel(const Asker *asker, SmiReport *report) {
    SmiReport kernel = smi_read(asker->arena, asker->table, os_driver_text(asker->arena));
    GpuStatus status = status_of(report);
    report->wsl = os_is_wsl(asker->arena);
    report->driver = report->driver ? report->driver : kernel.driver;
    if (report->cards.len > 0)
        return status;
    report->cards = kernel.cards;
    if (kernel.cards.len > 0)
        return status == GPU_NO_CARD ? GPU_FAILED : status;
    /* WSL2 shows no NVIDIA device on its bus. */
    BusFinding bus = report->wsl ? BUS_UNREADABLE : os_scan_bus(asker->arena);
    if (!asker->program)
        return bus != BUS_CARD ? GPU_NO_CARD : kernel.driver ? GPU_OK : GPU_NO_DRIVER;
    if (status == GPU_NO_CARD && bus == BUS_CARD)
        return GPU_FAILED;
    /* A login node often has the driver's programs and no card. */
    return status == GPU_NO_DRIVER && bus == BUS_NO_CARD ? GPU_NO_CARD : status;
}

static bool infer_max_cuda(Arena *arena, const json_t *newer, const CardTable *table, Probe *probe,
                           Err *err) {
    Catalog catalog;
    const Platform *platform =
        platform_named(probe->wsl ? PLATFORM_WINDOWS : probe->target.platform);
    if (!catalog_load(arena, newer, platform->name, &catalog, err))
        return false;
    const char *series = catalog_cuda_of_driver(&catalog, probe->target.driver);
    for (size_t i = 0; i < table->early_cuda.len; i++) {
        const EarlyCuda *early = &table->early_cuda.items[i];
        const char *first = early->driver[platform_index(platform)];
        if (dotted_compare(first, probe->target.driver) <= 0)
            series = dotted_later(series, early->series);
    }
    probe->max_cuda = dotted_part(series, 0) > 0 ? series : NULL;
    return true;
}

static bool describe(const Asker *asker, const json_t *newer, const SmiReport *report,
                     GpuStatus status, Probe *out, Err *err) {
    Arena *arena = asker->arena;
    *out = (Probe){.target = {.platform = report->platform, .driver = report->driver},
                   .status = status,
                   .complaint = report->complaint,
                   .max_cuda = report->max_cuda,
                   .max_cuda_printed = report->max_cuda != NULL,
                   .wsl = report->wsl};
    if (status == GPU_OK && report->failure != GPU_FAILED)
        out->complaint = NULL; /* a first try that failed */
    for (size_t i = 0; i < report->cards.len; i++) {
        Card card = report->cards.items[i].card;
        CardDetail detail = {.memory_mib = report->cards.items[i].memory_mib};
        if (!card.compute_capability) {
            card.compute_capability =
                card_identify(arena, asker->table, card.name).compute_capability;
            detail.recalled = card_is_recalled(asker->table, card.name);
        }
        VEC_PUSH(arena, &out->target.cards, card);
        VEC_PUSH(arena, &out->details, detail);
    }
    out->target.gpu = report->cards.len > 0 ? report->cards.items[0].card.name : NULL;
    return out->max_cuda || !report->driver || infer_max_cuda(arena, newer, asker->table, out, err);
}

/* Those that builds are known to require. sse2 keeps an old CPU's list from looking unknown. */
static TextList cpu_features(Arena *arena) {
    static const char *const telling[] = {"sse2", "ssse3", "sse4_1", "sse4_2", "popcnt", "avx",
                                          "avx2", "fma",   "f16c",   "bmi2",   "avx512f"};
    TextList flags = os_cpu_flags(arena), features = {0};
    for (size_t i = 0; i < COUNT(telling); i++)
        if (list_has(&flags, telling[i]))
            list_add(arena, &features, telling[i]);
    return features;
}

bool probe_add_libraries(Arena *arena, const json_t *newer, Probe *probe, Err *err) {
    SystemFacts facts;
    if (!system_load(arena, newer, probe->target.platform, &facts, err))
        return false;
    for (const SystemLibrary *row = facts.system_libraries.items;
         row != VEC_END(&facts.system_libraries); row++)
        for (size_t i = 0; i < row->names.len; i++)
            if (os_find_library(arena, row->names.items[i]))
                list_add(arena, &probe->target.libraries, row->names.items[i]);
    return true;
}

bool host_probe(Arena *arena, const json_t *newer, Probe *out, Err *err) {
    CardTable table;
    SmiReport report = {0};
    Asker asker = {.arena = arena, .table = &table, .program = os_find_smi(arena)};
    if (!read_time_limit(&asker.seconds, err) || !cards_load(arena, newer, &table, err) ||
        (asker.program && !ask_smi(&asker, &report, err)))
        return false;
    GpuStatus status = ask_kernel(&asker, &report);
    report.platform = os_platform(arena);
    if (!describe(&asker, newer, &report, status, out, err))
        return false;
    out->target.glibc = os_libc(arena).glibc;
    out->target.cpu_features = cpu_features(arena);
    out->system_cudas = system_cudas_on_path(arena);
    return true;
}

bool probe_from_smi(Arena *arena, const json_t *newer, Str text, Probe *out, Err *err) {
    CardTable table;
    if (!cards_load(arena, newer, &table, err))
        return false;
    text = text_decode(arena, text);
    if (memchr(text.ptr, 0, text.len)) {
        err_set(err, ERR_INPUT, "it has a zero byte, so it is not text, or mixes two encodings");
        return err_hint(err, "paste nvidia-smi's output into a new text file");
    }
    SmiReport report = smi_read(arena, &table, text_plain_spaces(arena, text));
    if (!report.driver && report.cards.len == 0 && !report.complaint) {
        err_set(err, ERR_INPUT, "%s",
                str_trim(text).len == 0 ? N_("it is empty")
                                        : N_("it shows no driver, card or message of nvidia-smi"));
        return err_hint(err, "on the target machine, run: nvidia-smi > smi.txt");
    }
    if (report.other_driver) {
        err_set(err, ERR_INPUT, "it shows two drivers, %s and %s", report.driver,
                report.other_driver);
        return err_hint(err, "keep the output of one machine");
    }
    if (report.cards.len > SMI_CARDS_MAX) {
        err_set(err, ERR_INPUT, "it lists more than the limit of %d cards", SMI_CARDS_MAX);
        return err_hint(err, "run nvidia-smi once, without --loop");
    }
    return describe(&(Asker){.arena = arena, .table = &table}, newer, &report, status_of(&report),
                    out, err);
}

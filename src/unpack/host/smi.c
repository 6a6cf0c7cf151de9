#include "unpack/host/smi_reading.h"

#include "core/base/dotted.h"

#define LINE_BYTES_MAX 1024

typedef struct {
    Arena *arena;
    const CardTable *table;
    SmiReport report;
    SmiCsv csv;
    uint64_t current;  /* the index of the card that the lines are about */
    uint64_t named;    /* the cards of a -q log so far */
    bool wants_memory; /* the next amount is the current card's */
    bool in_section;   /* of a -q log, where only the first "Product Name" is the card's */
    bool section_named;
    bool persistence, windows_mode, windows_prompt;
    const char *own_version; /* nvidia-smi's */
} SmiParser;

static void add_card(SmiParser *reading, SmiCard seen) {
    SmiReport *report = &reading->report;
    reading->current = seen.index;
    for (size_t i = 0; i < report->cards.len; i++) {
        SmiCard *known = &report->cards.items[i];
        if (known->index != seen.index)
            continue;
        if (seen.card.name && (!known->card.name || card_name_is_cut(known->card.name)))
            known->card.name = seen.card.name;
        if (seen.card.compute_capability)
            known->card.compute_capability = seen.card.compute_capability;
        known->memory_mib = seen.memory_mib ? seen.memory_mib : known->memory_mib;
        return;
    }
    if ((seen.card.name || seen.card.compute_capability) && report->cards.len <= SMI_CARDS_MAX)
        VEC_PUSH(reading->arena, &report->cards, seen);
}

static void add_named(SmiParser *reading, uint64_t index, Str name) {
    add_card(reading,
             (SmiCard){.index = index, .card = {.name = str_copy(reading->arena, str_trim(name))}});
}

static void add_memory(SmiParser *reading, Str amount) {
    if (reading->wants_memory)
        add_card(reading, (SmiCard){.index = reading->current, .memory_mib = smi_memory(amount)});
    reading->wants_memory = false;
}

static void add_driver(SmiReport *report, const char *driver) {
    if (!report->driver)
        report->driver = driver;
    else if (driver && dotted_compare(driver, report->driver) != 0)
        report->other_driver = driver;
}

static bool read_failure(SmiParser *reading, Str line, Str lower) {
    static const struct {
        const char *words;
        GpuStatus status;
        bool from_shell; /* counts only in a line that names nvidia-smi */
    } failures[] = {
        {"driver/library version mismatch", GPU_MISMATCH},
        {"communicate with the nvidia driver", GPU_NO_DRIVER},
        {"communicate with nvidia driver", GPU_NO_DRIVER},
        {"driver not loaded", GPU_NO_DRIVER},
        {"no devices were found", GPU_NO_CARD},
        {"no devices found", GPU_NO_CARD},
        {"is not a valid field to query", GPU_UNKNOWN_FIELD},
        {"failed to initialize nvml", GPU_FAILED},
        {"unable to determine the device handle", GPU_FAILED},
        {"nvidia-smi has failed", GPU_FAILED},
        {"find libnvidia-ml", GPU_FAILED},
        {"segmentation fault", GPU_FAILED, true},
        {"not found", GPU_NO_DRIVER, true},
        {"no such file", GPU_NO_DRIVER, true},
        {"is not recognized", GPU_NO_DRIVER, true},
        {"未找到命令", GPU_NO_DRIVER, true},
        {"不是内部或外部命令", GPU_NO_DRIVER, true},
        {"\xb2\xbb\xca\xc7\xc4\xda\xb2\xbf", GPU_NO_DRIVER, true}, /* the same, in GBK */
    };
    SmiReport *report = &reading->report;
    for (size_t i = 0; i < COUNT(failures); i++) {
        if (!str_has(lower, failures[i].words) ||
            (failures[i].from_shell && !str_has(lower, "nvidia-smi")))
            continue;
        if (!report->complaint || report->failure == GPU_UNKNOWN_FIELD) {
            report->failure = failures[i].status;
            report->complaint = str_copy(reading->arena, line);
        }
        return true;
    }
    return false;
}

/* The version that follows `label` and perhaps a colon; empty if there is none. */
static Str version_after(Str line, const char *label) {
    Str before, rest;
    if (!str_cut(line, label, &before, &rest))
        return (Str){0};
    rest = str_trim_start(rest);
    str_eat(&rest, ":");
    rest = str_trim_start(rest);
    return str_take_while(&rest, is_digit_or_dot);
}

/* Driver 610 renamed "Driver Version" to "KMD Version", and "CUDA" to "CUDA UMD". */
static void read_versions(SmiParser *reading, Str lower) {
    static const char *const drivers[] = {"driver version", "kmd version", "kernel module",
                                          "kernel module for x86_64"};
    static const char *const ceilings[] = {"cuda version", "cuda umd version"};
    Arena *arena = reading->arena;
    for (size_t i = 0; i < COUNT(drivers); i++)
        add_driver(&reading->report, smi_driver(arena, version_after(lower, drivers[i])));
    for (size_t i = 0; i < COUNT(ceilings); i++) {
        const char *cuda = str_copy(arena, version_after(lower, ceilings[i]));
        /* A toolkit's version.txt has the same words, with three numbers. */
        if (dotted_valid(cuda) && dotted_parts(cuda) == 2 && !reading->report.max_cuda)
            reading->report.max_cuda = cuda;
    }
    if (!reading->own_version)
        reading->own_version = smi_driver(arena, version_after(lower, "nvidia-smi"));
}

static bool is_windows_mode(Str word) {
    return str_is(word, "WDDM") || str_is(word, "TCC") || str_is(word, "MCDM");
}

/* "|   0  Tesla T4   Off  | 00000000:02:00.0 Off | ..." and below it "| ... | 0MiB / 15079MiB |".
 * The rows of processes and of MIG devices have no bus address in their second cell. */
static bool read_table_row(SmiParser *reading, Str line) {
    Str before, first, second, number, name, mode;
    uint64_t index = 0;
    if (!str_cut(line, "|", &before, &line) || !str_cut(line, "|", &first, &line) ||
        !str_cut(line, "|", &second, &line))
        return false;
    reading->persistence |= str_has(first, "Persistence-M");
    reading->windows_mode |= str_has(first, "TCC/WDDM") || str_has(first, "Driver-Model");
    if (str_has(second, ":") && str_next_word(&first, " \t", &number) &&
        str_to_u64(number, &index) && str_cut_last(str_trim(first), ' ', &name, &mode)) {
        add_named(reading, index, name);
        reading->windows_mode |= is_windows_mode(mode);
        reading->wants_memory = true;
    } else if (str_cut(second, "/", &before, &second)) {
        add_memory(reading, second);
    }
    return true;
}

/* "GPU 0: Tesla T4 (UUID: GPU-...)". People often leave out the UUID. */
static bool read_list_row(SmiParser *reading, Str line) {
    Str before, name;
    uint64_t index = 0;
    if (!str_cut(line, "GPU ", &before, &line) || (before.len > 0 && !str_has(line, "(UUID")) ||
        !str_to_u64(str_take_while(&line, is_digit), &index) || !str_eat(&line, ": "))
        return false;
    str_cut(line, "(UUID", &name, &line);
    add_named(reading, index, name);
    return true;
}

static bool read_log_line(SmiParser *reading, Str line) {
    Str key, value;
    if (str_starts(line, "GPU 0000")) {
        reading->in_section = true;
        reading->section_named = false;
        return true;
    }
    if (str_is(line, "FB Memory Usage"))
        return reading->wants_memory = reading->named > 0;
    if (!str_cut(line, ":", &key, &value))
        return false;
    key = str_trim(key);
    value = str_trim(value);
    if (str_is(key, "Product Name") || str_is(key, "Model")) {
        /* lscpu also prints "Model", with a number. */
        if (!reading->section_named && !str_all(value, is_digit))
            add_named(reading, reading->named++, value);
        reading->section_named = reading->in_section;
    } else if (str_is(key, "Total")) {
        add_memory(reading, value);
    } else if (str_is(key, "Persistence Mode")) {
        reading->persistence |= !str_is(value, "N/A");
    } else if (str_is(key, "Current")) {
        reading->windows_mode |= is_windows_mode(value);
    } else {
        return false;
    }
    return true;
}

static bool is_windows_prompt(Str line) {
    str_eat(&line, "(base) ");
    str_eat(&line, "PS ");
    return str_starts(str_skip(line, 1), ":\\") && str_has(line, ">nvidia-smi");
}

static void read_line(SmiParser *reading, Str line) {
    Str lower = str_from(str_lower(reading->arena, line));
    SmiRow row;
    read_versions(reading, lower);
    reading->windows_prompt |=
        is_windows_prompt(str_from(str_replace(reading->arena, line, "> ", ">")));
    if (read_failure(reading, line, lower) || read_table_row(reading, line) ||
        read_list_row(reading, line) || read_log_line(reading, line)) {
        reading->csv = (SmiCsv){0};
    } else if (smi_csv_line(reading->arena, reading->table, &reading->csv, line, &row)) {
        add_card(reading, row.card);
        add_driver(&reading->report, row.driver);
    }
}

/* Only Linux has a persistence mode, and only its drivers have a third number. In WSL2, Linux's
 * nvidia-smi reports the Windows driver. */
static void decide_platform(SmiParser *reading) {
    SmiReport *report = &reading->report;
    bool foreign_driver = reading->own_version && dotted_parts(report->driver) == 2 &&
                          !text_equal(reading->own_version, report->driver);
    report->wsl = reading->persistence && (reading->windows_mode || foreign_driver);
    if (reading->persistence || dotted_parts(report->driver) > 2)
        report->platform = PLATFORM_LINUX; /* nothing in the text tells the CPU */
    else if (reading->windows_mode || reading->windows_prompt)
        report->platform = PLATFORM_WINDOWS;
}

static bool is_parameter_char(char c) { return is_digit(c) || is_one_of(c, ";?"); }

/* A recorded terminal session keeps its colour codes. */
static Str without_colours(Arena *arena, Str line) {
    AUTO(buf_free) Buf plain = {0};
    Str before;
    while (str_cut(line, "\x1b[", &before, &line)) {
        buf_add(&plain, before);
        str_take_while(&line, is_parameter_char);
        line = str_skip(line, 1);
    }
    buf_add(&plain, before);
    return str_from(str_copy(arena, buf_str(&plain)));
}

SmiReport smi_read(Arena *arena, const CardTable *table, Str text) {
    SmiParser reading = {.arena = arena, .table = table};
    for (Str line; str_next(&text, '\n', &line);) {
        line = str_trim(without_colours(arena, line));
        if (line.len > 0 && line.len <= LINE_BYTES_MAX)
            read_line(&reading, line);
    }
    decide_platform(&reading);
    return reading.report;
}

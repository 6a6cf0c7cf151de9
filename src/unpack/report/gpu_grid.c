/* Cards against drivers. Each cell is what `install` decides for a machine that has that pair. */
#include "core/base/dotted.h"
#include "unpack/install/gpu_check.h"
#include "unpack/report/sections.h"

#define COLUMNS_MAX 32
#define EXAMPLES_SHOWN 3

typedef enum { OUTCOME_FITS, OUTCOME_WARNS, OUTCOME_REFUSED, OUTCOME_NO_DRIVER } GridOutcome;

static const struct {
    Tone tone;
    const char *label, *meaning;
} outcomes[] = {
    {TONE_GOOD, N_("Fits"), N_("The unpacker finds no problem.")},
    {TONE_CARE, N_("Warning"), N_("The unpacker gives a warning and continues.")},
    {TONE_BAD, N_("Refused"), N_("The unpacker stops, unless you add --force.")},
    {TONE_PLAIN, N_("No driver"),
     N_("These drivers probably do not support the card. The unpacker gives a warning.")},
};

typedef struct {
    Card card;
    const char *family;
} GridRow;

/* The drivers from `from` up to the next column's. The first column's `from` is NULL. */
typedef struct {
    const char *from;
    GridOutcome *cells;
} GridColumn;

typedef struct {
    Arena *arena;
    const ReportFacts *facts;
    VEC(GridRow) rows;
    VEC(GridColumn) columns;
    TextList reasons;
} GpuGrid;

static int oldest_first(const void *a, const void *b) {
    return dotted_compare(*(const char *const *)a, *(const char *const *)b);
}

static void add_limits(Arena *arena, const GpuNeeds *needs, TextList *drivers, TextList *models) {
    if (needs->driver_floor)
        list_add_once(arena, drivers, needs->driver_floor);
    if (needs->driver)
        list_add_once(arena, drivers, needs->driver);
    for (size_t i = 0; i < needs->fails_on.len && models->len < COLUMNS_MAX; i++)
        list_add_once(arena, models, needs->fails_on.items[i]);
}

/* A model that fails unlike the rest of its generation gets a row of its own. */
static void add_rows(GpuGrid *grid, const TextList *models) {
    const CardTable *table = &grid->facts->cards;
    for (size_t i = 0; i < table->architectures.len; i++) {
        const Architecture *row = &table->architectures.items[i];
        VEC_PUSH(grid->arena, &grid->rows, (GridRow){{NULL, row->compute_capability}, row->name});
        for (size_t k = 0; k < models->len; k++) {
            Card card = card_identify(grid->arena, table, models->items[k]);
            if (card.name && text_equal(card.compute_capability, row->compute_capability))
                VEC_PUSH(grid->arena, &grid->rows, (GridRow){card, row->name});
        }
    }
}

/* Whether the card came after all drivers of a column, or was dropped before them. */
static bool lacks_driver(const GpuGrid *grid, Card card, const char *from, const char *until) {
    const CardTable *table = &grid->facts->cards;
    const char *platform = grid->facts->manifest->target.platform;
    for (size_t i = 0; i < table->architectures.len; i++) {
        const Architecture *row = &table->architectures.items[i];
        const char *first = row->first_driver[platform_index(platform_named(platform))];
        if (!text_equal(row->compute_capability, card.compute_capability))
            continue;
        if (dotted_is_older(from, first))
            return until && dotted_compare(until, first) <= 0;
        return card_driver_fitness(grid->arena, table, card, platform, from).fit != FIT_GOOD;
    }
    return false;
}

static GridOutcome judge_cell(GpuGrid *grid, Card card, const char *from, const char *until) {
    const Manifest *manifest = grid->facts->manifest;
    CardDetail detail = {0};
    GpuFindings findings = {0};
    /* "580" stands for its whole branch, which the next column may cut. */
    const char *driver = !from ? "0"
                         : until && dotted_agree(from, until)
                             ? str_format(grid->arena, "%s.0", from)
                             : from;
    Probe probe = {.target = {.platform = manifest->target.platform,
                              .driver = driver,
                              .cards = {.items = &card, .len = 1}},
                   .details = {.items = &detail, .len = 1},
                   .status = GPU_OK};
    gpu_judge(grid->arena, &grid->facts->cards, &manifest->stack, &probe, &findings);
    if (findings.faults.len == 0 && lacks_driver(grid, card, driver, until))
        return OUTCOME_NO_DRIVER;
    const TextList *reasons = findings.faults.len > 0 ? &findings.faults : &findings.doubts;
    for (size_t i = 0; from && i < reasons->len; i++)
        list_add_once(grid->arena, &grid->reasons, reasons->items[i]);
    return findings.faults.len > 0 ? OUTCOME_REFUSED : reasons->len ? OUTCOME_WARNS : OUTCOME_FITS;
}

/* The decision changes only at a driver that the needs name, so each column is exact. */
static void add_columns(GpuGrid *grid, const TextList *limits) {
    for (size_t i = 0; i <= limits->len; i++) {
        GridColumn column = {i > 0 ? limits->items[i - 1] : NULL,
                             ARENA_NEW(grid->arena, GridOutcome, grid->rows.len)};
        for (size_t k = 0; k < grid->rows.len; k++)
            column.cells[k] = judge_cell(grid, grid->rows.items[k].card, column.from,
                                         i < limits->len ? limits->items[i] : NULL);
        if (i == 0 || memcmp(column.cells, grid->columns.items[grid->columns.len - 1].cells,
                             grid->rows.len * sizeof *column.cells) != 0)
            VEC_PUSH(grid->arena, &grid->columns, column);
    }
}

/* Cards that people know, or else the catalog's first of that generation. */
static const char *examples_of(const GpuGrid *grid, const char *capability) {
    static const char *const known[] = {
        "GTX 680", "K40",      "GTX 780",  "K80",      "GTX 750", "GTX 980",  "M40",
        "P100",    "GTX 1080", "P40",      "V100",     "TITAN V", "RTX 2080", "T4",
        "A100",    "A800",     "RTX 3090", "RTX 3060", "A10",     "RTX 4090", "L4",
        "L40",     "H100",     "H200",     "H800",     "B200",    "RTX 5090", "RTX 5060"};
    const CardTable *table = &grid->facts->cards;
    TextList names = {0};
    for (size_t i = 0; i < COUNT(known) && names.len < EXAMPLES_SHOWN; i++)
        if (text_equal(card_identify(grid->arena, table, known[i]).compute_capability, capability))
            list_add(grid->arena, &names, known[i]);
    for (size_t i = 0; i < table->models.len && names.len == 0; i++)
        if (text_equal(table->models.items[i].compute_capability, capability))
            list_add(grid->arena, &names, table->models.items[i].name);
    return list_join(grid->arena, &names, ", ");
}

static const char *column_heading(const GpuGrid *grid, size_t index) {
    const char *from = grid->columns.items[index].from;
    const char *until = index + 1 < grid->columns.len ? grid->columns.items[index + 1].from : NULL;
    return from && until
               ? msg_format(grid->arena, "Driver %s or later, but older than %s", from, until)
           : from  ? msg_format(grid->arena, "Driver %s or later", from)
           : until ? msg_format(grid->arena, "Driver older than %s", until)
                   : N_("Any driver");
}

static void add_table(Markup *html, const GpuGrid *grid) {
    TextList headings = {0};
    list_add(html->arena, &headings, N_("Example cards and compute capability"));
    for (size_t i = 0; i < grid->columns.len; i++)
        list_add(html->arena, &headings, column_heading(grid, i));
    markup_open(html, "div class=scrolls");
    markup_open_table(html, "table id=grid", &headings);
    for (size_t k = 0; k < grid->rows.len; k++) {
        const GridRow *row = &grid->rows.items[k];
        const char *capability = row->card.compute_capability;
        buf_add_text(html->out, "<tr><th scope=row>");
        markup_put(html, "span", row->card.name ? row->card.name : examples_of(grid, capability));
        markup_put(html, "small", str_format(html->arena, "%s %s", row->family, capability));
        markup_close(html, "th");
        for (size_t i = 0; i < grid->columns.len; i++) {
            GridOutcome outcome = grid->columns.items[i].cells[k];
            markup_say(html, markup_toned(html, "td", outcomes[outcome].tone),
                       outcomes[outcome].label);
        }
        markup_close(html, "tr");
    }
    markup_close_table(html);
    markup_close(html, "div");
}

static bool has_outcome(const GpuGrid *grid, GridOutcome outcome) {
    for (size_t i = 0; i < grid->columns.len; i++)
        for (size_t k = 0; k < grid->rows.len; k++)
            if (grid->columns.items[i].cells[k] == outcome)
                return true;
    return false;
}

static void add_legend(Markup *html, const GpuGrid *grid) {
    const TextList *reasons = &grid->reasons;
    markup_open(html, "dl class=legend");
    for (GridOutcome i = 0; i < COUNT(outcomes); i++) {
        if (!has_outcome(grid, i))
            continue;
        markup_say(html, markup_toned(html, "dt", outcomes[i].tone), outcomes[i].label);
        markup_say(html, "dd", outcomes[i].meaning);
    }
    markup_close(html, "dl");
    markup_say(html, "p",
               N_("The driver must also support the card itself. New drivers drop old cards, and "
                  "old drivers do not know new cards."));
    if (reasons->len == 0)
        return;
    markup_open(html, "details");
    markup_say(html, "summary", N_("The reasons that the unpacker gives"));
    markup_open(html, "ul");
    for (size_t i = 0; i < reasons->len; i++)
        markup_say(html, "li", reasons->items[i]);
    markup_close(html, "ul");
    markup_close(html, "details");
}

void report_gpu_grid(Markup *html, const ReportFacts *facts) {
    const GpuNeeds *needs = &facts->manifest->stack.gpu;
    GpuGrid grid = {.arena = html->arena, .facts = facts};
    TextList limits = {0}, models = {0};
    add_limits(html->arena, needs, &limits, &models);
    for (size_t i = 0; i < needs->packages.len && limits.len < COLUMNS_MAX; i++)
        add_limits(html->arena, &needs->packages.items[i], &limits, &models);
    markup_say(html, "h3", N_("NVIDIA cards and drivers"));
    if (limits.len >= COLUMNS_MAX || models.len >= COLUMNS_MAX) {
        markup_callout(html, TONE_CARE,
                       N_("The bundle has too many different GPU requirements to show. To check a "
                          "machine, run the unpacker there with --dry-run."));
        return;
    }
    VEC_SORT(&limits, oldest_first);
    add_rows(&grid, &models);
    add_columns(&grid, &limits);
    markup_say(html, "p",
               N_("The grid shows what the unpacker decides, from the requirements that the bundle "
                  "records. Nothing was run on these cards."));
    if (needs->kernels.len == 0 && needs->packages.len == 0)
        markup_callout(html, TONE_CARE,
                       N_("The bundle does not record which cards its GPU code is compiled for. A "
                          "card that fits here may still not work."));
    if (text_equal(facts->manifest->target.platform, PLATFORM_ARM))
        markup_say(html, "p", N_("The grid is for Arm servers. It does not cover Jetson boards."));
    add_table(html, &grid);
    add_legend(html, &grid);
}

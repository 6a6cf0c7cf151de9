#include "builder/cmd/plan_table.h"

#include "builder/cmd/online.h"
#include "builder/resolve/normalize_request.h"
#include "builder/verdict/cuda_need.h"
#include "builder/verdict/releases.h"
#include "core/base/columns.h"

#define GAP 2

enum { CELL_RELEASE, CELL_PYTHON, CELL_CUDA, CELL_CUDNN, CELL_DRIVER, CELL_VERDICT, CELL_COUNT };

/* In the reader's language. */
typedef struct {
    bool is_marked;
    const char *cells[CELL_COUNT];
    TextList remarks;
} TableLine;

static json_t *row_to_json(Arena *arena, const Family *family, const ReleaseVerdict *row) {
    json_t *object = json_object();
    json_put_text(object, "framework", family->title);
    json_put_text(object, "release", row->release->series);
    json_put(object, "pythons", json_text_list(&row->release->pythons));
    json_put_text(object, "cuda", row->cuda);
    json_put_text(object, "cudnn", row->cudnn);
    json_put_text(object, "driver", row->driver);
    json_put_text(object, "variant", row->variant);
    json_put_text(object, "verdict", verdict_name(row->status, row->is_refused));
    json_put(object, "recommended", json_boolean(row->is_recommended));
    json_put_text(object, "remark", row->remarks.len ? list_join(arena, &row->remarks, " ") : NULL);
    json_put_text(object, "reason", row->refusal);
    json_put(object, "warnings", json_text_list(&row->warnings));
    return object;
}

static TableLine line_of(Arena *arena, const ReleaseVerdict *row) {
    const TextList *pythons = &row->release->pythons;
    const char *oldest = pythons->items[0], *newest = pythons->items[pythons->len - 1];
    TableLine line = {
        .is_marked = row->is_recommended,
        .cells = {row->release->series,
                  pythons->len > 1 ? str_format(arena, "%s-%s", oldest, newest) : oldest,
                  row->cuda ? row->cuda : "-", row->cudnn ? row->cudnn : "-",
                  row->driver ? row->driver : "-",
                  msg_translate(arena, verdict_name(row->status, row->is_refused))}};
    if (row->is_recommended)
        list_add(arena, &line.remarks, msg_localize(arena, "This release is recommended."));
    for (size_t i = 0; i < row->remarks.len; i++)
        list_add(arena, &line.remarks, msg_translate(arena, row->remarks.items[i]));
    return line;
}

static void show_line(CommandContext *cli, const TableLine *line, const size_t *widths) {
    Arena *arena = cli->arena;
    const char *start = line->is_marked ? "* " : "  ";
    TextList remarks = {0};
    for (size_t i = 0; i < CELL_COUNT; i++) {
        bool is_last = i + 1 == CELL_COUNT && line->remarks.len == 0;
        start = str_format(arena, "%s%s", start,
                           text_pad(arena, line->cells[i], is_last ? 0 : widths[i] + GAP));
    }
    size_t margin = text_width(str_from(start));
    for (size_t i = 0; i < line->remarks.len; i++) {
        TextList wrapped =
            text_wrap(arena, line->remarks.items[i], SCREEN_WIDTH - MIN(margin, SCREEN_WIDTH));
        list_add_all(arena, &remarks, &wrapped);
    }
    console_row(cli->console, margin, start, "%s", list_join(arena, &remarks, "\n"));
}

static void show_table(CommandContext *cli, const Family *family, const ReleaseVerdicts *rows) {
    Arena *arena = cli->arena;
    TableLine *lines = ARENA_NEW(arena, TableLine, rows->len + 1);
    size_t widths[CELL_COUNT] = {[CELL_RELEASE] = strlen("TensorFlow")};
    lines[0] =
        (TableLine){.cells = {family->title, "Python", "CUDA", "cuDNN",
                              msg_localize(arena, "Min. driver"), msg_localize(arena, "Verdict")}};
    for (size_t i = 0; i < rows->len; i++)
        lines[i + 1] = line_of(arena, &rows->items[i]);
    for (size_t i = 0; i <= rows->len; i++)
        for (size_t k = 0; k < CELL_COUNT; k++)
            widths[k] = MAX(widths[k], text_width(str_from(lines[i].cells[k])));
    for (size_t i = 0; i <= rows->len; i++)
        show_line(cli, &lines[i], widths);
}

static void show_key(CommandContext *cli) {
    static const char *const paragraphs[] = {
        N_("A star marks the release that `plan` chooses. It prefers a release that has GPU code "
           "for your card and needs no extra index."),
        N_("A dash means that the build has no such part, or that the catalog does not list its "
           "version."),
        N_("For the details of a row, replace --table with its release, written like this: "
           "\"tf-gpu 2.14\", \"torch-gpu 2.3\" or \"jax-gpu 0.6\".")};
    console_result(cli->console, "%s", "");
    for (size_t i = 0; i < COUNT(paragraphs); i++) {
        TextList lines =
            text_wrap(cli->arena, msg_translate(cli->arena, paragraphs[i]), SCREEN_WIDTH);
        console_result(cli->console, "%s", list_join(cli->arena, &lines, "\n"));
    }
}

static void show_machine(CommandContext *cli, const ReleaseSetting *setting) {

    const Machine *machine = &setting->machine;
    console_row(cli->console, ROW_MARGIN, N_("Platform:"), "%s", setting->catalog->platform->name);
    for (size_t i = 0; i < machine->cards.len; i++)
        console_row(cli->console, ROW_MARGIN, i == 0 ? N_("Card:") : "", "%s",
                    card_label(cli->arena, machine->cards.items[i]));
    if (machine->cards.len == 0)
        console_row(cli->console, ROW_MARGIN, N_("Card:"),
                    "No card is checked. To check one, add --gpu NAME or --target FILE.");
    if (machine->driver)
        console_row(cli->console, ROW_MARGIN, N_("Driver:"), "%s", machine->driver);
    else
        console_row(cli->console, ROW_MARGIN, N_("Driver:"),
                    "No driver is checked. To check one, add --driver VERSION or --target FILE.");
    if (machine->glibc && setting->catalog->platform->system->has_glibc)
        console_row(cli->console, ROW_MARGIN, N_("glibc:"), "%s", machine->glibc);
    for (size_t i = 0; i < machine->warnings.len; i++)
        console_warn(cli->console, "%s", machine->warnings.items[i]);
}

static bool add_family(CommandContext *cli, const Request *request, ReleaseSetting setting,
                       StackSpec spec, Err *err) {
    Arena *arena = cli->arena;
    const Family *family = &setting.catalog->families[family_of(spec.framework)];
    ReleaseVerdicts rows;
    bool has_best = false;
    /* Left to themselves, JAX and Windows' PyTorch are CPU builds, which have no CUDA to show. */
    if (lock_is_cpu_only(&(Lock){.cpu_only = request->cpu_only}, framework_project(spec.framework)))
        setting.machine = (Machine){.glibc = setting.machine.glibc};
    else if (spec.processor == PROCESSOR_ANY)
        spec.processor = PROCESSOR_GPU;
    if (!releases_judge(arena, &setting, &spec, &rows, err))
        return false;
    for (size_t i = 0; i < rows.len; i++) {
        json_push(json_object_get(cli->result, "releases"),
                  row_to_json(arena, family, &rows.items[i]));
        has_best |= rows.items[i].is_recommended;
    }
    console_result(cli->console, "%s", "");
    if (rows.len == 0) {
        console_result(cli->console, "The catalog has no such release of %s.", family->title);
        return true;
    }
    show_table(cli, family, &rows);
    if (!has_best)
        console_result(cli->console, "No release of %s is recommended for this machine.",
                       family->title);
    return true;
}

static bool read_input(CommandContext *cli, Input *out, Err *err) {
    CommandContext reading = *cli;
    const char *any_stack = "python";
    if (cli->operands.len == 0)
        reading.operands = (TextList){.items = &any_stack, .len = 1};
    if (!cli_read_input(&reading, out, err))
        return false;
    if (!out->is_lock)
        return true;
    err_set(err, ERR_INPUT, "--table compares releases, but a lock has only one release");
    return err_hint(err, "leave out --table to check the lock, or name a framework instead");
}

static bool choose_specs(Arena *arena, const Catalog *catalog, const Request *request,
                         StackSpecs *out, Err *err) {
    static const Framework all[] = {FRAMEWORK_TENSORFLOW, FRAMEWORK_PYTORCH, FRAMEWORK_JAX};
    NormalizedRequest named;
    if (!request_normalize(arena, catalog, request, (RequestHints){0}, &named, err))
        return false;
    if (named.others.len > 0 || (!named.stack.framework && named.names.len > 0)) {
        err_set(err, ERR_INPUT, "--table needs exactly one of TensorFlow, PyTorch and JAX");
        return err_hint(err, "name tf, torch or jax, or name nothing to see all three");
    }
    if (named.stack.framework)
        VEC_PUSH(arena, out, named.stack);
    for (size_t i = 0; !named.stack.framework && i < COUNT(all); i++) {
        VEC_PUSH(arena, out, named.stack);
        out->items[i].framework = all[i];
    }
    return true;
}

bool cli_plan_table(CommandContext *cli, Err *err) {
    Arena *arena = cli->arena;
    Input input;
    Catalog catalog;
    StackSpecs specs = {0};
    if (!read_input(cli, &input, err))
        return false;
    Target target = input.request.target;
    target.platform = target_platform(&target)->name;
    ReleaseSetting setting = {.catalog = &catalog,
                              .newer_catalog = input.newer_catalog,
                              .target = &target,
                              .strict = input.request.policy.strict};
    if (!catalog_load(arena, input.newer_catalog, target.platform, &catalog, err) ||
        !machine_of_target(arena, input.newer_catalog, &target, &setting.machine, err) ||
        !choose_specs(arena, &catalog, &input.request, &specs, err))
        return false;
    json_put(cli->result, "target", target_to_json(&target));
    json_put(cli->result, "releases", json_array());
    json_put(cli->result, "warnings", json_text_list(&setting.machine.warnings));
    show_machine(cli, &setting);
    for (size_t i = 0; i < specs.len; i++)
        if (!add_family(cli, &input.request, setting, specs.items[i], err))
            return false;
    show_key(cli);
    return true;
}

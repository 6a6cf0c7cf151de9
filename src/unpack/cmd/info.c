#include "core/base/columns.h"
#include "core/base/text.h"
#include "core/cli/open_bundle.h"
#include "core/cli/output_option.h"
#include "unpack/cmd/commands.h"
#include "unpack/cmd/file_list.h"
#include "unpack/report/license_groups.h"
#include "unpack/report/report.h"

#define NAMES_SHOWN 6

static const Option own_options[] = {
    {.name = "files", .help = N_("Also list the files inside the builder's own folders")},
    {"html", "FILE", N_("Write the report as one web page, for whoever must approve the bundle")},
    {0},
};

static const TextKind report_kind = {N_("a bundle report"), report_starts};

static void report_json(CommandContext *cli, const Bundle *bundle, const Lock *lock) {
    const Manifest *manifest = &bundle->manifest;
    json_object_update(cli->result, json_keep(cli->arena, lock_to_json(lock)));
    features_to_json(&manifest->features, cli->result);
    json_put(cli->result, "stack", stack_to_json(&manifest->stack));
    json_put(cli->result, "scripts", scripts_to_json(manifest));
    json_put_text(cli->result, "created_by", manifest->created_by);
    json_put(cli->result, "size", json_size(bundle->file.size));
    json_put(cli->result, "needs", needs_to_json(&manifest->needs));
    json_put(cli->result, "compact", json_boolean(manifest->is_compact));
    json_put(cli->result, "base", base_to_json(&manifest->base));
    json_put(cli->result, "signatures", json_size(bundle->head.signature_count));
    json_put(cli->result, "notices", json_text_list(&manifest->notices));
}

static const char *whereabouts(Arena *arena, const LockedPackage *package) {
    const ExtraFile *extra_file = package->extra_file;
    if (package->model)
        return msg_format(arena, "in PREFIX/%s", hub_model_folder(arena, package->model));
    if (!extra_file)
        return package->into ? msg_format(arena, "%s, in PREFIX/%s", package->source, package->into)
                             : package->source;
    const char *file = package_member(arena, package);
    if (extra_file->role)
        file = msg_format(
            arena, extra_file->verified ? N_("%s (NVIDIA's original)") : N_("%s (UNVERIFIED)"),
            file);
    return extra_file->to ? msg_format(arena, "%s, in PREFIX/%s", file, extra_file->to)
                          : msg_format(arena, "%s, carried but not installed", file);
}

static void show_packages(CommandContext *cli, const LockedPackages *rows) {
    enum { NAME_WIDTH = 28, VERSION_WIDTH = 18, SIZE_WIDTH = 9 };
    Arena *arena = cli->arena;
    bool has_unverified = false;
    console_row(cli->console, ROW_MARGIN, N_("Packages:"), "%zu", rows->len);
    for (const LockedPackage *row = rows->items; row != VEC_END(rows); row++) {
        Label size = size_label(row->size);
        console_result(
            cli->console, "  %s %s %s%s  %s", text_pad(arena, row->name, NAME_WIDTH),
            text_pad(arena, row->model ? row->model->revision : row->version, VERSION_WIDTH),
            text_pad(arena, "", SIZE_WIDTH - MIN(SIZE_WIDTH, strlen(size.text))), size.text,
            whereabouts(arena, row));
        has_unverified |= package_is_unverified(row);
    }
    if (has_unverified)
        console_row(cli->console, ROW_MARGIN, N_("Note:"),
                    "UNVERIFIED means that the builder could not confirm that the file is NVIDIA's "
                    "original.");
}

static void show_licenses(CommandContext *cli, const LockedPackages *packages) {
    Arena *arena = cli->arena;
    json_t *rows = json_array();
    LicenseGroups groups = license_groups(arena, packages);
    bool has_unstated = groups.len > 0 && !groups.items[0].license[0];
    console_row(cli->console, ROW_MARGIN, N_("Licences:"), "%zu", groups.len - has_unstated);
    for (const LicenseGroup *group = groups.items; group != VEC_END(&groups); group++) {
        const char *license = group->license[0] ? group->license : NULL;
        json_push(rows, json_pack("{so so}", "license", json_text(license), "packages",
                                  json_text_list(&group->names)));
        console_result(cli->console, "  %s: %s",
                       license ? license_start(arena, license, LICENSE_IN_BRIEF) : N_("not stated"),
                       msg_join_some(arena, group->names, NAMES_SHOWN, ", "));
    }
    json_put(cli->result, "licenses", rows);
}

static void show_model(CommandContext *cli, const HubModel *model, json_t *row) {
    Arena *arena = cli->arena;
    Console *console = cli->console;
    TextList pickles = hub_pickle_files(arena, model), code = hub_code_files(arena, model);
    json_put(row, "pickle_files", json_text_list(&pickles));
    json_put(row, "code_files", json_text_list(&code));
    console_row(console, ROW_MARGIN, N_("Model:"),
                model->files.len == 1 ? N_("%s@%s, commit %s, %zu file")
                                      : N_("%s@%s, commit %s, %zu files"),
                model->name, model->revision, model->commit, model->files.len);
    if (model->license)
        console_row(console, ROW_MARGIN, "", "Its licence is %s.", model->license);
    else
        console_row(console, ROW_MARGIN, "", "It states no licence.");
    if (model->is_restricted)
        console_row(console, ROW_MARGIN, "",
                    "This model is gated or private. Check that you may pass it on.");
    if (pickles.len > 0)
        console_row(console, ROW_MARGIN, "",
                    "These pickle files can run code when they are loaded: %s",
                    msg_join_some(arena, pickles, NAMES_SHOWN, ", "));
    if (code.len > 0)
        console_row(console, ROW_MARGIN, "", "With trust_remote_code=True, these files can run: %s",
                    msg_join_some(arena, code, NAMES_SHOWN, ", "));
}

static bool show(CommandContext *cli, Bundle *bundle, const Lock *lock, Err *err) {
    const TextList *warnings = &bundle->manifest.warnings;
    LockedPackages rows = packages_summary(cli->arena, &lock->packages);
    report_json(cli, bundle, lock);
    cli_show_summary(cli, bundle);
    show_packages(cli, &rows);
    for (size_t i = 0; i < lock->models.len; i++)
        show_model(cli, &lock->models.items[i],
                   json_array_get(json_object_get(cli->result, "models"), i));
    show_licenses(cli, &rows);
    json_put(cli->result, "warnings", json_text_list(warnings));
    for (size_t i = 0; i < warnings->len; i++)
        console_row(cli->console, ROW_MARGIN, N_("Warning:"), "%s", warnings->items[i]);
    return (!cli_has(cli, "files") && !cli_has(cli, "html")) ||
           cli_list_own_files(cli, bundle, lock, err);
}

/* Before the bundle is read, which can take minutes. */
static bool check_page_path(CommandContext *cli, const char *path, Err *err) {
    return text_equal(path, "-") ||
           (cli_check_not_input(cli, path, &cli->operands, err) &&
            output_check_text(path, &report_kind, err)) ||
           err_hint(err, "name another file with --html");
}

/* The page takes the place of the text, but the JSON result stays whole. */
static bool write_page(CommandContext *cli, Bundle *bundle, const Lock *lock, Err *err) {
    AUTO(buf_free) Buf page = {0};
    bool had_no_results = cli->console->no_results;
    cli->console->no_results = true;
    bool is_listed = show(cli, bundle, lock, err);
    cli->console->no_results = had_no_results;
    ReportSubject subject = {.bundle = bundle,
                             .lock = lock,
                             .keys_were_named = cli_has(cli, "pubkey"),
                             .own_files = json_object_get(cli->result, "files"),
                             .lists_every_file = cli_has(cli, "files")};
    if (!is_listed || !report_write(&subject, &page, err))
        return false;
    if (!bundle->signer.trusted)
        console_warn(cli->console,
                     "no trusted key signed this bundle, and the page says so. If you have the "
                     "builder's public key, add --pubkey KEY");
    return cli_write_text(cli, cli_value(cli, "html"), buf_str(&page), &report_kind, err);
}

static bool run(CommandContext *cli, Err *err) {
    const char *page = cli_value(cli, "html");
    Bundle bundle;
    Lock lock;
    if (page && !check_page_path(cli, page, err))
        return false;
    if (!cli_open_bundle(cli, TRUST_OPTIONAL, &bundle, err) ||
        !cli_check_bundle(cli, &bundle, err) || !read_bundled_lock(cli->arena, &bundle, &lock, err))
        return false;
    return (page ? write_page : show)(cli, &bundle, &lock, err);
}

const Command cmd_info = {
    .name = "info",
    .usage = "BUNDLE",
    .about = N_("Show what a bundle contains and who signed it"),
    .example = "tf2.tar.zst",
    .min_operands = 1,
    .max_operands = 1,
    .options = {own_options, trust_options},
    .run = run,
};

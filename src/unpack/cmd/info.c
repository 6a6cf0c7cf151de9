#include "core/base/text.h"
#include "core/cli/open_bundle.h"
#include "unpack/cmd/commands.h"
#include "unpack/cmd/file_list.h"

static const Option own_options[] = {
    {.name = "files", .help = "Also list what the user's own folders hold"},
    {0},
};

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
        return str_format(arena, "in PREFIX/%s", hub_model_folder(arena, package->model));
    if (!extra_file)
        return package->into ? str_format(arena, "%s, in %s/", package->source, package->into)
                             : package->source;
    return str_format(arena, "%s%s, %s%s", package_member(arena, package),
                      !extra_file->role      ? ""
                      : extra_file->verified ? " (NVIDIA's original)"
                                             : " (UNVERIFIED)",
                      extra_file->to ? "in PREFIX/" : "only carried", str_from(extra_file->to).ptr);
}

static void show_licenses(CommandContext *cli, const LockedPackages *packages) {
    enum { NAMES_SHOWN = 6, LICENSE_BYTES_SHOWN = 70 };
    Arena *arena = cli->arena;
    json_t *rows = json_array();
    TextList licenses = {0};
    for (size_t i = 0; i < packages->len; i++)
        list_add_once(arena, &licenses, str_from(packages->items[i].license).ptr);
    list_sort(&licenses);
    console_result(cli->console, "Licences:  %zu", licenses.len - list_has(&licenses, ""));
    for (size_t i = 0; i < licenses.len; i++) {
        const char *license = licenses.items[i];
        TextList names = {0};
        for (size_t k = 0; k < packages->len; k++)
            if (str_is(str_from(packages->items[k].license), license))
                list_add_once(arena, &names, packages->items[k].name);
        json_push(rows, json_pack("{so so}", "license", json_text(license[0] ? license : NULL),
                                  "packages", json_text_list(&names)));
        console_result(cli->console, "  %s: %s",
                       license[0]
                           ? text_make_utf8(arena, str_head(str_from(license), LICENSE_BYTES_SHOWN))
                           : "not stated",
                       msg_join_some(arena, names, NAMES_SHOWN, ", "));
    }
    json_put(cli->result, "licenses", rows);
}

static void show_models(CommandContext *cli, const HubModels *models) {
    enum { FILES_SHOWN = 6 };
    Arena *arena = cli->arena;
    for (size_t i = 0; i < models->len; i++) {
        const HubModel *model = &models->items[i];
        json_t *row = json_array_get(json_object_get(cli->result, "models"), i);
        TextList pickles = hub_pickle_files(arena, model), code = hub_code_files(arena, model);
        json_put(row, "pickle_files", json_text_list(&pickles));
        json_put(row, "code_files", json_text_list(&code));
        console_result(cli->console, "Model:     %s@%s, commit %s, %zu files, licence %s%s",
                       model->name, model->revision, model->commit, model->files.len,
                       model->license ? model->license : "not stated",
                       model->is_restricted ? ", gated or private" : "");
        if (pickles.len > 0)
            console_result(cli->console,
                           "           pickle files, which can run code when they are loaded: %s",
                           msg_join_some(arena, pickles, FILES_SHOWN, ", "));
        if (code.len > 0)
            console_result(cli->console,
                           "           remote code, which trust_remote_code=True can run: %s",
                           msg_join_some(arena, code, FILES_SHOWN, ", "));
    }
}

static bool run(CommandContext *cli, Err *err) {
    Bundle bundle;
    Lock lock;
    if (!cli_open_bundle(cli, TRUST_OPTIONAL, &bundle, err) ||
        !cli_check_bundle(cli, &bundle, err) || !read_bundled_lock(cli->arena, &bundle, &lock, err))
        return false;
    report_json(cli, &bundle, &lock);
    cli_show_summary(cli, &bundle);
    LockedPackages rows = packages_summary(cli->arena, &lock.packages);
    console_result(cli->console, "Packages:  %zu", rows.len);
    for (const LockedPackage *package = rows.items; package != VEC_END(&rows); package++) {
        console_result(cli->console, "  %-28s %-18s %9s  %s", package->name,
                       package->model ? package->model->revision : package->version,
                       size_label(package->size).text, whereabouts(cli->arena, package));
    }
    show_models(cli, &lock.models);
    show_licenses(cli, &rows);
    json_put(cli->result, "warnings", json_text_list(&bundle.manifest.warnings));
    for (size_t i = 0; i < bundle.manifest.warnings.len; i++)
        console_result(cli->console, "Warning:   %s", bundle.manifest.warnings.items[i]);
    return !cli_has(cli, "files") || cli_list_own_files(cli, &bundle, &lock, err);
}

const Command cmd_info = {
    .name = "info",
    .usage = "BUNDLE",
    .about = "Show what a bundle holds and who signed it",
    .example = "tf2.tar.zst",
    .min_operands = 1,
    .max_operands = 1,
    .options = {own_options, trust_options},
    .run = run,
};

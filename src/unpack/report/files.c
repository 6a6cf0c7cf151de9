/* The content that comes from no package index: the user's own files, and models. */
#include "core/base/text.h"
#include "unpack/report/sections.h"

#define PATHS_SHOWN 100

static const char *place_of(Arena *arena, const LockedPackage *package) {
    if (!package->extra_file)
        return N_("It is a wheel that was built from the builder's own source code.");
    return package->extra_file->to
               ? msg_format(arena, "It is installed in PREFIX/%s.", package->extra_file->to)
               : N_("It is carried in the bundle, but is not installed.");
}

static void add_paths(Markup *html, const json_t *listing, bool lists_all) {
    TextList paths = field_text_list(&(Fields){.arena = html->arena}, listing, "paths");
    if (paths.len == 0)
        return;
    markup_open(html, paths.len <= 10 ? "details open" : "details");
    markup_put(html, "summary",
               msg_localize(html->arena,
                            paths.len == 1 ? N_("It holds %zu file.") : N_("It holds %zu files."),
                            paths.len));
    markup_names(html, "ul class=paths", &paths, lists_all ? SIZE_MAX : PATHS_SHOWN);
    if (!lists_all && paths.len > PATHS_SHOWN)
        markup_say(html, "p class=muted", N_("To list them all, write the page with --files."));
    markup_close(html, "details");
}

static void open_item(Markup *html, const LockedPackage *package) {
    markup_open(html, "article");
    markup_put(html, "span class=size", size_label(package->size).text);
    markup_put(html, "h3 class=code", package->file);
}

Gist report_own_files(Markup *html, const ReportFacts *facts) {
    size_t count = 0;
    for (const LockedPackage *row = facts->rows.items; row != VEC_END(&facts->rows); row++) {
        if (!package_is_users_own(row) || row->model)
            continue;
        open_item(html, row);
        markup_say(html, "p", place_of(html->arena, row));
        add_paths(html, json_array_get(facts->subject->own_files, count++),
                  facts->subject->lists_every_file);
        markup_close(html, "article");
    }
    if (count == 0)
        return report_nothing(html, N_("The builder added no files of their own."));
    markup_say(html, "p class=muted", N_("PREFIX is the folder that the bundle is installed in."));
    return (Gist){TONE_CARE,
                  msg_format(html->arena,
                             count == 1
                                 ? N_("The builder added %zu file or folder of their own.")
                                 : N_("The builder added %zu files or folders of their own."),
                             count)};
}

static bool add_risk(Markup *html, const char *message, TextList paths) {
    if (paths.len == 0)
        return false;
    markup_open(html, markup_toned(html, "div", TONE_CARE));
    markup_say(html, "p", message);
    markup_names(html, "ul class=paths", &paths, PATHS_SHOWN);
    markup_close(html, "div");
    return true;
}

/* Says whether it has files that can run code. */
static bool add_model(Markup *html, const LockedPackage *row) {
    const HubModel *model = row->model;
    open_item(html, row);
    markup_open(html, "dl");
    markup_code_fact(html, N_("Revision"), model->revision);
    markup_code_fact(html, N_("Commit"), model->commit);
    markup_fact(html, N_("Licence"), model->license ? model->license : N_("not stated"));
    markup_fact(html, N_("Files"), str_format(html->arena, "%zu", model->files.len));
    markup_close(html, "dl");
    if (model->is_restricted)
        markup_callout(html, TONE_CARE,
                       N_("This model is gated or private. Check that you may pass it on."));
    bool has_pickles = add_risk(html, N_("These pickle files can run code when they are loaded:"),
                                hub_pickle_files(html->arena, model));
    bool has_code = add_risk(html, N_("With trust_remote_code=True, these files can run:"),
                             hub_code_files(html->arena, model));
    markup_close(html, "article");
    return has_pickles || has_code;
}

Gist report_models(Markup *html, const ReportFacts *facts) {
    size_t count = 0, with_code = 0;
    for (const LockedPackage *row = facts->rows.items; row != VEC_END(&facts->rows); row++) {
        count += row->model != NULL;
        with_code += row->model && add_model(html, row);
    }
    if (count == 0)
        return report_nothing(html, N_("It has no models from the Hugging Face Hub."));
    markup_say(html, "p class=muted", N_("Files that can run code are found by their names only."));
    if (with_code > 0)
        return (Gist){TONE_CARE,
                      msg_format(html->arena,
                                 with_code == 1 ? N_("%zu model has files that can run code.")
                                                : N_("%zu models have files that can run code."),
                                 with_code)};
    return (Gist){TONE_PLAIN,
                  msg_format(html->arena,
                             count == 1 ? N_("It has %zu model.") : N_("It has %zu models."),
                             count)};
}

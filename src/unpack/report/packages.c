/* The table of everything in the lock, which the page's script can search. */
#include "core/base/text.h"
#include "unpack/report/license_groups.h"
#include "unpack/report/sections.h"

static const char *origin_remark(const LockedPackage *row) {
    if (row->built)
        return N_("The builder compiled or packed it from source code.");
    if (!row->extra_file || !row->extra_file->role)
        return NULL;
    return row->extra_file->verified
               ? N_("The builder found that it is NVIDIA's original.")
               : N_("UNVERIFIED: the builder could not confirm that it is NVIDIA's original.");
}

static void add_row(Markup *html, const LockedPackage *row, bool is_left_out) {
    static const char *const kinds[PACKAGE_KINDS] = {[PACKAGE_CONDA] = N_("conda package"),
                                                     [PACKAGE_WHEEL] = N_("Python wheel"),
                                                     [PACKAGE_INSTALLER] = N_("NVIDIA file"),
                                                     [PACKAGE_FILE] = N_("builder's file"),
                                                     [PACKAGE_MODEL] = N_("Hub model")};
    Arena *arena = html->arena;
    buf_add_text(html->out, "<tr><th scope=row>");
    markup_put(html, "span", row->name);
    if (row->into)
        markup_put(html, "small", msg_localize(arena, "It is installed in PREFIX/%s.", row->into));
    if (is_left_out)
        markup_say(html, "small", N_("The update keeps the installed copy."));
    markup_close(html, "th");
    markup_put(html, "td", row->model ? row->model->revision : row->version);
    markup_say(html, "td", kinds[row->kind]);
    markup_open(html, "td");
    markup_put(html, "span", row->source);
    if (row->address)
        markup_put(html, "small", row->address);
    if (origin_remark(row))
        markup_say(html, "small", origin_remark(row));
    markup_close(html, "td");
    markup_put(html, "td",
               str_from(row->license).len ? license_start(arena, row->license, LICENSE_IN_BRIEF)
                                          : msg_localize(arena, "not stated"));
    markup_put(html, "td class=size", size_label(row->size).text);
    markup_close(html, "tr");
}

static int by_name(const void *a, const void *b) {
    const LockedPackage *left = *(const LockedPackage *const *)a,
                        *right = *(const LockedPackage *const *)b;
    int order = str_compare_any_case(str_from(left->name), str_from(right->name));
    return order ? order : COMPARE(left, right);
}

/* Hidden until the script runs, since it does nothing without it. */
static void add_search(Markup *html) {
    markup_open(html, "p id=search hidden");
    markup_say(html, "label for=words", N_("Search by name, version, source or licence"));
    buf_add_text(html->out, "<input id=words type=search autocomplete=off spellcheck=false>"
                            "<output id=count for=words></output>");
    markup_close(html, "p");
}

Gist report_packages(Markup *html, const ReportFacts *facts) {
    const LockedPackages *rows = &facts->rows;

    VEC(const LockedPackage *) sorted = {0};
    size_t unverified = 0;
    for (const LockedPackage *row = rows->items; row != VEC_END(rows); row++) {
        VEC_PUSH(html->arena, &sorted, row);
        unverified += package_is_unverified(row);
    }
    VEC_SORT(&sorted, by_name);
    add_search(html);
    markup_open_table(
        html, "table id=list",
        &LIST_OF(N_("Name"), N_("Version"), N_("Kind"), N_("Source"), N_("Licence"), N_("Size")));
    for (size_t i = 0; i < sorted.len; i++) {
        const LockedPackage *row = sorted.items[i];
        add_row(html, row, row->size > 0 && facts->brought.items[row - rows->items].size == 0);
    }
    markup_close_table(html);
    markup_say(html, "p id=nothing hidden", N_("No package matches the search."));
    if (unverified > 0)
        return (Gist){
            TONE_CARE,
            msg_format(html->arena,
                       unverified == 1
                           ? N_("%zu file could not be confirmed as NVIDIA's original.")
                           : N_("%zu files could not be confirmed as NVIDIA's originals."),
                       unverified)};
    return (Gist){TONE_PLAIN, msg_format(html->arena,
                                         rows->len == 1 ? N_("The table lists %zu item.")
                                                        : N_("The table lists %zu items."),
                                         rows->len)};
}

/* Bar charts of the bundle's size. */
#include "core/base/text.h"
#include "unpack/report/sections.h"

#define LARGEST_SHOWN 10

typedef struct {
    const char *label; /* in the reader's language */
    uint64_t size;
} ChartBar;

typedef VEC(ChartBar) ChartBars;

static int largest_first(const void *a, const void *b) {
    const ChartBar *left = a, *right = b;
    int order = COMPARE(right->size, left->size);
    return order ? order : strcmp(left->label, right->label);
}

/* The policy forbids style attributes, and printers drop backgrounds, so a bar is SVG. */
static void add_chart(Markup *html, const char *title, const ChartBars *bars, uint64_t total) {
    markup_say(html, "h3", title);
    markup_open(html, "ul class=chart");
    for (const ChartBar *bar = bars->items; bar != VEC_END(bars); bar++) {
        unsigned tenths = (unsigned)((double)bar->size * 1000 / (double)total + 0.5);
        if (bar->size == 0)
            continue;
        markup_open(html, "li");
        markup_put(html, "span", bar->label);
        buf_format(html->out,
                   "<svg aria-hidden=\"true\"><rect class=track width=\"100%%\" height=\"100%%\"/>"
                   "<rect width=\"%u.%u%%\" height=\"100%%\"/></svg>",
                   MAX(tenths, 2) / 10, MAX(tenths, 2) % 10);
        markup_put(html, "span class=size",
                   str_format(html->arena, "%s (%u.%u%%)", size_label(bar->size).text, tenths / 10,
                              tenths % 10));
        markup_close(html, "li");
    }
    markup_close(html, "ul");
}

static void add_charts(Markup *html, const LockedPackages *brought) {
    static const char *const labels[PACKAGE_KINDS] = {[PACKAGE_CONDA] = N_("conda packages"),
                                                      [PACKAGE_WHEEL] = N_("Python wheels"),
                                                      [PACKAGE_INSTALLER] = N_("NVIDIA's software"),
                                                      [PACKAGE_FILE] =
                                                          N_("The builder's own files"),
                                                      [PACKAGE_MODEL] = N_("Models")};
    Arena *arena = html->arena;
    ChartBars kinds = {0}, items = {0};
    Map counted = {0};
    uint64_t total = 0, rest = 0;
    for (size_t i = 0; i < PACKAGE_KINDS; i++)
        VEC_PUSH(arena, &kinds, (ChartBar){msg_translate(arena, labels[i])});
    for (const LockedPackage *row = brought->items; row != VEC_END(brought); row++) {
        /* Two environments of a prefix can share a file. */
        Str member = str_from(package_member(arena, row));
        if (row->size == 0 || map_get(&counted, member))
            continue;
        map_put(arena, &counted, member, &counted);
        kinds.items[package_is_nvidias(row) ? PACKAGE_INSTALLER : row->kind].size += row->size;
        total += row->size;
        VEC_PUSH(arena, &items,
                 (ChartBar){row->model || !row->version[0]
                                ? row->name
                                : str_format(arena, "%s %s", row->name, row->version),
                            row->size});
    }
    if (total == 0)
        return;
    VEC_SORT(&kinds, largest_first);
    VEC_SORT(&items, largest_first);
    for (size_t i = LARGEST_SHOWN; i < items.len; i++)
        rest += items.items[i].size;
    if (items.len > LARGEST_SHOWN + 1) {
        items.items[LARGEST_SHOWN] =
            (ChartBar){msg_localize(arena, "The other %zu items", items.len - LARGEST_SHOWN), rest};
        items.len = LARGEST_SHOWN + 1;
    }
    add_chart(html, N_("By kind"), &kinds, total);
    add_chart(html, N_("The largest items"), &items, total);
    markup_say(html, "p class=muted",
               N_("The charts show each item's size before it was put in the bundle, so their "
                  "total can differ from the bundle's size."));
}

Gist report_space(Markup *html, const ReportFacts *facts) {
    const Manifest *manifest = facts->manifest;

    Label size = size_label(facts->subject->bundle->file.size),
          installed = size_label(manifest->needs.disk_bytes);
    markup_open(html, "dl");
    markup_fact(html, N_("Size of the bundle"), size.text);
    markup_fact(html, N_("Size when installed"), installed.text);
    markup_fact(html, N_("Installed files"),
                str_format(html->arena, "%ju", (uintmax_t)manifest->needs.files));
    markup_close(html, "dl");
    if (manifest->is_compact)
        markup_say(html, "p",
                   N_("This bundle is compact: it holds the installed files, and not the original "
                      "packages."));
    if (manifest->base.name)
        markup_say(html, "p",
                   manifest->is_compact
                       ? N_("A compact update does not record which packages it carries, so the "
                            "charts show the whole environment.")
                       : N_("The charts leave out what the update does not carry."));
    add_charts(html, &facts->brought);
    return (Gist){TONE_PLAIN, msg_format(html->arena, "The bundle is %s. Installed, it takes %s.",
                                         size.text, installed.text)};
}

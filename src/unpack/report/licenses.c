/* The licences, with those first that an approver must look into. */
#include "unpack/report/license_groups.h"
#include "unpack/report/sections.h"

/* Enough for a long SPDX expression, whose last term may be the one that matters. */
#define LICENSE_SHOWN 400

/* Old setuptools wrote "UNKNOWN" for a missing field, and the Hub has "other". */
static bool is_unknown(const char *license) {
    static const char *const blanks[] = {"", "unknown", "noassertion", "none", "other"};
    for (size_t i = 0; i < COUNT(blanks); i++)
        if (str_is_any_case(str_trim(str_from(license)), blanks[i]))
            return true;
    return false;
}

static void add_groups(Markup *html, const LockedPackages *packages) {
    LicenseGroups groups = license_groups(html->arena, packages);
    markup_open(html, "dl class=groups");
    for (LicenseGroup *group = groups.items; group != VEC_END(&groups); group++) {
        markup_put(html, "dt",
                   group->license[0] ? license_start(html->arena, group->license, LICENSE_SHOWN)
                                     : msg_localize(html->arena, "not stated"));
        list_sort(&group->names);
        markup_open(html, "dd");
        markup_names(html, "ul class=names", &group->names, SIZE_MAX);
        markup_close(html, "dd");
    }
    markup_close(html, "dl");
}

static void add_flagged(Markup *html, const char *message, const LockedPackages *packages) {
    if (packages->len == 0)
        return;
    markup_open(html, markup_toned(html, "div", TONE_CARE));
    markup_say(html, "strong", message);
    add_groups(html, packages);
    markup_close(html, "div");
}

static Gist gist_of(Arena *arena, size_t unknown, size_t nvidias) {
    TextList sentences = {0};
    if (unknown > 0)
        list_add(arena, &sentences,
                 msg_format(arena,
                            unknown == 1 ? N_("%zu item has no known licence.")
                                         : N_("%zu items have no known licence."),
                            unknown));
    if (nvidias > 0)
        list_add(arena, &sentences,
                 msg_format(arena,
                            nvidias == 1 ? N_("NVIDIA's terms cover %zu item.")
                                         : N_("NVIDIA's terms cover %zu items."),
                            nvidias));
    return sentences.len > 0 ? (Gist){TONE_CARE, msg_join(arena, &sentences, " ")}
                             : (Gist){TONE_PLAIN, N_("Every package states a licence.")};
}

Gist report_licenses(Markup *html, const ReportFacts *facts) {
    const TextList *notices = &facts->manifest->notices;
    LockedPackages nvidias = {0}, unknown = {0}, others = {0};
    for (const LockedPackage *row = facts->rows.items; row != VEC_END(&facts->rows); row++) {
        LockedPackages *kind = package_is_nvidias(row)    ? &nvidias
                               : is_unknown(row->license) ? &unknown
                                                          : &others;
        VEC_PUSH(html->arena, kind, *row);
    }
    add_flagged(html, N_("These have no known licence. Find out their terms before you approve."),
                &unknown);
    add_flagged(html, N_("NVIDIA's terms cover these. Read them before you pass the bundle on."),
                &nvidias);
    if (others.len > 0)
        add_groups(html, &others);
    if (notices->len > 0)
        markup_say(html, "h3", N_("Notices that the unpacker shows"));
    for (size_t i = 0; i < notices->len; i++)
        markup_callout(html, TONE_PLAIN, notices->items[i]);
    markup_say(html, "p class=muted",
               N_("Each licence is the one that the package states. A package can also contain "
                  "code under other licences."));
    return gist_of(html->arena, unknown.len, nvidias.len);
}

#include "unpack/report/report.h"

#include "core/base/language.h"
#include "core/base/text.h"
#include "unpack/report/sections.h"

#include <sodium.h>

extern const Str embedded_report_css, embedded_report_js;

#define PAGE_START "<!DOCTYPE html>\n<!-- gapcrate bundle report -->\n"

static const struct {
    const char *id, *title;
    Gist (*write)(Markup *html, const ReportFacts *facts);
} sections[] = {
    {"signers", N_("Signers"), report_signers},
    {"warnings", N_("Warnings and notes"), report_warnings},
    {"scripts", N_("Install scripts"), report_scripts},
    {"files", N_("The builder's own files"), report_own_files},
    {"models", N_("Models"), report_models},
    {"licences", N_("Licences"), report_licenses},
    {"machines", N_("Where it runs"), report_machines},
    {"space", N_("What takes the space"), report_space},
    {"packages", N_("Packages"), report_packages},
};

bool report_starts(Str start) { return str_starts(start, PAGE_START); }

/* As a Content Security Policy names an inline style or script. */
static const char *policy_hash(Arena *arena, Str text) {
    unsigned char hash[crypto_hash_sha256_BYTES];
    char base64[sodium_base64_ENCODED_LEN(sizeof hash, sodium_base64_VARIANT_ORIGINAL)];
    crypto_hash_sha256(hash, (const unsigned char *)text.ptr, text.len);
    sodium_bin2base64(base64, sizeof base64, hash, sizeof hash, sodium_base64_VARIANT_ORIGINAL);
    return str_format(arena, "'sha256-%s'", base64);
}

static void add_asset(Markup *html, const char *tag, Str asset) {
    markup_open(html, tag);
    buf_add(html->out, asset);
    markup_close(html, tag);
}

static void add_head(Markup *html, const Manifest *manifest) {
    buf_format(html->out,
               PAGE_START "<html lang=\"%s\">\n<head>\n<meta charset=\"utf-8\">\n"
                          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src "
                          "'none'; base-uri 'none'; form-action 'none'; style-src %s; script-src "
                          "%s\">\n"
                          "<meta name=\"viewport\" content=\"width=device-width, "
                          "initial-scale=1\">\n",
               language_tag(), policy_hash(html->arena, embedded_report_css),
               policy_hash(html->arena, embedded_report_js));
    markup_put(html, "title", msg_localize(html->arena, "Bundle report: %s", manifest->name));
    add_asset(html, "style", embedded_report_css);
    buf_add_text(html->out, "</head>\n<body>\n");
}

static void add_title(Markup *html, const ReportFacts *facts) {
    const Manifest *manifest = facts->manifest;
    const Stack *stack = &manifest->stack;
    const char *figures[][2] = {
        {N_("Framework"), stack->framework},
        {"Python", stack->python},
        {"CUDA", stack->cuda},
        {"cuDNN", stack->cudnn},
        {N_("Extra CUDA"), stack->extra_cuda},
        {N_("Platform"), manifest->target.platform},
        {N_("Serial number"), str_format(html->arena, "%ju", (uintmax_t)manifest->serial)}};
    markup_open(html, "header");
    markup_say(html, "p class=muted", N_("Bundle report"));
    markup_put(html, "h1", manifest->name);
    markup_open(html, "dl class=figures");
    for (size_t i = 0; i < COUNT(figures); i++) {
        if (!figures[i][1])
            continue;
        markup_open(html, "div");
        markup_say(html, "dt", figures[i][0]);
        markup_put(html, "dd", figures[i][1]);
        markup_close(html, "div");
    }
    markup_close(html, "dl");
    if (manifest->base.name)
        markup_callout(html, TONE_PLAIN,
                       msg_format(html->arena,
                                  "This bundle is an update. It installs only over %s (serial "
                                  "number %ju). The page describes the environment after the "
                                  "update.",
                                  manifest->base.name, (uintmax_t)manifest->base.serial));
    markup_close(html, "header");
}

/* The summary comes first on the page, but only the sections know what it says. */
static void add_sections(Markup *html, const ReportFacts *facts) {
    AUTO(buf_free) Buf later = {0};
    Markup body = {html->arena, &later};
    markup_open(html, "nav");
    markup_say(html, "h2", N_("Summary"));
    markup_open(html, "ul");
    for (size_t i = 0; i < COUNT(sections); i++) {
        markup_open(&body, str_format(html->arena, "section id=%s", sections[i].id));
        markup_say(&body, "h2", sections[i].title);
        Gist gist = sections[i].write(&body, facts);
        markup_close(&body, "section");
        markup_open(html, markup_toned(html, "li", gist.tone));
        markup_say(html, str_format(html->arena, "a href=\"#%s\"", sections[i].id),
                   sections[i].title);
        markup_say(html, "p", gist.message);
        markup_close(html, "li");
    }
    buf_add_text(html->out, "</ul></nav>\n<main>\n");
    buf_add(html->out, buf_str(&later));
    markup_close(html, "main");
}

/* A compact update does not record which packages it lacks. */
static LockedPackages brought_by(Arena *arena, const Manifest *manifest, const Lock *lock) {
    const TextList *members = &manifest->base.members;
    Map left_out = {0};
    LockedPackages brought = {0};
    for (size_t i = 0; !manifest->is_compact && i < members->len; i++)
        map_put(arena, &left_out, str_from(members->items[i]), &left_out);
    for (size_t i = 0; i < lock->packages.len; i++) {
        VEC_PUSH(arena, &brought, lock->packages.items[i]);
        if (map_get(&left_out, str_from(package_member(arena, &brought.items[i]))))
            brought.items[i].size = 0;
    }
    return packages_summary(arena, &brought);
}

bool report_write(const ReportSubject *subject, Buf *out, Err *err) {
    AUTO(arena_free) Arena arena = {0};
    Markup html = {&arena, out};
    ReportFacts facts = {.subject = subject,
                         .manifest = &subject->bundle->manifest,
                         .rows = packages_summary(&arena, &subject->lock->packages),
                         .brought = brought_by(&arena, &subject->bundle->manifest, subject->lock)};
    if (!cards_load(&arena, NULL, &facts.cards, err))
        return false;
    add_head(&html, facts.manifest);
    add_title(&html, &facts);
    add_sections(&html, &facts);
    markup_put(&html, "footer",
               msg_localize(&arena,
                            "gapcrate %s wrote this page. The page is not signed, so anyone can "
                            "change it. If someone sent it to you, make your own from the bundle.",
                            GAPCRATE_VERSION));
    add_asset(&html, "script", embedded_report_js);
    buf_add_text(out, "</body>\n</html>\n");
    return true;
}

/* Private to report: the parts of the page, and what they share. */
#pragma once

#include "core/catalog/cards.h"
#include "unpack/report/markup.h"
#include "unpack/report/report.h"

typedef struct {
    const ReportSubject *subject;
    const Manifest *manifest;

    LockedPackages rows;    /* one for each package, folder or model */
    LockedPackages brought; /* the same, with the sizes of only what this bundle brings */
    CardTable cards;
} ReportFacts;

/* What a section comes to, for the top of the page. */
typedef struct {
    Tone tone;
    const char *message;
} Gist;

/* For a section that has nothing to list: the same sentence is its text and its gist. */
static inline Gist report_nothing(Markup *html, const char *message) {
    markup_say(html, "p", message);
    return (Gist){TONE_PLAIN, message};
}

/* Each writes what is under its heading. */
Gist report_signers(Markup *html, const ReportFacts *facts);
Gist report_warnings(Markup *html, const ReportFacts *facts);
Gist report_scripts(Markup *html, const ReportFacts *facts);
Gist report_own_files(Markup *html, const ReportFacts *facts);
Gist report_models(Markup *html, const ReportFacts *facts);
Gist report_licenses(Markup *html, const ReportFacts *facts);
Gist report_machines(Markup *html, const ReportFacts *facts);
Gist report_space(Markup *html, const ReportFacts *facts);
Gist report_packages(Markup *html, const ReportFacts *facts);

/* The grid of cards against drivers, for a stack that has GPU needs. */
void report_gpu_grid(Markup *html, const ReportFacts *facts);

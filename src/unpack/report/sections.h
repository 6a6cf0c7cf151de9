/* Private to report: the parts of the page, and what they share. */
#pragma once

#include "core/catalog/cards.h"
#include "unpack/report/markup.h"
#include "unpack/report/report.h"

typedef struct {
    const ReportSubject *subject;
    const Manifest *manifest;
    const Lock *lock;
    LockedPackages rows; /* one for each package, folder or model */
    CardTable cards;
    Map left_out; /* the packages that an update lacks, unless it is compact */
} ReportFacts;

/* What a section comes to, for the top of the page. */
typedef struct {
    Tone tone;
    const char *message;
} Gist;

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
/* Like `rows`, with the sizes of only what this bundle brings. */
LockedPackages report_brought(Arena *arena, const ReportFacts *facts);

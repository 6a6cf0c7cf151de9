/* What the checks of the layers share. */
#pragma once

#include "unpack/doctor/report.h"
#include "unpack/doctor/smoke_test.h"
#include "unpack/host/probe.h"

#define FIX_REINSTALL                                                                              \
    N_("Install the bundle again into a new prefix; `gapcrate-unpack verify PREFIX` lists all "    \
       "that has changed.")

/* The shared libraries that were installed. */
typedef struct {
    TextList gpu_names;          /* the file names of CUDA's and cuDNN's */
    TextList missing, truncated; /* paths of those, in the prefix */
    TextList others_missing;
} InstalledFiles;

typedef struct {
    Arena *arena;
    const char *prefix;
    const Receipt *receipt;
    Stack stack; /* zero without a prefix */
    const OperatingSystem *system;
    const char *python; /* its path in the prefix */
    DoctorReport *report;
    LogCatalog logs;
    CardTable cards;
    Probe probe;
    InstalledFiles installed;
    SmokeTest smoke_test;
} CheckContext;

/* Adds a finding to a layer. One that is no worse than an earlier one becomes a detail. */
PRINTF_LIKE(5, 6)
void check_note(CheckContext *check, LayerId id, Health status, const char *fix, const char *format,
                ...);
void check_fact(CheckContext *check, LayerId id, const char *key, json_t *value);
/* Fails the layer, with the root cause that `log` shows, or else with `fix`. */
void check_fail_from_log(CheckContext *check, LayerId id, const char *summary, Str log,
                         const char *fix);
/* Fails the layer if that step of the trial failed, and says whether it did. */
bool check_step_failed(CheckContext *check, LayerId id, const char *step, const char *doing);

MUST_USE bool installed_read(CheckContext *check, const Manifest *manifest, Err *err);

void check_card(CheckContext *check);
void check_driver(CheckContext *check);
void check_python(CheckContext *check);
void check_libraries(CheckContext *check);
void check_versions(CheckContext *check);
void check_environment(CheckContext *check);
void check_framework(CheckContext *check);
void check_packages_import(CheckContext *check);
void check_computation(CheckContext *check);

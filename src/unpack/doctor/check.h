/* What the checks of the layers share. */
#pragma once

#include "unpack/doctor/report.h"
#include "unpack/doctor/smoke_test.h"
#include "unpack/host/probe.h"

#define FIX_REINSTALL                                                                              \
    "Install the bundle again into a new prefix; `gapcrate-unpack verify PREFIX` lists all that "  \
    "has changed."

/* The shared libraries that were installed. */
typedef struct {
    TextList gpu_names;          /* the file names of CUDA's and cuDNN's */
    TextList missing, truncated; /* paths of those, in the prefix */
    TextList others_missing;
} InstalledFiles;

typedef struct {
    Arena *arena;
    const char *prefix;
    Stack stack; /* zero without a prefix */
    bool windows;
    const char *python; /* its path in the prefix */
    Checkup *checkup;
    LogCatalog logs;
    CardTable cards;
    Probe probe;
    InstalledFiles installed;
    Trial trial;
} Exam;

/* Adds a finding to a layer. One that is no worse than an earlier one becomes a detail. */
PRINTF_LIKE(5, 6)
void exam_note(Exam *exam, LayerId id, Health status, const char *fix, const char *format, ...);
void exam_fact(Exam *exam, LayerId id, const char *key, json_t *value);
/* Fails the layer, with the root cause that `log` shows, or else with `fix`. */
void exam_fail_from_log(Exam *exam, LayerId id, const char *summary, Str log, const char *fix);
/* Fails the layer if that step of the trial failed, and says whether it did. */
bool exam_step_failed(Exam *exam, LayerId id, const char *step, const char *doing);

MUST_USE bool installed_read(Exam *exam, const Manifest *manifest, Err *err);

void check_card(Exam *exam);
void check_driver(Exam *exam);
void check_python(Exam *exam);
void check_libraries(Exam *exam);
void check_versions(Exam *exam);
void check_surroundings(Exam *exam);
void check_framework(Exam *exam);
void check_computation(Exam *exam);

/* Examines a machine and a prefix, layer by layer, from the card up to a computation. */
#pragma once

#include "unpack/doctor/explain.h"
#include "unpack/install/receipt.h"

typedef enum {
    LAYER_CARD,
    LAYER_DRIVER,
    LAYER_PYTHON,
    LAYER_LIBRARIES,
    LAYER_VERSIONS,
    LAYER_SURROUNDINGS,
    LAYER_FRAMEWORK,
    LAYER_CPU,
    LAYER_GPU,
    LAYER_PACKAGES,
    LAYER_COUNT,
} LayerId;

/* From best to worst. */
typedef enum { HEALTH_SKIPPED, HEALTH_OK, HEALTH_WARNING, HEALTH_FAILED, HEALTH_COUNT } Health;

extern const char *const layer_names[LAYER_COUNT];
extern const char *const health_names[HEALTH_COUNT];

typedef struct {
    Health status;
    const char *summary; /* the first of its worst findings */
    const char *fix;     /* for that finding; may be NULL */
    TextList details;
    json_t *facts;
} Layer;

typedef struct {
    const char *prefix; /* absolute; NULL to examine only card and driver */
    const Receipt *receipt;
    const json_t *newer; /* catalog sections */
    uint64_t seconds;    /* for the framework's trial */
} DoctorOptions;

typedef struct {
    Layer layers[LAYER_COUNT];
    size_t count;
    bool needs_gpu;
    LogFindings findings; /* in the framework's output */
} DoctorReport;

/* Succeeds whatever it finds; it fails only on a bad catalog or receipt, or after Ctrl-C. */
MUST_USE bool doctor_report_run(Arena *arena, const DoctorOptions *options, DoctorReport *out,
                                Err *err);
json_t *doctor_report_layers_to_json(const DoctorReport *report);

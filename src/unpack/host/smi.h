/* Reads what nvidia-smi prints, in any driver generation: the table, -L, -q, CSV and failures.
 * The files of /proc/driver/nvidia read the same way. Other lines, such as prompts, are skipped. */
#pragma once

#include "unpack/host/probe.h"

#define SMI_CARDS_MAX 256

typedef struct {
    uint64_t index;
    Card card; /* its capability is set only if the text gives it */
    uint64_t memory_mib;
} SmiCard;

/* NULL means that the text does not say. */
typedef struct {
    const char *platform, *driver, *max_cuda;
    const char *other_driver; /* a second version, so the text is of two machines */
    VEC(SmiCard) cards;       /* at most one past SMI_CARDS_MAX */
    GpuStatus failure;
    const char *complaint; /* the line that tells of the failure */
    bool wsl;
} SmiReport;

/* `text` has "\n" line ends. It may hold several outputs, whose cards are merged by index. */
SmiReport smi_read(Arena *arena, const CardTable *table, Str text);

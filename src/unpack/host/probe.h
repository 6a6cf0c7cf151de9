/* What a machine has: its platform, glibc, CPU features, driver and cards. */
#pragma once

#include "core/catalog/cards.h"
#include "core/model/target.h"
#include "unpack/host/system_cuda.h"

typedef enum {
    GPU_OK,
    GPU_NO_CARD,
    GPU_NO_DRIVER,     /* there is a card, or may be one, but no driver runs */
    GPU_MISMATCH,      /* the loaded driver and its libraries are of different versions */
    GPU_NO_ANSWER,     /* nvidia-smi hangs */
    GPU_FAILED,        /* nvidia-smi fails in another way */
    GPU_UNKNOWN_FIELD, /* only in pasted output: the query was too new for the driver */
} GpuStatus;

typedef struct {
    uint64_t memory_mib; /* zero if not known */
    bool recalled;       /* its capability comes from an unconfirmed row of the catalog */
} CardDetail;

typedef struct {
    Target target;
    VEC(CardDetail) details; /* one for each of the target's cards */
    GpuStatus status;
    const char *complaint; /* nvidia-smi's own words for a failure, or NULL */
    const char *max_cuda;  /* the newest CUDA that the driver supports in full, or NULL */
    bool max_cuda_printed; /* otherwise it is inferred from the driver's version */
    bool wsl;
    SystemCudas system_cudas;
} Probe;

/* Looks at this machine. A missing or broken GPU is a status; this fails only on a bad `newer`
 * catalog or setting, or after Ctrl-C. `*out` lives in `arena`. */
MUST_USE bool host_probe(Arena *arena, const json_t *newer, Probe *out, Err *err);
/* The same from nvidia-smi's output on another machine. Fails with ERR_INPUT on any other text. */
MUST_USE bool probe_from_smi(Arena *arena, const json_t *newer, Str text, Probe *out, Err *err);

/* What is wrong, as a clause, and what to do about it. Both are NULL for GPU_OK. */
const char *probe_problem(Arena *arena, const Probe *probe);
const char *probe_remedy(const Probe *probe);
/* What target_parse_probe reads. */
json_t *probe_to_json(const Probe *probe);
/* Looks for those that wheels expect of a desktop. */
MUST_USE bool probe_add_libraries(Arena *arena, const json_t *newer, Probe *probe, Err *err);

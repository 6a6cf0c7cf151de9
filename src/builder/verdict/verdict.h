/* Turns the stack that a user named into the packages that make it work on the target. */
#pragma once

#include "builder/model/request.h"
#include "builder/verdict/machine.h"
#include "core/catalog/catalog.h"

/* A later one outranks an earlier one. A refusal is an error. */
typedef enum { STATUS_OK, STATUS_REPAIRED, STATUS_UNKNOWN } Status;

/* As `plan --json` has it. */
const char *verdict_name(Status status, bool is_refused);

/* One way to meet a spec, and how it would fare. */
typedef struct {
    const Release *release;
    const Build *build; /* NULL for the CPU */
    const char *cuda;   /* the series that would be loaded */
    GpuNeeds gpu;
    Assessment assessment;
    bool platform_fits, python_fits, cuda_fits, glibc_fits;
    bool card_is_unlikely; /* it would be refused if all facts about it were confirmed */
    bool is_reachable;     /* the indexes give it with no more said */
} StackCandidate;

typedef struct {
    Status status;
    const char *title;         /* the framework's name; NULL if there is none */
    const char *project;       /* its project on the Python index */
    const char *version;       /* its series, or one release */
    const char *variant;       /* the local version that only PyTorch's own index has, or NULL */
    const char *other_variant; /* likewise, of a PyTorch that is not the first framework */
    const Pair *pair;          /* PyTorch's companions, or NULL */
    const char *python; /* the one that is taken unless another package rules it out, or NULL */
    const char *cuda;   /* the series that will be loaded, or NULL */
    const char *cudnn;  /* likewise */
    bool cuda_from_wheels, cuda_by_range;
    const char *extra; /* TensorFlow's that brings those wheels, or NULL */
    GpuNeeds gpu;
    TextList pythons;          /* the series that the framework has wheels for, oldest first */
    const char *glibc;         /* the oldest that the framework's wheels allow, or NULL */
    TextList pip, conda;       /* requirements */
    TextList preferred;        /* conda requirements to meet if possible */
    const char *ptxas_project; /* a wheel to add if the index has it, or NULL */
    VersionCaps caps;
    TextList libraries; /* the files that the framework opens by name */
    TextList notes;
    TextList warnings; /* not those about the target: see verdict_check_target */

    const StackCandidate *candidate; /* the one that was taken or refused; may be NULL */
    TextList other_stacks;           /* notes on stacks that would do as well */

    /* Set when the spec names a CUDA that the framework cannot load. */
    const CudaRelease *extra_cuda;
    const char *mismatch;
    TextList alternatives; /* specs, in quotes, that avoid it or a refusal */
} Verdict;

/* `strict` refuses what would otherwise be repaired. Fails with ERR_UNFIT, naming specs that work;
 * `out->alternatives` has them too. */
MUST_USE bool verdict_for(Arena *arena, const Catalog *catalog, const StackSpec *spec,
                          const Machine *machine, bool strict, Verdict *out, Err *err);
typedef VEC(StackSpec) StackSpecs;

/* The same for a stack with further frameworks. Each is judged, and they get one set of CUDA's
 * wheels. `*out` describes the first, and has the requirements, notes and needs of all. */
MUST_USE bool verdict_for_all(Arena *arena, const Catalog *catalog, const StackSpec *spec,
                              const StackSpecs *others, const Machine *machine, bool strict,
                              Verdict *out, Err *err);
/* Adds to `warnings` what is doubtful on the target, and fails with ERR_UNFIT on what is worse. */
MUST_USE bool verdict_check_target(Arena *arena, const Machine *machine, const GpuNeeds *needs,
                                   const char *cuda, TextList *warnings, Err *err);

/* What a review finds wrong with a lock, and the changes to the request that might put it right. */
#pragma once

#include "builder/model/request.h"
#include "core/model/lock.h"

/* Each adds to the request. None takes away what the user said, so a pin stays. */
typedef struct {
    RequestedPackages frameworks;    /* wheels to treat as if the user had named them */
    RequestedPackages wheels, conda; /* to add, with what they need */
    RequestedPackages constraints, conda_constraints;
    VersionCaps caps;
    TextList only_binary;
    TextList system_libraries; /* such as "libGL.so.1", to bring from conda if it has them */
    TextList gpu_packages;     /* those whose every release must have GPU code */
    const char *glibc;         /* the oldest to choose for, unless one is named */
    CudaFrom cuda_from;        /* likewise */
    bool takes_condas_pytorch;
    TextList notes;
} Amendments;

Amendments amendments_joined(Arena *arena, const Amendments *first, const Amendments *more);
/* Keeps to the releases of `package` before `version`, and says why in a note. */
Amendments amendments_for_older(Arena *arena, const LockedPackage *package, const char *version,
                                const char *why);
/* Chooses for the glibc that GPU builds mostly need. */
Amendments amendments_for_glibc(Arena *arena, const char *glibc, const char *for_what);

#define GPU_BUILDS_GLIBC "2.28"

/* What becomes of a finding if no remedy works. */
typedef enum {
    FINDING_QUIET,
    FINDING_WARNS,
    FINDING_WARNS_UNLESS_STRICT,
    FINDING_REFUSES
} FindingWeight;

typedef struct {
    FindingWeight weight;
    const char *text; /* what is wrong and what follows from it; it identifies the finding */
    const char *hint; /* what to type */
    /* If it is set, a remedy counts only if it gives another file of this package. */
    const char *subject;
    VEC(Amendments) remedies; /* best first */
} Finding;

typedef VEC(Finding) Findings;

/* Zero is a start. */
typedef struct {
    Map by_text, by_subject;
} RemedyLog;

/* The next remedy to try, and its finding; NULL if none is left. A package is changed five times at
 * most. */
const Amendments *remedies_next(Arena *arena, RemedyLog *log, const Findings *findings,
                                const Finding **finding);
/* Notes that the remedy gave no lock. False if `err` is of a kind that must end the run. */
MUST_USE bool remedies_note_failure(Arena *arena, RemedyLog *log, const Finding *finding,
                                    const Err *err);
/* Whether `after` has what the finding's remedy was for; if so, that is noted. */
bool remedies_take(Arena *arena, RemedyLog *log, const Finding *finding, const Lock *before,
                   const Lock *after);

/* Fails with ERR_UNFIT if any refuses. The others are added to `warnings`. */
MUST_USE bool findings_conclude(Arena *arena, const Findings *findings, const RemedyLog *log,
                                bool strict, TextList *warnings, Err *err);

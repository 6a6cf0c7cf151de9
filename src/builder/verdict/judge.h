/* Private to verdict: what the steps of a verdict share. */
#pragma once

#include "builder/verdict/verdict.h"

typedef struct {
    Arena *arena;
    const Catalog *catalog;
    const Family *family;
    const StackSpec *spec;
    const Machine *machine;
    bool strict;
    Verdict *verdict;
} VerdictContext;

typedef VEC(StackCandidate) StackCandidates;

static inline bool is_named(const char *version) { return version && version[0]; }

/* choice.c */

bool judge_wants_gpu(const VerdictContext *judge);
bool build_accepts_cudnn(const Build *build, const char *cudnn);
/* Every build of every release, oldest first, measured against `spec`. */
StackCandidates candidates_for(const VerdictContext *judge, const StackSpec *spec);
bool candidate_works(const StackCandidate *candidate);
/* Of those that the spec's version leaves open, the newest that fits most. NULL if there is none.
 */
const StackCandidate *candidates_best(const VerdictContext *judge,
                                      const StackCandidates *candidates);

/* advice.c */

/* In quotes, as it would be typed. */
const char *candidate_spec(const VerdictContext *judge, const StackCandidate *candidate);
/* The specs that work on the target and are nearest to `release`, keeping `cuda` if it is not NULL.
 */
void advise_nearest(const VerdictContext *judge, const Release *release, const char *cuda,
                    TextList *out);
/* Fails with ERR_UNFIT, saying what is wrong and which specs work. */
MUST_USE bool refuse_candidate(const VerdictContext *judge, const StackCandidate *candidate,
                               Err *err);
/* Names the newest stack that needs no warning, and a newer one on another index. */
void advise_others(const VerdictContext *judge, const StackCandidates *candidates,
                   const StackCandidate *chosen);

/* toolkit.c */

static inline bool toolkit_may_be_wheels(const StackSpec *spec) {
    return spec->cuda_from == CUDA_FROM_ANY || spec->cuda_from == CUDA_FROM_WHEELS;
}

/* For a stack that the catalog has no framework row for: just what was named. */
MUST_USE bool toolkit_take_as_named(const VerdictContext *judge, Err *err);
/* Where the spec names a CUDA that the candidate cannot load, asks for both. */
MUST_USE bool toolkit_add_extra(const VerdictContext *judge, const StackCandidate *chosen,
                                Err *err);
/* Asks for CUDA and cuDNN where the spec wants them from, unless the framework brings them. */
MUST_USE bool toolkit_supply(const VerdictContext *judge, const StackCandidate *chosen, Err *err);

/* requirements.c */

void require_tensorflow(const VerdictContext *judge, const Release *release, const char *extra,
                        const char *version);
void require_wheel_framework(const VerdictContext *judge, const StackCandidates *candidates,
                             const StackCandidate *chosen);

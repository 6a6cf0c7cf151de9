/* Private to resolve: the steps from a request to a lock. Each returns what the next one reads.
 *
 *   ResolveInputs -> Judgement -> EnvironmentProblem -> Solution -> Lock -> Findings
 *
 * If a finding has a remedy, all but the first are taken again with that. Last come the files. */
#pragma once

#include "builder/resolve/environment.h"
#include "builder/resolve/normalize_request.h"
#include "builder/resolve/resolve.h"
#include "builder/sources/nvidia/supply.h"
#include "builder/verdict/cuda_need.h"
#include "builder/verdict/verdict.h"

/* Repodata is large, and some requests need none. */
typedef struct {
    bool is_loaded;
    Channels channels;
} LazyChannels;

/* The user's `files`, as they were found. */
typedef struct {
    NvidiaFiles catalog; /* loaded only if it is needed */
    InputFiles files;
} AcquiredFiles;

typedef struct {
    Arena *arena;
    const ResolveOptions *options;
    const Request *request; /* with the amendments that a user could have made too */
    Amendments amendments;
    const BuilderContext *context;
    Target target; /* the request's, with its platform filled in */
    AcquiredFiles acquired;
    Catalog catalog;
    Machine machine;
    Finder *finder;
    LazyChannels *channels;
} ResolveInputs;

/* What the catalog makes of the request. */
typedef struct {
    RequestHints hints;
    NormalizedRequest normalized;
    Verdict verdict;
} Judgement;

typedef struct {
    Judgement judgement;
    Environment environment;
    const char *glibc; /* the oldest that the target may have, or NULL */
    TextList notes;
    bool got_cpu_unasked; /* an index gave PyTorch's CPU build in place of the usual one */
} Solution;

/* judge.c */

MUST_USE bool judge_request(const ResolveInputs *inputs, RequestHints hints, Judgement *out,
                            Err *err);

bool judge_is_cpu_only(const ResolveInputs *inputs, const char *project);
/* The target, without its card and driver if that framework's GPU code is not wanted. */
Machine judge_machine_for(const ResolveInputs *inputs, Framework framework);

/* amend.c */

/* `inputs` has the user's own request. */
ResolveInputs amend_inputs(const ResolveInputs *inputs, Amendments amendments);

/* problem.c */

/* All but the user's conda packages. It settles Python and the target's glibc. */
MUST_USE bool problem_state(const ResolveInputs *inputs, const Judgement *judgement,
                            EnvironmentProblem *out, TextList *notes, Err *err);
/* The series of Python that fits the requirements as they were written. */
MUST_USE bool problem_choose_python(const ResolveInputs *inputs,
                                    const NormalizedRequest *normalized, const char **out,
                                    Err *err);
void problem_add_from_stack(Arena *arena, RequestedPackages *requirements, const TextList *texts);
/* Adds the conda packages that an earlier lock had in the folder `into`, which may be NULL. */
void problem_prefer_kept(Arena *arena, const LockedPackages *kept, const char *into,
                         TextList *preferred);

/* solve.c */

MUST_USE bool solve_channels(const ResolveInputs *inputs, Channels **out, Err *err);
/* Judges and solves, more than once if the result has another framework than was expected. */
MUST_USE bool solve_request(const ResolveInputs *inputs, Solution *out, Err *err);

/* stack.c */

/* The lock, without a name or files. It gains any toolkit that the framework cannot load. */
MUST_USE bool stack_make_lock(const ResolveInputs *inputs, const Solution *solution, Lock *out,
                              Err *err);

/* bundled_cuda.c */

/* Fills in the CUDA that other packages than the stack's framework have brought. */
void bundled_cuda_describe(const ResolveInputs *inputs, Lock *lock);
/* "cpu", "gpu", or NULL for a wheel and for a conda build that says neither. */
const char *bundled_build_kind(const LockedPackage *package);
/* The catalog's framework that a conda package is a build of, or none. */
Framework bundled_conda_framework(const LockedPackage *package);

/* system_libraries.c */

/* Adds conda's packages of the libraries that the wheels expect of a desktop, where the channels
 * have some that fit. No other package changes. */
MUST_USE bool system_libraries_add(const ResolveInputs *inputs, Lock *lock, Err *err);

/* review_frameworks.c, review_conda.c and review_wheels.c: what can be known with no download. */

typedef struct {
    const ResolveInputs *inputs;
    const Solution *solution;
    Arena *arena;
    Lock *lock;
    bool names_gpu; /* the user named a card, a driver or a CUDA */
    Findings findings;
} LockReview;

/* It also adds to the stack what each further framework asks of the GPU. */
void review_frameworks(LockReview *review);
MUST_USE bool review_conda(LockReview *review, Err *err);
void review_wheels(LockReview *review);

/* attempts.c */

typedef struct {
    ResolveInputs inputs;
    Solution solution;
    Lock lock;
    Findings findings;
} Attempt;

/* `own` has the user's request, and `written` is that as it reads before any solving. */
MUST_USE bool solve_and_review(const ResolveInputs *own, const NormalizedRequest *written,
                               Attempt *best, Err *err);

/* input_files.c */

/* Brings the request's files into the cache, and finds out what each is. */
MUST_USE bool input_files_acquire(Arena *arena, const ResolveOptions *options, const Target *target,
                                  AcquiredFiles *out, Err *err);
/* The newest driver among them, or NULL. */
const char *input_files_driver(const ResolveInputs *inputs);
/* An installer among them says where CUDA comes from, and which, unless the request does. */
StackSpec input_files_complete_stack(const ResolveInputs *inputs, StackSpec stack);
/* Whether one of them is a cuDNN for that CUDA, which may be NULL. */
bool input_files_have_cudnn(const ResolveInputs *inputs, const char *cuda);

/* extra_files.c */

/* For `plan`, which reads no file: fails if the catalog lacks one of NVIDIA's that is needed. */
MUST_USE bool extra_files_preview(const ResolveInputs *inputs, const Judgement *judgement,
                                  TextList *notes, Err *err);
/* `lock` with the user's files, and with those of NVIDIA's that the stack needs. */
MUST_USE bool extra_files_add(const ResolveInputs *inputs, const Judgement *judgement, Lock lock,
                              Lock *out, Err *err);

/* Private to resolve: what the steps from a request to a lock share. */
#pragma once

#include "builder/resolve/environment.h"
#include "builder/resolve/normalize_request.h"
#include "builder/resolve/resolve.h"
#include "builder/sources/nvidia/supply.h"
#include "builder/verdict/verdict.h"

typedef struct {
    Arena *arena;
    const ResolveOptions *options;
    Catalog catalog;
    Machine machine;
    Finder *finder;
    RequestHints hints;
    NormalizedRequest normalized;
    Verdict verdict;
    Channels channels;
    bool has_channels;
    bool got_cpu_unasked;     /* an index gave PyTorch's CPU build in place of the usual one */
    NvidiaFiles nvidia_files; /* loaded only if files are named */
    InputFiles input_files;
    Lock *lock;
} Resolution;

/* problem.c */

/* All but the user's conda packages. It settles Python and the target's glibc. */
MUST_USE bool problem_state(Resolution *resolution, EnvironmentProblem *out, Err *err);
/* Sets the hint for Python, from the requirements as they were written. */
MUST_USE bool problem_choose_python(Resolution *resolution, Err *err);
void problem_add_from_stack(Arena *arena, RequestedPackages *requirements, const TextList *texts);
/* Adds the conda packages that an earlier lock had in the folder `into`, which may be NULL. */
void problem_prefer_kept(Arena *arena, const LockedPackages *kept, const char *into,
                         TextList *preferred);

/* stack.c */

/* The PyTorch or JAX among the pins, unless TensorFlow is the stack's framework. */
FoundFramework stack_find_framework(const Resolution *resolution, const LockedPackages *packages);

/* Fills in the lock's pins, stack and notes, adding any toolkit that the framework cannot load. */
MUST_USE bool stack_complete(Resolution *resolution, const Environment *environment, Err *err);

/* input_files.c */

FileFetcher file_fetcher_of(Resolution *resolution);
/* Brings the request's files into the cache, and finds out what each is. */
MUST_USE bool input_files_acquire(Resolution *resolution, Err *err);
/* The newest driver among them, or NULL. */
const char *input_files_driver(const Resolution *resolution);
/* An installer among them says where CUDA comes from, and which, unless the request does. */
void input_files_complete_stack(const Resolution *resolution, StackSpec *stack);
/* Whether one of them is a cuDNN for the verdict's CUDA. */
bool input_files_have_cudnn(const Resolution *resolution);

/* extra_files.c */

/* For `plan`, which reads no file: fails if the catalog lacks one of NVIDIA's that is needed. */
MUST_USE bool extra_files_preview(Resolution *resolution, Err *err);
/* Adds them, and those of NVIDIA's that the stack needs, to a lock that is otherwise complete. */
MUST_USE bool extra_files_add(Resolution *resolution, Err *err);

/* How wheels are asked for from source. wheelbuild answers, and is handed in from above because
 * it resolves and installs environments itself. */
#pragma once

#include "builder/sources/pypi/requirement.h"
#include "core/base/digest.h"

/* One of the three places is set. */
typedef struct {
    const char *label;   /* for messages */
    const char *archive; /* a path in the cache */
    Digest sha256;       /* of the archive */
    const char *folder;
    const char *repository; /* "git+URL", or "git+URL@REVISION" */
    const char *subdirectory;
    bool is_private; /* a folder, or a repository that needs a login */
    Python python;
    TextList tools; /* exact requirements to build with, where a lock has them */
} SourceTree;

typedef struct {
    const char *file, *path; /* its name, and its place in the cache */
    Digest sha256;
    uint64_t size;
    const char *glibc;      /* that its compiled code needs, or NULL */
    const char *repository; /* with the commit as its revision */
    TextList tools;
    bool lacks_compiled_parts; /* it would have had some, and does without */
    bool has_cuda_source;      /* which the wheel does not carry along, to compile when it runs */
} BuiltWheel;

typedef struct {
    /* Fails with ERR_UNFIT if the source gives no wheel for the target. `*out` lives as long as the
     * builder. */
    bool (*build)(void *self, const SourceTree *tree, BuiltWheel *out, Err *err);
    void *self;
} WheelBuilder;

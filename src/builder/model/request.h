/* What the user asked for, whichever form it came in. NULL and empty mean "not said". */
#pragma once

#include "core/model/extra_file.h"
#include "core/model/framework.h"
#include "core/model/target.h"

typedef enum { PROCESSOR_ANY, PROCESSOR_GPU, PROCESSOR_CPU } Processor;

typedef enum { CUDA_FROM_ANY, CUDA_FROM_CONDA, CUDA_FROM_WHEELS, CUDA_FROM_NVIDIA } CudaFrom;

/* Versions are dotted numbers, as short as the user gave them. */
typedef struct {
    Framework framework;
    const char *framework_version;
    TextList framework_series;    /* those that a range of versions leaves open */
    TextList framework_releases;  /* likewise, the exact ones that the catalog knows of */
    const char *preferred_series; /* the one to take if it fits as well as any */
    const char *cuda, *cudnn, *python;
    const char *withdrawn; /* why the project that was named cannot be had, or NULL */
    CudaFrom cuda_from;
    bool has_own_cudnn; /* the user's own archive stands in for conda's package */

    /* The rest is for PyTorch and JAX. */
    Processor processor;
    const char *label;   /* the build that the indexes give, such as "cu118" or "cuda12" */
    bool label_is_fixed; /* no other will do */

} StackSpec;

/* A requirement, and the place that it was written, for messages. */
typedef struct {
    const char *text, *origin;
    /* The URL or absolute path to take it from, in place of an index; it may hold a login. `text`
     * then lacks its name if only building can tell that. */
    const char *address;
    TextList hashes; /* in hex; if there are any, its file must have one of them */
    TextList links;  /* URLs of its files, as another tool's lock lists them */
    bool from_lock;  /* another tool's lock chose its files */
    bool alone;      /* its dependencies are listed already, or not wanted */
} RequestedPackage;

typedef VEC(RequestedPackage) RequestedPackages;

void requested_add_all(Arena *arena, RequestedPackages *requirements,
                       const RequestedPackages *more);
bool requested_is_nameless(const RequestedPackage *requested);

/* An item of `files`. */
typedef struct {
    const char *origin;
    const char *path, *url; /* one of the two; the URL may hold a login */
    const char *sha256, *md5;
    const char *to; /* tidy, but may end in a slash */
    uint64_t strip;
    bool unpack, carry;
    FolderPatterns patterns;
} RequestedFile;

typedef VEC(RequestedFile) RequestedFiles;

typedef struct {
    const char *index_url, *nvidia_url;
    TextList extra_index_urls, find_links, trusted_hosts, channels;
    TextList listed_channels; /* those of an explicit list's files */
    bool no_index;
    bool channels_from_conda_file; /* then conda's own settings add to them */
} Addresses;

/* How to choose among the releases that fit. */
typedef struct {
    uint64_t exclude_newer; /* seconds since 1970; zero for no limit */
    bool prereleases, no_build, prefer_binary, require_hashes, wheels_only, strict;
    TextList only_binary; /* projects that are not to be built */
} Policy;

typedef enum {
    CONDA_AS_WRITTEN,
    CONDA_ENVIRONMENT, /* from conda's own file, where "tensorflow" means the framework */
    CONDA_EXPORT,      /* the exact packages of another machine, which this target may lack */
    CONDA_EXPLICIT,    /* an export in which each package has its address */
} CondaForm;

typedef struct {
    const char *name;
    uint64_t serial;
    StackSpec stack;
    Target target;
    RequestedPackages pip, constraints, overrides, conda;
    RequestedPackages conditions; /* markers that the target must meet */
    RequestedFiles extra_files;
    TextList cuda_components;
    CondaForm conda_form;
    bool no_deps;
    Addresses addresses;
    Policy policy;
    TextList files;    /* every one that was read */
    TextList warnings; /* about the input; they name its lines, and so stay out of the lock */
} Request;

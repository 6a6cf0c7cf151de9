/* What the user asked for, whichever form it came in. NULL and empty mean "not said". */
#pragma once

#include "core/base/map.h"
#include "core/model/env.h"
#include "core/model/extra_file.h"
#include "core/model/framework.h"
#include "core/model/target.h"

typedef enum { PROCESSOR_ANY, PROCESSOR_GPU, PROCESSOR_CPU } Processor;

typedef enum { CUDA_FROM_ANY, CUDA_FROM_CONDA, CUDA_FROM_WHEELS, CUDA_FROM_NVIDIA } CudaFrom;

/* Versions are dotted numbers, as short as the user gave them. */
typedef struct {
    Framework framework;
    CudaFrom cuda_from;
    const char *framework_version;
    TextList framework_series;    /* those that a range of versions leaves open */
    TextList framework_releases;  /* likewise, the exact ones that the catalog knows of */
    const char *preferred_series; /* the one to take if it fits as well as any */
    const char *cuda, *cudnn, *python;
    const char *withdrawn; /* why the project that was named cannot be had, or NULL */
    /* Those that PyTorch brings, for TensorFlow to load too. */
    const char *shared_cuda, *shared_cudnn;
    bool has_own_cudnn; /* the user's own archive stands in for conda's package */

    /* The rest is for PyTorch and JAX. */
    bool label_is_fixed; /* no other will do */
    Processor processor;
    const char *label; /* the build that the indexes give, such as "cu118" or "cuda12" */
} StackSpec;

/* One bit for each row of `platforms`. */
typedef unsigned PlatformSet;

#define ALL_PLATFORMS ((1U << PLATFORM_COUNT) - 1)

PlatformSet platform_bit(const Platform *platform);

/* A requirement, and the place that it was written, for messages. */
typedef struct {
    const char *text, *origin;
    /* The URL or absolute path to take it from, in place of an index; it may hold a login. `text`
     * then lacks its name if only building can tell that. */
    const char *address;
    /* If there are any, its file must have one. Each is a SHA-256 in hex, or "ALGORITHM:HEX". */
    TextList hashes;
    TextList links;    /* URLs of its files, as another tool's lock lists them */
    bool from_lock;    /* another tool's lock chose its files */
    bool alone;        /* its dependencies are listed already, or not wanted */
    bool from_stack;   /* the catalog asks for it */
    const char *index; /* of one of `sources`: the only index that may supply the project */
    PlatformSet skipped_on;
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
    bool as_one_tar; /* a folder, as a lock has pinned it */
    FolderPatterns patterns;
} RequestedFile;

typedef VEC(RequestedFile) RequestedFiles;

/* An item of `models`. */
typedef struct {
    const char *origin, *name, *revision;
    FolderPatterns patterns;
} RequestedModel;

typedef VEC(RequestedModel) RequestedModels;

/* Which index supplies a project that several have. docs/reference/network.md describes each. */
typedef enum {
    INDEXES_GUARDED,
    INDEXES_FIRST,       /* uv's first-index */
    INDEXES_FIRST_MATCH, /* uv's unsafe-first-match */
    INDEXES_MERGED,      /* uv's unsafe-best-match */
} IndexStrategy;

/* conda's channel_priority. */
typedef enum {
    PRIORITY_UNSAID,
    PRIORITY_FLEXIBLE,
    PRIORITY_STRICT,
    PRIORITY_DISABLED
} ChannelPriority;

typedef struct {
    const char *index_url, *nvidia_url;
    TextList extra_index_urls, find_links, trusted_hosts, channels;
    TextList listed_channels;  /* those of an explicit list's files */
    TextList spec_channels;    /* those that only a package's own line names */
    TextList later_index_urls; /* Poetry's supplemental sources, which follow the main index */
    TextList flat_indexes;     /* those of all these that are one page of links */
    TextList login_urls;       /* a project's indexes, only for the logins in them */
    TextList pinned_indexes;   /* those that supply only the projects whose source names them */
    Map origin_by_index;       /* the place that named each */
    IndexStrategy strategy;
    ChannelPriority channel_priority;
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

/* The optional parts of a project that are wanted, and whether any input had a use for them. */
typedef struct {
    TextList extras, groups; /* normalised */
    const char *environment; /* pixi's */
    bool took_extras, took_groups, took_environment;
    bool omits_project; /* its own wheel */
} OptionalParts;

/* A file that is only for some platforms. */
typedef struct {
    const char *label;
    TextList names;
    const char *remedy; /* how to add one */
} PlatformLimit;

typedef struct {
    const char *name;
    uint64_t serial;
    StackSpec stack;
    Target target;
    RequestedPackages pip, constraints, overrides, conda;
    RequestedPackages conditions; /* markers that the target must meet */
    /* Where to take a project from, should anything need it: each has an address or an index. */
    RequestedPackages sources;
    RequestedPackages conda_constraints;
    VEC(PlatformLimit) platform_limits;
    OptionalParts parts;
    /* What a project says of the machine. The recipe's keys and the options outrank them. */
    const char *project_python, *project_glibc, *project_cuda;
    bool is_managed;      /* by a tool that reads neither pip's settings nor conda's */
    bool conda_is_locked; /* so no nearest package may stand in for one */
    EnvVariables env, build_env;
    RequestedFiles extra_files;
    RequestedModels models;
    TextList cuda_components;
    TextList cpu_only; /* the packages whose GPU code is not wanted; normalised */
    CondaForm conda_form;
    bool no_deps;
    Addresses addresses;
    Policy policy;
    TextList files;    /* every one that was read */
    TextList statuses; /* which files and settings were used, where that is not plain */
    TextList warnings; /* about the input; they name its lines, and so stay out of the lock */
} Request;

/* A lock pins every file by name, size and hash. It holds no index address, no local path and no
 * credential. */
#pragma once

#include "core/model/env.h"
#include "core/model/features.h"
#include "core/model/package.h"
#include "core/model/target.h"

/* Where in the prefix a stack's `extra_cuda` goes, or else NVIDIA's toolkit. */
#define EXTRA_CUDA_FOLDER "cuda"

typedef VEC(LockedPackage) LockedPackages;

/* What the environment amounts to. Each version may be NULL. */
typedef struct {
    const char *framework, *python;
    const char *cuda, *cudnn; /* those that the framework loads */
    const char *extra_cuda;   /* a toolkit that was asked for, but that the framework cannot load */
    const char *host_cuda;    /* what the framework loads, where the target must supply it */
    TextList libraries;       /* file names to open before any of `modules` is imported */
    TextList modules;
    GpuNeeds gpu;
} Stack;

typedef struct {
    TextList features; /* what a reader must understand */
    const char *name;
    uint64_t serial;
    Target target;
    Stack stack;
    EnvVariables env;
    TextList requested; /* the packages that were asked for, and not only needed */
    TextList cpu_only;  /* those whose GPU code is not wanted */
    TextList notes, warnings;
    HubModels models;        /* each of their files is among the packages */
    LockedPackages packages; /* in order of installation: of two that own a path, the later wins */
} Lock;

/* The package of that name in the main environment, or NULL. */
const LockedPackage *packages_find(const LockedPackages *packages, const char *name);
/* The bytes to download; a file pinned twice counts once. */
uint64_t packages_size(const LockedPackages *packages);
/* The first pin that has the same file as the one at `index`, which may be that one. */
size_t packages_first_with_file(const LockedPackages *packages, size_t index);

/* How many pins after the one at `index` are parts of its folder. */
size_t packages_count_parts(const LockedPackages *packages, size_t index);
/* With one row for a whole folder or model, which has the size of all its files. */
LockedPackages packages_summary(Arena *arena, const LockedPackages *packages);

/* The newest driver that the pins carry an installer of its own for, or NULL. */
const char *packages_driver(const LockedPackages *packages);

/* Whether the stack has CUDA, or is for a named card or driver and has GPU code. */
bool stack_expects_gpu(const Stack *stack, const Target *target);
/* "tensorflow-gpu 2.0.4, Python 3.7.12, CUDA 10.0, cuDNN 7.6.5.32"; may be empty. */
const char *stack_summary(Arena *arena, const Stack *stack);
json_t *stack_to_json(const Stack *stack);
Stack stack_from_json(Fields *fields, const json_t *object);

/* Whether `name` can start a file's name on Linux and Windows. */
bool lock_name_valid(const char *name);
/* Whether Python comes from the target. `stack.python` is then the oldest of its series that will
 * do. */
bool lock_is_wheels_only(const Lock *lock);
json_t *lock_to_json(const Lock *lock);
/* `*out` lives in `arena`. Fails with ERR_INPUT, naming the field at fault. */
MUST_USE bool lock_parse(Arena *arena, Str text, Lock *out, Err *err);

/* recipes/catalog/system.json: what a target has without a bundle, and what a bundle cannot do
 * without. Names and paths are patterns, in which "*" stands for any text. */
#pragma once

#include "core/base/glob.h"
#include "core/model/json.h"
#include "core/model/platform.h"

#define CPU_LEVEL_MAX 4

/* The files that Python or a framework cannot start without. */
typedef struct {
    TextList packages, files;
    const char *since;           /* the first version that it holds for; may be NULL */
    TextList opens;              /* libraries that it asks for by name, to use the GPU */
    TextList wheel_cpu_features; /* conda's builds do without them */
} Core;

typedef struct {
    const char *library;
    TextList parts; /* exact names, which it opens */
} SplitLibrary;

typedef struct {
    const char *path; /* under XLA's data folder */
    TextList from;    /* where packages have it, best first */
} XlaFile;

/* Libraries that wheels expect of a desktop, and that a bare server may lack. */
typedef struct {
    TextList names;
    TextList conda;   /* the package that has them, under each name that it has had */
    bool is_common;   /* even a bare server has them */
    bool is_optional; /* most that import them work without, so a target need not have them */
} SystemLibrary;

typedef struct {
    const Platform *platform;
    TextList base, driver;     /* on every target */
    TextList python, cuda;     /* on a target that supplies these */
    TextList optional;         /* libraries that only plug-ins need */
    TextList unsearched_paths; /* files that the loader must never get */
    TextList optional_paths;   /* files that need not load */
    TextList used_paths;       /* those of them that must, all the same */
    TextList companions;       /* libraries that a framework opens if the user has brought them */
    VEC(SystemLibrary) system_libraries;
    VEC(Core) cores;
    VEC(SplitLibrary) split_libraries;
    VEC(XlaFile) xla_files;
    const char *level_package;                  /* conda's, whose version is an x86-64 level */
    TextList level_features[CPU_LEVEL_MAX + 1]; /* what each level adds */
} SystemFacts;

/* The facts for one platform. `*out` lives in `arena`. Fails with ERR_INPUT. */
MUST_USE bool system_load(Arena *arena, const json_t *newer, const char *platform, SystemFacts *out,
                          Err *err);
/* The row for a library's name, or NULL. */
const SystemLibrary *system_library_named(const SystemFacts *facts, const char *name);

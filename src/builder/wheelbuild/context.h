/* Private to wheelbuild: its state, and the steps of a build. */
#pragma once

#include "builder/wheelbuild/wheelbuild.h"
#include "core/base/map.h"
#include "core/os/child.h"
#include "unpack/host/python.h"

typedef struct {
    Arena *arena;
    WheelBuilder builder;
    Console *console;
    BuilderContext context; /* with a quiet console */
    bool prefers_own_python;
    TextList variables; /* "NAME=VALUE", sorted */
    const char *folder; /* NULL until it is needed */
    size_t folders_made, depth;
    Map python_by_series, env_by_requirements;
} WheelBuildContext;

/* build_env.c */

/* A venv that holds a build's requirements. */
typedef struct {
    const char *folder;
    TextList packages;
} BuildEnv;

/* The platform of this machine. */
const Platform *build_host(void);
/* A path in the work folder that nothing has yet. */
MUST_USE bool build_folder_new(WheelBuildContext *builder, const char **out, Err *err);
MUST_USE bool build_python_for(WheelBuildContext *builder, const char *series,
                               const HostPython **out, Err *err);
MUST_USE bool build_env_for(WheelBuildContext *builder, const HostPython *python,
                            const TextList *requirements, const BuildEnv **out, Err *err);

/* variables.c */

/* Those of ours that build tools read, and over them the `named` ones. */
TextList build_variables(Arena *arena, const EnvVariables *named);

/* git.c */

/* `*pinned` is `repository` with the commit as its revision. */
MUST_USE bool git_check_out(Arena *arena, const char *repository, const char *folder,
                            const char **pinned, Err *err);

/* job.c */

typedef struct {
    const SourceTree *tree;
    const char *source; /* an archive, or a folder to copy */
    bool may_compile;
    /* Results: */
    bool wanted_compiler, has_cuda_source;
    const char *wheel; /* its path */
    TextList tools;
    Str log;
} BuildJob;

/* Fails with ERR_UNFIT if the package's build does. */
MUST_USE bool build_job_run(WheelBuildContext *builder, BuildJob *job, Err *err);

/* audit.c */

/* Fails with ERR_UNFIT unless the wheel, whose members are stored, runs on the target. `*glibc` is
 * the oldest that it needs, or NULL. */
MUST_USE bool wheel_audit(Arena *arena, const char *wheel, const Python *target, const char **glibc,
                          Err *err);

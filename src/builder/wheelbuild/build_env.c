#include "builder/assemble/assemble.h"
#include "builder/resolve/resolve.h"
#include "builder/signing/secret_key.h"
#include "builder/wheelbuild/context.h"
#include "core/base/dotted.h"
#include "core/base/path.h"
#include "core/os/machine.h"
#include "core/os/process.h"
#include "unpack/install/install.h"

const Platform *build_host(void) {
    AUTO(arena_free) Arena scratch = {0};
    return platform_named(os_platform(&scratch));
}

bool build_folder_new(WheelBuildContext *builder, const char **out, Err *err) {
    Arena *arena = builder->arena;
    if (!builder->folder &&
        !cache_work_folder(&builder->context.cache, arena, &builder->folder, err))
        return false;
    *out = str_format(arena, "%s/%zu", builder->folder, ++builder->folders_made);
    return true;
}

/* An environment for this machine is made as any other is, by way of a bundle. */
static bool make_environment(WheelBuildContext *builder, Request *request, const HostPython *python,
                             BuildEnv *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(os_temp_discard) OsTemp file = {0};
    AUTO(secret_key_wipe) SecretKey key = secret_key_new();
    Str no_unpacker = STR("");
    Source nothing = source_over(&no_unpacker);
    Lock lock;
    Survey survey;
    Bundle bundle;
    const char *path = NULL;
    BuildOptions options = {.lock = &lock,
                            .context = &builder->context,
                            .key = &key,
                            .programs = {.unpacker = nothing, .launchers = {nothing, nothing}}};
    request->name = "build";
    request->target.platform = build_host()->name;
    request->target.glibc = os_libc(&scratch).glibc;
    if (!build_folder_new(builder, &path, err) || !build_folder_new(builder, &out->folder, err) ||
        !resolve_lock(&scratch,
                      &(ResolveOptions){.request = request,
                                        .context = &builder->context,
                                        .builder = &builder->builder},
                      &lock, err) ||
        !os_temp_open(&file, path, OS_MODE_PLAIN, err) ||
        !survey_lock(&scratch, &options, &survey, err) ||
        !assemble_bundle(&scratch, &options, &survey, os_file_writer(&file.file), err) ||
        !os_temp_commit(&file, err) ||
        !bundle_open(&scratch, path, &(Trust){.policy = TRUST_OPTIONAL}, &bundle, err) ||
        !install_bundle(&bundle, out->folder, &(InstallRequest){.python = python}, err))
        return false;
    for (size_t i = 0; i < lock.packages.len; i++)
        list_add(builder->arena, &out->packages,
                 str_format(builder->arena, "%s==%s", lock.packages.items[i].name,
                            lock.packages.items[i].version));
    return true;
}

static bool find_own_python(Arena *arena, const char *series, HostPython *out) {
    const char *names[] = {str_format(arena, "python%s", series),
                           os_is_windows() ? "python" : "python3"};
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *path = os_find_program(arena, names[i]);
        Err unfit;
        if (path && host_python(arena, path, series, out, &unfit))
            return true;
    }
    return false;
}

bool build_python_for(WheelBuildContext *builder, const char *series, const HostPython **out,
                      Err *err) {
    Arena *arena = builder->arena;
    HostPython *python = ARENA_NEW(arena, HostPython, 1);
    BuildEnv condas = {0};
    *out = map_get(&builder->python_by_series, str_from(series));
    if (*out)
        return true;
    bool found =
        (builder->prefers_own_python && find_own_python(arena, series, python)) ||
        (make_environment(builder, &(Request){.stack.python = series}, NULL, &condas, err) &&
         host_python(arena,
                     path_join(arena, condas.folder, build_host()->system->conda_paths.python),
                     series, python, err)) ||
        (err->kind != ERR_OTHER && !builder->prefers_own_python &&
         find_own_python(arena, series, python));
    if (!found)
        return err_wrap(err, "getting a Python %s to build with", series);
    map_put(arena, &builder->python_by_series, str_from(series), python);
    *out = python;
    return true;
}

bool build_env_for(WheelBuildContext *builder, const HostPython *python,
                   const TextList *requirements, const BuildEnv **out, Err *err) {
    Arena *arena = builder->arena;
    Str key = str_from(
        str_format(arena, "%s\n%s", python->version, list_join(arena, requirements, "\n")));
    Request request = {.stack.python = python->version,
                       .policy = {.wheels_only = true, .prefer_binary = true}};
    BuildEnv *build_env = ARENA_NEW(arena, BuildEnv, 1);
    *out = map_get(&builder->env_by_requirements, key);
    if (*out)
        return true;
    for (size_t i = 0; i < requirements->len; i++)
        VEC_PUSH(arena, &request.pip,
                 (RequestedPackage){.text = requirements->items[i], .origin = N_("its build")});
    if (!make_environment(builder, &request, python, build_env, err)) {
        err->kind = err->kind == ERR_INPUT ? ERR_UNFIT : err->kind;
        return err_wrap(err, "getting its build requirements");
    }
    map_put(arena, &builder->env_by_requirements, key, build_env);
    *out = build_env;
    return true;
}

#include "builder/assemble/assemble.h"
#include "builder/resolve/resolve.h"
#include "builder/signing/secret_key.h"
#include "builder/wheelbuild/context.h"
#include "core/base/dotted.h"
#include "core/base/path.h"
#include "core/os/machine.h"
#include "unpack/install/install.h"

bool bench_new_path(Bench *bench, const char **out, Err *err) {
    Arena *arena = bench->arena;
    if (!bench->folder && !cache_work_folder(&bench->network.cache, arena, &bench->folder, err))
        return false;
    *out = str_format(arena, "%s/%zu", bench->folder, ++bench->folders_made);
    return true;
}

/* An environment for this machine is made as any other is, by way of a bundle. */
static bool make_environment(Bench *bench, Request *request, const HostPython *python, Toolbox *out,
                             Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(os_temp_discard) OsTemp file = {0};
    AUTO(secret_key_wipe) SecretKey key = secret_key_new();
    Str no_unpacker = STR("");
    Lock lock;
    Manifest manifest;
    Bundle bundle;
    const char *path = NULL;
    BuildOrder order = {&lock, &bench->network, .key = &key,
                        .programs.unpacker = source_over(&no_unpacker)};
    request->name = "build";
    request->target.glibc = os_libc(&scratch).glibc;
    if (!bench_new_path(bench, &path, err) || !bench_new_path(bench, &out->folder, err) ||
        !compile_resolve(&scratch, &(ResolveOrder){request, &bench->network, &bench->builder},
                         &lock, err) ||
        !os_temp_open(&file, path, OS_MODE_PLAIN, err) ||
        !compile_build(&scratch, &order, os_file_canvas(&file.file), &manifest, err) ||
        !os_temp_commit(&file, err) ||
        !bundle_open(&scratch, path, &(Trust){.policy = TRUST_OPTIONAL}, &bundle, err) ||
        !install_bundle(&bundle, out->folder, python, err))
        return false;
    for (size_t i = 0; i < lock.pins.len; i++)
        list_add(bench->arena, &out->pins,
                 str_format(bench->arena, "%s==%s", lock.pins.items[i].name,
                            lock.pins.items[i].version));
    return true;
}

static bool find_own_python(Arena *arena, const char *series, HostPython *out) {
    const char *names[] = {str_format(arena, "python%s", series), "python3"};
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *path = os_find_program(arena, names[i]);
        Err unfit;
        if (path && host_python(arena, path, series, out, &unfit))
            return true;
    }
    return false;
}

bool bench_python(Bench *bench, const char *series, const HostPython **out, Err *err) {
    Arena *arena = bench->arena;
    HostPython *python = ARENA_NEW(arena, HostPython, 1);
    Toolbox condas = {0};
    *out = map_get(&bench->python_by_series, str_from(series));
    if (*out)
        return true;
    bool found =
        (bench->prefers_own_python && find_own_python(arena, series, python)) ||
        (make_environment(bench, &(Request){.stack.python = series}, NULL, &condas, err) &&
         host_python(arena, path_join(arena, condas.folder, "bin/python"), series, python, err)) ||
        (err->kind != ERR_OTHER && !bench->prefers_own_python &&
         find_own_python(arena, series, python));
    if (!found)
        return err_wrap(err, "getting a Python %s to build with", series);
    map_put(arena, &bench->python_by_series, str_from(series), python);
    *out = python;
    return true;
}

bool bench_toolbox(Bench *bench, const HostPython *python, const TextList *requirements,
                   const Toolbox **out, Err *err) {
    Arena *arena = bench->arena;
    Str key = str_from(
        str_format(arena, "%s\n%s", python->version, list_join(arena, requirements, "\n")));
    Request request = {.stack.python = python->version,
                       .policy = {.wheels_only = true, .prefer_binary = true}};
    Toolbox *toolbox = ARENA_NEW(arena, Toolbox, 1);
    *out = map_get(&bench->toolbox_by_requirements, key);
    if (*out)
        return true;
    for (size_t i = 0; i < requirements->len; i++)
        VEC_PUSH(arena, &request.pip, (Want){requirements->items[i], "its build"});
    if (!make_environment(bench, &request, python, toolbox, err)) {
        err->kind = err->kind == ERR_INPUT ? ERR_UNFIT : err->kind;
        return err_wrap(err, "getting its build requirements");
    }
    map_put(arena, &bench->toolbox_by_requirements, key, toolbox);
    *out = toolbox;
    return true;
}

#include "unpack/host/system_cuda.h"

#include "core/base/path.h"
#include "core/catalog/system.h"
#include "core/model/plan.h"
#include "core/model/target.h"
#include "core/os/dir.h"
#include "core/os/process.h"

SystemCudas system_cudas_find(Arena *arena, const char *variable, const TextList *patterns) {
    TextList folders = os_folder_list(arena, variable), seen = {0};
    SystemCudas system_cudas = {0};
    for (size_t i = 0; i < folders.len; i++) {
        const char *folder = os_absolute_path(arena, folders.items[i]);
        TextList names = {0};
        Err unreadable;
        if (list_has(&seen, folder) || !os_list_dir(arena, folder, &names, &unreadable))
            continue;
        list_add(arena, &seen, folder);
        for (size_t k = 0; k < names.len; k++) {
            if (patterns_match(patterns, names.items[k])) {
                VEC_PUSH(arena, &system_cudas, (SystemCuda){folder, names.items[k]});
                break;
            }
        }
    }
    return system_cudas;
}

static bool is_in_a_prefix(Arena *arena, const char *folder) {
    for (; strchr(folder, '/') && folder[1]; folder = path_parent(arena, folder))
        if (os_stat(path_join(arena, folder, RECEIPT_FOLDER)).kind == OS_DIRECTORY)
            return true;
    return false;
}

SystemCudas system_cudas_on_path(Arena *arena) {
    SystemCudas system_cudas = {0};
    if (!platform_named(os_platform(arena))->system->is_windows)
        return system_cudas;
    SystemCudas all = system_cudas_find(arena, "PATH", &LIST_OF("cudart64_*.dll", "cudnn64_*.dll"));
    /* Every desktop driver puts PhysX on PATH, with a runtime that no framework asks for. */
    for (size_t i = 0; i < all.len; i++)
        if (!str_has(str_from(all.items[i].folder), "/PhysX/") &&
            !is_in_a_prefix(arena, all.items[i].folder))
            VEC_PUSH(arena, &system_cudas, all.items[i]);
    return system_cudas;
}

const char *system_cuda_label(Arena *arena, SystemCuda system_cuda) {
    return msg_format(arena, "another CUDA: %s, with %s", system_cuda.folder, system_cuda.library);
}

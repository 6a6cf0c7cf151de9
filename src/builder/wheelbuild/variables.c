/* The variables of this machine that a source build may see. All others could hold a credential, or
 * make the wheel differ from one machine to the next. */
#include "builder/wheelbuild/context.h"
#include "core/base/glob.h"
#include "core/os/process.h"

/* Each is in its tool's documentation. */
static bool is_for_build_tools(const char *name) {
    return patterns_match(
        &LIST_OF("SETUPTOOLS_SCM_*", "VCS_VERSIONING_*", "PDM_BUILD_SCM_VERSION", "PBR_VERSION",
                 "POETRY_DYNAMIC_VERSIONING_*", "UV_DYNAMIC_VERSIONING_*", "HATCH_BUILD_HOOK*",
                 "HATCH_BUILD_NO_HOOKS", "SKBUILD_*", "CMAKE_ARGS", "CMAKE_GENERATOR",
                 "CMAKE_BUILD_PARALLEL_LEVEL", "MAX_JOBS", "MATURIN_PEP517_ARGS"),
        name);
}

TextList build_variables(Arena *arena, const EnvVariables *named) {
    TextList names = os_env_names(arena), lines = {0};
    EnvVariables variables = {0};
    for (size_t i = 0; i < names.len; i++)
        if (is_for_build_tools(names.items[i]) && os_env(names.items[i]))
            env_set(arena, &variables,
                    (EnvVariable){.name = names.items[i], .value = os_env(names.items[i])});
    for (size_t i = 0; i < named->len; i++)
        env_set(arena, &variables, named->items[i]);
    for (size_t i = 0; i < variables.len; i++)
        list_add(arena, &lines,
                 str_format(arena, "%s=%s", variables.items[i].name, variables.items[i].value));
    return lines;
}

/* pip.conf, .condarc and a newer catalog. The environment names the first two files. */
#include "harness.h"

#include "builder/config/conda_config.h"
#include "builder/config/pip_config.h"
#include "builder/sources/nvidia/toolkit_layout.h"
#include "core/catalog/cards.h"
#include "core/catalog/nvidia_files.h"
#include "core/catalog/system.h"
#include "unpack/doctor/log_catalog.h"

static void load_catalog(Arena *arena, const json_t *newer) {
    Err err = {0};
    const char *platform = PLATFORM_LINUX;
    if (json_object_get(newer, "gpus"))
        fuzz_explained(cards_load(arena, newer, &(CardTable){0}, &err), &err);
    else if (json_object_get(newer, "downloads"))
        fuzz_explained(nvidia_files_load(arena, newer, &(NvidiaFiles){0}, &err), &err);
    else if (json_object_get(newer, "logs"))
        fuzz_explained(logs_load(arena, newer, &(LogCatalog){0}, &err), &err);
    else if (json_object_get(newer, "system"))
        fuzz_explained(system_load(arena, newer, platform, &(SystemFacts){0}, &err), &err);
    else if (json_object_get(newer, "toolkit"))
        fuzz_explained(toolkit_layout_load(arena, newer, platform, &(ToolkitLayout){0}, &err),
                       &err);
    else
        fuzz_explained(catalog_load(arena, newer, platform, &(Catalog){0}, &err), &err);
}

void fuzz_one(Arena *arena, Str bytes) {
    PipConfig pip;
    CondaConfig conda;
    json_t *newer = NULL;
    Err err = {0};
    if (fuzz_explained(json_parse(arena, bytes, &newer, &err), &err)) {
        load_catalog(arena, newer);
        return;
    }
    fuzz_file("settings", bytes);
    if (fuzz_explained(pip_config_load(arena, &pip, &err), &err))
        pip_config_list(arena, &pip, "extra-index-url");
    if (fuzz_explained(conda_config_load(arena, &conda, &err), &err)) {
        conda_config_get(&conda, "channel_alias");
        conda_config_list(arena, &conda, "channels");
        conda_config_entry(&conda, "custom_channels", "conda-forge");
    }
}

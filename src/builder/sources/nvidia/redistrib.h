/* NVIDIA's redistrib manifests, which list a CUDA release's components. */
#pragma once

#include "builder/sources/nvidia/toolkit_layout.h"
#include "core/catalog/nvidia_files.h"

/* The components that the manifest at `url` has for a platform, without the driver's. Fails with
 * ERR_INPUT. */
MUST_USE bool redistrib_parse(Arena *arena, Str text, const char *url, const ToolkitLayout *layout,
                              NvidiaFiles *out, Err *err);
const NvidiaFile *redistrib_find(const NvidiaFiles *components, const char *name);
/* Adds to `chosen` the component that a user calls `typed`, such as "nvcc" or "cuda-nvcc", and
 * those that it needs. Fails with ERR_INPUT. */
MUST_USE bool redistrib_choose(Arena *arena, const NvidiaFiles *components,
                               const ToolkitLayout *layout, const char *typed, TextList *chosen,
                               Err *err);

/* recipes/catalog/toolkit.json: what is where in NVIDIA's installers. Paths are patterns, in which
 * "*" stands for any text. */
#pragma once

#include "core/model/json.h"
#include "core/model/platform.h"

typedef struct {
    const char *component;
    TextList others; /* each only where the release has it */
} ComponentNeeds;

/* The glibc that a toolkit or cuDNN may need, from the version `first` on. */
typedef struct {
    bool is_cudnn;
    const char *first, *glibc;
} GlibcStep;

typedef struct {
    const Platform *platform;
    VEC(GlibcStep) glibc_steps;
    TextList nested; /* an installer within the installer, which is all toolkit */
    TextList roots;  /* the folders that, merged, make the toolkit */
    TextList left_out_components, left_out_paths;
    TextList essentials; /* what every whole toolkit has */
    TextList runtime;    /* the components that a framework loads */
    const char *compiler;
    VEC(ComponentNeeds) needs;
} ToolkitLayout;

/* The facts for one platform. `*out` lives in `arena`. Fails with ERR_INPUT. */
MUST_USE bool toolkit_layout_load(Arena *arena, const json_t *newer, const char *platform,
                                  ToolkitLayout *out, Err *err);
/* NULL if any will do. Either version may be NULL. */
const char *toolkit_glibc(const ToolkitLayout *layout, const char *cuda, const char *cudnn);

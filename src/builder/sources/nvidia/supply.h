/* Chooses NVIDIA's files for a toolkit: those that the user holds, or else the catalog's. */
#pragma once

#include "builder/sources/files/acquire.h"
#include "builder/sources/nvidia/toolkit_layout.h"

typedef enum { CUDNN_IF_GIVEN, CUDNN_IF_KNOWN, CUDNN_REQUIRED } CudnnNeed;

/* One toolkit's place in the prefix. */
typedef struct {
    const char *cuda; /* the series */
    const char *to, *into;
    bool needs_toolkit;    /* otherwise conda brings that */
    bool serves_framework; /* whatever else it has, it must have the libraries that one loads */
    CudnnNeed cudnn_need;
    const char *cudnn;   /* the oldest that will do, of one major version; NULL for any */
    bool cudnn_is_named; /* no later series will do */
} ToolkitSlot;

typedef struct {
    FileFetcher fetcher;
    const ToolkitLayout *layout;
    const char *platform;
    TextList components;     /* as the user typed them */
    InputFiles *input_files; /* those that are taken stop being free, and downloads are added */
    TextList *notes;
} Supplier;

/* Whether a cuDNN is built for that CUDA, or may be. */
bool input_file_fits_cuda(const InputFile *cudnn, const char *cuda);
/* `*cudnn` is the version that it got, or NULL. Fails with ERR_UNFIT. */
MUST_USE bool supply_slot(const Supplier *supplier, const ToolkitSlot *slot, const char **cudnn,
                          Err *err);

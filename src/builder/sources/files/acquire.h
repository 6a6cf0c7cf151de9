/* Brings the files that a user names into the cache, and checks them. */
#pragma once

#include "builder/context.h"
#include "core/catalog/nvidia_files.h"

typedef struct {
    Arena *arena;
    const BuilderContext
        *context; /* NULL only to find out whether the catalog has what is needed */
    const NvidiaFiles *nvidia_files;
    LockedPackages kept; /* an earlier lock's */
} FileFetcher;

typedef struct {
    const RequestedFile *requested;
    const char *name;      /* as the user has it */
    const char *path;      /* in the cache */
    LockedPackage package; /* without its extra_file */
    ExtraFile extra_file;
    const char *platform;    /* that of one of NVIDIA's files */
    bool is_free;            /* the user has not said what to do with it, so the stack may use it */
    size_t secrets_left_out; /* of a folder */
    LockedPackages parts;    /* of a folder; each `to` starts from the folder */
} InputFile;

typedef VEC(InputFile) InputFiles;

/* Fails with ERR_INTEGRITY if it is not what its hashes or its name promise. */
MUST_USE bool acquire_requested(const FileFetcher *fetcher, const RequestedFile *requested,
                                InputFile *out, Err *err);
/* The earlier lock's pin of that file, or NULL. */
const LockedPackage *file_fetcher_kept(const FileFetcher *fetcher, const NvidiaFile *nvidia_file);
/* The pin for one of NVIDIA's files. It is downloaded only if its size or hash is not known. */
MUST_USE bool acquire_nvidia_file(const FileFetcher *fetcher, const NvidiaFile *nvidia_file,
                                  InputFile *out, Err *err);
/* The same, but it is always in the cache afterwards. */
MUST_USE bool download_nvidia_file(const FileFetcher *fetcher, const NvidiaFile *nvidia_file,
                                   InputFile *out, Err *err);

/* Makes it one of NVIDIA's files. */
void input_file_set_role(InputFile *input, const NvidiaFile *nvidia_file);
/* For one that has a role. */
const char *input_file_label(Arena *arena, const InputFile *input);
LockedPackage input_file_lock_entry(Arena *arena, const InputFile *input);
/* The pin of one of its parts, at its place in the prefix. */
LockedPackage input_file_part_entry(Arena *arena, const InputFile *input, size_t index);
/* For `Download.diagnose`. */
const char *diagnose_download(Arena *arena, Source file, uint64_t size);

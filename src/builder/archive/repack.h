/* Archives that the unpacker has no codec for: 7z, and zip files with unusual methods. */
#pragma once

#include "builder/archive/folder.h"
#include "builder/context.h"

typedef struct {
    const char *path; /* of the whole file */
    Source archive;   /* without any program before it */
} RepackSource;

/* The paths in it, as far as libarchive can list them. Decodes no content. */
TextList repack_list(Arena *arena, Source archive);
/* Writes the paths that `rule` keeps as a tar file, which is the same whether libarchive or a 7z
 * program did the decoding. */
MUST_USE bool repack_as_tar(const BuilderContext *context, RepackSource foreign, PathRule rule,
                            Sink out, Err *err);

/* Decodes bzip2 a few blocks at a time, so that idle workers can help with one large stream. */
#pragma once

#include "core/base/buf.h"

typedef struct Bzip2Blocks Bzip2Blocks;

typedef enum { BLOCKS_OUTPUT, BLOCKS_WANT_INPUT, BLOCKS_END, BLOCKS_DAMAGED } BlocksResult;

Bzip2Blocks *bzip2_blocks_new(void);
/* Takes `*input` when it needs more. `is_last` says that none follows that. `*out` is valid until
 * the next call. Several joined streams count as one. */
BlocksResult bzip2_blocks_next(Bzip2Blocks *blocks, Str *input, bool is_last, Str *out);
void bzip2_blocks_free(Bzip2Blocks *blocks);

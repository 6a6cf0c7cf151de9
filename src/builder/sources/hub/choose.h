/* Which of a repository's files go along. Many have the same weights in several formats. */
#pragma once

#include "builder/model/request.h"
#include "core/model/lock.h"

/* Moves the others from the model's `files` to its `left_out`, and says so in the lock's notes. The
 * lock's packages tell which formats can be loaded. */
MUST_USE bool model_choose_files(Arena *arena, const FolderPatterns *patterns, HubModel *model,
                                 Lock *lock, Err *err);

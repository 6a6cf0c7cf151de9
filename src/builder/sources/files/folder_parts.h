/* Pins a user's folder. One that is installed is pinned file by file, so that the cache and an
 * update hold only what has changed. */
#pragma once

#include "builder/sources/files/acquire.h"

/* The input's own pin is a tar file of all that its `parts` do not have. */
MUST_USE bool acquire_folder(const FileFetcher *fetcher, InputFile *input, Err *err);

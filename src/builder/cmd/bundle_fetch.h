/* Downloads a bundle, checking each frame as it arrives. */
#pragma once

#include "builder/http/http.h"
#include "core/bundle/reader.h"

typedef struct {
    Http *http;
    TextList urls; /* copies of one bundle, which may differ in their signatures */
    const char *path;
    const Trust *trust;
    Console *console;
} FetchOptions;

typedef struct {
    Manifest manifest;
    Signer signer;
    uint64_t size, received;
} Fetched;

/* The sound frames of an earlier try, or of a damaged copy at `path`, are not fetched again. */
MUST_USE bool bundle_fetch(Arena *arena, const FetchOptions *options, Fetched *out, Err *err);

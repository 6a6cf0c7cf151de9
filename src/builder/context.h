/* What every step of the builder works with. It is made once, and no step changes it. */
#pragma once

#include "builder/config/network.h"

typedef struct {
    Console *console;
    Cache cache;
    const char *scratch_folder;  /* for large temporary files */
    const json_t *newer_catalog; /* sections that replace the built-in ones; may be NULL */
    Network network;             /* empty if nothing may be sent */
} BuilderContext;

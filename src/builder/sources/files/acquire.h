/* Brings the files that a user names into the cache, and checks them. */
#pragma once

#include "builder/config/network.h"
#include "core/catalog/nvidia_files.h"

typedef struct {
    Arena *arena;
    const Network *network; /* NULL only to find out whether the catalog has what is needed */
    const Originals *originals;
    Pins kept; /* an earlier lock's */
} Bringer;

typedef struct {
    const FileWant *want;
    const char *name; /* as the user has it */
    const char *path; /* in the cache */
    Pin pin;          /* without its cargo */
    Cargo cargo;
    const char *platform;    /* that of one of NVIDIA's files */
    bool is_free;            /* the user has not said what to do with it, so the stack may use it */
    size_t secrets_left_out; /* of a folder */
} Given;

typedef VEC(Given) Givens;

/* Fails with ERR_INTEGRITY if it is not what its hashes or its name promise. */
MUST_USE bool bring_wanted(const Bringer *bringer, const FileWant *want, Given *out, Err *err);
/* The earlier lock's pin of that file, or NULL. */
const Pin *bringer_kept(const Bringer *bringer, const Original *original);
/* The pin for one of NVIDIA's files. It is downloaded only if its size or hash is not known. */
MUST_USE bool bring_original(const Bringer *bringer, const Original *original, Given *out,
                             Err *err);
/* The same, but it is always in the cache afterwards. */
MUST_USE bool bring_original_now(const Bringer *bringer, const Original *original, Given *out,
                                 Err *err);

/* Makes it one of NVIDIA's files. */
void given_set_role(Given *given, const Original *original);
/* For one that has a role. */
const char *given_label(Arena *arena, const Given *given);
Pin given_pin(Arena *arena, const Given *given);
/* For `Download.diagnose`. */
const char *cargo_diagnose(Arena *arena, Source file, uint64_t size);

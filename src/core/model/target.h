/* The machine that a bundle is for. NULL means not known. */
#pragma once

#include "core/model/gpu.h"
#include "core/model/platform.h"

/* One of several machines that a bundle must work on. */
typedef struct {
    const char *name; /* that of its probe's file */
    const char *glibc, *driver;
    Cards cards;
    TextList cpu_features;
} TargetMachine;

typedef struct {
    const char *platform, *glibc, *gpu, *driver;
    Cards cards;           /* from a probe, whose first is also `gpu` */
    TextList cpu_features; /* from a probe; empty if not known */
    TextList libraries;    /* from a probe: those of the catalog's system libraries that it has */
    /* Empty for one machine. The other fields then have what all of these have, and every card. */
    VEC(TargetMachine) machines;
} Target;

const Platform *target_platform(const Target *target);
const OperatingSystem *target_system(const Target *target);
/* Checks and sets the field called `key` from what a user typed. Fails with ERR_INPUT. */
MUST_USE bool target_set(Arena *arena, Target *target, const char *key, const char *value,
                         Err *err);
/* Takes each field that `over` knows. */
void target_override(Arena *arena, Target *target, const Target *over);
/* Counts on a driver that the bundle carries, where the target's is older. `carried` may be NULL.
 */
void target_upgrade_driver(Target *target, const char *carried);
/* Reads what `probe` writes. Fails with ERR_INPUT. */
MUST_USE bool target_parse_probe(Arena *arena, Str text, Target *out, Err *err);

json_t *target_to_json(const Target *target);
Target target_from_json(Fields *fields, const json_t *object);

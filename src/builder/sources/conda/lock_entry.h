/* From a chosen record to its entry in a lock. */
#pragma once

#include "builder/sources/conda/channels.h"
#include "core/model/lock.h"

/* Downloads the package only if the repodata lacks its size or SHA-256. */
MUST_USE bool conda_lock_entry(Arena *arena, const BuilderContext *context, const Record *record,
                               LockedPackage *out, Err *err);
/* Fills in what the pin takes from a repodata record or an index.json. */
void conda_describe_package(Arena *arena, const json_t *json, LockedPackage *package);
/* The oldest glibc that it runs on, or NULL. */
const char *record_glibc(Arena *arena, const Record *record);
/* Whether the package depends on Python, and so may hold Python packages. */
bool package_needs_python(const LockedPackage *package);
bool record_needs_python(const Record *record);
/* Whether it can be installed beside that Python, as far as its own record says. */
bool record_fits_python(const Record *record, const Record *python);

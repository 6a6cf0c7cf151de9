/* Packages by the licence that they state. */
#pragma once

#include "core/model/lock.h"

/* As much of a licence as a row of a table has room for. */
#define LICENSE_IN_BRIEF 70

typedef struct {
    const char *license; /* "" if none is stated */
    TextList names;
} LicenseGroup;

typedef VEC(LicenseGroup) LicenseGroups;

/* In the order of the licences' names. The result lives in `arena`. */
LicenseGroups license_groups(Arena *arena, const LockedPackages *packages);
/* Its first `most` characters, since some packages state the whole text. */
const char *license_start(Arena *arena, const char *license, size_t most);

/* An update, or a repair, may lack files of a package that pip has since replaced or removed. Such
 * a package cannot be put back whole, so all of it stays as pip left it. */
#pragma once

#include "unpack/install/inventory.h"

typedef struct {
    PathMap paths;     /* of the plan, that are not to be installed */
    TextList projects; /* whose paths those are */
} LeftToPip;

/* `unavailable` has the paths of `plan` whose bytes are nowhere to be had. */
MUST_USE bool pip_changes_find(Arena *arena, const Inventory *inventory, Source plan,
                               const PathMap *unavailable, LeftToPip *out, Err *err);

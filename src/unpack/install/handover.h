/* What becomes of the user's files and pip's packages when another tree takes a prefix's place. */
#pragma once

#include "unpack/install/inventory.h"

typedef struct {
    TreeEntries kept;      /* they have the same path in the next tree */
    TreeEntries set_aside; /* changed, in the way, or for another Python */
    TreeEntries dropped;   /* the bytecode and folders of the latter */
    TextList names;        /* of what is set aside, with one name for all of a package */
} Handover;

/* A file that two of pip's packages share can be both kept and set aside. */
Handover handover_decide(Arena *arena, const Inventory *inventory, const TreeIndex *next);

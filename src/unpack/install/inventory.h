/* All that is in an installed tree, and where each thing came from. No link is followed. */
#pragma once

#include "unpack/install/audit.h"
#include "unpack/install/tree_index.h"

typedef enum {
    ENTRY_INSTALLED, /* also the receipt, and bytecode that Python has cached in our folders */
    ENTRY_CHANGED,
    ENTRY_ADDED,
} EntryState;

typedef struct {
    const char *path;
    OsKind kind;
    EntryState state;
    bool is_from_pip;
} TreeEntry;

typedef VEC(TreeEntry *) TreeEntries;

/* A package that pip has added, upgraded, downgraded or installed again. */
typedef struct {
    const char *project;
    const char *label;     /* as its metadata folder has it: "numpy-1.19.5" */
    const char *metadata;  /* the path of its METADATA */
    bool replaces_bundled; /* the bundle has that project too */
    TreeEntries files;     /* without bytecode; they can be in any state */
} PipPackage;

typedef struct {
    const char *root;
    TreeIndex plan;
    TreeEntries entries; /* each folder before what it holds */
    PathMap by_path;
    VEC(PipPackage) pip_packages;
    Err obstacle; /* a mount point, or something unreadable: the tree cannot be moved or emptied */
} Inventory;

/* A file that `scope` leaves out never counts as changed. Without a receipt, all was added. */
MUST_USE bool inventory_take(Arena *arena, const char *root, const Receipt *receipt,
                             AuditScope scope, Inventory *out, Err *err);
/* Fails with the obstacle, if there is one. */
MUST_USE bool inventory_check(const Inventory *inventory, Err *err);
/* NULL if there is nothing at `path`. */
TreeEntry *inventory_find(const Inventory *inventory, const char *path);
/* The paths of all but folders. */
TextList entry_paths(Arena *arena, const TreeEntries *entries);

/* What the steps of one installation share. */
#pragma once

#include "core/codec/decoder.h"
#include "unpack/host/python.h"
#include "unpack/install/link_source.h"
#include "unpack/install/receipt.h"
#include "unpack/install/tree_index.h"

typedef struct {
    Bundle *bundle;
    const OsStage *stage;
    const char *prefix; /* the final place, which is what files are patched for */
    ReceiptLog *log;    /* NULL when restoring */
    PlanReader *plan;
    const PlanEntry *next;   /* the first entry not yet taken; NULL at the plan's end */
    const Map *old_hashes;   /* for an update: those in the receipt of the prefix */
    const PathMap *left_out; /* for an update: the paths that stay as pip left them */
    const Map *only; /* when restoring: the paths to write, and the identities of its files */
    const Map *old_script_effects; /* set with `old_hashes` */
    LinkSource *link_source;       /* may be NULL */
    bool is_flat;                  /* as install_flat says */
} InstallContext;

/* Where a path of the plan is in the stage. */
const char *install_staged_name(Arena *arena, const InstallContext *install, const char *path);

static inline bool install_wants(const InstallContext *install, const char *path) {
    return !install->only || map_get(install->only, str_from(path));
}

/* Carries out the rest of the plan, after its streams. */
MUST_USE bool install_generated(InstallContext *install, Err *err);
/* Whether the files of its stream need no hashing. It must then be drained. */
bool install_relies_on_checksum(const InstallContext *install, const Decoder *decoder);
/* `files` all have the same range of the decoder's stream, as hard links in an archive do. */
MUST_USE bool install_twins(const InstallContext *install, const PlanEntry *files, size_t count,
                            Decoder *decoder, Err *err);

/* Writes the files of every stream, on all cores, within the memory budget. */
MUST_USE bool install_streams(InstallContext *install, Err *err);
MUST_USE bool install_template(const InstallContext *install, const PlanEntry *entry, Err *err);
/* Makes the tree a venv of `python`. It comes last, since its link leads out of the prefix. */
MUST_USE bool install_venv(const InstallContext *install, const HostPython *python, Err *err);
/* The paths that it makes, which are in no plan. Empty for a bundle that brings its Python. */
TextList venv_files(Arena *arena, const Manifest *manifest);

/* The receipt in a prefix: the signed manifest, the plan, and the hashes of the files whose bytes
 * depend on the prefix. */
#pragma once

#include "core/bundle/member_reader.h"
#include "core/model/plan.h"
#include "core/os/dir.h"

#define HANDOVER_PATH RECEIPT_FOLDER "/handover"
#define SCRIPT_EFFECTS_PATH RECEIPT_FOLDER "/script-effects"

enum { PATHS_SHOWN = 5 };

/* How a prefix was installed. */
typedef struct {
    bool is_shared, is_compiled, runs_scripts;
    const char *python;    /* the target's own interpreter, or NULL */
    const char *link_from; /* may be NULL */
} InstallOptions;

/* Collects the hashes while installing. Safe from several threads. */
typedef struct {
    Arena arena;
    TextList paths;
    Map hashes; /* in hex, by path */
    OsMutex *mutex;
} ReceiptLog;

/* Writes the manifest, its signatures and the plan into the stage. */
MUST_USE bool receipt_begin(Arena *arena, Bundle *bundle, const OsStage *stage, ReceiptLog *log,
                            Err *err);
void receipt_note(ReceiptLog *log, const char *path, Digest blake2b);
/* Records where and how the tree was installed, and writes the log. */
MUST_USE bool receipt_finish(ReceiptLog *log, const OsStage *stage, const char *prefix,
                             const InstallOptions *options, Err *err);
void receipt_log_close(ReceiptLog *log);
/* The plan in the receipt under `root`, checked against the manifest. */
MUST_USE bool receipt_open_plan(Arena *arena, const char *root, const Manifest *manifest,
                                Source *out, Err *err);

typedef struct {
    Head head;
    Manifest manifest;
    const char *installed_at;
    Digest log_blake2b;
    InstallOptions options;
    Console *console; /* optional: where an audit shows its progress */
} Receipt;

/* Whether a path within the prefix is the folder of a receipt, or a file that one can have. */
bool receipt_has_path(const char *path);
bool receipt_exists(const char *prefix);
/* Fails with ERR_INPUT if `prefix` has no receipt, and ERR_INTEGRITY if that is damaged. */
MUST_USE bool receipt_load(Arena *arena, const char *prefix, Receipt *out, Err *err);
/* The same, even for a tree whose scripts have not ended. */
MUST_USE bool receipt_read(Arena *arena, const char *prefix, Receipt *out, Err *err);
/* Fails with ERR_UNFIT if the tree was moved or copied from where it was installed. */
MUST_USE bool receipt_check_place(const char *prefix, const Receipt *receipt, Err *err);
/* Fills `hashes` with a Digest for each path in the log. */
MUST_USE bool receipt_load_hashes(Arena *arena, const char *prefix, const Receipt *receipt,
                                  Map *hashes, Err *err);

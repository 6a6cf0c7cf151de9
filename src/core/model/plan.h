/* The plan: each file to install and where its bytes lie, one JSON object a line.
 * docs/reference/bundle-format.md defines each operation. */
#pragma once

#include "core/base/source.h"
#include "core/codec/stream.h"
#include "core/model/json.h"

/* The unpacker's own folder in a prefix, which no plan may touch. */
#define RECEIPT_FOLDER ".gapcrate"

typedef enum { PLAN_STREAM, PLAN_FILE, PLAN_TEMPLATE, PLAN_DIRECTORY, PLAN_SYMLINK } PlanOp;
typedef enum { PATCH_NONE, PATCH_TEXT, PATCH_BINARY, PATCH_SHEBANG, PATCH_LAUNCHER } PatchKind;

/* A plan has these in this order, so that no link exists while files are being written. */
typedef enum { SECTION_STREAMS, SECTION_GENERATED, SECTION_LINKS, SECTION_COUNT } PlanSection;

typedef struct {
    PatchKind kind;
    const char *placeholder; /* all but shebang */
    const char *folder;      /* the placeholder stands for this folder of the prefix; may be NULL */
    const char *interpreter; /* shebang */
} Patch;

typedef enum {
    PART_SHELL_PATH,
    PART_SHEBANG,
    PART_SHA256_HEX,
    PART_SHA256_BASE64,
    PART_SIZE,
    PART_TEXT,
} PartKind;

/* Literal text, or a hole about the path `text` in the prefix. */
typedef struct {
    PartKind kind;
    const char *text;
} Part;

typedef VEC(Part) Parts;

typedef struct {
    PlanOp op;
    Stream stream;               /* stream */
    const char *path;            /* all but stream */
    bool executable;             /* file, template */
    uint64_t offset, size;       /* file: in the decoded stream */
    uint64_t time;               /* file */
    Digest blake2b;              /* file: before patching */
    Patch patch;                 /* file */
    const struct Binary *binary; /* file: what planning learnt of it, or NULL; never written */
    Parts parts;                 /* template */
    const char *target;          /* symlink */
} PlanEntry;

typedef VEC(PlanEntry) PlanEntries;

PlanSection plan_section(PlanOp op);
/* Whether the installed bytes are known only once the prefix is. */
bool plan_depends_on_prefix(const PlanEntry *entry);
/* All that decides a file's installed bytes and its place. It is never a valid path. */
Str plan_identity(Arena *arena, const PlanEntry *file);
/* Checks that the entry touches nothing outside the prefix. Fails with ERR_INTEGRITY. */
MUST_USE bool plan_check(const PlanEntry *entry, Err *err);
void plan_write(Buf *out, const PlanEntry *entry);

/* Reads and checks a plan a line at a time. Set `lines.source` and leave the rest zero. */
typedef struct {
    LineReader lines;
    PlanSection section;
    bool in_stream;
    uint64_t paths;
    Arena arena;
    Str line;
} PlanReader;

/* `*entry` is NULL at the end, and otherwise valid until the next call. Fails with ERR_INTEGRITY.
 */
MUST_USE bool plan_next(PlanReader *reader, const PlanEntry **entry, Err *err);
/* Counts lines without parsing them, so that a plan past the limit on files is mostly refused
 * before any is written. Fails with ERR_INTEGRITY. */
MUST_USE bool plan_check_length(Source plan, Err *err);
/* A copy that lives in `arena`, without a template's parts. */
PlanEntry plan_copy(Arena *arena, const PlanEntry *entry);
void plan_reader_free(PlanReader *reader);

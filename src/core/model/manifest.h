/* The signed root of a bundle. docs/reference/bundle-format.md defines each field. */
#pragma once

#include "core/model/lock.h"

#define MANIFEST_NAME "manifest.json"
#define PLAN_NAME "plan.jsonl"
#define LOCK_NAME "lock.json"
#define UNPACKER_NAME "gapcrate-unpack"

#define FRAME_CONTENT_MAX (64 * MIB)
#define FRAME_STORED_MAX (FRAME_CONTENT_MAX + MIB)

typedef struct {
    uint64_t size, content_size;
    Digest blake2b;
    uint64_t offset, content_offset; /* sums over the earlier frames */
} Frame;

typedef struct {
    const char *path;
    uint64_t offset, size; /* of its data, in the content of the frames after frame 0 */
    bool executable;
} Member;

/* A library that the bundle counts on the target for. */
typedef struct {
    const char *name;
    const char *version; /* a symbol version that it must have, or NULL */
    const char *package; /* one that needs it */
} NeededLibrary;

/* A conda package's link script. */
typedef struct {
    const char *path;   /* in the prefix */
    const char *folder; /* of its environment; "" for the main one */
    const char *name, *version;
    uint64_t build_number;
} LinkScript;

typedef struct {
    const char *glibc; /* may be NULL */
    const char
        *python; /* set if the target supplies it: this version, or a later one of its series */
    uint64_t disk_bytes, files;
    uint64_t max_prefix_bytes;  /* zero for no limit */
    bool plain_prefix;          /* the prefix goes into text files unquoted */
    uint64_t longest_code_path; /* on Windows, in UTF-16 units within the prefix; otherwise zero */
    TextList cpu_features;      /* as /proc/cpuinfo names them */
    VEC(NeededLibrary) libraries;
} Needs;

/* An environment variable whose value is a folder of the prefix; "" is the prefix itself. */
typedef struct {
    const char *name, *folder;
} Variable;

/* A member that is not installed, or that holds a driver. */
typedef struct {
    const char *member;
    const char *driver; /* the version that it can install, or NULL */
    bool in_toolkit;    /* the driver is one part of CUDA's installer */
    bool installed;     /* the rest of it is in the prefix */
} Carried;

typedef struct {
    const char *from, *to;
} FolderMove;

/* What an update is made for. Its name is NULL in a whole bundle. */
typedef struct {
    const char *name;
    uint64_t serial;
    Digest packages_blake2b;
    TextList members;      /* left out, since the prefix has their files */
    VEC(FolderMove) moves; /* what it reuses in `to` is in `from` so far */
} UpdateBase;

typedef struct {
    TextList features; /* what a reader must understand */
    const char *name, *created_by;
    uint64_t serial;
    Target target;
    Stack stack;
    EnvVariables env;
    Needs needs;
    VEC(Variable) variables;
    TextList path; /* folders of the prefix that go on PATH; on Linux, after bin */
    VEC(Carried) carried;
    VEC(LinkScript) scripts; /* in the order in which they run */
    TextList imports;        /* a module of each package that was asked for */
    TextList notes, notices, warnings;
    bool is_compact;
    bool has_frame_checksums; /* each compressed frame ends with that of zstd */
    UpdateBase base;
    Digest packages_blake2b, plan_blake2b, sha256sums_blake2b;
    VEC(Frame) frames;
    VEC(Member) members;
} Manifest;

const char *unpacker_name(Arena *arena, const OperatingSystem *system);
/* The path in the prefix by which users run Python. */
const char *manifest_python(const Manifest *manifest);

/* Its path in a prefix for Linux. The file's name is the module's. */
const char *manifest_modulefile(Arena *arena, const Manifest *manifest);

json_t *needs_to_json(const Needs *needs);
json_t *scripts_to_json(const Manifest *manifest);
json_t *base_to_json(const UpdateBase *base);
json_t *manifest_to_json(const Manifest *manifest);
/* `*out` lives in `arena`. Fails with ERR_INTEGRITY; a newer format or feature fails with
 * ERR_INPUT. */
MUST_USE bool manifest_parse(Arena *arena, Str text, Manifest *out, Err *err);

/* Appends a frame, filling in its offsets. */
void manifest_add_frame(Arena *arena, Manifest *manifest, Frame frame);
uint64_t manifest_stored_size(const Manifest *manifest);

/* One file that a lock pins, and the kinds of such files. */
#pragma once

#include "core/model/extra_file.h"
#include "core/model/hub_model.h"

typedef enum {
    PACKAGE_CONDA,
    PACKAGE_WHEEL,
    PACKAGE_INSTALLER,
    PACKAGE_FILE,
    PACKAGE_MODEL,
    PACKAGE_KINDS
} PackageKind;

/* The `source` of a wheel, unless it is an extra index. */
#define SOURCE_MAIN_INDEX "pypi"
#define SOURCE_FIND_LINKS "find-links"
#define SOURCE_DIRECT "direct"
/* That of a file which a mirror of NVIDIA's site would have. Other files are direct. */
#define SOURCE_NVIDIA "nvidia"

#define SOURCE_HUB "huggingface"

/* What a wheel was built from. */
typedef struct {
    const char *file;          /* the source archive; NULL for a folder or a repository */
    Digest sha256;             /* of `file` */
    TextList tools;            /* the exact requirements that it was built with */
    bool is_private;           /* its repository needs a login */
    bool lacks_compiled_parts; /* it asked for a compiler, and did without */
    bool has_cuda_source;      /* which the wheel does not carry along */
} Built;

typedef struct {
    PackageKind kind;
    const char *name, *version, *file; /* a user's file has the version "" */
    uint64_t size;
    Digest sha256;
    const char *source;  /* the channel's or index's name */
    const char *license; /* may be NULL */
    const char *glibc;   /* the oldest that the package runs on; may be NULL */
    const char *subdir;  /* conda's, or one that keeps two files of the same name apart */
    const char *into;    /* a folder of the prefix with an environment of its own, or NULL */
    json_t *record;      /* conda only: its repodata record */
    bool has_base_url;   /* conda only: its repodata says where the file is (CEP 15) */
    const char *address; /* the public URL that the user named it by, or NULL */
    const Built *built;  /* NULL unless we built it */
    const ExtraFile *extra_file; /* set for an installer or a file */
    const HubFile *hub_file;     /* set for a file of a model, whose commit is its version */
    const HubModel *model;       /* likewise */
    const char *url;             /* where it was just found, or NULL; never written to a lock */
} LockedPackage;

/* What a bundle's index/ holds about a package. A mirror makes its pages from that. */
typedef enum { INDEX_NOTHING, INDEX_CONDA_RECORD, INDEX_PYTHON_METADATA } IndexForm;

/* What both programs know of a kind. The builder's share is PackageOps. */
typedef struct {
    const char *name;   /* in a lock and in mirror.json */
    const char *folder; /* in a bundle and in a mirror */
    IndexForm index_form;
    const char *mirror_label; /* NULL if a mirror does not publish it */
    /* Reads its names, and the fields of a lock that only this kind has. */
    void (*read_fields)(Fields *fields, const json_t *object, LockedPackage *package);
} PackageKindFacts;

extern const PackageKindFacts package_kinds[PACKAGE_KINDS];

PackageKind package_kind_from_json(Fields *fields, const json_t *object);
/* Where the package lies in a bundle. */
const char *package_member(Arena *arena, const LockedPackage *package);
/* Where its metadata lies; NULL if its kind has none. */
const char *package_index_member(Arena *arena, const LockedPackage *package);
/* Whether it is no archive, and is installed as one file. */
bool package_is_installed_whole(const LockedPackage *package);
/* One of `files`, a gated or private model, or a wheel that was built from a folder or from a
 * private repository. */
bool package_is_users_own(const LockedPackage *package);
/* Whether NVIDIA's terms cover it. */
bool package_is_nvidias(const LockedPackage *package);
/* It passes for one of NVIDIA's files, but the builder could not confirm that. */
bool package_is_unverified(const LockedPackage *package);

json_t *package_to_json(const LockedPackage *package);
LockedPackage package_from_json(Fields *fields, const json_t *object);

/* A project's releases, each with the wheel that fits the target best. */
#pragma once

#include "builder/sources/pypi/file_rules.h"
#include "builder/sources/pypi/tags.h"

typedef struct {
    const Listing *listing;
    const PageFile *file; /* NULL if there is none */
} ReleaseFile;

/* Neighbours on a page that are of one version. */
typedef struct {
    const Listing *listing;
    const PageFile *files;
    size_t count;
    size_t place; /* of the listing, among those asked */
} FileRun;

typedef struct {
    Version version;
    const char *text;
    const FileRun *runs;
    size_t run_count;
    bool examined; /* what follows is filled in; see project_release */

    ReleaseFile wheel, source;
    bool replaces_source; /* `wheel` is from the find-links, where a lock has only the source */

    /* Why there may be no `wheel`. */
    bool has_any_wheel;       /* among the files that Requires-Python admits */
    bool has_compiled_wheel;  /* one of those is for a platform */
    bool too_new;             /* a file was uploaded after the cut-off */
    const char *needs_python; /* set if Requires-Python excluded a file */
    const char *other_python; /* the newest other Python that it has a wheel for */
    const char *needs_glibc;  /* set if a wheel would fit but for glibc */
    const char *unlisted;     /* a file that would do but for its hash */
    const char *listed;       /* a file that has one of the hashes */
} ProjectRelease;

typedef struct {
    Arena *arena;
    const char *name;
    const Python *python;
    const FileRules *rules;
    VEC(ProjectRelease) releases; /* newest first */
    Listings asked;               /* the indexes that had a say */
} Project;

/* Joins the find-links with the indexes that supply the project. `*out` lives in `arena`, and
 * borrows `python` and `rules`. */
MUST_USE bool project_load(Arena *arena, Finder *finder, const Python *python, const char *name,
                           const FileRules *rules, Project *out, Err *err);
/* Ranks the files of a release when it is first asked for, since most releases never are. */
const ProjectRelease *project_release(const Project *project, size_t index);
/* Whether the release has a `wheel` or a `source`. It mostly reads one file's name to tell. */
bool project_offers(const Project *project, size_t index);
/* Whether the text of a Requires-Python admits `python`. A malformed one does, as in pip. */
bool python_is_admitted(const Python *python, const char *requires_python);
/* Why no wheel fits, to follow a name and version: "needs Python >=3.8". */
const char *release_obstacle(Arena *arena, const ProjectRelease *release, const Python *python);
/* A clause that names the releases on either side of `version` that have a wheel; may be empty. */
const char *project_nearest(Arena *arena, const Project *project, const Version *version);
/* What is known of the file. A source archive has an artifact for each Python. */
Artifact *listed_artifact(Finder *finder, ReleaseFile listed, const Python *python);

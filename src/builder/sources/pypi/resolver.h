/* Private to pypi: the state of one resolution. */
#pragma once

#include "builder/solver/solver.h"
#include "builder/sources/pypi/project.h"
#include "builder/sources/pypi/resolve.h"

typedef enum {
    NOT_EXAMINED,  /* a release; candidate_examine tells which of the last three it is */
    FROM_PROVIDED, /* conda's package, as chosen */
    FROM_WHEEL,
    FROM_CONDA,  /* conda's package, at a version not chosen yet */
    FROM_SOURCE, /* not built, or not yet; a candidate even so, lest its dependents slide back */
} Origin;

typedef struct {
    Origin origin;
    Version version;
    const char *text;
    const ProjectRelease *release; /* NULL if the project is provided, or named by its address */
    Artifact *wheel;               /* once it has been looked at */
    const char *conda_name;
    const char *veto;    /* why an earlier solution with it was turned down, or NULL */
    const char *failure; /* why building it failed, or NULL */
} WheelCandidate;

/* One requirement on a project, and whose it is. */
typedef struct {
    const Requirement *requirement;
    const SolvePackage *owner; /* NULL for the user's and the catalog's */
    size_t owner_candidate;
    const char *origin; /* where the user wrote it; NULL for the catalog's */
    bool only_limits;   /* it does not ask for the project */
} Demand;

typedef VEC(Demand) Demands;

/* conda's package of a project's name. */
typedef struct {
    const char *name;
    TextList versions;
} CondaOffer;

typedef struct {
    const char *name;
    const CondaProject *provided;

    /* What the user says about it. */
    FileRules rules;
    const RequestedPackage *source; /* one with an address, which is fetched when it is needed */
    Artifact *direct;
    Demands constraints, overrides;
    bool alone;
    const LockedPackage *kept;

    bool fetched, listed; /* `project` and `candidates` are filled in */
    Project project;
    VEC(WheelCandidate) candidates; /* newest first, after a provided one */
    CondaOffer conda;               /* looked up when a release has no wheel */
    bool build_failed;
    size_t releases_read;

    /* These start afresh with each attempt. */
    Demands demands;
    const VersionCap *broke_cap; /* one that gave way to the user, or NULL */
    SolvePackage *package;
} Entry;

/* A solver's package: a project, or a project with one extra, which has the same candidates. */
typedef struct {
    Entry *entry;
    const char *extra; /* "" for the project itself */
} Node;

typedef VEC(Requirement) PackageRequirements;

typedef struct {
    Arena *arena;
    const WheelProblem *problem;
    const BuilderContext *context;
    Solver *solver;
    Map entry_by_name, package_by_label;
    VEC(Entry *) entries;
    Demands wanted;           /* the user's that apply to the target */
    PackageRequirements caps; /* in the order of the problem's */
    TextList notes;
    bool has_hashes, limits_provided;
    bool went_back;       /* from releases that have wheels only for other targets */
    bool builds_anything; /* going back did not help */
    bool guessing_failed; /* so nothing more is fetched before it is needed */
} WheelResolver;

/* terms.c: what the user and the metadata ask for. */

Entry *entry_for(WheelResolver *resolver, const char *name);
/* Reads the problem's requirements, and fetches those that have an address. */
MUST_USE bool terms_read(WheelResolver *resolver, Err *err);
/* Fetches or builds the project if it has a `source`. */
MUST_USE bool terms_take_source(WheelResolver *resolver, Entry *entry, Requirement requirement,
                                Err *err);
/* Adds what `metadata` needs with `extra` alone, overridden as the user says. Returns why it cannot
 * be used, or NULL. */
const char *terms_of_metadata(WheelResolver *resolver, Str metadata, const char *extra,
                              PackageRequirements *out);

/* prefetch.c */

/* Fetches the pages of these projects side by side, and then of those that they probably need. */
MUST_USE bool prefetch(WheelResolver *resolver, const PackageRequirements *requirements, Err *err);
/* While the solver goes back through a project's releases, fetches the metadata of `chosen` and of
 * those after it, in batches that grow. */
MUST_USE bool prefetch_older(WheelResolver *resolver, Entry *entry, Set allowed, size_t chosen,
                             Err *err);

/* candidates.c: the ways to get each project. */

MUST_USE bool candidates_load(WheelResolver *resolver, const PackageRequirements *requirements,
                              Err *err);
/* Settles the candidate's origin. */
MUST_USE bool candidate_examine(WheelResolver *resolver, Entry *entry, size_t index, Err *err);
/* Why no candidate meets `requirement`, as a clause that starts with "but". */
const char *candidates_explain_none(WheelResolver *resolver, const Entry *entry,
                                    const Requirement *requirement);

/* choose.c */

/* The best of `allowed`, which is built from source if need be. */
MUST_USE bool choose_candidate(WheelResolver *resolver, Entry *entry, Set allowed, size_t *out,
                               Err *err);
bool candidate_is_kept(const Entry *entry, const Version *version);
/* False once the solver has gone back from the release that made it. */
bool demand_is_active(const Demand *demand);
bool candidate_is_yanked(const WheelCandidate *candidate);

/* solution.c */

/* Vetoes the choices that only a whole solution shows to be wrong, and says whether there were any.
 */
bool solution_veto(WheelResolver *resolver);
/* Turns the solver's choices into pins, handovers and notes. */
MUST_USE bool solution_collect(WheelResolver *resolver, WheelSolution *out, Err *err);

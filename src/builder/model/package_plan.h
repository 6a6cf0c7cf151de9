/* One package's share of a plan, and the pieces that wheels and conda packages both need. */
#pragma once

#include "core/model/plan.h"
#include "core/model/platform.h"

typedef enum { LAUNCHER_CONSOLE, LAUNCHER_GUI, LAUNCHER_KINDS } LauncherKind;

/* The program that starts a script on Windows, as a member of the bundle. */
typedef struct {
    const char *member;
    uint64_t size;
    Digest blake2b, sha256;
} Launcher;

/* Where Python's things go, relative to the prefix. Those are NULL in an environment with no
 * Python. */
typedef struct {
    const char *interpreter, *scripts, *site_packages, *headers, *python_series;
    const Platform *platform;
    Launcher launchers[LAUNCHER_KINDS];
} Layout;

/* The launchers are left for the caller. */
Layout layout_for_python(Arena *arena, const char *python_version, const Platform *platform,
                         bool is_venv);

typedef struct {
    PlanEntries entries; /* each stream is followed by its files; the rest may come anywhere */
    TextList notices;    /* licence terms to show when installing */
    TextList warnings;   /* to show when building */
    TextList scripts;    /* the paths of the link scripts that must run */
    TextList variables;  /* "NAME=VALUE", or "NAME/FOLDER" for a folder of the prefix */
    Str metadata;        /* for the bundle's index/ */
    bool uses_python;    /* whether it would differ with another Python */
    /* A member to add to the bundle, for an archive that the unpacker cannot decode. */
    const char *repacked_member;
    Source repacked;
} PackagePlan;

/* Gathers a template's parts, joining neighbouring text. Zero is an empty template. */
typedef struct {
    Buf text;
    Parts parts;
} Template;

void template_hole(Arena *arena, Template *template, PartKind kind, const char *path);
/* The finished entry. The template is empty afterwards. */
PlanEntry template_finish(Arena *arena, Template *template, const char *path, bool executable);
void template_free(Template *template);
PlanEntry template_of_text(Arena *arena, const char *path, const char *text);

typedef struct {
    PlanEntry script;
    const Launcher *launcher; /* NULL unless the next two are set too */
    Stream stream;
    PlanEntry program;
} EntryPoint;

/* What a "name = module:function" line of `package` installs. Fails with ERR_INPUT. */
MUST_USE bool entry_point_plan(Arena *arena, const Layout *layout, const char *package, Str line,
                               LauncherKind kind, EntryPoint *out, Err *err);

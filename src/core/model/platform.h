/* The platforms that a bundle can be for. docs/maintainers/contributing.md says how to add one. */
#pragma once

#include "core/base/str.h"

#define PLATFORM_LINUX "linux-64"
#define PLATFORM_WINDOWS "win-64"
#define PLATFORM_ARM "linux-aarch64"

typedef enum { EXECUTABLE_ELF, EXECUTABLE_PE } ExecutableFormat;

/* Where Python's things lie in a prefix. "X.Y" stands for its series, and "ABI" for its flags. */
typedef struct {
    const char *python;      /* the name that users type */
    const char *interpreter; /* the one that scripts name */
    const char *scripts, *site_packages, *headers;
} PythonPaths;

typedef struct {
    bool is_windows; /* for what is another mechanism there, and not merely another value */
    bool has_glibc, has_links, ignores_case;
    ExecutableFormat executable_format;
    const char *program_ending;
    const char *os_name, *sys_platform, *platform_system; /* as in Python's markers */
    PythonPaths conda_paths, venv_paths;
    const char *library_folder;   /* of a conda prefix */
    const char *library_variable; /* has the folders in which the loader searches */
    const char *path_separator;   /* between the folders of such a variable */
    const char *driver_library;   /* a pattern for NVIDIA's */
} OperatingSystem;

typedef struct {
    const char *name;         /* conda's subdir, which locks and manifests use too */
    const char *catalog_name; /* the platform whose facts in the catalog hold for it */
    const char *spellings[5]; /* what else users type */
    const char *file_suffix;  /* added to the names of its locks and bundles */
    const OperatingSystem *system;
    const char *cpu;            /* as in manylinux tags and conda's __archspec */
    const char *python_machine; /* platform_machine in Python's markers */
    const char *wheel_tag;      /* of a wheel that is no manylinux one */
    unsigned machine;           /* in an ELF or PE header */
    const char *loader;         /* glibc's; else NULL */
    const char *nvidia_name;    /* in NVIDIA's manifests */
    const char *nvidia_target;  /* the toolkit's folder that has lib and include; may be NULL */
} Platform;

enum { PLATFORM_COUNT = 3 };
/* The first is the default. */
extern const Platform platforms[PLATFORM_COUNT];

/* NULL unless `name` is a platform's own. */
const Platform *platform_find(const char *name);
/* The default for NULL. So too for a later release's platform, whose bundles we can list and
 * verify; `install` compares the names, and refuses them. */
const Platform *platform_named(const char *name);
/* By any of its spellings, in any case; NULL if there is none. */
const Platform *platform_parse(Str typed);
/* The one that runs a file with that header; NULL if there is none. */
const Platform *platform_of_machine(ExecutableFormat format, uint64_t machine);
/* Its place in `platforms`. */
size_t platform_index(const Platform *platform);

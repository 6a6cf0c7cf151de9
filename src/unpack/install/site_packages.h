/* How pip and its predecessors record a package in site-packages. Paths are within the prefix. */
#pragma once

#include "core/model/plan.h"

/* The prefix's own site-packages, if `path` is in it or is it. Otherwise NULL. */
const char *site_packages_of(Arena *arena, const char *path);
/* The .dist-info or .egg-info there that `path` is in or is. Otherwise NULL. */
const char *metadata_folder_of(Arena *arena, const char *path);
/* The normalised name of the project whose METADATA or PKG-INFO is at `path`. Otherwise NULL. */
const char *described_project(Arena *arena, const char *path);
/* Where the package of that metadata folder lists its files. */
const char *record_of(Arena *arena, const char *metadata_folder);
/* The paths in the text of that list. Absolute ones count only if they are in `prefix`. */
TextList record_paths(Arena *arena, const char *prefix, const char *metadata_folder, Str text);
/* A plan does not say whose each file is, but it generates each package's RECORD or conda-meta
 * file. These are the paths in such a template. Empty for any other. */
TextList template_lists(Arena *arena, const PlanEntry *template);

/* Joins the stored plans into one plan in which every path has one owner. */
#pragma once

#include "builder/planner/stored_plan.h"
#include "core/model/manifest.h"

/* Of two plans that own a path one wins by precedence, with a warning in the manifest if their
 * bytes differ. A path that is a folder in one and a file in another fails with ERR_UNFIT. Adds to
 * the manifest what the plan asks of the disk, the prefix and the unpacker. */
MUST_USE bool merge_plans(Arena *arena, const StoredPlan *stored_plans, size_t count, Sink plan,
                          Manifest *manifest, Err *err);

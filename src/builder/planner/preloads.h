/* The libraries that the import hooks open by path, since no run path leads to them. */
#pragma once

#include "builder/planner/linkage.h"
#include "core/catalog/catalog.h"

bool linked_is_of_toolkit(const Lock *lock, const Linked *file);
/* These give paths, each after those that it imports. First, those of the stack. */
TextList preloads_of_stack(Arena *arena, const Lock *lock, const Linkage *linkage);
/* Those that the files of one pin need. */
TextList preloads_of_package(Arena *arena, const Lock *lock, const Catalog *catalog,
                             const Linkage *linkage, size_t owner);

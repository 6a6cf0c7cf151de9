/* Private to input: projects, and the locks that their tools make. docs/reference/inputs.md says
 * what is read. All fail with ERR_INPUT, naming the file and the line. */
#pragma once

#include "builder/input/common/reading.h"

typedef enum {
    TOOL_UV,
    TOOL_POETRY,
    TOOL_PIXI,
    TOOL_PIPENV,
    TOOL_CONDA_LOCK,
    TOOL_COUNT
} ProjectTool;

/* The project in `folder`, which is absolute, with its lock and its own wheel. */
MUST_USE bool project_read_folder(const Reading *from, const char *folder, Err *err);
/* A lock, with the project that lies beside it, if there is one. */
MUST_USE bool project_read_lock(const Document *lock, ProjectTool tool, Err *err);
/* What a pyproject.toml, a pixi.toml or a Pipfile asks for, without a lock. */
MUST_USE bool project_read_file(const Document *file, Err *err);
/* A folder among the requirements may have sources of its own for what it needs. */
MUST_USE bool project_add_local_sources(Arena *arena, Request *request, Err *err);
/* Always false. */
bool project_fail_pdm(const Reading *reading, Err *err);

/* Which files of a user's folder go along. */
#pragma once

#include "builder/archive/folder.h"
#include "core/model/extra_file.h"
#include "core/os/console.h"

typedef struct {
    Arena *arena;
    const char *folder; /* absolute */
    const char *label;  /* the folder as the user knows it */
    FolderPatterns patterns;
    TextList warnings;
    TextList own_files; /* that were left out */
    TextList used_patterns;
    size_t secrets_left_out;
    bool has_private_file;
} Selection;

/* Set the first four fields. The rule fills in the others as it is used. */
FolderRule selection_rule(Selection *selection);
/* Names each secret, and each pattern that matched nothing. */
void selection_report(const Selection *selection, Console *console);

/* The names of libarchive's entries, in UTF-8 whatever the system's language is. */
#pragma once

#include "core/base/str.h"

#include <archive.h>
#include <archive_entry.h>

typedef enum { ENTRY_PATH, ENTRY_SYMLINK, ENTRY_HARD_LINK } EntryName;

/* Call it once the formats are chosen. */
void entry_names_prepare(struct archive *archive);
/* NULL if the entry has none. */
const char *entry_name(Arena *arena, struct archive_entry *entry, EntryName which);

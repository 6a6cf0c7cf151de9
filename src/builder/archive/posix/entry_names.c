#include "builder/archive/entry_names.h"

void entry_names_prepare(struct archive *archive) { (void)archive; }

const char *entry_name(Arena *arena, struct archive_entry *entry, EntryName which) {
    const char *name = which == ENTRY_PATH      ? archive_entry_pathname(entry)
                       : which == ENTRY_SYMLINK ? archive_entry_symlink(entry)
                                                : archive_entry_hardlink(entry);
    return name ? str_copy(arena, str_from(name)) : NULL;
}

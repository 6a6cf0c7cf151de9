/* libarchive's narrow names go through the ANSI code page, which loses characters. */
#include "builder/archive/entry_names.h"

#include "core/os/win32/win32.h"

#include <wchar.h>

void entry_names_prepare(struct archive *archive) {
    archive_read_set_options(archive, "hdrcharset=UTF-8");
}

const char *entry_name(Arena *arena, struct archive_entry *entry, EntryName which) {
    const wchar_t *name = which == ENTRY_PATH      ? archive_entry_pathname_w(entry)
                          : which == ENTRY_SYMLINK ? archive_entry_symlink_w(entry)
                                                   : archive_entry_hardlink_w(entry);
    return name ? win_utf8(arena, name, wcslen(name)) : NULL;
}

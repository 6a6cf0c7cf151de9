#include "unpack/install/share.h"

#include "core/base/path.h"
#include "core/os/access.h"
#include "unpack/install/inventory.h"

bool prefix_share(const char *prefix, LinkSource *link_source, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Receipt receipt;
    Inventory inventory;
    if (!receipt_load(&scratch, prefix, &receipt, err) ||
        !inventory_take(&scratch, prefix, &receipt, AUDIT_METADATA, &inventory, err))
        return false;
    os_open_to_all(prefix, false);
    for (size_t i = 0; i < inventory.entries.len; i++) {
        AUTO(arena_free) Arena each = {0};
        const TreeEntry *entry = inventory.entries.items[i];
        bool is_installed = entry->state == ENTRY_INSTALLED && !entry->is_from_pip;
        if (is_installed || entry->is_from_pip)
            os_open_to_all(path_join(&each, prefix, entry->path),
                           is_installed && entry->kind == OS_FILE);
        if (is_installed && entry->kind == OS_FILE && link_source && link_source->is_shared &&
            !os_path_within(entry->path, RECEIPT_FOLDER))
            link_source_join(link_source, prefix, entry->path);
        if (!os_keep_going(err))
            return false;
    }
    return true;
}

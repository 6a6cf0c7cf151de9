#include "unpack/install/share.h"

#include "core/base/path.h"
#include "core/os/access.h"
#include "unpack/install/inventory.h"

void prefix_allow_writing(const char *prefix) {
    AUTO(arena_free) Arena scratch = {0};
    Receipt receipt;
    Inventory inventory;
    Err left_to_the_script;
    if (!receipt_read(&scratch, prefix, &receipt, &left_to_the_script) ||
        !inventory_take(&scratch, prefix, &receipt, AUDIT_METADATA, &inventory,
                        &left_to_the_script))
        return;
    for (size_t i = 0; i < inventory.entries.len; i++) {
        AUTO(arena_free) Arena each = {0};
        const TreeEntry *entry = inventory.entries.items[i];
        if (entry->state == ENTRY_INSTALLED && entry->kind == OS_FILE)
            os_set_writable(path_join(&each, prefix, entry->path), true);
    }
}

bool prefix_share(const char *prefix, bool opens, LinkSource *link_source, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Receipt receipt;
    Inventory inventory;
    if (!receipt_load(&scratch, prefix, &receipt, err) ||
        !inventory_take(&scratch, prefix, &receipt, AUDIT_METADATA, &inventory, err))
        return false;
    if (opens)
        os_open_to_all(prefix);
    for (size_t i = 0; i < inventory.entries.len; i++) {
        AUTO(arena_free) Arena each = {0};
        const TreeEntry *entry = inventory.entries.items[i];
        bool is_installed = entry->state == ENTRY_INSTALLED && !entry->is_from_pip;
        const char *path = path_join(&each, prefix, entry->path);
        if (is_installed && opens)
            os_open_to_all(path);
        if (is_installed && entry->kind == OS_FILE)
            os_set_writable(path, false);
        if (is_installed && entry->kind == OS_FILE && link_source && link_source->is_shared &&
            !os_path_within(entry->path, RECEIPT_FOLDER))
            link_source_join(link_source, prefix, entry->path);
        if (!os_keep_going(err))
            return false;
    }
    return true;
}

#include "core/bundle/trust_store.h"

#include "core/base/path.h"
#include "core/os/dir.h"
#include "core/os/process.h"

/* NULL if there is no such place. */
static const char *trust_store_folder(Arena *arena, bool of_machine) {
    const char *config =
        os_user_folder(arena, of_machine ? OS_FOLDER_MACHINE_CONFIG : OS_FOLDER_CONFIG);
    return config ? path_join(arena, config, "gapcrate/trusted") : NULL;
}

static bool read_store(Arena *arena, bool of_machine, StoredKeys *out, Err *err) {
    const char *folder = trust_store_folder(arena, of_machine);
    TextList names = {0};
    if (!folder || os_stat(folder).kind != OS_DIRECTORY)
        return true;
    if (!os_list_dir(arena, folder, &names, err))
        return false;
    for (size_t i = 0; i < names.len; i++) {
        Str name = str_from(names.items[i]);
        if (!str_eat_end(&name, ".pub"))
            continue;
        StoredKey stored = {.name = str_copy(arena, name),
                            .path = path_join(arena, folder, names.items[i]),
                            .of_machine = of_machine};
        if (!key_load(stored.path, &stored.key, err)) {
            err_wrap(err, "reading the trust store");
            return err_hint(err, "delete that file, and add the key again with `trust add`");
        }
        VEC_PUSH(arena, out, stored);
    }
    return true;
}

bool trust_store_read(Arena *arena, StoredKeys *out, Err *err) {
    *out = (StoredKeys){0};
    return read_store(arena, true, out, err) && read_store(arena, false, out, err);
}

bool trust_store_add(Arena *arena, StoredKey *key, Err *err) {
    const char *folder = trust_store_folder(arena, key->of_machine);
    if (!folder) {
        err_set(err, ERR_INPUT, "there is no place for the trust store: HOME is not set");
        return err_hint(err, "set HOME, or give the key with --pubkey each time");
    }
    key->path = str_format(arena, "%s/%s.pub", folder, key->name);
    if (os_make_dirs(folder, err) && key_save(key->path, &key->key, err))
        return true;
    if (err->kind == ERR_INPUT)
        return err_hint(err, "another key has that name; choose a different name with --name");
    return key->of_machine &&
           err_hint(
               err,
               "--machine needs an administrator; without it, the key is trusted for you alone");
}

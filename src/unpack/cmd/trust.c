#include "core/base/path.h"
#include "core/base/windows_text.h"
#include "core/bundle/trust_store.h"
#include "core/os/file.h"
#include "unpack/cmd/commands.h"

static const Option own_options[] = {
    {"name", "NAME", N_("What to call an added key (default: its file's name, or its id)")},
    {.name = "machine", .help = N_("Change the store of all users, as an administrator")},
    {0},
};

static void show(CommandContext *cli, const char *verb, const StoredKey *stored) {
    const char *store = stored->of_machine ? N_("machine") : N_("user");
    json_push(json_object_get(cli->result, "keys"),
              json_pack("{so ss ss ss ss so}", "name", json_text(stored->name), "store", store,
                        "key_id", key_id(&stored->key).text, "fingerprint",
                        key_fingerprint(&stored->key).text, "pubkey", key_text(&stored->key).text,
                        "file", json_text(stored->path)));
    console_result(cli->console, "%s%s (%s): key %s, fingerprint %s", verb, stored->name,
                   msg_translate(cli->arena, store), key_id(&stored->key).text,
                   key_fingerprint(&stored->key).text);
}

static bool is_name_free(const StoredKeys *keys, const StoredKey *added) {
    for (size_t i = 0; i < keys->len; i++)
        if (keys->items[i].of_machine == added->of_machine &&
            text_equal(keys->items[i].name, added->name))
            return false;
    return true;
}

static bool add(CommandContext *cli, const StoredKeys *keys, const char *typed, Err *err) {
    StoredKey added = {.of_machine = cli_has(cli, "machine")};
    Str stem = str_from(path_name(typed));
    if (!key_of_argument(typed, &added.key, err))
        return false;
    for (size_t i = 0; i < keys->len; i++) {
        if (keys->items[i].of_machine == added.of_machine &&
            key_equal(&keys->items[i].key, &added.key)) {
            json_put(cli->result, "unchanged", json_true());
            show(cli, N_("Trusted already: "), &keys->items[i]);
            return true;
        }
    }
    added.name = str_eat_end(&stem, ".pub") ? str_copy(cli->arena, stem) : NULL;
    if (!added.name || !is_name_free(keys, &added)) /* most are called signing.pub */
        added.name = str_copy(cli->arena, str_from(key_id(&added.key).text));
    added.name = cli_has(cli, "name") ? cli_value(cli, "name") : added.name;
    if (strchr(added.name, '/') || !path_check(added.name, err) ||
        !windows_check_path(added.name, err)) {
        err_set(err, ERR_INPUT, "'%s' cannot be the name of a key's file", added.name);
        return err_hint(err, "choose a plain name with --name");
    }
    if (!trust_store_add(cli->arena, &added, err))
        return false;
    json_put(cli->result, "unchanged", json_false());
    show(cli, N_("Now trusted: "), &added);
    return true;
}

static bool is_meant(const StoredKey *stored, const char *typed) {
    PublicKey key;
    Err not_a_key;
    return text_equal(stored->name, typed) ||
           str_is_any_case(str_from(key_id(&stored->key).text), typed) ||
           str_is_any_case(str_from(key_fingerprint(&stored->key).text), typed) ||
           (key_of_argument(typed, &key, &not_a_key) && key_equal(&key, &stored->key));
}

/* A key may be there under several names, and all must go for it to be distrusted. */
static bool remove_key(CommandContext *cli, const StoredKeys *keys, const char *typed, Err *err) {
    bool of_machine = cli_has(cli, "machine");
    const StoredKey *meant = NULL;
    for (size_t i = 0; i < keys->len; i++)
        if (is_meant(&keys->items[i], typed) && (!meant || keys->items[i].of_machine == of_machine))
            meant = &keys->items[i];
    if (!meant || meant->of_machine != of_machine) {
        err_set(err, ERR_INPUT,
                of_machine ? N_("the machine's store has no key '%s'")
                           : N_("the user's store has no key '%s'"),
                typed);
        return err_hint(err, "%s",
                        !meant       ? N_("`trust list` shows them")
                        : of_machine ? N_("leave out --machine")
                                     : N_("an administrator can remove it with --machine"));
    }
    for (const StoredKey *stored = keys->items; stored != VEC_END(keys); stored++) {
        if (!key_equal(&stored->key, &meant->key))
            continue;
        if (stored->of_machine != of_machine) {
            console_warn(cli->console, "the key is still trusted, through %s", stored->path);
            continue;
        }
        os_remove_file(stored->path);
        if (os_lstat(stored->path).kind != OS_MISSING) {
            err_set(err, ERR_OTHER, "cannot remove '%s'", stored->path);
            return err_hint(err, "check the permissions; --machine needs an administrator");
        }
        show(cli, N_("Removed: "), stored);
    }
    return true;
}

static bool run(CommandContext *cli, Err *err) {
    const char *action = cli->operands.items[0];
    bool changes = text_equal(action, "add") || text_equal(action, "remove");
    StoredKeys keys;
    if (changes ? cli->operands.len != 2 : !text_equal(action, "list") || cli->operands.len != 1) {
        err_set(err, ERR_INPUT, "trust takes add KEY, list, or remove KEY");
        return cli_hint_example(cli, err);
    }
    if (!trust_store_read(cli->arena, &keys, err))
        return false;
    json_put(cli->result, "keys", json_array());
    if (changes)
        return (text_equal(action, "add") ? add : remove_key)(cli, &keys, cli->operands.items[1],
                                                              err);
    for (size_t i = 0; i < keys.len; i++)
        show(cli, "", &keys.items[i]);
    if (keys.len == 0)
        console_status(cli->console, "No key is trusted yet; `%s trust add KEY` adds one",
                       cli->program);
    return true;
}

const Command cmd_trust = {
    .name = "trust",
    .usage = "add KEY | list | remove KEY",
    .about = N_("Save public keys, so that their bundles need no --pubkey"),
    .example = "add builder.pub --name lab",
    .min_operands = 1,
    .max_operands = 2,
    .options = {own_options},
    .run = run,
};

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/url.h"
#include "core/cli/open_bundle.h"
#include "core/cli/shell_word.h"
#include "unpack/cmd/commands.h"
#include "unpack/cmd/prefix.h"
#include "unpack/mirror/tree.h"

#include <inttypes.h>

static const Option options[] = {
    {.name = "share-files",
     .help = "Also publish a bundle that holds your own files, and so those files"},
    {0},
};

static void report(Call *call, const char *folder, const Stock *stock) {
    json_t *all = json_keep(call->arena, stock_to_json(stock));
    json_put_text(call->result, "folder", folder);
    json_put(call->result, "bundles", json_incref(json_object_get(all, "bundles")));
    json_put(call->result, "files", json_size(stock->files.len));
    console_result(call->console, "%s has %zu bundle%s, with %zu package files", folder,
                   stock->bundles.len, stock->bundles.len == 1 ? "" : "s", stock->files.len);
}

/* Said only once the mirror has changed. */
static const char *what_is_published(Arena *arena, const StockBundle *entry, const TextList *own) {
    const char *files = list_join_some(arena, *own, PATHS_SHOWN, ", ");
    if (entry->is_withheld)
        return str_format(arena,
                          "published only the packages of %s. The bundle holds your own files "
                          "(%s); to publish it with them, add --share-files",
                          entry->file, files);
    if (own->len > 0)
        return str_format(arena,
                          "published %s and its packages. Whoever can reach the mirror can read "
                          "your own files in it (%s)",
                          entry->file, files);
    return str_format(arena, "published %s and its packages", entry->file);
}

static bool add_one(Call *call, MirrorChange *change, const char *path, TextList *outcomes,
                    Err *err) {
    Bundle bundle;
    Lock lock;
    bool is_new = false;
    if (!call_open_bundle_at(call, path, TRUST_REQUIRED, &bundle, err) ||
        !check_has_packages(&bundle, "a mirror", err) ||
        !read_bundled_lock(call->arena, &bundle, &lock, err))
        return false;
    StockBundle entry = {path_name(bundle.stem), .stack = stack_summary(call->arena, &lock.stack)};
    TextList own = {0};
    for (size_t i = 0; i < lock.pins.len; i++)
        if (pin_is_users_own(&lock.pins.items[i]))
            list_add_once(call->arena, &own, lock.pins.items[i].file);
    entry.is_withheld = own.len > 0 && !call_has(call, "share-files");
    if (!mirror_add(change, &bundle, &lock, &entry, &is_new, err))
        return str_starts(str_from(err->text), path) ? false : err_wrap(err, "%s", path);
    if (!is_new)
        console_note(call->console, "the mirror has %s already", entry.file);
    list_add(call->arena, outcomes, what_is_published(call->arena, &entry, &own));
    return true;
}

static bool change_mirror(Call *call, const char *folder, bool adds, Err *err) {
    AUTO(mirror_end) MirrorChange change = {0};
    Stock none;
    TextList outcomes = {0};
    if ((!adds && !stock_load(call->arena, folder, &none, err)) ||
        !mirror_begin(call->arena, folder, call->console, &change, err))
        return false;
    for (size_t i = 2; i < call->operands.len; i++) {
        const char *name = call->operands.items[i];
        if (adds ? !add_one(call, &change, name, &outcomes, err)
                 : !mirror_remove(&change, name, err))
            return false;
    }
    bool is_current_folder = call_stands_in(call, folder);
    if (!mirror_commit(&change, err))
        return false;
    if (is_current_folder)
        call_warn_folder_replaced(call, folder);
    for (size_t i = 0; i < outcomes.len; i++)
        console_note(call->console, "%s", outcomes.items[i]);
    report(call, folder, &change.stock);
    if (adds)
        console_result(call->console, "Serve it:  %s serve %s\nOr use:    %s/simple and .../conda",
                       call->program, shell_word(call->arena, folder),
                       url_from_path(call->arena, folder));
    return true;
}

static bool list(Call *call, const char *folder, Err *err) {
    Stock stock;
    if (!stock_load(call->arena, folder, &stock, err))
        return false;
    for (const StockBundle *bundle = stock.bundles.items;
         bundle < stock.bundles.items + stock.bundles.len; bundle++) {
        console_result(call->console, "%s: %s (serial %" PRIu64 "), %s, %s%s%s", bundle->file,
                       bundle->name, bundle->serial, bundle->platform,
                       size_label(bundle->size).text, bundle->stack[0] ? ", " : "", bundle->stack);
        if (bundle->is_withheld)
            console_result(call->console, "  only its packages are published");
        if (bundle->base)
            console_result(call->console, "  an update of %s", bundle->base);
        for (size_t i = 0; i < bundle->signers.len; i++) {
            PublicKey key;
            if (key_parse(str_from(bundle->signers.items[i]), &key))
                console_result(call->console, "  signed by %s", key_fingerprint(&key).text);
        }
    }
    report(call, folder, &stock);
    return true;
}

static bool run(Call *call, Err *err) {
    const char *action = call->operands.items[0];
    bool changes = text_equal(action, "add") || text_equal(action, "remove");
    if (changes ? call->operands.len < 3 : !text_equal(action, "list") || call->operands.len != 2) {
        err_set(err, ERR_INPUT, "mirror takes add DIR BUNDLE..., list DIR, or remove DIR NAME...");
        return call_hint_example(call, err);
    }
    const char *folder = call_prefix(call, call->operands.items[1]);
    return changes ? change_mirror(call, folder, text_equal(action, "add"), err)
                   : list(call, folder, err);
}

const Command cmd_mirror = {
    .name = "mirror",
    .usage = "add DIR BUNDLE... | list DIR | remove DIR NAME...",
    .about = "Keep bundles as a Python index and a conda channel for a whole lab",
    .example = "add ~/mirror tf2.tar.zst --pubkey builder.pub",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {options, trust_options},
    .run = run,
};

#include "builder/assemble/assemble.h"
#include "builder/assemble/compact.h"
#include "builder/cmd/commands.h"
#include "builder/cmd/online.h"
#include "builder/cmd/publish.h"
#include "builder/cmd/signing.h"
#include "builder/cmd/stored.h"
#include "builder/cmd/target_programs.h"
#include "core/base/dotted.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/bundle/member_reader.h"
#include "core/cli/catalog_option.h"
#include "core/cli/open_bundle.h"
#include "core/cli/output_option.h"
#include "core/cli/shell_word.h"
#include "core/os/dir.h"
#include "core/os/process.h"

static const Option options[] = {
    {"output", "FILE", "The bundle to write (default: NAME.tar.zst)", .letter = 'o'},
    {.name = "compact",
     .help = "Hold the files unpacked: smaller, and faster to install, but no upstream packages"},
    {"level", "1-19", "How hard --compact compresses (default: 6)"},
    {"since", "OLD", "Make an update: leave out what this bundle or lock had"},
    {0},
};

static bool copy_unpacker(Source unpacker, const char *path, Err *err) {
    AUTO(os_temp_discard) OsTemp temp = {0};
    return os_temp_open(&temp, path, OS_MODE_EXECUTABLE, err) &&
           source_pour(unpacker, os_file_sink(&temp.file), err) && os_temp_commit(&temp, err);
}

static void report(Call *call, const Manifest *manifest, const char *bundle, uint64_t size,
                   const char *unpacker, const PublicKey *key) {
    json_put_text(call->result, "name", manifest->name);
    json_put(call->result, "compact", json_boolean(manifest->is_compact));
    json_put(call->result, "base", base_to_json(&manifest->base));
    json_put_text(call->result, "unpacker", unpacker);
    json_put(call->result, "stack", stack_to_json(&manifest->stack));
    json_put(call->result, "needs", needs_to_json(&manifest->needs));
    json_put(call->result, "notes", json_text_list(&manifest->notes));
    console_result(call->console, "Bundle:      %s (%s; %s installed)\nUnpacker:    %s", bundle,
                   size_label(size).text, size_label(manifest->needs.disk_bytes).text, unpacker);
    call_report_key(call, key);
    bool windows = target_is_windows(&manifest->target);
    const char *python = !manifest->needs.python ? ""
                         : windows               ? " --python python"
                                                 : str_format(call->arena, " --python python%s",
                                                              dotted_series(call->arena, manifest->needs.python));
    console_result(
        call->console,
        "Carry %s files across, and there %s:\n  .%s%s install %s --prefix ~/env%s%s --pubkey %s",
        call_has(call, "split") || call_has(call, "parity") ? "these" : "both",
        windows ? "double-click the unpacker, or run" : "run", windows ? "\\" : "/",
        path_name(unpacker),
        shell_word_on(call->arena, manifest->target.platform, path_name(bundle)), python,
        manifest->base.name ? " --replace" : "", key_text(key).text);
}

static void note_nvidias_terms(Call *call, const Pins *pins) {
    bool applies = false;
    for (size_t i = 0; i < pins->len; i++)
        applies |= pin_is_nvidias(&pins->items[i]);
    if (applies)
        console_note(call->console,
                     "NVIDIA's terms limit passing this bundle to anyone outside your "
                     "organisation; `info` lists its licences");
}

static bool read_since(Call *call, const char *path, Since *out, Head *head, Err *err) {
    Bundle bundle;
    AUTO(cursor_free) Cursor cursor = {.bundle = &bundle};
    Source plan;
    Str *text = ARENA_NEW(call->arena, Str, 1);
    if (!names_bundle(path))
        return input_read_lock(call->arena, path, &out->lock, err);
    if (!bundle_open(call->arena, path, &(Trust){.policy = TRUST_OPTIONAL}, &bundle, err) ||
        !read_bundled_lock(call->arena, &bundle, &out->lock, err) ||
        !cursor_member(&cursor, PLAN_NAME, &plan, err) ||
        !source_load(call->arena, plan, 0, plan.size, text, err))
        return false;
    out->plan = source_over(text);
    *head = bundle.head;
    return true;
}

static void warn_of_other_key(Call *call, const Head *old, const PublicKey *key) {
    for (size_t i = 0; i < old->signature_count; i++)
        if (key_equal(&old->signatures[i].signer, key))
            return;
    if (old->signature_count > 0)
        console_warn(call->console,
                     "%s was signed with the key %s, and this update will be signed with another "
                     "key, %s. A machine that trusts only the old key will refuse it; to sign with "
                     "the old one, name it with --key",
                     call_value(call, "since"), key_id(&old->signatures[0].signer).text,
                     key_id(key).text);
}

static bool check_since(Call *call, const Since *since, const Lock *lock, const char *path,
                        Err *err) {
    if (!text_equal(since->lock.target.platform, lock->target.platform)) {
        err_set(err, ERR_INPUT, "--since: '%s' is for %s, and this build is for %s",
                call_value(call, "since"), since->lock.target.platform, lock->target.platform);
        return err_hint(err, "name the bundle that the target has, or add --platform %s",
                        since->lock.target.platform);
    }
    if (lock->serial < since->lock.serial)
        console_warn(call->console,
                     "the serial goes down, so installing this update will need --force");
    const char *old = call_value(call, "since"), *stem = volumes_stem(call->arena, old);
    return call_check_not_input(call, path, &LIST_OF(stem ? stem : old), err);
}

static bool write_bundle(Call *call, const BuildOrder *order, const char *path,
                         Publishing publishing, Err *err) {
    AUTO(output_discard) Output output = {0};
    Arena *arena = call->arena;
    Manifest manifest;
    const char *first = NULL;
    const char *folder =
        os_stat(path).kind == OS_SPECIAL ? os_absolute_path(arena, ".") : path_parent(arena, path);
    const char *unpacker = path_join(arena, folder, unpacker_name(order->lock->target.platform));
    if (text_equal(path, unpacker)) {
        err_set(err, ERR_INPUT, "a bundle cannot be called %s, since the unpacker goes beside it",
                path_name(path));
        return err_hint(err, "name another file with -o");
    }
    if (!call_begin_output(call, path, publishing, order->lock->name,
                           lock_packages_hash(order->lock), &output, err) ||
        !compile_build(arena, order, output_canvas(&output), &manifest, err) ||
        !copy_unpacker(order->programs.unpacker, unpacker, err) ||
        !call_publish(call, &output, publishing.parity_percent, &first, err))
        return false;
    note_nvidias_terms(call, &order->lock->pins);
    call->console->no_results |= os_stat(path).kind == OS_SPECIAL; /* it may be standard output */
    report(call, &manifest, first, output.size, unpacker, &order->key->public);
    return true;
}

static bool read_level(Call *call, int *out, Err *err) {
    uint64_t level = call_has(call, "compact") ? COMPACT_LEVEL_USUAL : 0;
    if (call_has(call, "level") && !call_has(call, "compact")) {
        err_set(err, ERR_INPUT,
                "--level is for compact bundles; the others hold their packages as they are");
        return err_hint(err, "add --compact, or leave it out");
    }
    if (!call_number(call, "level", 1, COMPACT_LEVEL_MAX, &level, err))
        return false;
    *out = (int)level;
    return true;
}

static bool run(Call *call, Err *err) {
    AUTO(secret_key_wipe) SecretKey key = {0};
    Input input;
    Locked locked;
    Since since = {0};
    Head old_head = {0};
    Publishing publishing = {0};
    const char *path = NULL, *old = call_value(call, "since");
    BuildOrder order = {&locked.lock,
                        &locked.network,
                        call_has(call, "offline"),
                        .key = &key,
                        .strict = call_has(call, "strict"),
                        .since = old ? &since : NULL,
                        .remembers_plans = true};
    /* Whatever can fail at once does so before the downloads. */
    if (!read_level(call, &order.compact_level, err) || !call_publishing(call, &publishing, err) ||
        !call_read_input(call, &input, err) ||
        (old && !read_since(call, old, &since, &old_head, err)) ||
        !call_target_programs(call,
                              (input.is_lock ? input.lock.target : input.request.target).platform,
                              &order.programs, err))
        return false;
    input.earlier = old ? &since.lock : NULL;
    if (!call_signing_key(call, &key, err) || !call_lock_input(call, &input, false, &locked, err) ||
        !call_output_path(call, &input, &locked.lock, old ? "-update.tar.zst" : ".tar.zst", &path,
                          err) ||
        (old && !check_since(call, &since, &locked.lock, path, err)))
        return false;
    warn_of_other_key(call, &old_head, &key.public);
    order.builder = locked.builder;
    order.newer_catalog = input.request.newer_catalog;
    return write_bundle(call, &order, path, publishing, err);
}

const Command cmd_build = {
    .name = "build",
    .usage = "SPEC_OR_FILE...",
    .about = "Resolve, download and sign an environment as one bundle",
    .example = "\"tf-gpu 2.0 + CUDA 10.1 + cuDNN 7.6\"",
    .max_operands = SIZE_MAX,
    .options = {options, signing_options, publish_options, input_options, target_options,
                catalog_options, address_options},
    .run = run,
};

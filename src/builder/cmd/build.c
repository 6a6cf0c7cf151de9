#include "builder/assemble/assemble.h"
#include "builder/assemble/compact.h"
#include "builder/cmd/commands.h"
#include "builder/cmd/online.h"
#include "builder/cmd/publish.h"
#include "builder/cmd/settle_lock.h"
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

static const Option own_options[] = {
    {"output", "FILE", N_("The bundle to write (default: NAME.tar.zst)"), .letter = 'o'},
    {.name = "compact",
     .help = N_("Store the files unpacked: the bundle is smaller and installs faster, but lacks "
                "the original packages")},
    {"level", "1-19", N_("The compression level of --compact (default: 7)")},
    {"since", "OLD", N_("Make an update, which leaves out what this older bundle or lock had")},
    {0},
};

static bool copy_unpacker(Source unpacker, const char *path, Err *err) {
    AUTO(os_temp_discard) OsTemp temp = {0};
    return os_temp_open(&temp, path, OS_MODE_EXECUTABLE, err) &&
           source_copy(unpacker, os_file_sink(&temp.file), err) && os_temp_commit(&temp, err);
}

static void report(CommandContext *cli, const Manifest *manifest, const char *bundle, uint64_t size,
                   const char *unpacker, const PublicKey *key) {
    json_put_text(cli->result, "name", manifest->name);
    json_put(cli->result, "compact", json_boolean(manifest->is_compact));
    json_put(cli->result, "base", base_to_json(&manifest->base));
    json_put_text(cli->result, "unpacker", unpacker);
    json_put(cli->result, "stack", stack_to_json(&manifest->stack));
    json_put(cli->result, "needs", needs_to_json(&manifest->needs));
    json_put(cli->result, "notes", json_text_list(&manifest->notes));
    json_put(cli->result, "warnings", json_text_list(&manifest->warnings));
    json_put(cli->result, "scripts", scripts_to_json(manifest));
    if (manifest->scripts.len > 0)
        console_note(cli->console,
                     "`install` will run %zu of conda's link scripts, which `info` lists. As root, "
                     "add --scripts or --no-scripts",
                     manifest->scripts.len);
    console_row(cli->console, WIDE_ROW_MARGIN, N_("Bundle:"), "%s (%s; %s installed)", bundle,
                size_label(size).text, size_label(manifest->needs.disk_bytes).text);
    console_row(cli->console, WIDE_ROW_MARGIN, N_("Unpacker:"), "%s", unpacker);
    cli_report_key(cli, key);
    bool windows = target_system(&manifest->target)->is_windows;
    const char *python = !manifest->needs.python ? ""
                         : windows               ? " --python python"
                                                 : str_format(cli->arena, " --python python%s",
                                                              dotted_series(cli->arena, manifest->needs.python));
    console_result(cli->console,
                   windows ? N_("Copy these files to the target machine. There, double-click the "
                                "unpacker, or run:")
                           : N_("Copy these files to the target machine, and run there:"));
    if (!windows && os_is_windows())
        console_result(cli->console, "  chmod +x %s", path_name(unpacker));
    console_result(cli->console, "  .%s%s install %s --prefix ~/env%s%s --pubkey %s",
                   windows ? "\\" : "/", path_name(unpacker),
                   shell_word_on(cli->arena, manifest->target.platform, path_name(bundle)), python,
                   manifest->base.name ? " --replace" : "", key_text(key).text);
}

static void note_nvidias_terms(CommandContext *cli, const LockedPackages *packages) {
    bool applies = false;
    for (size_t i = 0; i < packages->len; i++)
        applies |= package_is_nvidias(&packages->items[i]);
    if (applies)
        console_note(cli->console,
                     "NVIDIA's terms limit passing this bundle to anyone outside your "
                     "organisation; `info` lists its licences");
}

static bool read_since(CommandContext *cli, const char *path, OldBundle *out, Head *head,
                       Err *err) {
    Bundle bundle;
    AUTO(member_reader_free) MemberReader member_reader = {.bundle = &bundle};
    Source plan;
    Str *text = ARENA_NEW(cli->arena, Str, 1);
    if (!names_bundle(path))
        return input_read_lock(cli->arena, path, &out->lock, err);
    if (!bundle_open(cli->arena, path, &(Trust){.policy = TRUST_OPTIONAL}, &bundle, err) ||
        !read_bundled_lock(cli->arena, &bundle, &out->lock, err) ||
        !member_reader_open(&member_reader, PLAN_NAME, &plan, err) ||
        !source_load(cli->arena, plan, 0, plan.size, text, err))
        return false;
    out->plan = source_over(text);
    out->features = bundle.manifest.features;
    *head = bundle.head;
    return true;
}

static void warn_of_other_key(CommandContext *cli, const Head *old, const PublicKey *key) {
    for (size_t i = 0; i < old->signature_count; i++)
        if (key_equal(&old->signatures[i].signer, key))
            return;
    if (old->signature_count > 0)
        console_warn(cli->console,
                     "%s was signed with the key %s, and this update will be signed with another "
                     "key, %s. A machine that trusts only the old key will refuse it; to sign with "
                     "the old key, name it with --key",
                     cli_value(cli, "since"), key_id(&old->signatures[0].signer).text,
                     key_id(key).text);
}

/* An update describes the whole environment, and people often name only what they want to add. */
static void warn_of_dropped(CommandContext *cli, const Lock *old, const Lock *lock) {
    TextList dropped = {0};
    for (size_t i = 0; i < old->requested.len; i++)
        if (!packages_find(&lock->packages, old->requested.items[i]))
            list_add(cli->arena, &dropped, old->requested.items[i]);
    if (dropped.len > 0)
        console_warn(cli->console,
                     "this update will remove %s from the environment. To keep a package, name it "
                     "again in this build",
                     msg_join_some(cli->arena, dropped, 10, ", "));
}

static bool check_since(CommandContext *cli, const OldBundle *since, const Lock *lock,
                        const char *path, Err *err) {
    if (!text_equal(since->lock.target.platform, lock->target.platform)) {
        err_set(err, ERR_INPUT, "--since: '%s' is for %s, and this build is for %s",
                cli_value(cli, "since"), since->lock.target.platform, lock->target.platform);
        return err_hint(err, "name the bundle that the target has, or add --platform %s",
                        since->lock.target.platform);
    }
    if (lock->serial < since->lock.serial)
        console_warn(cli->console, "this update has a lower serial than the old bundle, so "
                                   "installing it will need --force");
    warn_of_dropped(cli, &since->lock, lock);
    const char *old = cli_value(cli, "since"), *stem = volumes_stem(cli->arena, old);
    return cli_check_not_input(cli, path, &LIST_OF(stem ? stem : old), err);
}

static bool write_bundle(CommandContext *cli, const Input *input, Locked *locked,
                         BuildOptions *options, const char *path, Publishing publishing, Err *err) {
    AUTO(output_discard) Output output = {0};
    Arena *arena = cli->arena;
    Survey *survey = NULL;
    const char *first = NULL;
    const char *folder =
        os_stat(path).kind == OS_SPECIAL ? os_absolute_path(arena, ".") : path_parent(arena, path);
    const char *unpacker =
        path_join(arena, folder, unpacker_name(arena, target_system(&options->lock->target)));
    if (text_equal(path, unpacker)) {
        err_set(
            err, ERR_INPUT,
            "a bundle cannot be called %s, since the unpacker is written beside it under that name",
            path_name(path));
        return err_hint(err, "name another file with -o");
    }
    options->output_folder = os_stat(path).kind == OS_SPECIAL ? NULL : folder;
    if (!cli_begin_output(cli, path, publishing, options->lock->name,
                          lock_packages_hash(options->lock), &output, err) ||
        !cli_settle_lock(cli, input, locked, options, &survey, err) ||
        !assemble_bundle(arena, options, survey, output_writer(&output), err) ||
        !copy_unpacker(options->programs.unpacker, unpacker, err) ||
        !cli_publish(cli, &output, publishing.parity_percent, &first, err))
        return false;
    note_nvidias_terms(cli, &options->lock->packages);
    cli->console->no_results |= os_stat(path).kind == OS_SPECIAL; /* it may be standard output */
    report(cli, &survey->manifest, first, output.size, unpacker, &options->key->public);
    return true;
}

static bool read_level(CommandContext *cli, int *out, Err *err) {
    uint64_t level = cli_has(cli, "compact") ? COMPACT_LEVEL_USUAL : 0;
    if (cli_has(cli, "level") && !cli_has(cli, "compact")) {
        err_set(
            err, ERR_INPUT,
            "--level is only for compact bundles; other bundles hold their packages as they are");
        return err_hint(err, "add --compact, or leave out --level");
    }
    if (!cli_number(cli, "level", 1, COMPACT_LEVEL_MAX, &level, err))
        return false;
    *out = (int)level;
    return true;
}

static bool run(CommandContext *cli, Err *err) {
    AUTO(secret_key_wipe) SecretKey key = {0};
    Input input;
    Locked locked;
    OldBundle since = {0};
    Head old_head = {0};
    Publishing publishing = {0};
    const char *path = NULL, *old = cli_value(cli, "since");
    BuildOptions options = {.lock = &locked.lock,
                            .context = &locked.context,
                            .offline = cli_has(cli, "offline"),
                            .key = &key,
                            .since = old ? &since : NULL,
                            .caches_plans = true};
    /* Whatever can fail at once does so before the downloads. */
    if (!read_level(cli, &options.compact_level, err) || !cli_publishing(cli, &publishing, err) ||
        !cli_read_input(cli, &input, err) ||
        (old && !read_since(cli, old, &since, &old_head, err)) ||
        !cli_target_programs(cli,
                             (input.is_lock ? input.lock.target : input.request.target).platform,
                             &options.programs, err))
        return false;
    input.earlier = old ? &since.lock : NULL;
    if (!cli_signing_key(cli, &key, err) || !cli_lock_input(cli, &input, false, &locked, err) ||
        !cli_output_path(cli, &input, &locked.lock, old ? "-update.tar.zst" : ".tar.zst", &path,
                         err) ||
        (old && !check_since(cli, &since, &locked.lock, path, err)))
        return false;
    warn_of_other_key(cli, &old_head, &key.public);
    options.builder = locked.builder;
    return write_bundle(cli, &input, &locked, &options, path, publishing, err);
}

const Command cmd_build = {
    .name = "build",
    .usage = "SPEC_OR_FILE...",
    .about = N_(
        "Choose and download the packages of an environment, and write them as one signed bundle"),
    .example = "\"tf-gpu 2.0 + CUDA 10.1 + cuDNN 7.6\"",
    .max_operands = SIZE_MAX,
    .options = {own_options, signing_options, publish_options, input_options, target_options,
                catalog_options, address_options},
    .step = N_("Building"),
    .run = run,
};

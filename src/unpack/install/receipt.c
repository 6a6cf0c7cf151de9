#include "unpack/install/receipt.h"

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/hash/blake2b.h"
#include "core/os/swap.h"

#define RECEIPT_FORMAT 1
#define SUMMARY_PATH RECEIPT_FOLDER "/receipt.json"
#define LOG_PATH RECEIPT_FOLDER "/patched.b2sum"
#define PLAN_PATH RECEIPT_FOLDER "/" PLAN_NAME

bool receipt_begin(Arena *arena, Bundle *bundle, const OsStage *stage, ReceiptLog *log, Err *err) {
    AUTO(member_reader_free) MemberReader member_reader = {.bundle = bundle};
    Source plan;
    log->mutex = os_mutex_new(arena);
    return head_save(&bundle->head, stage, RECEIPT_FOLDER, err) &&
           member_reader_open(&member_reader, PLAN_NAME, &plan, err) &&
           os_stage_write(stage, PLAN_PATH, OS_MODE_PLAIN, plan, err);
}

void receipt_note(ReceiptLog *log, const char *path, Digest blake2b) {
    if (!log)
        return;
    AUTO(os_unlock) OsMutex *held = os_lock(log->mutex);
    if (!map_get(&log->hashes, str_from(path)))
        list_add(&log->arena, &log->paths, str_copy(&log->arena, str_from(path)));
    map_put(&log->arena, &log->hashes, str_from(path),
            str_format(&log->arena, "%s", digest_hex(blake2b).text));
}

static bool open_and_hash(Arena *arena, const char *path, Source *source, Digest *hash, Err *err) {
    return os_open_source(arena, path, source, err) && blake2b_of_source(*source, hash, err);
}

static json_t *options_to_json(const InstallOptions *options) {
    return json_pack("{sb sb sb so so}", "shared", options->is_shared, "compiled",
                     options->is_compiled, "scripts", options->runs_scripts, "python",
                     json_text(options->python), "link_from", json_text(options->link_from));
}

static InstallOptions options_from_json(Fields *fields, const json_t *object) {
    return (InstallOptions){.is_shared = json_is_true(json_object_get(object, "shared")),
                            .is_compiled = json_is_true(json_object_get(object, "compiled")),
                            .runs_scripts = json_is_true(json_object_get(object, "scripts")),
                            .python = field_optional_text(fields, object, "python"),
                            .link_from = field_optional_text(fields, object, "link_from")};
}

/* The lines are sorted, so that the order in which threads ended does not show. */
bool receipt_finish(ReceiptLog *log, const OsStage *stage, const char *prefix,
                    const InstallOptions *options, Err *err) {
    AUTO(buf_free) Buf all = {0};
    list_sort(&log->paths);
    for (size_t i = 0; i < log->paths.len; i++)
        buf_format(&all, "%s  %s\n",
                   (const char *)map_get(&log->hashes, str_from(log->paths.items[i])),
                   log->paths.items[i]);
    Str lines = buf_str(&all);
    json_t *summary = json_object();
    json_put(summary, "format", json_size(RECEIPT_FORMAT));
    json_put_text(summary, "prefix", prefix);
    json_put(summary, "patched_blake2b", json_digest(blake2b_of(lines)));
    json_put(summary, "options", options_to_json(options));
    Str text = json_render(&log->arena, summary, JSON_INDENTED);
    return os_stage_write(stage, LOG_PATH, OS_MODE_PLAIN, source_over(&lines), err) &&
           os_stage_write(stage, SUMMARY_PATH, OS_MODE_PLAIN, source_over(&text), err);
}

void receipt_log_close(ReceiptLog *log) { arena_free(&log->arena); }

static bool fail_damaged(const char *prefix, Err *err) {
    if (err->kind == ERR_OTHER)
        return false;
    err->kind = ERR_INTEGRITY;
    err_wrap(err, "the receipt in '%s' is damaged", prefix);
    return err_hint(err, "install the bundle again into a new prefix");
}

static bool open_checked(Arena *arena, const char *root, const char *name, Digest expected,
                         Source *out, Err *err) {
    Digest actual;
    if (!open_and_hash(arena, path_join(arena, root, name), out, &actual, err))
        return fail_damaged(root, err);
    if (digest_equal(actual, expected))
        return true;
    err_set(err, ERR_INTEGRITY, "%s does not match its hash", name);
    return fail_damaged(root, err);
}

bool receipt_open_plan(Arena *arena, const char *root, const Manifest *manifest, Source *out,
                       Err *err) {
    return open_checked(arena, root, PLAN_PATH, manifest->plan_blake2b, out, err);
}

static bool load_summary(Arena *arena, const char *prefix, Receipt *receipt, Err *err) {
    Str text;
    json_t *root = NULL;
    Fields fields = {.arena = arena};
    if (!os_read_file(arena, path_join(arena, prefix, SUMMARY_PATH), MIB, &text, err) ||
        !json_parse(arena, text, &root, err))
        return false;
    field_require(&fields, field_size(&fields, root, "format") == RECEIPT_FORMAT, "format");
    receipt->options = options_from_json(&fields, json_object_get(root, "options"));
    receipt->installed_at = field_text(&fields, root, "prefix");
    receipt->log_blake2b = field_digest(&fields, root, "patched_blake2b");
    return fields_check(&fields, err);
}

bool receipt_has_path(const char *path) {
    Str rest = str_from(path);
    if (str_eat(&rest, RECEIPT_FOLDER "/" MANIFEST_NAME))
        return rest.len == 0 || str_ends(rest, ".minisig");
    /* The first release wrote "taken". */
    return list_has(&LIST_OF(RECEIPT_FOLDER, SUMMARY_PATH, LOG_PATH, PLAN_PATH, HANDOVER_PATH,
                             SCRIPT_EFFECTS_PATH, OS_TRIAL_MARK, RECEIPT_FOLDER "/taken"),
                    path);
}

bool receipt_exists(const char *prefix) {
    AUTO(arena_free) Arena scratch = {0};
    return os_stat(path_join(&scratch, prefix, RECEIPT_FOLDER)).kind == OS_DIRECTORY;
}

bool receipt_read(Arena *arena, const char *prefix, Receipt *out, Err *err) {
    const char *folder = path_join(arena, prefix, RECEIPT_FOLDER);
    *out = (Receipt){0};
    if (!receipt_exists(prefix)) {
        err_set(err, ERR_INPUT, "'%s' is not a prefix that gapcrate installed: it has no %s folder",
                prefix, RECEIPT_FOLDER);
        return err_hint(err, "give the folder that `install --prefix` was given");
    }
    if (!head_load(arena, folder, &out->head, err))
        return fail_damaged(prefix, err);
    return manifest_parse(arena, out->head.manifest, &out->manifest, err) &&
           (load_summary(arena, prefix, out, err) || fail_damaged(prefix, err));
}

bool receipt_load(Arena *arena, const char *prefix, Receipt *out, Err *err) {
    if (!os_is_on_trial(prefix))
        return receipt_read(arena, prefix, out, err);
    err_set(err, ERR_OTHER,
            "the installation in '%s' has not finished: its scripts are running, or were stopped",
            prefix);
    return err_hint(
        err, "wait until it has ended; if it was stopped, ask the prefix's owner to install again");
}

bool receipt_check_place(const char *prefix, const Receipt *receipt, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    if (text_equal(os_path_within(prefix, os_absolute_path(&scratch, receipt->installed_at)), ""))
        return true;
    err_set(err, ERR_UNFIT,
            "this environment was installed in '%s' and has been moved or copied, but its programs "
            "still use that path",
            receipt->installed_at);
    return err_hint(err, "move it back, or install the bundle again in the new place");
}

bool receipt_load_hashes(Arena *arena, const char *prefix, const Receipt *receipt, Map *hashes,
                         Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(lines_free) LineReader lines = {0};
    if (!open_checked(&scratch, prefix, LOG_PATH, receipt->log_blake2b, &lines.source, err))
        return false;
    for (Str line, hex, path; lines_next(&lines, &line, err);) {
        if (!line.ptr)
            return true;
        Digest *hash = ARENA_NEW(arena, Digest, 1);
        if (str_cut(line, "  ", &hex, &path) && digest_parse(hex, hash))
            map_put(arena, hashes, path, hash);
    }
    return false;
}

#include "unpack/install/install.h"

#include "core/hash/blake2b.h"
#include "core/os/swap.h"
#include "unpack/install/handover.h"
#include "unpack/install/reuse.h"
#include "unpack/install/script_effects.h"

const char *install_flat_name(Arena *arena, const char *path) {
    DigestText hash = digest_hex(blake2b_of(str_from(path)));
    return str_format(arena, "%.2s/%s", hash.text, hash.text + 2);
}

const char *install_staged_name(Arena *arena, const InstallContext *install, const char *path) {
    return install->is_flat ? install_flat_name(arena, path) : path;
}

static bool install_entry(const InstallContext *install, const PlanEntry *entry, Err *err) {
    if (!install_wants(install, entry->path))
        return true;
    if (entry->op == PLAN_TEMPLATE)
        return install_template(install, entry, err);
    if (install->is_flat)
        return true;
    if (entry->op == PLAN_DIRECTORY)
        return os_stage_dir(install->stage, entry->path, err);
    if (target_system(&install->bundle->manifest.target)->is_windows)
        return err_set(err, ERR_INTEGRITY,
                       "the plan has the link '%s', but a plan for Windows may have no links",
                       entry->path);
    return os_stage_link(install->stage, entry->path, entry->target, err);
}

bool install_generated(InstallContext *install, Err *err) {
    while (install->next)
        if (!install_entry(install, install->next, err) ||
            !plan_next(install->plan, &install->next, err))
            return false;
    return true;
}

/* Links are made last, which is too late to learn that there can be none. */
static bool check_links(Bundle *bundle, const OsStage *stage, bool is_venv, Err *err) {
    AUTO(member_reader_free) MemberReader member_reader = {.bundle = bundle};
    AUTO(plan_reader_free) PlanReader plan = {0};
    Err no_links = {0};
    if (!target_system(&bundle->manifest.target)->has_links || os_stage_try_link(stage, &no_links))
        return true;
    if (!member_reader_open(&member_reader, PLAN_NAME, &plan.lines.source, err))
        return false;
    for (const PlanEntry *entry = NULL; plan_next(&plan, &entry, err);) {
        if (is_venv || (entry && entry->op == PLAN_SYMLINK)) {
            *err = no_links;
            return false;
        }
        if (!entry)
            return true;
    }
    return false;
}

/* `install` needs its bundle, stage and prefix, and what it knows of an old prefix. */
static bool fill_stage(InstallContext install, const InstallRequest *request, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(receipt_log_close) ReceiptLog log = {0};
    AUTO(plan_reader_free) PlanReader plan = {0};
    Bundle *bundle = install.bundle;
    const OsStage *stage = install.stage;
    install.log = &log;
    install.plan = &plan;
    install.link_source = request->link_source;
    return (install.is_flat || check_links(bundle, stage, request->python != NULL, err)) &&
           receipt_begin(&scratch, bundle, stage, &log, err) &&
           receipt_open_plan(&scratch, stage->path, &bundle->manifest, &plan.lines.source, err) &&
           plan_check_length(plan.lines.source, err) && plan_next(&plan, &install.next, err) &&
           install_streams(&install, err) && install_generated(&install, err) &&
           reuse_drop_left_out(&install, plan.lines.source, err) &&
           (!request->python || install_venv(&install, request->python, err)) &&
           receipt_finish(&log, stage, install.prefix, &request->options, err) &&
           bundle_check_rest(bundle, err);
}

/* Without a stage, it is for looking at the prefix. */
static InstallContext context_over(const Replacement *replacement, const OsStage *stage) {
    return (InstallContext){.bundle = replacement->bundle,
                            .stage = stage,
                            .prefix = replacement->prefix,
                            .old_hashes = &replacement->old_hashes,
                            .old_script_effects = &replacement->old_script_effects,
                            .left_out = &replacement->left.paths};
}

static bool copy_members(Bundle *bundle, const OsStage *stage, const TextList *only, Err *err) {
    AUTO(member_reader_free) MemberReader member_reader = {.bundle = bundle};
    for (size_t i = 0; i < bundle->manifest.members.len; i++) {
        const Member *member = &bundle->manifest.members.items[i];
        OsMode mode = member->executable ? OS_MODE_EXECUTABLE : OS_MODE_PLAIN;
        Source content;
        if (only->len > 0 && !list_has(only, member->path))
            continue;
        if (!member_reader_open(&member_reader, member->path, &content, err) ||
            !os_stage_write(stage, member->path, mode, content, err))
            return false;
    }
    return only->len > 0 || head_save(&bundle->head, stage, NULL, err);
}

bool install_bundle(Bundle *bundle, const char *prefix, const InstallRequest *request, Err *err) {
    AUTO(os_stage_discard) OsStage stage = {0};
    Replacement nothing = {.bundle = bundle, .prefix = prefix};
    return os_stage_begin(&stage, prefix, OS_STAGE_NEW, err) &&
           fill_stage(context_over(&nothing, &stage), request, err) &&
           (!request->options.runs_scripts || os_stage_put_on_trial(&stage, OS_STAGE_NEW, err)) &&
           os_stage_commit(&stage, err);
}

bool install_flat(Bundle *bundle, const OsStage *stage, const char *prefix, Err *err) {
    Replacement nothing = {.bundle = bundle, .prefix = prefix};
    InstallContext install = context_over(&nothing, stage);
    install.is_flat = true;
    return fill_stage(install, &(InstallRequest){0}, err);
}

/* If pip's package must go too, the prefix would have neither that nor the bundle's. */
static bool check_pip_can_stay(const Replacement *replacement, const Inventory *inventory,
                               Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Handover handover = handover_decide(&scratch, inventory, &replacement->next);
    for (size_t i = 0; i < handover.set_aside.len; i++)
        if (path_map_get(&replacement->left.paths, handover.set_aside.items[i]->path))
            return reuse_fail(replacement->prefix, handover.set_aside.items[i]->path, err);
    return true;
}

bool replacement_prepare(Arena *arena, Bundle *bundle, const char *prefix, const Receipt *old,
                         Console *console, Replacement *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(member_reader_free) MemberReader member_reader = {.bundle = bundle};
    Inventory inventory;
    Source plan;
    *out = (Replacement){.bundle = bundle,
                         .prefix = prefix,
                         .old = old,
                         .old_script_effects = script_effects_load(arena, prefix)};
    InstallContext install = context_over(out, NULL);
    if (!prefix_check_replaceable(&scratch, prefix, old, console, &inventory, err) ||
        !receipt_load_hashes(arena, prefix, old, &out->old_hashes, err) ||
        !member_reader_open(&member_reader, PLAN_NAME, &plan, err) || !plan_check_length(plan, err))
        return false;
    if (bundle->manifest.base.name &&
        !reuse_find_pip_changes(arena, &install, plan, &inventory, &out->left, err))
        return false;
    return tree_index_of_plan(arena, &bundle->manifest, plan, &out->left.paths, &out->next, err) &&
           check_pip_can_stay(out, &inventory, err);
}

bool replacement_preview(Arena *arena, const Replacement *replacement, UserFiles *out, Err *err) {
    AUTO(member_reader_free) MemberReader member_reader = {.bundle = replacement->bundle};
    InstallContext install = context_over(replacement, NULL);
    Source plan;
    return member_reader_open(&member_reader, PLAN_NAME, &plan, err) &&
           reuse_check(&install, plan, err) &&
           prefix_preview(arena, replacement->prefix, replacement->old, &replacement->next, out,
                          err);
}

bool replacement_install(Arena *arena, const Replacement *replacement,
                         const InstallRequest *request, UserFiles *out, Err *err) {
    AUTO(os_stage_discard) OsStage stage = {0};
    if (!os_stage_begin(&stage, replacement->prefix, OS_STAGE_SWAP, err) ||
        !fill_stage(context_over(replacement, &stage), request, err))
        return false;
    link_source_protect(request->link_source, &stage);
    return (!request->options.runs_scripts || os_stage_put_on_trial(&stage, OS_STAGE_SWAP, err)) &&
           prefix_replace(arena, &stage, replacement->old, &replacement->next, out, err);
}

bool extract_bundle(Bundle *bundle, const char *folder, const TextList *only, Err *err) {
    AUTO(os_stage_discard) OsStage stage = {0};
    return os_stage_begin(&stage, folder, OS_STAGE_NEW, err) &&
           copy_members(bundle, &stage, only, err) && bundle_check_rest(bundle, err) &&
           os_stage_commit(&stage, err);
}

#include "builder/planner/merge.h"

#include "builder/planner/path_owners.h"
#include "core/base/limits.h"
#include "core/base/windows_text.h"
#include "core/hash/blake2b.h"
#include "core/os/encoding.h"

#define DISK_BLOCK (4 * KIB)
#define FLUSH_BYTES MIB

typedef struct {
    size_t loser, winner, count;
    const char *first_path;
} Clash;

typedef struct {
    Arena arena;
    const StoredPlan *stored_plans;
    const OperatingSystem *system;
    PathOwners owners, spellings; /* on Windows, the former ignore case and the latter do not */
    VEC(Clash) clashes;
    Needs *needs;
    bool has_zip_lzma;
    Sink plan;
    Buf pending;
} Merger;

static void merger_free(Merger *merger) {
    arena_free(&merger->arena);
    path_owners_free(&merger->owners);
    path_owners_free(&merger->spellings);
    buf_free(&merger->pending);
}

static PathOwner *claim_at(Merger *merger, Str path) {
    AUTO(arena_free) Arena scratch = {0};
    return path_owner_at(&merger->owners, merger->system->ignores_case
                                              ? str_from(os_fold_case(&scratch, path))
                                              : path);
}

static bool is_new_spelling(Merger *merger, Str path) {
    size_t known = merger->spellings.len;
    return merger->system->ignores_case && path_owner_at(&merger->spellings, path) &&
           merger->spellings.len > known;
}

static bool fail_case(const Merger *merger, const char *path, size_t owner, size_t other,
                      Err *err) {
    err_set(err, ERR_UNFIT,
            "'%s' in %s differs only in letter case from another file in %s, and Windows can have "
            "only one of them",
            path, merger->stored_plans[owner].owner, merger->stored_plans[other].owner);
    return err_hint(
        err,
        "take another version, rename the file if it is yours, or build for Linux and use WSL2");
}

typedef bool Visit(Merger *merger, size_t owner, const PlanEntry *entry, Str line, Err *err);

static bool visit_section(Merger *merger, size_t owner, PlanSection section, Visit *visit,
                          Err *err) {
    AUTO(plan_reader_free)
    PlanReader reader = {.lines.source = merger->stored_plans[owner].sections[section]};
    for (const PlanEntry *entry = NULL; plan_next(&reader, &entry, err);) {
        if (!entry)
            return true;
        if (!visit(merger, owner, entry, reader.line, err))
            return false;
    }
    return false;
}

static bool fail_kinds(const Merger *merger, Str path, size_t folder_owner, size_t file_owner,
                       Err *err) {
    err_set(err, ERR_UNFIT, "'%.*s' is a folder in %s, but a file or link in %s", STR_ARG(path),
            merger->stored_plans[folder_owner].owner, merger->stored_plans[file_owner].owner);
    return err_hint(err, "they cannot be installed together; leave one out or change its version");
}

/* Claims `folder` and those above it, up to the first that is claimed already. */
static bool claim_folders(Merger *merger, size_t owner, Str folder, Err *err) {
    for (Str name;;) {
        PathOwner *claim = claim_at(merger, folder);
        if (claim->kind == OWNED_LEAF)
            return fail_kinds(merger, folder, owner, claim->owner, err);
        if (claim->kind == OWNED_DIRECTORY)
            return true;
        claim->kind = OWNED_DIRECTORY;
        claim->owner = (uint16_t)owner;
        merger->needs->disk_bytes += DISK_BLOCK;
        if (!str_cut_last(folder, '/', &folder, &name))
            return true;
    }
}

static void note_clash(Merger *merger, size_t loser, size_t winner, const char *path) {
    for (size_t i = merger->clashes.len; i > 0 && merger->clashes.items[i - 1].loser == loser;
         i--) {
        if (merger->clashes.items[i - 1].winner == winner) {
            merger->clashes.items[i - 1].count++;
            return;
        }
    }
    VEC_PUSH(&merger->arena, &merger->clashes,
             (Clash){.loser = loser,
                     .winner = winner,
                     .count = 1,
                     .first_path = str_copy(&merger->arena, str_from(path))});
}

static bool claim_entry(Merger *merger, size_t owner, const PlanEntry *entry, Str line, Err *err) {
    Str path = str_from(entry->path), folder, name;
    if (entry->op == PLAN_STREAM)
        return true;
    if (entry->op == PLAN_DIRECTORY)
        return claim_folders(merger, owner, path, err);
    if (str_cut_last(path, '/', &folder, &name) && !claim_folders(merger, owner, folder, err))
        return false;
    uint32_t content = 0;
    memcpy(&content, (entry->op == PLAN_FILE ? entry->blake2b : blake2b_of(line)).bytes,
           sizeof content);
    bool is_respelled = is_new_spelling(merger, path);
    PathOwner *claim = claim_at(merger, path);
    if (claim->kind == OWNED_DIRECTORY)
        return fail_kinds(merger, path, claim->owner, owner, err);
    if (claim->kind == OWNED_NONE)
        *claim = (PathOwner){.key = claim->key,
                             .content = content,
                             .owner = (uint16_t)owner,
                             .kind = OWNED_LEAF,
                             .emitted = false};
    else if (claim->content != content && is_respelled)
        return fail_case(merger, entry->path, owner, claim->owner, err);
    else if (claim->content != content)
        note_clash(merger, owner, claim->owner, entry->path);
    return merger->owners.len <= LIMIT_FILES ||
           err_set(err, ERR_INPUT, "the environment has more files than the limit of 5 million");
}

static void add_needs(Needs *needs, const PlanEntry *entry, Str line) {
    uint64_t size = entry->op == PLAN_TEMPLATE ? line.len : entry->size;
    needs->files++;
    needs->disk_bytes += (size + DISK_BLOCK - 1) / DISK_BLOCK * DISK_BLOCK;
    needs->plain_prefix = needs->plain_prefix || entry->patch.kind == PATCH_TEXT;
    if (entry->patch.kind != PATCH_BINARY)
        return;
    size_t room = strlen(entry->patch.placeholder);
    size_t taken = entry->patch.folder ? strlen(entry->patch.folder) + 1 : 0;
    uint64_t limit = room > taken ? room - taken : 1;
    if (needs->max_prefix_bytes == 0 || limit < needs->max_prefix_bytes)
        needs->max_prefix_bytes = limit;
}

static bool is_code(Str path) {
    return str_ends(path, ".py") || str_ends(path, ".pyd") || str_ends(path, ".dll") ||
           str_ends(path, ".exe");
}

static bool flush(Merger *merger, Err *err) {
    Str lines = buf_str(&merger->pending);
    merger->needs->disk_bytes += lines.len; /* the receipt keeps the plan */
    merger->pending.len = 0;
    return merger->plan.write(merger->plan.self, lines, err);
}

static bool emit_entry(Merger *merger, size_t owner, const PlanEntry *entry, Str line, Err *err) {
    if (entry->op != PLAN_STREAM) {
        PathOwner *claim = claim_at(merger, str_from(entry->path));
        if (claim->emitted || (claim->kind == OWNED_LEAF && claim->owner != owner))
            return true;
        claim->emitted = true;
        add_needs(merger->needs, entry, line);
        if (merger->system->is_windows && is_code(str_from(entry->path)))
            merger->needs->longest_code_path =
                MAX(merger->needs->longest_code_path, windows_length(str_from(entry->path)));
    }
    merger->has_zip_lzma |=
        entry->op == PLAN_STREAM &&
        (entry->stream.codec == CODEC_ZIP_LZMA || entry->stream.within.codec == CODEC_ZIP_LZMA);
    buf_add(&merger->pending, line);
    buf_add_char(&merger->pending, '\n');
    return merger->pending.len < FLUSH_BYTES || flush(merger, err);
}

static int costliest_first(const void *a, const void *b) {
    const StoredPlan *left = *(const StoredPlan *const *)a, *right = *(const StoredPlan *const *)b;
    return left->cost != right->cost ? COMPARE(right->cost, left->cost) : COMPARE(left, right);
}

static void warn_of_clashes(Arena *arena, const Merger *merger, TextList *warnings) {
    for (size_t i = 0; i < merger->clashes.len; i++) {

        Clash clash = merger->clashes.items[i];
        const char *winner = merger->stored_plans[clash.winner].owner;
        if (merger->stored_plans[clash.loser].precedence < 0) /* the link check has settled it */
            continue;
        const char *loser = merger->stored_plans[clash.loser].owner;
        const char *more =
            clash.count > 1 ? msg_format(arena, " and %zu more files", clash.count - 1) : "";
        list_add(
            arena, warnings,
            msg_format(
                arena,
                "%s and %s both install '%s'%s, with different content. The copy from %s is "
                "installed, so %s may not work. If it fails, leave one of the two packages out",
                loser, winner, clash.first_path, more, winner, loser));
    }
}

bool merge_plans(Arena *arena, const StoredPlan *stored_plans, size_t count, Sink plan,
                 Manifest *manifest, Err *err) {
    AUTO(merger_free)
    Merger merger = {.stored_plans = stored_plans,
                     .system = target_system(&manifest->target),
                     .needs = &manifest->needs,
                     .plan = plan};
    VEC(const StoredPlan *) order = {0};
    const size_t *ranked = plans_by_precedence(&merger.arena, stored_plans, count);
    for (size_t turn = count; turn > 0; turn--) {
        VEC_PUSH(&merger.arena, &order, &stored_plans[ranked[turn - 1]]);
        for (PlanSection section = 0; section < SECTION_COUNT; section++)
            if (!visit_section(&merger, ranked[turn - 1], section, claim_entry, err))
                return false;
    }
    warn_of_clashes(arena, &merger, &manifest->warnings);
    /* The unpacker takes streams in order, so the slowest start first and the cores end together.
     */
    VEC_SORT(&order, costliest_first);
    for (PlanSection section = 0; section < SECTION_COUNT; section++)
        for (size_t i = 0; i < order.len; i++)
            if (!visit_section(&merger, (size_t)(order.items[i] - stored_plans), section,
                               emit_entry, err))
                return false;
    if (merger.has_zip_lzma)
        list_add_once(arena, &manifest->features, FEATURE_ZIP_LZMA);
    return flush(&merger, err);
}

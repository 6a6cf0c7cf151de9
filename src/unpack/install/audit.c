#include "unpack/install/audit.h"

#include "core/base/path.h"
#include "core/hash/blake2b.h"
#include "unpack/install/context.h"
#include "unpack/install/script_effects.h"
#include "unpack/install/site_packages.h"

typedef enum { FOUND_INTACT, FOUND_CHANGED, FOUND_MISSING } AuditFinding;

typedef struct {
    Arena *arena;
    const char *prefix;
    Map patched, script_effects;
    PlanReader *plan;
    OsMutex *mutex;
    Audit *audit;
    AuditScope scope;
    Progress *progress; /* may be NULL */
} Auditor;

static bool hash_file(const char *path, Progress *progress, Digest *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Meter meter = {.progress = progress};
    return os_open_source(&scratch, path, &meter.source, err) &&
           blake2b_of_source(meter_source(&meter), out, err);
}

bool file_has_hash(const char *path, Digest blake2b) {
    Digest actual;
    Err unreadable;
    return os_lstat(path).kind == OS_FILE && hash_file(path, NULL, &actual, &unreadable) &&
           digest_equal(actual, blake2b);
}

static bool content_matches(Auditor *auditor, const char *path, Digest expected) {
    Digest actual;
    Err unreadable;
    if (hash_file(path, auditor->progress, &actual, &unreadable))
        return digest_equal(actual, expected);
    AUTO(os_unlock) OsMutex *held = os_lock(auditor->mutex);
    auditor->audit->unreadable = unreadable;
    return false;
}

static bool file_matches(Auditor *auditor, const PlanEntry *entry, const char *path, OsStat stat) {
    if (stat.kind != OS_FILE || (entry->executable && !stat.executable))
        return false;
    if (!plan_depends_on_prefix(entry))
        return stat.size == entry->size && content_matches(auditor, path, entry->blake2b);
    const Digest *expected = map_get(&auditor->patched, str_from(entry->path));
    return expected && content_matches(auditor, path, *expected);
}

static AuditFinding examine(Auditor *auditor, Arena *arena, const PlanEntry *entry) {
    const char *path = path_join(arena, auditor->prefix, entry->path);
    OsStat stat = os_lstat(path);
    if (script_effects_match(&auditor->script_effects, auditor->prefix, entry->path))
        return FOUND_INTACT;
    if (stat.kind == OS_MISSING)
        return FOUND_MISSING;
    bool intact = entry->op == PLAN_DIRECTORY ? stat.kind == OS_DIRECTORY
                  : entry->op == PLAN_SYMLINK ? text_equal(os_read_link(arena, path), entry->target)
                                              : file_matches(auditor, entry, path, stat);
    return intact ? FOUND_INTACT : FOUND_CHANGED;
}

bool is_bytecode_cache(Str path) { return str_ends(path, ".pyc") && str_has(path, "__pycache__/"); }

static void record(Auditor *auditor, const PlanEntry *entry, AuditFinding finding) {
    AUTO(os_unlock) OsMutex *held = os_lock(auditor->mutex);
    Audit *audit = auditor->audit;
    audit->checked++;
    if (finding == FOUND_INTACT)
        return;
    Str path = str_from(entry->path);
    if (is_bytecode_cache(path))
        audit->bytecode++;
    else
        list_add(auditor->arena, finding == FOUND_MISSING ? &audit->missing : &audit->changed,
                 str_copy(auditor->arena, path));
}

/* `out->path` is NULL at the plan's end. */
static bool take_entry(Auditor *auditor, Arena *arena, PlanEntry *out, Err *err) {
    AUTO(os_unlock) OsMutex *held = os_lock(auditor->mutex);
    const PlanEntry *entry = NULL;
    do {
        if (!plan_next(auditor->plan, &entry, err))
            return false;
    } while (entry && entry->op == PLAN_STREAM);
    *out = entry ? plan_copy(arena, entry) : (PlanEntry){0};
    return true;
}

static bool work(void *self, size_t worker, Err *err) {
    const Auditor *auditor = self;
    (void)worker;
    for (;;) {
        AUTO(arena_free) Arena scratch = {0};
        PlanEntry entry;
        if (!take_entry(self, &scratch, &entry, err))
            return false;
        if (!entry.path)
            return true;
        if (auditor->scope == AUDIT_ALL || metadata_folder_of(&scratch, entry.path))
            record(self, &entry, examine(self, &scratch, &entry));
        if (!os_keep_going(err))
            return false;
    }
}

bool audit_prefix(Arena *arena, const char *prefix, const Receipt *receipt, AuditScope scope,
                  Audit *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0}; /* Windows cannot move a tree in which a file is open */
    AUTO(plan_reader_free) PlanReader plan = {0};
    Auditor auditor = {.arena = arena,
                       .prefix = prefix,
                       .script_effects = script_effects_load(&scratch, prefix),
                       .plan = &plan,
                       .mutex = os_mutex_new(arena),
                       .audit = out,
                       .scope = scope};
    size_t workers = os_worker_count();
    Progress progress;
    *out = (Audit){0};
    if (receipt->console && scope == AUDIT_ALL) {
        progress_start(&progress, receipt->console, N_("Checking"),
                       receipt->manifest.needs.disk_bytes);
        auditor.progress = &progress;
    }
    if (!receipt_open_plan(&scratch, prefix, &receipt->manifest, &plan.lines.source, err) ||
        !receipt_load_hashes(&scratch, prefix, receipt, &auditor.patched, err) ||
        !os_parallel(workers, workers, work, &auditor, err))
        return false;
    bool has_links = target_system(&receipt->manifest.target)->has_links;
    TextList own = venv_files(arena, &receipt->manifest);
    for (size_t i = 0; i < own.len; i++) {
        const char *path = path_join(arena, prefix, own.items[i]);
        const Digest *expected = map_get(&auditor.patched, str_from(own.items[i]));
        if (os_stat(path).kind != OS_FILE) /* the link dangles once that Python is removed */
            list_add(arena, &out->missing, own.items[i]);
        else if (expected ? !content_matches(&auditor, path, *expected)
                          : has_links && os_lstat(path).kind != OS_LINK)
            list_add(arena, &out->changed, own.items[i]);
    }
    if (auditor.progress)
        progress_finish_if_long(&progress);
    list_sort(&out->changed);
    list_sort(&out->missing);
    return true;
}

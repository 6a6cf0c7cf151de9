#include "builder/image/rootfs.h"

#include "builder/archive/folder.h"
#include "core/base/path.h"
#include "core/os/process.h"
#include "unpack/install/install.h"

/* As in Linux. */
#define LINKS_FOLLOWED_MAX 40

RootEntry *rootfs_at(const Rootfs *rootfs, const char *path) {
    RootEntry *entry = map_get(&rootfs->by_path, str_from(path));
    return entry && entry->kind != OS_MISSING ? entry : NULL;
}

void rootfs_add(Rootfs *rootfs, RootEntry entry) {
    Arena *arena = rootfs->arena;
    const char *parent = strchr(entry.path, '/') ? path_parent(arena, entry.path) : NULL;
    if (parent && !rootfs_at(rootfs, parent))
        rootfs_add(rootfs, (RootEntry){.path = parent, .kind = OS_DIRECTORY});
    RootEntry *slot = map_get(&rootfs->by_path, str_from(entry.path));
    if (!slot) {
        slot = ARENA_NEW(arena, RootEntry, 1);
        map_put(arena, &rootfs->by_path, str_from(entry.path), slot);
        VEC_PUSH(arena, &rootfs->entries, slot);
    }
    *slot = entry;
    slot->mode = entry.mode              ? entry.mode
                 : entry.kind == OS_FILE ? 0644
                 : entry.kind == OS_LINK ? 0777
                                         : 0755;
    slot->time = entry.time ? entry.time : entry.is_packaged ? 0 : FIXED_FILE_TIME;
}

void rootfs_add_link(Rootfs *rootfs, const char *path, const char *target) {
    rootfs_add(rootfs, (RootEntry){.path = path, .kind = OS_LINK, .target = target});
}

bool rootfs_add_file(Rootfs *rootfs, const OsStage *work, RootEntry entry, Source content,
                     Err *err) {
    const char *name =
        install_flat_name(rootfs->arena, str_format(rootfs->arena, "/%s", entry.path));
    entry.kind = OS_FILE;
    entry.size = content.size;
    entry.content = path_join(rootfs->arena, work->path, name);
    rootfs_add(rootfs, entry);
    return os_stage_write(work, name, entry.mode & 0100 ? OS_MODE_EXECUTABLE : OS_MODE_PLAIN,
                          content, err);
}

const char *rootfs_resolve(const Rootfs *rootfs, const char *path) {
    Arena *arena = rootfs->arena;
    const char *done = "";
    size_t followed = 0;
    for (Str rest = str_from(path), name; str_next_word(&rest, "/", &name);) {
        if (str_is(name, "..") || str_is(name, ".")) {
            done = name.len == 1 ? done : strchr(done, '/') ? path_parent(arena, done) : "";
            continue;
        }
        const char *next = path_join(arena, done, str_copy(arena, name));
        const RootEntry *entry = rootfs_at(rootfs, next);
        if (!entry || entry->kind != OS_LINK || ++followed > LINKS_FOLLOWED_MAX) {
            done = next;
            continue;
        }
        done = entry->target[0] == '/' ? "" : done;
        rest = str_from(str_format(arena, "%s/%.*s", entry->target, STR_ARG(rest)));
    }
    return done;
}

static bool add_tree(Rootfs *rootfs, const char *real, const char *path, Err *err) {
    Arena *arena = rootfs->arena;
    OsStat stat = os_lstat(real);
    TextList names = {0};
    if (stat.kind == OS_FILE)
        rootfs_add(rootfs, (RootEntry){.path = path,
                                       .kind = OS_FILE,
                                       .mode = stat.executable && !os_is_windows() ? 0755 : 0644,
                                       .size = stat.size,
                                       .content = real});
    else if (stat.kind == OS_LINK)
        rootfs_add_link(rootfs, path, os_read_link(arena, real));
    if (stat.kind != OS_DIRECTORY)
        return true;
    rootfs_add(rootfs, (RootEntry){.path = path, .kind = OS_DIRECTORY});
    if (!os_list_dir(arena, real, &names, err))
        return false;
    for (size_t i = 0; i < names.len; i++)
        if (!add_tree(rootfs, path_join(arena, real, names.items[i]),
                      path_join(arena, path, names.items[i]), err))
            return false;
    return true;
}

static void add_planned(Rootfs *rootfs, const PlanEntry *entry, const char *path,
                        const OsStage *work) {
    Arena *arena = rootfs->arena;
    if (entry->op == PLAN_SYMLINK) {
        rootfs_add_link(rootfs, path, str_copy(arena, str_from(entry->target)));
    } else if (entry->op == PLAN_DIRECTORY) {
        rootfs_add(rootfs, (RootEntry){.path = path, .kind = OS_DIRECTORY});
    } else {
        const char *content = path_join(arena, work->path, install_flat_name(arena, entry->path));
        rootfs_add(rootfs, (RootEntry){.path = path,
                                       .kind = OS_FILE,
                                       .mode = entry->executable ? 0755 : 0644,
                                       .size = os_stat(content).size,
                                       .time = entry->time,
                                       .content = content,
                                       .is_packaged = entry->op == PLAN_FILE});
    }
}

/* Bytecode is valid only for its source's time, so a script's changes keep theirs. */
static void mark_packaged(Rootfs *rootfs, const PlanEntry *entry, const char *path) {
    RootEntry *found = rootfs_at(rootfs, path);
    if (!found || found->kind != OS_FILE)
        return;
    found->time = (uint64_t)MAX(os_stat(found->content).time, 0);
    found->is_packaged = entry->op == PLAN_FILE && found->time == entry->time;
}

/* Without `work`, the files are there already. */
static bool follow_plan(Rootfs *rootfs, Bundle *bundle, const char *prefix, const OsStage *work,
                        Err *err) {
    AUTO(member_reader_free) MemberReader member_reader = {.bundle = bundle};
    AUTO(plan_reader_free) PlanReader reader = {0};
    if (!member_reader_open(&member_reader, PLAN_NAME, &reader.lines.source, err))
        return false;
    for (const PlanEntry *entry = NULL; plan_next(&reader, &entry, err);) {
        if (!entry)
            return true;
        if (entry->op == PLAN_STREAM)
            continue;
        const char *path = path_join(rootfs->arena, prefix + 1, entry->path);
        if (work)
            add_planned(rootfs, entry, path, work);
        else
            mark_packaged(rootfs, entry, path);
    }
    return false;
}

bool rootfs_add_bundle(Rootfs *rootfs, Bundle *bundle, const char *prefix, const OsStage *work,
                       Err *err) {
    Arena *arena = rootfs->arena;
    return install_flat(bundle, work, prefix, err) &&
           follow_plan(rootfs, bundle, prefix, work, err) &&
           add_tree(rootfs, path_join(arena, work->path, RECEIPT_FOLDER),
                    path_join(arena, prefix + 1, RECEIPT_FOLDER), err);
}

bool rootfs_add_installed(Rootfs *rootfs, Bundle *bundle, const char *prefix, const char *folder,
                          Err *err) {
    return add_tree(rootfs, folder, prefix + 1, err) &&
           follow_plan(rootfs, bundle, prefix, NULL, err);
}

/* Links come last, so that nothing is written through one. */
bool rootfs_write(const Rootfs *rootfs, OsStage *stage, Err *err) {
    for (size_t i = 0; i < rootfs->entries.len; i++) {
        const RootEntry *entry = rootfs->entries.items[i];
        if ((entry->kind == OS_DIRECTORY && !os_stage_dir(stage, entry->path, err)) ||
            (entry->kind == OS_FILE && entry->content &&
             !os_stage_take(stage, entry->content, entry->path, err)))
            return false;
    }
    for (size_t i = 0; i < rootfs->entries.len; i++) {
        const RootEntry *entry = rootfs->entries.items[i];
        if (entry->kind == OS_LINK && !os_stage_link(stage, entry->path, entry->target, err))
            return false;
    }
    return true;
}

#include "unpack/mirror/tree.h"

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/hash/portable_sha256.h"
#include "core/model/python_text.h"
#include "core/os/access.h"
#include "unpack/mirror/pages.h"

#define METADATA_ENDING ".metadata"

bool mirror_begin(Arena *arena, const char *folder, Console *console, MirrorChange *change,
                  Err *err) {
    *change = (MirrorChange){.arena = arena, .console = console, .exists = mirror_exists(folder)};
    if (!change->exists)
        return os_stage_begin(&change->stage, folder, OS_STAGE_NEW, err);
    return os_tree_lock(&change->tree_lock, folder, err) &&
           mirror_index_load(arena, folder, &change->old, err) &&
           mirror_index_load(arena, folder, &change->contents, err) &&
           os_check_replaceable(folder, console, err) &&
           os_stage_begin(&change->stage, folder, OS_STAGE_SWAP, err);
}

static const MirrorFile *find_file(const MirrorIndex *contents, const char *path) {
    for (size_t i = 0; i < contents->files.len; i++)
        if (text_equal(contents->files.items[i].path, path))
            return &contents->files.items[i];
    return NULL;
}

static bool fail_other_bytes(const char *path, Err *err) {
    err_set(err, ERR_INTEGRITY,
            "the mirror has %s already, with other bytes, and clients may have downloaded those",
            path);
    return err_hint(err,
                    str_starts(str_from(path), "bundles/")
                        ? N_("rename this bundle, or first remove the other with `mirror remove`")
                        : N_("first remove the bundles that brought it, or use another mirror"));
}

/* Whether the tree has it, or is to. What has gone missing from the old one is written again. */
static bool is_stored(const MirrorChange *change, const char *path, uint64_t size) {
    AUTO(arena_free) Arena scratch = {0};
    OsStat old = os_lstat(path_join(&scratch, change->stage.destination, path));
    return (old.kind == OS_FILE && old.size == size) ||
           os_lstat(path_join(&scratch, change->stage.path, path)).kind == OS_FILE;
}

static bool describe(MirrorChange *change, MemberReader *member_reader,
                     const LockedPackage *package, MirrorFile *file, Err *err) {
    Arena *arena = change->arena;
    const char *member = package_index_member(arena, package);
    const char *beside = str_format(arena, "%s" METADATA_ENDING, file->path);
    AUTO(arena_free) Arena scratch = {0};
    Source source;
    Str text;
    if (!member)
        return true;
    if (!member_reader_open(member_reader, member, &source, err) ||
        !source_load(&scratch, source, 0, MIN(source.size, LIMIT_DOCUMENT_BYTES), &text, err))
        return false;
    if (mirror_file_form(file) == INDEX_CONDA_RECORD)
        return json_parse(arena, text, &file->record, err) || err_wrap(err, "%s", member);
    file->requires_python = metadata_value(arena, text, "Requires-Python");
    return portable_sha256_of(source, &file->metadata_sha256, err) &&
           (is_stored(change, beside, source.size) ||
            os_stage_write(&change->stage, beside, OS_MODE_PLAIN, source, err));
}

static bool add_file(MirrorChange *change, MemberReader *member_reader,
                     const LockedPackage *package, const char *path, Err *err) {
    const UpdateBase *base = &member_reader->bundle->manifest.base;
    const char *member = package_member(change->arena, package);
    const MirrorFile *known = find_file(&change->contents, path);
    MirrorFile file = {.path = path,
                       .kind = package->kind,
                       .name = package->name,
                       .version = package->version,
                       .size = package->size,
                       .sha256 = package->sha256};
    bool is_missing = !known || !is_stored(change, path, package->size);
    Source content;
    if (known && !digest_equal(known->sha256, package->sha256))
        return fail_other_bytes(path, err);
    if (is_missing && list_has(&base->members, member)) {
        err_set(err, ERR_INPUT, "it is an update of %s, and the mirror lacks %s", base->name, path);
        return err_hint(err, "add that bundle first");
    }
    if (!describe(change, member_reader, package, &file, err) ||
        (is_missing && (!member_reader_open(member_reader, member, &content, err) ||
                        !os_stage_write(&change->stage, path, OS_MODE_PLAIN, content, err))))
        return false;
    if (!known)
        VEC_PUSH(change->arena, &change->contents.files, file);
    return true;
}

/* The files come out of the mirror's own copy, so that what is checked is what is served. */
static bool add_copy(MirrorChange *change, Bundle *bundle, const char *path, Arena *reading,
                     Err *err) {
    Progress progress;
    Head head;
    uint64_t head_size = 0;
    Meter meter = {.source = bundle->file, .progress = &progress};
    progress_start(&progress, change->console, N_("Copying"), bundle->file.size);
    if (!os_stage_write(&change->stage, path, OS_MODE_PLAIN, meter_source(&meter), err))
        return false;
    progress_finish(&progress);
    memset(bundle->checked, 0, bundle->manifest.frames.len * sizeof *bundle->checked);
    if (!os_open_source(reading, path_join(reading, change->stage.path, path), &bundle->file,
                        err) ||
        !head_read(reading, bundle->file, &head, &head_size, err))
        return false;
    return digest_equal(head_hash(&head), head_hash(&bundle->head)) ||
           err_set(err, ERR_INTEGRITY, "it changed while it was being copied");
}

static MirrorBundle *find_bundle(const MirrorIndex *contents, const char *file) {
    for (size_t i = 0; i < contents->bundles.len; i++)
        if (text_equal(contents->bundles.items[i].file, file))
            return &contents->bundles.items[i];
    return NULL;
}

static void describe_bundle(Arena *arena, const Bundle *bundle, MirrorBundle *entry) {
    const Manifest *manifest = &bundle->manifest;
    entry->name = manifest->name;
    entry->platform = manifest->target.platform;
    entry->serial = manifest->serial;
    entry->size = bundle->file.size;
    entry->head_blake2b = head_hash(&bundle->head);
    entry->base = manifest->base.name;
    for (size_t i = 0; i < bundle->head.signature_count; i++)
        list_add(arena, &entry->signers,
                 str_copy(arena, str_from(key_text(&bundle->head.signatures[i].signer).text)));
}

bool mirror_add(MirrorChange *change, Bundle *bundle, const Lock *lock, MirrorBundle *entry,
                bool *is_new, Err *err) {
    AUTO(arena_free) Arena reading = {0};
    AUTO(member_reader_free) MemberReader member_reader = {.bundle = bundle};
    Arena *arena = change->arena;
    const char *path = mirror_bundle_path(arena, entry);
    MirrorBundle *known = find_bundle(&change->contents, entry->file);
    describe_bundle(arena, bundle, entry);
    if (known && !digest_equal(known->head_blake2b, entry->head_blake2b))
        return fail_other_bytes(path, err);
    entry->is_withheld &= !known || known->is_withheld;
    *is_new = !known || known->is_withheld != entry->is_withheld;
    bool needs_copy = !entry->is_withheld && (*is_new || !is_stored(change, path, entry->size));
    if (!path_check(path, err) || (needs_copy && !add_copy(change, bundle, path, &reading, err)))
        return false;
    for (const LockedPackage *package = lock->packages.items; package != VEC_END(&lock->packages);
         package++) {
        const char *file = mirror_package_path(arena, package);
        if (!file || (entry->is_withheld && package_is_users_own(package)))
            continue;
        if (!path_check(file, err) || !add_file(change, &member_reader, package, file, err))
            return false;
        list_add_once(arena, &entry->paths, file);
    }
    for (const HubModel *model = lock->models.items; model != VEC_END(&lock->models); model++)
        if (!entry->is_withheld || !model->is_restricted)
            VEC_PUSH(arena, &entry->models, *model);
    if (known)
        *known = *entry;
    else
        VEC_PUSH(arena, &change->contents.bundles, *entry);
    return bundle_check_rest(bundle, err);
}

bool mirror_remove(MirrorChange *change, const char *name, Err *err) {
    Arena *arena = change->arena;
    MirrorIndex *contents = &change->contents;
    TextList all = {0}, matches = {0};
    for (int by_name = 0; by_name < 2 && matches.len == 0; by_name++) {
        for (const MirrorBundle *bundle = contents->bundles.items;
             bundle != VEC_END(&contents->bundles); bundle++) {
            list_add_once(arena, &all, bundle->file);
            if (by_name ? text_equal(bundle->name, name)
                        : text_equal(bundle->file, name) ||
                              text_equal(bundle->file, str_format(arena, "%s.tar.zst", name)))
                list_add(arena, &matches, bundle->file);
        }
    }
    if (matches.len != 1) {
        err_set(err, ERR_INPUT,
                matches.len ? N_("the mirror has more than one bundle called '%s'")
                            : N_("the mirror has no bundle called '%s'"),
                name);
        return all.len > 0 && err_hint(err, "name one of these files: %s",
                                       msg_join_some(arena, matches.len ? matches : all, 10, ", "));
    }
    size_t kept = 0;
    for (size_t i = 0; i < contents->bundles.len; i++)
        if (contents->bundles.items[i].file != matches.items[0])
            contents->bundles.items[kept++] = contents->bundles.items[i];
    contents->bundles.len = kept;
    return true;
}

/* Marks each path that an index stands for, and the folders above it. */
static void mark_own(Arena *arena, const MirrorIndex *contents, const MirrorPages *pages,
                     Map *marks) {
    TextList paths = {0};
    for (size_t i = 0; i < contents->files.len; i++)
        list_add_all(
            arena, &paths,
            &LIST_OF(contents->files.items[i].path,
                     str_format(arena, "%s" METADATA_ENDING, contents->files.items[i].path)));
    for (size_t i = 0; i < contents->bundles.len; i++)
        if (!contents->bundles.items[i].is_withheld)
            list_add(arena, &paths, mirror_bundle_path(arena, &contents->bundles.items[i]));
    for (size_t i = 0; i < pages->len; i++)
        list_add(arena, &paths, pages->items[i].path);
    for (size_t i = 0; i < paths.len; i++) {
        Str path = str_from(paths.items[i]), name;
        do
            map_put(arena, marks, path, marks);
        while (str_cut_last(path, '/', &path, &name));
    }
}

typedef struct {
    OsStage *stage;
    Map old, wanted;
} Carrier;

/* A folder that lies elsewhere would be left behind, or lose its place to one of the new tree. */
static bool check_is_movable(const char *path, bool is_ours, Err *err) {
    bool is_link = os_lstat(path).kind == OS_LINK;
    if (os_stat(path).kind != OS_DIRECTORY || !(is_link ? is_ours : os_is_mount_point(path)))
        return true;
    err_set(err, ERR_INPUT,
            is_link ? N_("'%s' is a link, which cannot be moved into the changed mirror")
                    : N_("'%s' is a mount point, which cannot be moved into the changed mirror"),
            path);
    return err_hint(err, "put a plain folder in its place; nothing was changed");
}

/* Takes over what is still wanted, and whatever the administrator has put there. */
static bool carry_over(const Carrier *carrier, const char *folder, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    OsStage *stage = carrier->stage;
    TextList names = {0};
    if (!os_list_dir(&scratch, path_join(&scratch, stage->destination, folder), &names, err))
        return false;
    for (size_t i = 0; i < names.len; i++) {
        const char *path = path_join(&scratch, folder, names.items[i]),
                   *from = path_join(&scratch, stage->destination, path);
        bool is_wanted = map_get(&carrier->wanted, str_from(path)) != NULL,
             is_kept = is_wanted || !map_get(&carrier->old, str_from(path));
        if (!check_is_movable(from, is_wanted, err))
            return false;
        if (is_kept && os_lstat(path_join(&scratch, stage->path, path)).kind == OS_MISSING &&
            !os_stage_take(stage, from, path, err))
            return false;
        if (os_lstat(from).kind == OS_DIRECTORY && !carry_over(carrier, path, err))
            return false;
    }
    return true;
}

bool mirror_commit(MirrorChange *change, Err *err) {
    Arena *arena = change->arena;
    Carrier carrier = {.stage = &change->stage};
    const char *folder = str_copy(arena, str_from(change->stage.destination));
    mirror_index_tidy(arena, &change->contents);
    MirrorPages pages = pages_make(arena, &change->contents);
    for (size_t i = 0; i < pages.len; i++)
        if (!os_stage_write(&change->stage, pages.items[i].path, OS_MODE_PLAIN,
                            source_over(&pages.items[i].content), err))
            return false;
    if (!change->exists)
        return os_stage_commit(&change->stage, err);
    MirrorPages old_pages = pages_make(arena, &change->old);
    mark_own(arena, &change->old, &old_pages, &carrier.old);
    mark_own(arena, &change->contents, &pages, &carrier.wanted);
    if (!carry_over(&carrier, "", err) || !os_stage_swap(&change->stage, err))
        return false;
    /* A reader that had just entered the old tree gets to open its file. */
    if (os_sleep(100, err) && !os_remove_previous_tree(folder, err))
        console_warn(change->console, "%s", err->text);
    return true;
}

void mirror_end(MirrorChange *change) {
    os_stage_discard(&change->stage);
    os_tree_unlock(&change->tree_lock);
}

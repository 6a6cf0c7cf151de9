#include "unpack/cmd/file_list.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/bundle/framing.h"
#include "core/bundle/member_reader.h"
#include "core/os/dir.h"
#include "unpack/install/site_packages.h"

#define TAR_NAME_BYTES 100
#define TAR_TYPE_AT 156

/* Of a packed folder, which has GNU's format: a long name comes as an entry of its own. */
static bool list_tar(Arena *arena, Source tar, TextList *paths, Err *err) {
    Str long_name = {0};
    for (uint64_t at = 0, following = 0; at + TAR_BLOCK <= tar.size; at += TAR_BLOCK + following) {
        char block[TAR_BLOCK];
        bool is_entry = false;
        if (!source_read(tar, at, block, sizeof block, err))
            return false;
        if (!tar_skim_header((Str){block, sizeof block}, &following, &is_entry))
            break;
        char type = block[TAR_TYPE_AT];
        if (type == 'L' &&
            !source_load(arena, tar, at + TAR_BLOCK, MIN(following, 8 * KIB), &long_name, err))
            return false;
        if (!is_entry)
            continue;
        if (type != '5')
            list_add(arena, paths,
                     long_name.ptr ? long_name.ptr : str_copy(arena, (Str){block, TAR_NAME_BYTES}));
        long_name = (Str){0};
    }
    return true;
}

static bool is_record_of(Arena *arena, const PlanEntry *entry, const LockedPackage *wheel) {
    const char *folder = entry->op == PLAN_TEMPLATE ? metadata_folder_of(arena, entry->path) : NULL;
    return folder && text_equal(described_project(arena, str_format(arena, "%s/METADATA", folder)),
                                wheel->name);
}

/* A compact bundle does not say whose each file is, so there its place must tell. */
static bool list_installed(Arena *arena, Source plan, const LockedPackage *package, TextList *paths,
                           Err *err) {
    AUTO(plan_reader_free) PlanReader reader = {.lines.source = plan};
    bool is_compact = false, is_own_stream = false;
    for (const PlanEntry *entry = NULL; plan_next(&reader, &entry, err);) {
        if (!entry)
            return true;
        if (!package->extra_file) {
            TextList listed = is_record_of(&reader.arena, entry, package)
                                  ? template_lists(arena, entry)
                                  : (TextList){0};
            list_add_all(arena, paths, &listed);
        } else if (entry->op == PLAN_STREAM) {
            is_compact = !entry->stream.package[0];
            is_own_stream = text_equal(entry->stream.package, package->name);
        } else if (entry->op == PLAN_FILE &&
                   (is_own_stream ||
                    (is_compact && (!package->extra_file->to[0] ||
                                    os_path_within(entry->path, package->extra_file->to))))) {
            list_add(arena, paths, str_copy(arena, str_from(entry->path)));
        }
    }
    return false;
}

/* `*in_prefix` says whether the paths start from the prefix, or from the folder. */
static bool list_package(Arena *arena, Bundle *bundle, const LockedPackage *package,
                         TextList *paths, bool *in_prefix, Err *err) {
    AUTO(member_reader_free) MemberReader member_reader = {.bundle = bundle};
    const char *member = package_member(arena, package);
    Source content;
    bool is_tar = package->extra_file && package->extra_file->use != USE_COPY &&
                  !package->extra_file->strip && str_ends(str_from(package->file), ".tar") &&
                  map_get(&bundle->members, str_from(member));
    *in_prefix = !is_tar && (!package->extra_file || package->extra_file->to);
    if (is_tar)
        return member_reader_open(&member_reader, member, &content, err) &&
               list_tar(arena, content, paths, err);
    return !*in_prefix || (member_reader_open(&member_reader, PLAN_NAME, &content, err) &&
                           list_installed(arena, content, package, paths, err));
}

/* The paths of a folder that is pinned file by file, from its top. `parts` follow `folder`. */
static bool list_parts(Arena *arena, Bundle *bundle, const LockedPackage *folder, size_t parts,
                       TextList *paths, bool *in_prefix, Err *err) {
    const char *top = folder->extra_file->to;
    TextList all = {0};
    for (const LockedPackage *part = folder; part <= folder + parts; part++) {
        TextList own = {0};
        if (part->extra_file->use == USE_COPY)
            list_add(arena, &all, part->extra_file->to);
        else if (!list_package(arena, bundle, part, &own, in_prefix, err))
            return false;
        for (size_t i = 0; i < own.len; i++)
            list_add(arena, &all, *in_prefix ? own.items[i] : path_join(arena, top, own.items[i]));
    }
    *in_prefix = bundle->manifest.is_compact || bundle->manifest.base.name;
    list_sort(&all);
    for (size_t i = 0; i < all.len; i++) {
        const char *within =
            top[0] && !*in_prefix ? path_moved(arena, all.items[i], top, "") : all.items[i];
        if (within && (i == 0 || !text_equal(all.items[i], all.items[i - 1])))
            list_add(arena, paths, within);
    }
    return true;
}

bool cli_list_own_files(CommandContext *cli, Bundle *bundle, const Lock *lock, Err *err) {
    json_t *rows = json_keep(cli->arena, json_array());
    for (const LockedPackage *package = lock->packages.items; package != VEC_END(&lock->packages);
         package++) {
        AUTO(arena_free) Arena scratch = {0};
        TextList paths = {0};
        bool in_prefix = false;
        if (!package_is_users_own(package) || package->model ||
            (package->extra_file && package->extra_file->is_part))
            continue;
        size_t parts =
            package->extra_file
                ? packages_count_parts(&lock->packages, (size_t)(package - lock->packages.items))
                : 0;
        if (parts > 0 && package->extra_file->to
                ? !list_parts(&scratch, bundle, package, parts, &paths, &in_prefix, err)
                : !list_package(&scratch, bundle, package, &paths, &in_prefix, err))
            return false;
        list_sort(&paths);
        json_push(rows, json_pack("{so so so}", "file", json_text(package->file), "in_prefix",
                                  json_boolean(in_prefix), "paths", json_text_list(&paths)));
        console_row(cli->console, ROW_MARGIN, N_("Files:"), paths.len ? N_("%s holds") : N_("%s"),
                    package->file);
        for (size_t i = 0; i < paths.len; i++)
            console_result(cli->console, "  %s%s", in_prefix ? "PREFIX/" : "", paths.items[i]);
    }
    if (json_array_size(rows) == 0)
        console_row(cli->console, ROW_MARGIN, N_("Files:"), "it holds no files of the user's own");
    json_put(cli->result, "files", json_incref(rows));
    return true;
}

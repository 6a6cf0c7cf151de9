#include "unpack/cmd/file_list.h"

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

static bool is_record_of(Arena *arena, const PlanEntry *entry, const Pin *wheel) {
    const char *folder = entry->op == PLAN_TEMPLATE ? metadata_folder_of(arena, entry->path) : NULL;
    return folder && text_equal(described_project(arena, str_format(arena, "%s/METADATA", folder)),
                                wheel->name);
}

/* A compact bundle does not say whose each file is, so there its place must tell. */
static bool list_installed(Arena *arena, Source plan, const Pin *pin, TextList *paths, Err *err) {
    AUTO(plan_reader_free) PlanReader reader = {.lines.source = plan};
    bool is_compact = false, is_own_stream = false;
    for (const PlanEntry *entry = NULL; plan_next(&reader, &entry, err);) {
        if (!entry)
            return true;
        if (!pin->cargo) {
            TextList listed = is_record_of(&reader.arena, entry, pin) ? template_lists(arena, entry)
                                                                      : (TextList){0};
            list_add_all(arena, paths, &listed);
        } else if (entry->op == PLAN_STREAM) {
            is_compact = !entry->stream.package[0];
            is_own_stream = text_equal(entry->stream.package, pin->name);
        } else if (entry->op == PLAN_FILE &&
                   (is_own_stream ||
                    (is_compact &&
                     (!pin->cargo->to[0] || os_path_within(entry->path, pin->cargo->to))))) {
            list_add(arena, paths, str_copy(arena, str_from(entry->path)));
        }
    }
    return false;
}

/* `*in_prefix` says whether the paths start from the prefix, or from the folder. */
static bool list_pin(Arena *arena, Bundle *bundle, const Pin *pin, TextList *paths, bool *in_prefix,
                     Err *err) {
    AUTO(cursor_free) Cursor cursor = {.bundle = bundle};
    const char *member = pin_member(arena, pin);
    Source content;
    bool is_tar = pin->cargo && pin->cargo->use != USE_COPY && !pin->cargo->strip &&
                  str_ends(str_from(pin->file), ".tar") &&
                  map_get(&bundle->members, str_from(member));
    *in_prefix = !is_tar && (!pin->cargo || pin->cargo->to);
    if (is_tar)
        return cursor_member(&cursor, member, &content, err) &&
               list_tar(arena, content, paths, err);
    return !*in_prefix || (cursor_member(&cursor, PLAN_NAME, &content, err) &&
                           list_installed(arena, content, pin, paths, err));
}

bool call_list_own_files(Call *call, Bundle *bundle, const Lock *lock, Err *err) {
    json_t *rows = json_keep(call->arena, json_array());
    for (const Pin *pin = lock->pins.items; pin < lock->pins.items + lock->pins.len; pin++) {
        AUTO(arena_free) Arena scratch = {0};
        TextList paths = {0};
        bool in_prefix = false;
        if (!pin_is_users_own(pin))
            continue;
        if (!list_pin(&scratch, bundle, pin, &paths, &in_prefix, err))
            return false;
        list_sort(&paths);
        json_push(rows, json_pack("{so so so}", "file", json_text(pin->file), "in_prefix",
                                  json_boolean(in_prefix), "paths", json_text_list(&paths)));
        console_result(call->console, "Files:     %s%s", pin->file, paths.len ? " holds" : "");
        for (size_t i = 0; i < paths.len; i++)
            console_result(call->console, "  %s%s", in_prefix ? "PREFIX/" : "", paths.items[i]);
    }
    if (json_array_size(rows) == 0)
        console_result(call->console, "Files:     it holds no files of the user's own");
    json_put(call->result, "files", json_incref(rows));
    return true;
}

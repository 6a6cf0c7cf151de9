/* Each record is "STATE PATH" and a zero byte. docs/reference/bundle-format.md has the states. */
#include "unpack/install/script_effects.h"

#include "core/base/path.h"
#include "core/hash/blake2b.h"
#include "core/os/swap.h"
#include "unpack/install/tree_index.h"

#include <inttypes.h>

#define USERS "the user's"

static const char *content_of(Arena *arena, const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    OsKind kind = os_lstat(path).kind;
    Source content;
    Digest hash;
    Err unreadable;
    if (kind == OS_LINK)
        return str_format(arena, "link:%s",
                          digest_hex(blake2b_of(str_from(os_read_link(&scratch, path)))).text);
    if (kind == OS_FILE && os_open_source(&scratch, path, &content, &unreadable) &&
        blake2b_of_source(content, &hash, &unreadable))
        return str_format(arena, "file:%s", digest_hex(hash).text);
    return kind == OS_MISSING ? "removed" : kind == OS_DIRECTORY ? "folder" : "other";
}

static Str read_records(Arena *arena, const char *root) {
    Str text;
    Err absent;
    return os_read_file(arena, path_join(arena, root, SCRIPT_EFFECTS_PATH), GIB, &text, &absent)
               ? text
               : STR("");
}

Map script_effects_load(Arena *arena, const char *root) {
    Map effects = {0};
    for (Str rest = read_records(arena, root), record, state, path; str_next(&rest, '\0', &record);)
        if (str_cut(record, " ", &state, &path))
            map_put(arena, &effects, path, str_copy(arena, state));
    return effects;
}

bool script_effects_match(const Map *effects, const char *root, const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    const char *state = map_get(effects, str_from(path));
    return state && text_equal(state, content_of(&scratch, path_join(&scratch, root, path)));
}

static const char *state_of(Arena *arena, OsStat stat) {
    if (stat.kind == OS_DIRECTORY)
        return "folder";
    return str_format(arena, "%d %" PRIu64 " %" PRId64 ".%" PRIu32, (int)stat.kind, stat.size,
                      stat.time, stat.nanoseconds);
}

typedef struct {
    Arena *arena;
    const char *prefix;
    const TreeIndex *plan;      /* for the first walk */
    const TreeSnapshot *before; /* for the second */
    TreeSnapshot *out;
} SnapshotWalk;

/* The limit on a path's length bounds the depth. */
static bool walk(const SnapshotWalk *walking, const char *folder, Err *err) {
    Arena *arena = walking->arena;
    TextList names = {0};
    if (!os_list_dir(arena, path_join(arena, walking->prefix, folder), &names, err))
        return false;
    for (size_t i = 0; i < names.len; i++) {
        const char *path = path_join(arena, folder, names.items[i]);
        OsStat stat = os_lstat(path_join(arena, walking->prefix, path));
        bool is_users =
            walking->plan
                ? !tree_index_find(walking->plan, path)
                : text_equal(map_get(&walking->before->state_by_path, str_from(path)), USERS);
        map_put(arena, &walking->out->state_by_path, str_from(path),
                (void *)(is_users ? USERS : state_of(arena, stat)));
        list_add(arena, &walking->out->paths, path);
        if (stat.kind == OS_DIRECTORY && !is_users && !walk(walking, path, err))
            return false;
    }
    return true;
}

bool script_effects_begin(Arena *arena, const char *prefix, const Manifest *manifest,
                          TreeSnapshot *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Source plan;
    TreeIndex index;
    *out = (TreeSnapshot){0};
    return receipt_open_plan(&scratch, prefix, manifest, &plan, err) &&
           tree_index_of_plan(&scratch, manifest, plan, NULL, &index, err) &&
           walk(&(SnapshotWalk){.arena = arena, .prefix = prefix, .plan = &index, .out = out}, "",
                err);
}

static void add_record(Buf *records, const char *prefix, const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    buf_format(records, "%s %s", content_of(&scratch, path_join(&scratch, prefix, path)), path);
    buf_add_zeros(records, 1);
}

bool script_effects_record(const char *prefix, const TreeSnapshot *before, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(buf_free) Buf records = {0};
    TreeSnapshot after = {0};
    if (!walk(&(SnapshotWalk){.arena = &scratch, .prefix = prefix, .before = before, .out = &after},
              "", err))
        return false;
    /* An update has copied some files as the earlier scripts left them. */
    for (Str rest = read_records(&scratch, os_previous_tree(&scratch, prefix)), record, state, path;
         str_next(&rest, '\0', &record);)
        if (str_cut(record, " ", &state, &path) &&
            str_is(state, content_of(&scratch, path_join(&scratch, prefix, path.ptr))) &&
            !text_equal(map_get(&before->state_by_path, path), USERS))
            add_record(&records, prefix, path.ptr);
    for (size_t i = 0; i < after.paths.len; i++)
        if (!text_equal(map_get(&before->state_by_path, str_from(after.paths.items[i])),
                        map_get(&after.state_by_path, str_from(after.paths.items[i]))))
            add_record(&records, prefix, after.paths.items[i]);
    for (size_t i = 0; i < before->paths.len; i++)
        if (!map_get(&after.state_by_path, str_from(before->paths.items[i])))
            add_record(&records, prefix, before->paths.items[i]);
    return os_write_file(path_join(&scratch, prefix, SCRIPT_EFFECTS_PATH), buf_str(&records),
                         OS_MODE_PLAIN, err);
}

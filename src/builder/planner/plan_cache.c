/* A memo is its seal, a line of JSON, and then the sections and the metadata. */
#include "builder/planner/plan_cache.h"

#include "builder/cache/entry.h"
#include "builder/cache/sha256.h"
#include "core/base/limits.h"
#include "core/hash/blake2b.h"
#include "core/os/process.h"

#define PARTS (SECTION_COUNT + 1)
#define BYTES_OF(digest) ((Str){(const char *)(digest).bytes, sizeof(digest).bytes})

const FragmentMemos *fragment_memos_new(Arena *arena, const Cache *cache, const SecretKey *key,
                                        const json_t *newer_catalog) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(buf_free) Buf maker = {0};
    const char *path = os_own_path(&scratch);
    Source program;
    Digest hash;
    Err unreadable;
    if (!path || !os_open_source(&scratch, path, &program, &unreadable) ||
        !sha256_of_source(program, &hash, &unreadable))
        return NULL;
    buf_format(&maker, "%s %s ", digest_hex(hash).text, key_text(&key->public).text);
    if (newer_catalog)
        json_write(&maker, newer_catalog, JSON_ONE_LINE);
    FragmentMemos *memos = ARENA_NEW(arena, FragmentMemos, 1);
    *memos = (FragmentMemos){cache, blake2b_of(buf_str(&maker)), blake2b_of(BYTES_OF(*key))};
    return memos;
}

static const char *name_of(Arena *arena, const PlanOrder *order, const Pin *pin, bool uses_python) {
    const Layout *layout = order->layout;
    Pin copy = *pin;
    Lock alone = {"memo", .target.platform = order->lock->target.platform, .pins = {&copy, 1}};
    const char *python = str_format(
        arena, "%s %s %s %s %s %s", str_from(layout->interpreter).ptr,
        str_from(layout->scripts).ptr, str_from(layout->site_packages).ptr,
        str_from(layout->headers).ptr, digest_hex(layout->launchers[LAUNCHER_CONSOLE].blake2b).text,
        digest_hex(layout->launchers[LAUNCHER_GUI].blake2b).text);
    return str_format(arena, "plan %s %s %s", digest_hex(order->memos->maker).text,
                      uses_python ? python : "",
                      json_render(arena, lock_to_json(&alone), JSON_ONE_LINE).ptr);
}

static DigestText seal_of(const FragmentMemos *memos, const char *name, Str content) {
    Blake2b hash;
    blake2b_start(&hash);
    blake2b_add(&hash, BYTES_OF(memos->secret));
    blake2b_add(&hash, (Str){name, strlen(name) + 1});
    blake2b_add(&hash, content);
    return digest_hex(blake2b_finish(&hash));
}

static json_t *linkable_to_json(const Linkable *linkable) {
    const Binary *binary = linkable->binary;
    json_t *object = json_object();
    json_put_text(object, "path", linkable->path);
    json_put_optional(object, "target", linkable->target);
    if (binary) {
        json_put(object, "kind", json_size(binary->kind));
        json_put(object, "libraries", json_text_list(&binary->libraries));
        json_put(object, "delayed", json_text_list(&binary->delayed));
        json_put_optional(object, "glibc", binary->glibc);
        json_put(object, "cpu_level", json_size(binary->cpu_level));
    }
    return object;
}

static Linkable linkable_from_json(Fields *fields, const json_t *object) {
    Binary *binary = json_object_get(object, "kind") ? ARENA_NEW(fields->arena, Binary, 1) : NULL;
    if (binary)
        *binary = (Binary){(BinaryKind)field_size(fields, object, "kind"),
                           field_text_list(fields, object, "libraries"),
                           field_text_list(fields, object, "delayed"),
                           .glibc = field_optional_text(fields, object, "glibc"),
                           .cpu_level = (unsigned)field_size(fields, object, "cpu_level")};
    return (Linkable){field_text(fields, object, "path"),
                      field_optional_text(fields, object, "target"), binary};
}

void fragment_remember(const PlanOrder *order, const Pin *pin, const Fragment *fragment,
                       bool uses_python) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(buf_free) Buf memo = {0};
    size_t seal_bytes = sizeof(DigestText) - 1;
    Err unreadable;
    if (!order->memos || fragment->repacked_member)
        return;
    json_t *sizes = json_array(), *linkables = json_array();
    for (size_t i = 0; i < PARTS; i++)
        json_push(sizes,
                  json_size((i < SECTION_COUNT ? fragment->sections[i] : fragment->metadata).size));
    for (size_t i = 0; i < fragment->linkables.len; i++)
        json_push(linkables, linkable_to_json(&fragment->linkables.items[i]));
    buf_add_zeros(&memo, seal_bytes);
    buf_add(&memo, json_render(&scratch,
                               json_pack("{so so so so}", "sizes", sizes, "linkables", linkables,
                                         "notices", json_text_list(&fragment->notices), "warnings",
                                         json_text_list(&fragment->warnings)),
                               JSON_ONE_LINE));
    for (size_t i = 0; i < PARTS; i++) {
        Source part = i < SECTION_COUNT ? fragment->sections[i] : fragment->metadata;
        if (memo.len + part.size > LIMIT_DOCUMENT_BYTES / 2 ||
            !source_pour(part, buf_sink(&memo), &unreadable))
            return;
    }
    const char *name = name_of(&scratch, order, pin, uses_python);
    memcpy(memo.ptr, seal_of(order->memos, name, str_skip(buf_str(&memo), seal_bytes)).text,
           seal_bytes);
    memo_put_private(order->memos->cache, name, buf_str(&memo));
}

static bool find(Arena *arena, const PlanOrder *order, const Pin *pin, bool uses_python, Str *out) {
    const char *name = name_of(arena, order, pin, uses_python);
    Str memo;
    if (!memo_get(arena, order->memos->cache, name, &memo))
        return false;
    *out = str_skip(memo, sizeof(DigestText) - 1);
    return str_starts(memo, seal_of(order->memos, name, *out).text);
}

bool fragment_recall(Arena *arena, const PlanOrder *order, const Pin *pin, Fragment *out,
                     bool *is_found, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Fields fields = {.arena = arena};
    Str rest, line;
    json_t *root = NULL;
    *is_found = order->memos && (find(&scratch, order, pin, false, &rest) ||
                                 find(&scratch, order, pin, true, &rest));
    if (!*is_found)
        return true;
    str_cut(rest, "\n", &line, &rest);
    if (!json_parse(&scratch, line, &root, err))
        return false;
    out->notices = field_text_list(&fields, root, "notices");
    out->warnings = field_text_list(&fields, root, "warnings");
    const json_t *linkables = field_array(&fields, root, "linkables"),
                 *sizes = field_array(&fields, root, "sizes");
    for (size_t i = 0; i < json_array_size(linkables); i++)
        VEC_PUSH(arena, &out->linkables, linkable_from_json(&fields, json_array_get(linkables, i)));
    for (size_t i = 0; i < PARTS; i++) {
        Str part = str_head(rest, (size_t)json_integer_value(json_array_get(sizes, i)));
        if (!spool_append(order->spool, part,
                          i < SECTION_COUNT ? &out->sections[i] : &out->metadata, err))
            return false;
        rest = str_skip(rest, part.len);
    }
    return fields_check(&fields, err);
}

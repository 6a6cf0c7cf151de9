/* The content-hash is the SHA-256 of the tables that matter, as Python's json.dumps writes them
 * with sorted keys. */
#include "builder/cache/sha256.h"
#include "builder/input/project/poetry.h"
#include "core/base/text.h"

static void add_string(Buf *out, const char *text) {
    static const char special[] = "\"\\\n\r\t\b\f", letters[] = "\"\\nrtbf";
    uint32_t code = 0;
    buf_add_char(out, '"');
    for (Str rest = str_from(text); utf8_next(&rest, &code);) {
        if (code < 0x80 && is_one_of((char)code, special))
            buf_format(out, "\\%c", letters[strchr(special, (int)code) - special]);
        else if (code >= ' ' && code < 0x7f)
            buf_add_char(out, (char)code);
        else if (code <= 0xffff)
            buf_format(out, "\\u%04x", code);
        else
            buf_format(out, "\\u%04x\\u%04x", 0xd7c0 + (code >> 10), 0xdc00 + (code & 0x3ff));
    }
    buf_add_char(out, '"');
}

static int by_key(const void *a, const void *b) {
    return strcmp(((const ConfigItem *)a)->key->text, ((const ConfigItem *)b)->key->text);
}

static void add_value(Buf *out, const ConfigNode *node) {
    AUTO(arena_free) Arena scratch = {0};
    VEC(ConfigItem) items = {0};
    if (!node || node->text) {
        if (node && node->is_quoted)
            add_string(out, node->text);
        else
            buf_add_text(out, node ? node->text : "null");
        return;
    }
    for (size_t i = 0; i < node->children.len; i++)
        VEC_PUSH(&scratch, &items, node->children.items[i]);
    if (node->kind == NODE_MAP)
        VEC_SORT(&items, by_key);
    buf_add_char(out, node->kind == NODE_MAP ? '{' : '[');
    for (size_t i = 0; i < items.len; i++) {
        buf_add_text(out, i > 0 ? ", " : "");
        if (items.items[i].key) {
            add_string(out, items.items[i].key->text);
            buf_add_text(out, ": ");
        }
        add_value(out, items.items[i].value);
    }
    buf_add_char(out, node->kind == NODE_MAP ? '}' : ']');
}

static ConfigNode *new_table(Arena *arena) {
    ConfigNode *table = ARENA_NEW(arena, ConfigNode, 1);
    table->kind = NODE_MAP;
    return table;
}

static void put(Arena *arena, ConfigNode *table, const char *name, const ConfigNode *value) {
    ConfigNode *key = ARENA_NEW(arena, ConfigNode, 1);
    *key = (ConfigNode){.kind = NODE_TEXT, .text = name};
    VEC_PUSH(arena, &table->children, (ConfigItem){.key = key, .value = value});
}

static ConfigNode *with_keys(Arena *arena, const ConfigNode *from, TextList keys,
                             bool keeps_absent) {
    ConfigNode *table = new_table(arena);
    for (size_t i = 0; i < keys.len; i++)
        if (keeps_absent || config_get(from, keys.items[i]))
            put(arena, table, keys.items[i], config_get(from, keys.items[i]));
    return table;
}

/* Poetry 2.0 added [project] to the hash, and 2.3 added [dependency-groups]. */
typedef enum { HASH_OF_POETRY, HASH_WITH_PROJECT, HASH_WITH_GROUPS, HASH_FORMS } HashForm;

static const ConfigNode *hashed_content(Arena *arena, const ConfigNode *root, HashForm form) {
    const ConfigNode *poetry = config_find(root, "tool.poetry"),
                     *groups = config_get(root, "dependency-groups");
    ConfigNode *content = new_table(arena), *tool = new_table(arena);
    ConfigNode *project =
        with_keys(arena, config_get(root, "project"),
                  LIST_OF("requires-python", "dependencies", "optional-dependencies"), false);
    if (form >= HASH_WITH_PROJECT && config_key_count(project) > 0)
        put(arena, content, "project", project);
    if (form >= HASH_WITH_GROUPS && config_key_count(groups) > 0)
        put(arena, content, "dependency-groups", groups);
    bool is_alone = config_key_count(content) == 0;
    ConfigNode *own = with_keys(
        arena, poetry, LIST_OF("dependencies", "source", "extras", "dev-dependencies"), is_alone);
    if (config_get(poetry, "group"))
        put(arena, own, "group", config_get(poetry, "group"));
    put(arena, tool, "poetry", own);
    put(arena, content, "tool", tool);
    return is_alone ? own : content;
}

bool poetry_hash_fits(const Document *project, const char *hash) {
    AUTO(arena_free) Arena scratch = {0};
    for (HashForm form = 0; form < HASH_FORMS; form++) {
        AUTO(buf_free) Buf text = {0};
        add_value(&text, hashed_content(&scratch, project->root, form));
        if (str_is_any_case(str_from(hash), digest_hex(sha256_of(buf_str(&text))).text))
            return true;
    }
    return false;
}

#include "builder/config/config_tree.h"

const ConfigNode *config_get(const ConfigNode *map, const char *key) {
    for (size_t i = 0; map && map->kind == NODE_MAP && i < map->children.len; i++)
        if (text_equal(map->children.items[i].key->text, key))
            return map->children.items[i].value;
    return NULL;
}

const char *config_text(const ConfigNode *node) { return node ? node->text : NULL; }

TextList config_texts(Arena *arena, const ConfigNode *node) {
    TextList texts = {0};
    if (config_text(node))
        list_add(arena, &texts, node->text);
    for (size_t i = 0; node && node->kind == NODE_LIST && i < node->children.len; i++)
        if (node->children.items[i].value->text)
            list_add(arena, &texts, node->children.items[i].value->text);
    return texts;
}

const char *config_get_text(const ConfigNode *map, const char *key) {
    return config_text(config_get(map, key));
}

size_t config_length(const ConfigNode *list) {
    return list && list->kind == NODE_LIST ? list->children.len : 0;
}

const ConfigNode *config_at(const ConfigNode *list, size_t index) {
    return list->children.items[index].value;
}

size_t config_key_count(const ConfigNode *map) {
    return map && map->kind == NODE_MAP ? map->children.len : 0;
}

const ConfigNode *config_find(const ConfigNode *map, const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    for (Str rest = str_from(path), key; str_next(&rest, '.', &key);)
        map = config_get(map, str_copy(&scratch, key));
    return map;
}

bool config_is_true(const ConfigNode *map, const char *key) {
    return text_equal(config_get_text(map, key), "true");
}

bool config_is_false(const ConfigNode *map, const char *key) {
    return text_equal(config_get_text(map, key), "false");
}

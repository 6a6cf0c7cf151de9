#include "builder/config/config_tree.h"

const DocNode *doc_get(const DocNode *map, const char *key) {
    for (size_t i = 0; map && map->kind == NODE_MAP && i < map->children.len; i++)
        if (text_equal(map->children.items[i].key->text, key))
            return map->children.items[i].value;
    return NULL;
}

const char *doc_text(const DocNode *node) { return node ? node->text : NULL; }

TextList doc_texts(Arena *arena, const DocNode *node) {
    TextList texts = {0};
    if (doc_text(node))
        list_add(arena, &texts, node->text);
    for (size_t i = 0; node && node->kind == NODE_LIST && i < node->children.len; i++)
        if (node->children.items[i].value->text)
            list_add(arena, &texts, node->children.items[i].value->text);
    return texts;
}

const char *doc_get_text(const DocNode *map, const char *key) {
    return doc_text(doc_get(map, key));
}

size_t doc_length(const DocNode *list) {
    return list && list->kind == NODE_LIST ? list->children.len : 0;
}

const DocNode *doc_at(const DocNode *list, size_t index) {
    return list->children.items[index].value;
}

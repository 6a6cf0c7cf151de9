/* A YAML or TOML document as a tree that remembers line numbers. Scalars stay text, so 3.10 is
 * "3.10". */
#pragma once

#include "core/base/err.h"
#include "core/base/str.h"

typedef enum { NODE_NULL, NODE_TEXT, NODE_LIST, NODE_MAP } NodeKind;

typedef struct ConfigNode ConfigNode;

typedef struct {
    const ConfigNode *key; /* NULL in a list, and always text in a map */
    const ConfigNode *value;
} ConfigItem;

struct ConfigNode {
    NodeKind kind;
    size_t line;
    const char *text;
    bool is_quoted; /* in TOML, where it tells "true" from true */
    VEC(ConfigItem) children;
};

/* `text` has been through text_decode. Comments may be in any encoding. `*out` lives in `arena`.
 * Fails with ERR_INPUT, naming the line. */
MUST_USE bool config_from_yaml(Arena *arena, Str text, const ConfigNode **out, Err *err);
MUST_USE bool config_from_toml(Arena *arena, Str text, const ConfigNode **out, Err *err);

/* These accept NULL, and give NULL or nothing where the node is of another kind. */
const ConfigNode *config_get(const ConfigNode *map, const char *key);
const char *config_text(const ConfigNode *node);
const char *config_get_text(const ConfigNode *map, const char *key);
size_t config_length(const ConfigNode *list);
size_t config_key_count(const ConfigNode *map);
/* Follows a path such as "tool.uv.sources". */
const ConfigNode *config_find(const ConfigNode *map, const char *path);
bool config_is_true(const ConfigNode *map, const char *key);
bool config_is_false(const ConfigNode *map, const char *key);
/* `index` is below the length. */
const ConfigNode *config_at(const ConfigNode *list, size_t index);
/* The texts of a list, or one text as a list of one. */
TextList config_texts(Arena *arena, const ConfigNode *node);

/* A YAML or TOML document as a tree that remembers line numbers. Scalars stay text, so 3.10 is
 * "3.10". */
#pragma once

#include "core/base/err.h"
#include "core/base/str.h"

typedef enum { NODE_NULL, NODE_TEXT, NODE_LIST, NODE_MAP } NodeKind;

typedef struct DocNode DocNode;

typedef struct {
    const DocNode *key; /* NULL in a list, and always text in a map */
    const DocNode *value;
} DocItem;

struct DocNode {
    NodeKind kind;
    size_t line;
    const char *text;
    VEC(DocItem) children;
};

/* `text` has been through text_decode. Comments may be in any encoding. `*out` lives in `arena`.
 * Fails with ERR_INPUT, naming the line. */
MUST_USE bool doc_from_yaml(Arena *arena, Str text, const DocNode **out, Err *err);
MUST_USE bool doc_from_toml(Arena *arena, Str text, const DocNode **out, Err *err);

/* These accept NULL, and give NULL or nothing where the node is of another kind. */
const DocNode *doc_get(const DocNode *map, const char *key);
const char *doc_text(const DocNode *node);
const char *doc_get_text(const DocNode *map, const char *key);
size_t doc_length(const DocNode *list);
/* `index` is below the length. */
const DocNode *doc_at(const DocNode *list, size_t index);
/* The texts of a list, or one text as a list of one. */
TextList doc_texts(Arena *arena, const DocNode *node);

#include "builder/config/config_tree.h"

#include "core/base/limits.h"
#include "core/base/map.h"
#include "core/base/text.h"

#include <yaml.h>

typedef struct {
    Arena *arena;
    Str text;
    yaml_parser_t parser;
    yaml_event_t event;
    Map anchors;
} Loader;

static void loader_free(Loader *loader) {
    yaml_event_delete(&loader->event);
    yaml_parser_delete(&loader->parser);
}

static Str line_at(Str text, size_t number) {
    Str line = STR("");
    while (number-- > 0 && str_next(&text, '\n', &line))
        continue;
    return line;
}

static bool fail_syntax(const Loader *loader, Err *err) {
    const yaml_parser_t *parser = &loader->parser;
    size_t line = parser->problem_mark.line + 1;
    if (parser->error == YAML_READER_ERROR) {
        Str before = str_head(loader->text, parser->problem_offset);
        for (size_t i = 0; i < before.len; i++)
            line += before.ptr[i] == '\n';
    }
    /* A key with no colon is noticed only on the line after it. */
    if (str_has(str_from(parser->problem), "expected ':'"))
        line = parser->context_mark.line + 1;
    err_set(err, ERR_INPUT, "line %zu is not valid YAML: %s", line,
            parser->problem ? parser->problem : N_("unknown fault"));
    if (str_has(line_at(loader->text, line), "\t"))
        return err_hint(err, "indent with spaces, not tabs");
    return err_hint(err, "write each key as 'key: value', with an ASCII colon and a space, and "
                         "put a value that has brackets, commas or colons in quotes");
}

static bool advance(Loader *loader, Err *err) {
    yaml_event_delete(&loader->event);
    return yaml_parser_parse(&loader->parser, &loader->event) || fail_syntax(loader, err);
}

static bool load_scalar(Loader *loader, ConfigNode *node, Err *err) {
    Str text = {(const char *)loader->event.data.scalar.value, loader->event.data.scalar.length};
    bool plain = loader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (str_has(text, "\xef\xbf\xbd")) {
        err_set(err, ERR_INPUT, "line %zu has text that is not UTF-8", node->line);
        return err_hint(err, "save the file as UTF-8");
    }
    if (!plain || !(text.len == 0 || str_is(text, "~") || str_is_any_case(text, "null"))) {
        node->kind = NODE_TEXT;
        node->text = str_copy(loader->arena, text);
    }
    return true;
}

static bool load_node(Loader *loader, size_t depth, const ConfigNode **out, Err *err);

static bool load_key(Loader *loader, size_t depth, Map *seen, const ConfigNode **key, Err *err) {
    if (!load_node(loader, depth, key, err))
        return false;
    if ((*key)->kind != NODE_TEXT)
        return err_set(err, ERR_INPUT, "line %zu: a key must be text", (*key)->line);
    const ConfigNode *earlier = map_get(seen, str_from((*key)->text));
    if (earlier) {
        err_set(err, ERR_INPUT, "line %zu: the key '%s' is on line %zu already", (*key)->line,
                (*key)->text, earlier->line);
        return err_hint(err, "merge the two into one");
    }
    map_put(loader->arena, seen, str_from((*key)->text), (void *)*key);
    return advance(loader, err);
}

static bool load_children(Loader *loader, size_t depth, ConfigNode *node, Err *err) {
    Map seen = {0};
    if (depth > LIMIT_NESTING)
        return err_set(err, ERR_INPUT, "line %zu is nested deeper than the limit of 64",
                       node->line);
    while (advance(loader, err)) {
        ConfigItem item = {0};
        if (loader->event.type == YAML_SEQUENCE_END_EVENT ||
            loader->event.type == YAML_MAPPING_END_EVENT)
            return true;
        if ((node->kind == NODE_MAP && !load_key(loader, depth, &seen, &item.key, err)) ||
            !load_node(loader, depth, &item.value, err))
            return false;
        VEC_PUSH(loader->arena, &node->children, item);
    }
    return false;
}

/* Starts at the node's first event and stops at its last. */
static bool load_node(Loader *loader, size_t depth, const ConfigNode **out, Err *err) {
    const yaml_event_t *event = &loader->event;
    ConfigNode *node = ARENA_NEW(loader->arena, ConfigNode, 1);
    node->line = event->start_mark.line + 1;
    *out = node;
    if (event->type == YAML_ALIAS_EVENT) {
        const char *name = (const char *)event->data.alias.anchor;
        const ConfigNode *aliased = map_get(&loader->anchors, str_from(name));
        if (!aliased)
            return err_set(err, ERR_INPUT, "line %zu: *%s names no anchor", node->line, name);
        *out = aliased;
        return true;
    }
    bool scalar = event->type == YAML_SCALAR_EVENT, list = event->type == YAML_SEQUENCE_START_EVENT;
    const yaml_char_t *anchor = scalar ? event->data.scalar.anchor
                                : list ? event->data.sequence_start.anchor
                                       : event->data.mapping_start.anchor;
    const char *name = anchor ? str_copy(loader->arena, str_from((const char *)anchor)) : NULL;
    if (!scalar)
        node->kind = list ? NODE_LIST : NODE_MAP;
    if (!(scalar ? load_scalar(loader, node, err) : load_children(loader, depth + 1, node, err)))
        return false;
    if (name) /* only now, so that no node can contain itself */
        map_put(loader->arena, &loader->anchors, str_from(name), node);
    return true;
}

bool config_from_yaml(Arena *arena, Str text, const ConfigNode **out, Err *err) {
    if (str_find(text, STR("\0")) != STR_NOT_FOUND)
        return err_set(err, ERR_INPUT, "it is not a text file");
    text = text_plain_spaces(arena, str_from(text_make_utf8(arena, text)));
    AUTO(loader_free) Loader loader = {.arena = arena, .text = text};
    if (!yaml_parser_initialize(&loader.parser))
        memory_check(NULL);
    yaml_parser_set_input_string(&loader.parser, (const unsigned char *)loader.text.ptr,
                                 loader.text.len);
    *out = ARENA_NEW(arena, ConfigNode, 1);
    while (advance(&loader, err)) {
        const ConfigNode *root = NULL;
        if (loader.event.type == YAML_STREAM_END_EVENT)
            return true;
        if (loader.event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        if (!advance(&loader, err) || !load_node(&loader, 0, &root, err))
            return false;
        if (root->kind != NODE_NULL && (*out)->kind != NODE_NULL)
            return err_set(err, ERR_INPUT, "line %zu starts a second document; keep one",
                           root->line);
        if (root->kind != NODE_NULL)
            *out = root;
    }
    return false;
}

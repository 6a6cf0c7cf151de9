#include "builder/config/config_tree.h"
#include "core/base/limits.h"
#include "core/base/text.h"

/* TOML 1.0. Numbers, dates and booleans stay the text that they were written as. */
typedef struct {
    Arena *arena;
    Str rest;
    size_t line;
    const char *fault;
} TomlParser;

static bool fail(TomlParser *parser, const char *fault) {
    parser->fault = parser->fault ? parser->fault : fault;
    return false;
}

static bool is_blank(char c) { return c == ' ' || c == '\t'; }

static bool eat(TomlParser *parser, const char *mark) {
    str_take_while(&parser->rest, is_blank);
    return str_eat(&parser->rest, mark);
}

static bool eat_line_end(TomlParser *parser) {
    if (eat(parser, "#"))
        str_take_until(&parser->rest, "\n");
    bool ended = str_eat(&parser->rest, "\n");
    parser->line += ended;
    return ended;
}

static void skip_empty_lines(TomlParser *parser) {
    while (eat_line_end(parser))
        continue;
}

static ConfigNode *new_node(TomlParser *parser, NodeKind kind) {
    ConfigNode *node = ARENA_NEW(parser->arena, ConfigNode, 1);
    *node = (ConfigNode){.kind = kind, .line = parser->line};
    return node;
}

static bool take_escape(TomlParser *parser, Buf *out) {
    static const char letters[] = "btnfr\"\\", meanings[] = "\b\t\n\f\r\"\\";
    Str *rest = &parser->rest;
    if (rest->len > 0 && is_space(rest->ptr[0])) { /* joins the next line */
        for (Str gap = str_take_while(rest, is_space); gap.len > 0; gap = str_skip(gap, 1))
            parser->line += gap.ptr[0] == '\n';
        return true;
    }
    if (rest->len > 0 && is_one_of(rest->ptr[0], letters)) {
        buf_add_char(out, meanings[strchr(letters, rest->ptr[0]) - letters]);
        *rest = str_skip(*rest, 1);
        return true;
    }
    size_t digits = str_eat(rest, "u") ? 4 : str_eat(rest, "U") ? 8 : 0;
    uint32_t code = 0;
    for (; digits > 0 && rest->len > 0 && hex_value(rest->ptr[0]) >= 0; digits--) {
        code = code << 4 | (uint32_t)hex_value(rest->ptr[0]);
        *rest = str_skip(*rest, 1);
    }
    utf8_add(out, code);
    return (digits == 0 && code != 0) ||
           fail(parser, N_("a backslash starts no valid escape; write a path in 'single quotes'"));
}

static bool take_string(TomlParser *parser, const char **out) {
    AUTO(buf_free) Buf text = {0};
    Str *rest = &parser->rest;
    bool escapes = rest->ptr[0] == '"', is_long = str_starts(*rest, escapes ? "\"\"\"" : "'''");
    const char *quote = is_long ? (escapes ? "\"\"\"" : "'''") : (escapes ? "\"" : "'");
    str_eat(rest, quote);
    parser->line += is_long && str_eat(rest, "\n");
    /* Up to two quotes may stand just before the three that end a long string. */
    while (!str_starts(*rest, quote) || (is_long && str_starts(str_skip(*rest, 1), quote))) {
        if (rest->len == 0 || (!is_long && rest->ptr[0] == '\n'))
            return fail(parser, N_("a quote is not closed"));
        char c = rest->ptr[0];
        *rest = str_skip(*rest, 1);
        parser->line += c == '\n';
        if (c != '\\' || !escapes)
            buf_add_char(&text, c);
        else if (!take_escape(parser, &text))
            return false;
    }
    str_eat(rest, quote);
    *out = str_copy(parser->arena, buf_str(&text));
    return utf8_valid(buf_str(&text)) || fail(parser, N_("its text is not UTF-8"));
}

static bool at_quote(TomlParser *parser) {
    str_take_while(&parser->rest, is_blank);
    return parser->rest.len > 0 && is_one_of(parser->rest.ptr[0], "\"'");
}

static bool is_bare_key_char(char c) { return is_alnum(c) || is_one_of(c, "-_"); }

static ConfigNode *add_child(TomlParser *parser, ConfigNode *parent, const char *key,
                             ConfigNode *value) {
    ConfigNode *name = key ? new_node(parser, NODE_TEXT) : NULL;
    if (name)
        name->text = key;
    VEC_PUSH(parser->arena, &parent->children, (ConfigItem){name, value});
    return value;
}

/* The table under `key`, made if need be; of an array of tables, the latest. */
static ConfigNode *enter(TomlParser *parser, ConfigNode *table, const char *key) {
    const ConfigNode *child = config_get(table, key);
    if (!child)
        return add_child(parser, table, key, new_node(parser, NODE_MAP));
    if (config_length(child) > 0)
        child = config_at(child, config_length(child) - 1);
    return child->kind == NODE_MAP || fail(parser, N_("a key is given twice")) ? (ConfigNode *)child
                                                                               : NULL;
}

/* Follows all but the last part of a dotted key from `*table`. */
static bool take_key(TomlParser *parser, ConfigNode **table, const char **last) {
    for (size_t depth = 0; depth < LIMIT_NESTING && *table; depth++) {
        if (at_quote(parser)) {
            if (!take_string(parser, last))
                return false;
        } else {
            *last = str_copy(parser->arena, str_take_while(&parser->rest, is_bare_key_char));
            if (!(*last)[0])
                return fail(parser, N_("expected a key"));
        }
        if (!eat(parser, "."))
            return true;
        *table = enter(parser, *table, *last);
    }
    return fail(parser, N_("it is nested deeper than the limit of 64"));
}

static bool take_value(TomlParser *parser, size_t depth, ConfigNode *node);

static bool take_pair(TomlParser *parser, size_t depth, ConfigNode *table) {
    const char *key = NULL;
    if (!take_key(parser, &table, &key))
        return false;
    if (config_get(table, key))
        return fail(parser, N_("a key is given twice"));
    return (eat(parser, "=") || fail(parser, N_("expected '=' after a key"))) &&
           take_value(parser, depth, add_child(parser, table, key, new_node(parser, NODE_TEXT)));
}

static bool take_items(TomlParser *parser, size_t depth, ConfigNode *node, const char *end) {
    if (depth > LIMIT_NESTING)
        return fail(parser, N_("it is nested deeper than the limit of 64"));
    do {
        skip_empty_lines(parser);
        if (eat(parser, end))
            return true;
        if (!(node->kind == NODE_MAP
                  ? take_pair(parser, depth, node)
                  : take_value(parser, depth,
                               add_child(parser, node, NULL, new_node(parser, NODE_TEXT)))))
            return false;
        skip_empty_lines(parser);
    } while (eat(parser, ","));
    return eat(parser, end) || fail(parser, N_("a comma or a closing bracket is missing"));
}

static bool is_plain_char(char c) { return is_name_char(c) || is_one_of(c, "+: "); }

static bool take_value(TomlParser *parser, size_t depth, ConfigNode *node) {
    node->is_quoted = at_quote(parser);
    if (node->is_quoted)
        return take_string(parser, &node->text);
    if (eat(parser, "[")) {
        node->kind = NODE_LIST;
        return take_items(parser, depth + 1, node, "]");
    }
    if (eat(parser, "{")) {
        node->kind = NODE_MAP;
        return take_items(parser, depth + 1, node, "}");
    }
    node->text = str_copy(parser->arena, str_trim(str_take_while(&parser->rest, is_plain_char)));
    return node->text[0] || fail(parser, N_("expected a value"));
}

/* After the first bracket of "[table]" or "[[array]]". */
static bool take_header(TomlParser *parser, ConfigNode **table) {
    bool is_array = str_eat(&parser->rest, "[");
    const char *key = NULL;
    if (!take_key(parser, table, &key))
        return false;
    if (!eat(parser, is_array ? "]]" : "]"))
        return fail(parser, N_("a bracket is not closed"));
    if (is_array) {
        ConfigNode *list = (ConfigNode *)config_get(*table, key);
        list = list ? list : add_child(parser, *table, key, new_node(parser, NODE_LIST));
        if (list->kind != NODE_LIST)
            return fail(parser, N_("a key is given twice"));
        add_child(parser, list, NULL, new_node(parser, NODE_MAP));
    }
    *table = enter(parser, *table, key);
    return *table != NULL;
}

bool config_from_toml(Arena *arena, Str text, const ConfigNode **out, Err *err) {
    if (str_find(text, STR("\0")) != STR_NOT_FOUND)
        return err_set(err, ERR_INPUT, "it is not a text file");
    TomlParser parser = {
        .arena = arena, .rest = text_plain_spaces(arena, text), .line = 1, .fault = NULL};
    ConfigNode *root = new_node(&parser, NODE_MAP), *table = root;
    *out = root;
    for (skip_empty_lines(&parser); parser.rest.len > 0; skip_empty_lines(&parser)) {
        bool is_header = eat(&parser, "[");
        table = is_header ? root : table;
        bool taken = is_header ? take_header(&parser, &table) : take_pair(&parser, 0, table);
        if (!taken || (!eat_line_end(&parser) && parser.rest.len > 0)) {
            err_set(err, ERR_INPUT, "line %zu is not valid TOML: %s", parser.line,
                    parser.fault ? parser.fault : N_("there is more after its end"));
            return err_hint(
                err, "correct that line, or write the file again with the tool that made it");
        }
    }
    return true;
}

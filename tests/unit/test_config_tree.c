#include "check.h"

#include "builder/config/config_tree.h"
#include "core/base/buf.h"

static void flatten(const ConfigNode *node, Buf *out) {
    if (node->text) {
        buf_format(out, "<%s>", node->text);
        return;
    }
    buf_add_char(out, node->kind == NODE_MAP ? '{' : '[');
    for (size_t i = 0; i < node->children.len; i++) {
        if (node->children.items[i].key)
            buf_add_text(out, node->children.items[i].key->text);
        flatten(node->children.items[i].value, out);
    }
    buf_add_char(out, node->kind == NODE_MAP ? '}' : ']');
}

TEST(toml_gives_its_tree) {
    static const char *const cases[][2] = {
        {"", "{}"},
        {"a = 1 # b = 2", "{a<1>}"},
        {"a.b = true\n a . 'c.d' = -1.5e+3", "{a{b<true>c.d<-1.5e+3>}}"},
        {"a = 1979-05-27 07:32:00+08:00", "{a<1979-05-27 07:32:00+08:00>}"},
        {"a = \"\\t\\\"\\u4e2d\\U0001F600#\"", "{a<\t\"\xe4\xb8\xad\xf0\x9f\x98\x80#>}"},
        {"a = 'C:\\x'\nb = ''", "{a<C:\\x>b<>}"},
        {"a = \"\"\"\nx \\\n   y\n\"\"\"\"\"", "{a<x y\n\"\">}"},
        {"a = '''it's'''", "{a<it's>}"},
        {"a = [\n # one\n [], {b = 1},\n]", "{a[[]{b<1>}]}"},
        {"[a.b]\nc = 1\n[a]\nd = 2", "{a{b{c<1>}d<2>}}"},
        {"[[a]]\n[a.b]\nc = 1\n[[a]]\n[[a.b]]\nc = 2", "{a[{b{c<1>}}{b[{c<2>}]}]}"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO(buf_free) Buf text = {0};
        const ConfigNode *root = NULL;
        CHECK(config_from_toml(arena, str_from(cases[i][0]), &root, err), "%s: %s", cases[i][0],
              err->text);
        flatten(root, &text);
        assert_string_equal(buf_text(&text), cases[i][1]);
    }
}

TEST(bad_toml_names_its_line) {
    static const char *const cases[] = {
        "\na",           "\na =",          "\na = 'b",    "\na = \"\\x\"", "\na = \"\\u12\"",
        "\n[a",          "\na = [1 \"\"]", "\na = 'b' c", "a = 1\n[a.b]",  "a = 1\n[[a]]",
        "a = '''\n'''b", "\na = '\xb2'",
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const ConfigNode *root = NULL;
        CHECK(!config_from_toml(arena, str_from(cases[i]), &root, err) &&
                  str_starts(str_from(err->text), "line 2 "),
              "%s: %s", cases[i], err->text);
    }
}

RUN_TESTS(USE(toml_gives_its_tree), USE(bad_toml_names_its_line))

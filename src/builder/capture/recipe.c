#include "builder/capture/capture.h"
#include "core/base/text.h"
#include "core/model/json.h"

static bool is_plain(char c) { return is_name_char(c) || is_one_of(c, "=+"); }

/* JSON's strings are YAML's too. */
static void add_value(Arena *arena, Buf *out, const char *lead, const char *text) {
    if (is_alnum(text[0]) && str_all(str_from(text), is_plain))
        buf_format(out, "%s%s\n", lead, text);
    else
        buf_format(out, "%s%s", lead, json_render(arena, json_text(text), JSON_ONE_LINE).ptr);
}

static void add_list(Arena *arena, Buf *out, const char *key, const TextList *items) {
    if (items->len > 0)
        buf_format(out, "%s:\n", key);
    for (size_t i = 0; i < items->len; i++)
        add_value(arena, out, "  - ", items->items[i]);
}

static void add_comments(Arena *arena, Buf *out, const char *heading, const TextList *lines) {
    if (lines->len > 0)
        buf_format(out, "\n# %s\n", heading);
    for (size_t i = 0; i < lines->len; i++) {
        buf_add_text(out, "#   ");
        text_escape(out, str_from(str_replace(arena, str_from(lines->items[i]), "\n", " ")));
        buf_add_char(out, '\n');
    }
}

const char *capture_recipe(Arena *arena, const Capture *capture, const char *name) {
    AUTO(buf_free) Buf out = {0};
    if (name)
        add_value(arena, &out, "name: ", name);
    if (capture->is_windows)
        buf_add_text(
            &out, "# This was a Windows environment. To stay there: target: {platform: win-64}\n");
    buf_add_text(&out,
                 "exported: true  # where a channel lacks one of these, the nearest is taken\n");
    /* What was left out may have had dependencies that the list now lacks; they come back with it.
     */
    if (capture->lost.len == 0)
        buf_add_text(
            &out, "no-deps: true  # the list is complete; remove this line before adding to it\n");
    add_list(arena, &out, "channels", &capture->channels);
    add_list(arena, &out, "conda", &capture->conda);
    add_list(arena, &out, "pip", &capture->pip);
    if (capture->env.len > 0)
        buf_add_text(&out, "env:\n");
    for (size_t i = 0; i < capture->env.len; i++) {
        const EnvVariable *variable = &capture->env.items[i];
        buf_format(&out, "  %s: %s", variable->name,
                   json_render(arena, json_text(variable->value), JSON_ONE_LINE).ptr);
    }
    add_comments(arena, &out,
                 "Left out. To bundle a local project as it is now, add its path under pip.",
                 &capture->lost);
    add_comments(arena, &out, "To check.", &capture->doubts);
    return str_copy(arena, buf_str(&out));
}

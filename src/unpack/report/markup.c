#include "unpack/report/markup.h"

#include "core/base/html.h"
#include "core/base/text.h"

/* Unicode's controls of direction, and the characters of no width. */
static bool is_hidden(uint32_t code) {
    static const uint32_t ranges[][2] = {{0xad, 0xad},      {0x61c, 0x61c},   {0x200b, 0x200f},
                                         {0x2028, 0x202e},  {0x2060, 0x206f}, {0xfeff, 0xfeff},
                                         {0xe0000, 0xe007f}};
    return code_in_ranges(code, ranges, COUNT(ranges));
}

static void add_text(Buf *out, const char *text) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(buf_free) Buf printable = {0};
    AUTO(buf_free) Buf visible = {0};
    uint32_t code = 0;
    text_escape(&printable, str_from(text));
    for (Str rest = buf_str(&printable); utf8_next(&rest, &code);) {
        if (is_hidden(code))
            buf_format(&visible, "<U+%04X>", (unsigned)code);
        else
            utf8_add(&visible, code);
    }
    buf_add_text(out, html_escape(&scratch, buf_text(&visible)));
}

void markup_open(Markup *html, const char *tag) { buf_format(html->out, "<%s>", tag); }

void markup_close(Markup *html, const char *tag) {
    Str rest = str_from(tag), name = str_take_until(&rest, " ");
    buf_format(html->out, "</%.*s>\n", STR_ARG(name));
}

void markup_put(Markup *html, const char *tag, const char *text) {
    markup_open(html, tag);
    add_text(html->out, text);
    markup_close(html, tag);
}

void markup_say(Markup *html, const char *tag, const char *message) {
    markup_put(html, tag, msg_translate(html->arena, message));
}

const char *markup_toned(Markup *html, const char *tag, Tone tone) {
    static const char *const classes[] = {"plain", "good", "care", "bad"};
    return str_format(html->arena, "%s class=\"tone %s\"", tag, classes[tone]);
}

void markup_callout(Markup *html, Tone tone, const char *message) {
    markup_say(html, markup_toned(html, "p", tone), message);
}

void markup_fact(Markup *html, const char *label, const char *message) {
    if (!message)
        return;
    markup_say(html, "dt", label);
    markup_say(html, "dd", message);
}

void markup_code_fact(Markup *html, const char *label, const char *text) {
    if (!text)
        return;
    markup_say(html, "dt", label);
    markup_put(html, "dd class=code", text);
}

void markup_names(Markup *html, const char *tag, const TextList *names, size_t most) {
    markup_open(html, tag);
    for (size_t i = 0; i < MIN(names->len, most); i++)
        markup_put(html, "li", names->items[i]);
    if (names->len > most)
        markup_put(html, "li class=more",
                   msg_localize(html->arena, "and %zu more", names->len - most));
    markup_close(html, tag);
}

void markup_open_table(Markup *html, const char *tag, const TextList *headings) {
    markup_open(html, tag);
    buf_add_text(html->out, "<thead><tr>");
    for (size_t i = 0; i < headings->len; i++)
        markup_say(html, "th scope=col", headings->items[i]);
    buf_add_text(html->out, "</tr></thead>\n<tbody>\n");
}

void markup_close_table(Markup *html) { buf_add_text(html->out, "</tbody></table>\n"); }

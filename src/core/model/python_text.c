#include "core/model/python_text.h"

#include "core/base/text.h"

const char *project_name(Arena *arena, Str name) {
    AUTO(buf_free) Buf out = {0};
    for (Str word; str_next_word(&name, "-_.", &word);)
        buf_format(&out, "%s%.*s", out.len ? "-" : "", STR_ARG(word));
    return str_lower(arena, buf_str(&out));
}

TextList metadata_values(Arena *arena, Str headers, const char *name) {
    TextList values = {0};
    bool continues_ours = false;
    str_eat(&headers, "\xef\xbb\xbf");
    for (Str line, key, value; str_next(&headers, '\n', &line);) {
        if (line.len == 0 || str_is(line, "\r"))
            break;
        if (is_one_of(line.ptr[0], " \t")) {
            const char **last = continues_ours ? &values.items[values.len - 1] : NULL;
            if (last && strlen(*last) < 4 * KIB) /* whole licence texts are folded in here */
                *last = str_format(arena, "%s %.*s", *last, STR_ARG(str_trim(line)));
            continue;
        }
        continues_ours = str_cut(line, ":", &key, &value) && str_is_any_case(key, name);
        if (continues_ours)
            list_add(arena, &values, text_make_utf8(arena, str_trim(value)));
    }
    return values;
}

const char *metadata_value(Arena *arena, Str headers, const char *name) {
    TextList values = metadata_values(arena, headers, name);
    return values.len ? values.items[0] : NULL;
}

#include "unpack/mirror/route.h"

#include "core/base/path.h"
#include "core/base/url.h"
#include "core/model/python_text.h"

#define TYPE_HTML "text/html; charset=utf-8"
#define TYPE_INDEX_HTML "application/vnd.pypi.simple.v1+html"
#define TYPE_INDEX_JSON "application/vnd.pypi.simple.v1+json"

/* In thousandths. */
static uint64_t quality_of(Str parameters) {
    for (Str parameter, whole, digits; str_next(&parameters, ';', &parameter);) {
        parameter = str_trim(parameter);
        if (!str_eat(&parameter, "q=") && !str_eat(&parameter, "Q="))
            continue;
        str_cut(parameter, ".", &whole, &digits);
        uint64_t quality = str_is(whole, "1") ? 1000 : 0;
        for (size_t i = 0, weight = 100; i < digits.len && weight > 0 && is_digit(digits.ptr[i]);
             i++, weight /= 10)
            quality += weight * (uint64_t)(digits.ptr[i] - '0');
        return quality;
    }
    return 1000;
}

/* PEP 691. A client that names none of these gets plain HTML. */
static const char *negotiate(const char *accept) {
    static const char *const types[][2] = {
        {TYPE_INDEX_JSON, TYPE_INDEX_JSON},
        {"application/vnd.pypi.simple.latest+json", TYPE_INDEX_JSON},
        {TYPE_INDEX_HTML, TYPE_INDEX_HTML},
        {"application/vnd.pypi.simple.latest+html", TYPE_INDEX_HTML},
        {"text/html", TYPE_HTML}};
    const char *best = TYPE_HTML;
    uint64_t best_quality = 0;
    for (size_t i = 0; i < COUNT(types); i++) {
        for (Str rest = str_from(accept), item, name, parameters; str_next(&rest, ',', &item);) {
            str_cut(item, ";", &name, &parameters);
            if (str_is_any_case(str_trim(name), types[i][0]) &&
                quality_of(parameters) > best_quality) {
                best = types[i][1];
                best_quality = quality_of(parameters);
            }
        }
    }
    return best;
}

static Route route_index(Arena *arena, const char *folder, const char *accept) {
    const char *type = negotiate(accept);
    return (Route){.path =
                       path_join(arena, folder,
                                 text_equal(type, TYPE_INDEX_JSON) ? "index.json" : "index.html"),
                   .type = type,
                   .is_negotiated = true,
                   .may_change = true};
}

/* Nothing that came out of a bundle is ever a page: none of it lies in these places. */
static const char *type_of(Str path) {
    if (str_is(path, "index.html") ||
        (str_starts(path, "simple/") && str_ends(path, "/index.html")))
        return TYPE_HTML;
    return str_ends(path, ".json")                                 ? "application/json"
           : str_ends(path, ".metadata") || str_ends(path, ".txt") ? "text/plain; charset=utf-8"
                                                                   : "application/octet-stream";
}

Route route_request(Arena *arena, const char *target, const char *accept) {
    Str path = str_from(url_decode(arena, str_from(target))), project;
    Err unsafe;
    if (str_has(str_from(target), "%00") || !str_eat(&path, "/"))
        return (Route){0};
    if (path.len == 0)
        return (Route){.path = "index.html", .type = TYPE_HTML, .may_change = true};
    bool has_slash = str_eat_end(&path, "/");
    const char *plain = str_copy(arena, path);
    if (!path_check(plain, &unsafe) || plain[0] == '.' || str_has(path, "/."))
        return (Route){0};
    if (str_is(path, "simple"))
        return has_slash ? route_index(arena, plain, accept) : (Route){.redirect = "simple/"};
    project = path;
    if (str_eat(&project, "simple/") && !str_has(project, "/") &&
        (has_slash || !str_starts(project, "index."))) {
        const char *usual = project_name(arena, project);
        if (has_slash && str_is(project, usual))
            return route_index(arena, plain, accept);
        return (Route){.redirect = str_format(arena, "%s%s/", has_slash ? "../" : "./",
                                              url_encode(arena, str_from(usual), ""))};
    }
    return (Route){.path = has_slash ? NULL : plain,
                   .type = type_of(path),
                   .may_change = str_ends(path, ".json") || str_ends(path, ".html")};
}

RangeKind route_range(const char *header, uint64_t size, uint64_t *start, uint64_t *count) {
    Str rest = str_trim(str_from(header)), first, last;
    uint64_t from = 0, to = UINT64_MAX;
    *start = 0;
    *count = size;
    if (!str_eat(&rest, "bytes=") || !str_cut(rest, "-", &first, &last) ||
        first.len + last.len == 0 || (first.len > 0 && !str_to_u64(first, &from)) ||
        (last.len > 0 && !str_to_u64(last, &to)) || from > to)
        return RANGE_WHOLE;
    if (first.len == 0) {
        from = size - MIN(to, size);
        to = UINT64_MAX;
    }
    if (from >= size)
        return RANGE_UNSATISFIABLE;
    *start = from;
    *count = MIN(to, size - 1) - from + 1;
    return RANGE_PART;
}

bool route_tag_matches(const char *header, const char *tag) {
    for (Str rest = str_from(header), word; str_next_word(&rest, ", \t", &word);) {
        str_eat(&word, "W/");
        if (str_is(word, "*") || str_is(word, tag))
            return true;
    }
    return false;
}

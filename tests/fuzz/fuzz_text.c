/* Paths, addresses, HTTP headers, escaping, and the patching of files. */
#include "harness.h"

#include "builder/http/url.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/url.h"
#include "core/base/windows_text.h"
#include "unpack/install/patch.h"
#include "unpack/mirror/route.h"

static void as_path(Arena *arena, const char *text) {
    Err err = {0};
    windows_long_path(arena, text);
    if (fuzz_explained(path_check_link("a/b", text, &err), &err)) {
        Str reached = str_from(path_tidy(arena, str_from(path_join(arena, "a", text))));
        REQUIRE(!str_is(reached, "..") && !str_starts(reached, "../") && text[0] != '/');
    }
    if (fuzz_explained(path_check(text, &err), &err)) {
        REQUIRE(text_equal(path_tidy(arena, str_from(text)), text));
        fuzz_explained(windows_check_path(text, &err), &err);
    }
}

static void as_address(Arena *arena, const char *text) {
    Err err = {0};
    REQUIRE(text_equal(url_decode(arena, str_from(url_encode(arena, str_from(text), ""))), text));
    fuzz_explained(url_check_names_file(text, &err), &err);
    url_shown(arena, text);
    url_public(arena, text);
    url_without_user(arena, text);
    url_file_name(arena, text);
    url_fragment_value(arena, text, "sha256");
    url_same_origin(text, "http://127.0.0.1/");
    url_resolve(arena, "http://127.0.0.1/a/", text);
    url_valid_proxy(text);
}

static void as_request(Arena *arena, const char *text) {
    uint64_t start = 0, count = 0;
    Err err = {0};
    Route route = route_request(arena, text, text);
    REQUIRE(!route.path || path_check(route.path, &err));
    if (route_range(text, 1000, &start, &count) == RANGE_PART)
        REQUIRE(count > 0 && start < 1000 && count <= 1000 - start);
    route_tag_matches(text, "\"a\"");
}

static Str patched(Arena *arena, PatchKind kind, Str bytes, size_t step) {
    Patch patch = {kind, "/opt/placehold", .interpreter = "bin/python"};
    AUTO(buf_free) Buf out = {0};
    AUTO(patcher_free) Patcher patcher = {0};
    Err err = {0};
    REQUIRE(patcher_start(&patcher, &patch, "/a b", buf_sink(&out), &err));
    for (; bytes.len > 0; bytes = str_skip(bytes, step))
        REQUIRE(patcher_write(&patcher, str_head(bytes, step), &err));
    REQUIRE(patcher_finish(&patcher, &err));
    return fuzz_text(arena, buf_str(&out));
}

static bool is_harmless(char c) { return c == '\n' || !is_control(c); }

void fuzz_one(Arena *arena, Str bytes) {
    AUTO(buf_free) Buf escaped = {0};
    const char *text = str_copy(arena, bytes);
    as_path(arena, text);
    as_address(arena, text);
    as_request(arena, text);
    text_escape(&escaped, bytes);
    REQUIRE(str_all(buf_str(&escaped), is_harmless) && utf8_valid(buf_str(&escaped)));
    REQUIRE(utf8_valid(str_from(text_make_utf8(arena, text_decode(arena, bytes)))));
    for (PatchKind kind = PATCH_TEXT; kind <= PATCH_SHEBANG; kind++)
        REQUIRE(str_equal(patched(arena, kind, bytes, 3), patched(arena, kind, bytes, SIZE_MAX)));
    REQUIRE(patched(arena, PATCH_BINARY, bytes, 5).len == bytes.len);
}

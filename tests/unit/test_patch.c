#include "check.h"

#include "unpack/install/patch.h"

#define PLACEHOLDER "/opt/build_placeholder_x"

static Str patched(Arena *arena, Patch patch, const char *prefix, Str input, size_t step) {
    AUTO(buf_free) Buf out = {0};
    AUTO(patcher_free) Patcher patcher = {0};
    Err err;
    assert_true(patcher_start(&patcher, &patch, prefix, sink_into(&out), &err));
    for (; input.len > 0; input = str_skip(input, step))
        assert_true(patcher_write(&patcher, str_head(input, step), &err));
    assert_true(patcher_finish(&patcher, &err));
    return (Str){str_copy(arena, buf_str(&out)), out.len};
}

TEST(binary_strings_keep_their_place_however_the_bytes_arrive) {
    Str input = STR("A\0" PLACEHOLDER "/lib:" PLACEHOLDER "/etc\0Z/opt/build\0" PLACEHOLDER);
    AUTO(buf_free) Buf expected = {0};
    buf_add(&expected, STR("A\0/opt/e/lib:/opt/e/etc"));
    buf_add_zeros(&expected, 36);
    buf_add(&expected, STR("\0Z/opt/build\0/opt/e"));
    buf_add_zeros(&expected, 18);
    assert_int_equal(expected.len, input.len);
    for (size_t step = 1; step <= input.len; step++)
        CHECK(str_equal(patched(arena, (Patch){PATCH_BINARY, PLACEHOLDER}, "/opt/e", input, step),
                        buf_str(&expected)),
              "in steps of %zu", step);
}

TEST(a_prefix_that_does_not_fit_is_refused) {
    Patch patch = {PATCH_BINARY, PLACEHOLDER, "cuda"};
    AUTO(patcher_free) Patcher fits = {0}, too_long = {0};
    assert_true(patcher_start(&fits, &patch, "/234567890123456789", (Sink){0}, err));
    assert_false(patcher_start(&too_long, &patch, "/2345678901234567890", (Sink){0}, err));
}

TEST(text_is_replaced_past_the_first_lines) {
    const char *input = str_format(arena, "%016380d" PLACEHOLDER "/x " PLACEHOLDER, 0);
    const char *expected =
        str_format(arena, "%016380d/a longer prefix than that/x /a longer prefix than that", 0);
    for (size_t step = 1; step < 40000; step *= 7)
        assert_string_equal(patched(arena, (Patch){PATCH_TEXT, PLACEHOLDER},
                                    "/a longer prefix than that", str_from(input), step)
                                .ptr,
                            expected);
}

TEST(shebangs_survive_any_prefix) {
    static const struct {
        PatchKind kind;
        const char *prefix, *input, *expected;
    } cases[] = {
        {PATCH_TEXT, "/e", "#!" PLACEHOLDER "/bin/python -E\nx\n", "#!/e/bin/python -E\nx\n"},
        {PATCH_TEXT, "/a b", "#!/bin/sh\n" PLACEHOLDER, "#!/bin/sh\n/a b"},
        {PATCH_TEXT, "/a b", "#! " PLACEHOLDER "/bin/perl\nx", "#!/usr/bin/env perl\nx"},
        {PATCH_TEXT, "/a b", "#!" PLACEHOLDER "/bin/python3.7\n# coding: latin-1\n",
         "#!/bin/sh\n\f# 2>/dev/null; exec '/a b/bin/python3.7' \"$0\" \"$@\" # coding: latin-1\n# "
         "coding: latin-1\n"},
        {PATCH_SHEBANG, "/e", "#!pythonw\r\nx", "#!/e/bin/python\nx"},
        {PATCH_SHEBANG, "/e", "#!python", "#!/e/bin/python\n"},
        {PATCH_SHEBANG, "/it's here", "#!python -u\nx",
         "#!/bin/sh\n\f# 2>/dev/null; exec '/it'\\''s here/bin/python' '-u' \"$0\" \"$@\"\nx"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        Patch patch = {cases[i].kind, cases[i].kind == PATCH_TEXT ? PLACEHOLDER : NULL, NULL,
                       "bin/python"};
        CHECK_TEXT(patched(arena, patch, cases[i].prefix, str_from(cases[i].input), 5).ptr,
                   cases[i].expected, cases[i].input);
    }
}

RUN_TESTS(USE(binary_strings_keep_their_place_however_the_bytes_arrive),
          USE(a_prefix_that_does_not_fit_is_refused), USE(text_is_replaced_past_the_first_lines),
          USE(shebangs_survive_any_prefix))

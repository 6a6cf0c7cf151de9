#include "check.h"

#include "core/base/digest.h"
#include "core/base/dotted.h"
#include "core/base/glob.h"
#include "core/base/path.h"
#include "core/base/reader.h"
#include "core/base/source.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"

TEST(paths_stay_inside) {
    static const struct {
        const char *path;
        bool safe;
    } cases[] = {
        {"lib/libx.so", true}, {"a b/..c/.d", true}, {"\xe6\x95\xb0\xe6\x8d\xae", true},
        {"", false},           {"/etc/x", false},    {"../x", false},
        {"a/../../x", false},  {"a/..", false},      {"a//b", false},
        {"a/./b", false},      {"a/", false},        {"a\\b", false},
        {"a\nb", false},       {"a\033[0m", false},  {"\xff", false},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK(path_check(cases[i].path, err) == cases[i].safe, "%s", cases[i].path);
    assert_true(path_check(str_format(arena, "%04096d", 0), err));
    assert_false(path_check(str_format(arena, "%04097d", 0), err));
}

TEST(patterns_match_as_in_gitignore) {
    static const struct {
        const char *pattern, *path;
        bool matches;
    } cases[] = {
        {"*.log", "a/b/c.log", true},
        {"*.log", "c.log.gz", false},
        {"/x", "a/x", false},
        {"a/*", "a/b/c", false},
        {"a/**", "a/b/c", true},
        {"a/**", "a", false},
        {"a/**/c", "a/c", true},
        {"**/b/c", "a/b/b/c", true},
        {"x/", "x", false},
        {"?.txt", "\xe6\x95\xb0.txt", true},
        {"[!a-c]1", "b1", false},
        {"[a-c]*[0-9]", "bx7", true},
        {"a[", "a[", true},
        {"*a*a*a*a*a*a*a*a*b", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", false},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK(glob_matches(cases[i].pattern, cases[i].path, false) == cases[i].matches, "%s and %s",
              cases[i].pattern, cases[i].path);
}

TEST(links_stay_inside) {
    static const struct {
        const char *path, *target;
        bool safe;
    } cases[] = {
        {"lib/a", "b", true},         {"lib/a", "../share/b", true}, {"lib/a", "./b/", true},
        {"lib/a", "..", true},        {"lib/a", "../../b", false},   {"a", "..", false},
        {"lib/a", "/usr/lib", false}, {"lib/a", "", false},          {"lib/a", "b/../c", false},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK(path_check_link(cases[i].path, cases[i].target, err) == cases[i].safe, "%s -> %s",
              cases[i].path, cases[i].target);
}

TEST(path_arithmetic) {
    static const char *const tidied[][2] = {{"./a//b/", "a/b"},
                                            {"a/../b", "b"},
                                            {"a/../../b", "../b"},
                                            {"./", "."},
                                            {"/a/../b", "/a/../b"}};
    static const char *const relative[][3] = {{"lib/py/site", "bin/x", "../../../bin/x"},
                                              {"lib/py/site", "lib/x.so", "../../x.so"},
                                              {"lib/py/site", "lib/py/site/a/b", "a/b"},
                                              {"lib/py", "libs/py/x", "../../libs/py/x"}};
    for (size_t i = 0; i < COUNT(tidied); i++)
        CHECK_TEXT(path_tidy(arena, str_from(tidied[i][0])), tidied[i][1], tidied[i][0]);
    for (size_t i = 0; i < COUNT(relative); i++)
        CHECK_TEXT(path_relative(arena, relative[i][0], relative[i][1]), relative[i][2],
                   relative[i][1]);
}

TEST(saved_text_is_decoded) {
    const Str saved[] = {
        STR("a\xe4\xb8\xad\n\xf0\x9f\x98\x80"),
        STR("\xef\xbb\xbf\x61\xe4\xb8\xad\r\n\xf0\x9f\x98\x80"),
        STR("a\xe4\xb8\xad\r\xf0\x9f\x98\x80"),
        STR("\xff\xfe\x61\0\x2d\x4e\r\0\n\0\x3d\xd8\0\xde"),
        STR("\x61\0\x2d\x4e\n\0\x3d\xd8\0\xde"),
        STR("\xfe\xff\0\x61\x4e\x2d\0\n\xd8\x3d\xde\0"),
    };
    for (size_t i = 0; i < COUNT(saved); i++)
        CHECK(str_equal(text_decode(arena, saved[i]), saved[0]), "row %zu", i);
}

TEST(escaped_text_cannot_steer_a_terminal) {
    AUTO(buf_free) Buf out = {0};
    text_escape(&out, STR("a\033[2J\r\xc2\x9b\xff\xe4\xb8\xad\n"));
    assert_string_equal(buf_text(&out), "a\\x1b[2J\\x0d\\x9b\\xff\xe4\xb8\xad\n");
}

TEST(suggestions_are_near) {
    static const char *const choices[] = {"pandas", "numpy", "tensorflow"};
    static const char *const cases[][2] = {{"pandsa", "pandas"}, {"NumPy", "numpy"},
                                           {"nmpy", "numpy"},    {"tensrflw", "tensorflow"},
                                           {"scipy", NULL},      {"", NULL}};
    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK_TEXT(text_suggest(str_from(cases[i][0]), choices, COUNT(choices)), cases[i][1],
                   cases[i][0]);
}

TEST(dotted_numbers_compare_by_value) {
    assert_true(dotted_compare("535.86.09", "535.104.05") < 0);
    assert_true(dotted_compare("2.9", "2.10") < 0);
    assert_int_equal(dotted_compare("2", "2.0"), 0);
    assert_true(dotted_agree("10", "10.1.243"));
    assert_false(dotted_agree("10.1", "10.10"));
    assert_false(dotted_valid("2."));
}

TEST(digests_are_spelt_as_other_tools_do) {
    const char *hex = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
    Digest digest;
    assert_true(digest_parse(str_from(hex), &digest));
    assert_true(text_equal(digest_hex(digest).text, hex));
    assert_true(
        text_equal(digest_base64(digest).text, "47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU"));
    assert_false(digest_parse(str_head(str_from(hex), 63), &digest));
}

TEST(a_reader_fails_for_good) {
    Reader reader = reader_over(STR("\1\2\3"));
    assert_int_equal(reader_le(&reader, 2), 0x201);
    assert_int_equal(reader_take(&reader, UINT64_MAX).len, 0);
    assert_int_equal(reader_le(&reader, 1), 0);
    assert_true(reader.failed);
}

TEST(lines_cross_chunk_boundaries) {
    const int lengths[] = {1, 262142, 700000, 3};
    AUTO(buf_free) Buf text = {0};
    for (size_t i = 0; i < COUNT(lengths); i++)
        buf_format(&text, "%s%0*d", i ? "\n" : "", lengths[i], 7);
    Str all = buf_str(&text), line;
    AUTO(lines_free) LineReader lines = {.source = source_over(&all)};
    for (size_t i = 0; i < COUNT(lengths); i++)
        CHECK(lines_next(&lines, &line, err) && line.len == (size_t)lengths[i] &&
                  str_ends(line, "7"),
              "line %zu", i);
    CHECK(lines_next(&lines, &line, err) && !line.ptr, "the end");
}

TEST(times_are_read_as_utc) {
    static const struct {
        const char *text;
        uint64_t seconds; /* zero if it is no time */
    } cases[] = {{"2000-03-01T00:00:00Z", 951868800},
                 {"2020-06-01", 1591055999},
                 {"2020/6/1", 1591055999},
                 {"2024-02-29 08:00+08:00", 1709164800},
                 {"2024-02-28T19:00:00.25-05:00", 1709164800},
                 {"2023-02-29", 0},
                 {"2020-13-01", 0},
                 {"01/06/2020", 0},
                 {"2020-06-01T25:00", 0},
                 {"2020-06-01x", 0}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        uint64_t seconds = 0;
        bool valid = timestamp_parse(str_from(cases[i].text), &seconds);
        CHECK((valid ? seconds : 0) == cases[i].seconds, "%s", cases[i].text);
    }
}

RUN_TESTS(USE(times_are_read_as_utc), USE(paths_stay_inside), USE(patterns_match_as_in_gitignore),
          USE(links_stay_inside), USE(path_arithmetic), USE(saved_text_is_decoded),
          USE(escaped_text_cannot_steer_a_terminal), USE(suggestions_are_near),
          USE(dotted_numbers_compare_by_value), USE(digests_are_spelt_as_other_tools_do),
          USE(a_reader_fails_for_good), USE(lines_cross_chunk_boundaries))

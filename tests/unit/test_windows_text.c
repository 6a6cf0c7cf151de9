#include "check.h"

#include "core/base/windows_text.h"

TEST(paths_get_the_long_form) {
    static const char *const cases[][2] = {
        {"C:/Users/\u5f20\u4e09/my env", "\\\\?\\C:\\Users\\\u5f20\u4e09\\my env"},
        {"c:\\a//b\\.\\c/../d/", "\\\\?\\c:\\a\\b\\d"},
        {"C:/a/../../b", "\\\\?\\C:\\b"},
        {"C:", "\\\\?\\C:\\"},
        {"C:/", "\\\\?\\C:\\"},
        {"C:/a./nul", "\\\\?\\C:\\a.\\nul"},
        {"//server/share", "\\\\?\\UNC\\server\\share\\"},
        {"\\\\server\\share\\..\\a", "\\\\?\\UNC\\server\\share\\a"},
        {"\\\\?\\C:\\a/b", "\\\\?\\C:\\a\\b"},
        {"\\\\?\\UNC\\server\\share\\a", "\\\\?\\UNC\\server\\share\\a"},
        {"a/b", NULL},
        {"/a", NULL},
        {"C:a", NULL},
        {"\\\\.\\pipe\\a", NULL},
        {"", NULL},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK_TEXT(windows_long_path(arena, cases[i][0]), cases[i][1], cases[i][0]);
    CHECK_TEXT(windows_long_path(arena, str_format(arena, "D:/%0200d/%0200d", 1, 2)),
               str_format(arena, "\\\\?\\D:\\%0200d\\%0200d", 1, 2), "past 260");
}

TEST(names_that_windows_cannot_have) {
    static const char *const refused[] = {"con",       "a/NUL.tar.gz", "aux .h", "Lpt9/a",
                                          "com\u00b9", "CONIN$",       "a.",     "a /b",
                                          "a:b",       "a*",           "a\"",    "a|b"};
    static const char *const fine[] = {"console", "a.con",  "com10",
                                       "com",     ".a/b c", "\u4e2d\u6587"};
    for (size_t i = 0; i < COUNT(refused); i++)
        CHECK(!windows_check_path(refused[i], err), "%s", refused[i]);
    for (size_t i = 0; i < COUNT(fine); i++)
        CHECK(windows_check_path(fine[i], err), "%s", fine[i]);
    assert_true(windows_check_path(str_format(arena, "%0254d\u4e2d", 0), err));
    assert_false(windows_check_path(str_format(arena, "%0254d\U0001f600", 0), err));
}

TEST(words_are_quoted_as_the_runtime_splits_them) {
    static const char *const cases[][2] = {{"a\\b\\", "a\\b\\"},     {"", "\"\""},
                                           {"a b\\", "\"a b\\\\\""}, {"a\\\"b", "\"a\\\\\\\"b\""},
                                           {"a\\ b", "\"a\\ b\""},   {"a\nb", "\"a\nb\""}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO(buf_free) Buf quoted = {0};
        windows_quote(&quoted, cases[i][0]);
        CHECK_TEXT(buf_text(&quoted), cases[i][1], cases[i][0]);
    }
}

RUN_TESTS(USE(paths_get_the_long_form), USE(names_that_windows_cannot_have),
          USE(words_are_quoted_as_the_runtime_splits_them))

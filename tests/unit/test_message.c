#include "check.h"

#include "core/base/columns.h"
#include "core/base/language.h"
#include "core/base/message.h"

static const char *in_chinese(Arena *arena, const char *text) {
    language_set(LANGUAGE_CHINESE);
    text = msg_translate(arena, text);
    language_set(LANGUAGE_ENGLISH);
    return text;
}

TEST(english_is_what_printf_writes) {
    CHECK_TEXT(msg_format(arena, "%.*s 5%% %03zu %.1f %c%s|%ju", 2, "abc", (size_t)7, 1.26, 'x', "",
                          UINT64_MAX),
               "ab 5% 007 1.3 x|18446744073709551615", "every conversion");
    CHECK_TEXT(msg_format(arena, "took %s", "a\x1f%s"), "took a\x1f%s", "the mark in an argument");
}

TEST(arguments_are_translated_and_change_places) {
    const char *inner =
        msg_format(arena, "'%.*s' of %s cannot go into a bundle: %s", 1, "xy", "z", "w");
    CHECK_TEXT(in_chinese(arena, inner), inner, "an unknown id");
    inner = msg_format(arena, "%s has another source for %.*s now", "a", 1, "bc");
    CHECK_TEXT(in_chinese(arena, msg_format(arena, "looking up %s at %s", inner, "the bundle")),
               "在离线包查找 a 中 b 的来源已改变时", "nested");
    CHECK_TEXT(in_chinese(arena, msg_format(arena, "Wrote %s", "我的 文件")), "已写入 我的 文件",
               "a name keeps its space");
    CHECK_TEXT(in_chinese(arena, msg_join(arena, &LIST_OF("none", "the driver"), " or ")),
               "none 或 驱动", "a single word may be a name");
}

TEST(an_error_keeps_its_parts_through_context) {
    err_set(err, ERR_INPUT, "it is cut short");
    err_wrap(err, "downloading %s", "a.whl");
    CHECK_TEXT(err->text, "downloading a.whl: it is cut short", "English");
    CHECK_TEXT(in_chinese(arena, err->text), "下载 a.whl 时：它不完整", "Chinese");
}

TEST(lines_are_wrapped_by_columns) {
    static const char *const cases[][2] = {
        {"one two three four", "one two|three|four"},
        {"一二三四五六", "一二三四|五六"},
        {"一二三四，五六", "一二三|四，五六"},
        {"一二三（四五）", "一二三|（四五）"},
        {"见 /数据/张三的环境", "见|/数据/张三的环境"},
        {"\xff\xff\xff\xff \xff\xff\xff\xff", "\xff\xff\xff\xff|\xff\xff\xff\xff"},
        {"", ""},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        TextList lines = text_wrap(arena, cases[i][0], 8);
        CHECK_TEXT(list_join(arena, &lines, "|"), cases[i][1], cases[i][0]);
    }
    CHECK_TEXT(text_pad(arena, "名称：", 8), "名称：  ", "padding");
}

RUN_TESTS(USE(english_is_what_printf_writes), USE(arguments_are_translated_and_change_places),
          USE(an_error_keeps_its_parts_through_context), USE(lines_are_wrapped_by_columns))

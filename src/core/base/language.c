/* The layout of a .mo file is in gettext's manual, under "The Format of GNU MO Files". */
#include "core/base/language.h"

#include "core/base/reader.h"

#define COUNT_AT 8
#define IDS_AT 12
#define TRANSLATIONS_AT 16

extern const Str embedded_zh_CN_mo;

static Language current;

bool language_parse(Str name, Language *out) {
    Str rest = str_take_until(&name, ".@"), language = {0}, variant = {0};
    str_next_word(&rest, "_-", &language);
    str_next_word(&rest, "_-", &variant);
    bool is_simplified = variant.len == 0 || str_is_any_case(variant, "CN") ||
                         str_is_any_case(variant, "SG") || str_is_any_case(variant, "Hans");
    bool is_chinese = str_is_any_case(language, "zh") && is_simplified;
    *out = is_chinese ? LANGUAGE_CHINESE : LANGUAGE_ENGLISH;
    return is_chinese || str_is_any_case(language, "en");
}

void language_set(Language language) { current = language; }

Language language_current(void) { return current; }

const char *language_tag(void) { return current == LANGUAGE_CHINESE ? "zh-Hans" : "en"; }

static size_t number_at(size_t offset) {
    Reader reader = reader_over(str_skip(embedded_zh_CN_mo, offset));
    return (size_t)reader_le(&reader, 4);
}

/* A row of either table is a length and an offset. */
static const char *text_at(size_t table, size_t row) {
    return embedded_zh_CN_mo.ptr + number_at(number_at(table) + 8 * row + 4);
}

const char *language_lookup(const char *id) {
    /* The empty id belongs to the file's header. */
    size_t low = 0, high = current == LANGUAGE_CHINESE && id[0] ? number_at(COUNT_AT) : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int order = strcmp(id, text_at(IDS_AT, middle));
        if (order == 0)
            return text_at(TRANSLATIONS_AT, middle);
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

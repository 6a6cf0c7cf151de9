#include "core/os/encoding.h"

#include "core/os/win32/win32.h"

#include <wchar.h>

#define GB_18030 54936
#define GBK 936

static const char *from_code_page(Arena *arena, UINT code_page, Str text) {
    wchar_t *wide = ARENA_NEW(arena, wchar_t, text.len + 1);
    int count = MultiByteToWideChar(code_page, MB_ERR_INVALID_CHARS, text.ptr, (int)text.len, wide,
                                    (int)text.len);
    return count > 0 ? win_utf8(arena, wide, (size_t)count) : NULL;
}

const char *os_from_chinese(Arena *arena, Str text) {
    return from_code_page(arena, IsValidCodePage(GB_18030) ? GB_18030 : GBK, text);
}

const char *os_fold_case(Arena *arena, Str text) {
    AUTO(arena_free) Arena scratch = {0};
    wchar_t *wide = win_wide(&scratch, str_copy(&scratch, text));
    for (wchar_t *unit = wide; *unit; unit++) {
        wchar_t capital = *unit;
        LCMapStringW(LOCALE_INVARIANT, LCMAP_UPPERCASE, unit, 1, &capital, 1);
        *unit = (capital > 127) == (*unit > 127) ? capital : *unit;
    }
    return win_utf8(arena, wide, wcslen(wide));
}

/* Libraries give wide names here, which need no locale. */
OsUtf8 os_utf8_begin(void) { return (OsUtf8){0}; }

void os_utf8_end(OsUtf8 *scope) { (void)scope; }

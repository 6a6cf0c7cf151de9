#include "core/os/encoding.h"

#include "core/base/text.h"

#include <iconv.h>
#include <locale.h>
#include <wctype.h>

const char *os_from_chinese(Arena *arena, Str text) {
    iconv_t converter = iconv_open("UTF-8", "GB18030");
    if ((intptr_t)converter == -1)
        return NULL;
    size_t left = text.len, room = 2 * text.len;
    char *from = (char *)text.ptr, *converted = ARENA_NEW(arena, char, room + 1), *to = converted;
    bool whole = iconv(converter, &from, &left, &to, &room) != (size_t)-1;
    iconv_close(converter);
    return whole ? converted : NULL;
}

OsUtf8 os_utf8_begin(void) {
    locale_t own = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    own = own ? own : newlocale(LC_CTYPE_MASK, "en_US.UTF-8", NULL); /* CentOS 7 has no other */
    return (OsUtf8){own, own ? uselocale(own) : NULL};
}

void os_utf8_end(OsUtf8 *scope) {
    if (!scope->own)
        return;
    uselocale(scope->before);
    freelocale(scope->own);
}

const char *os_fold_case(Arena *arena, Str text) {
    AUTO(os_utf8_end) OsUtf8 scope = {0};
    AUTO(buf_free) Buf folded = {0};
    for (uint32_t code = 0; utf8_next(&text, &code);) {
        if (code > 127 && !scope.own)
            scope = os_utf8_begin();
        /* Windows never takes another letter for an ASCII one. */
        uint32_t capital = code <= 0xffff ? towupper(code) : code;
        utf8_add(&folded, (capital > 127) == (code > 127) ? capital : code);
    }
    buf_add(&folded, text);
    return str_copy(arena, buf_str(&folded));
}

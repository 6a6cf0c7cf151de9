/* Names under other systems' conventions. Only the builder has these. */
#pragma once

#include "core/base/str.h"

/* From GB 18030, which covers Chinese Windows' GBK. NULL if the bytes are not that. */
const char *os_from_chinese(Arena *arena, Str text);

/* In capitals, as Windows compares names. */
const char *os_fold_case(Arena *arena, Str text);

/* Makes the C library's character set UTF-8 for this thread, on behalf of libraries that convert
 * names to it. Use as `AUTO(os_utf8_end) OsUtf8 scope = os_utf8_begin();`. */
typedef struct {
    void *own, *before;
} OsUtf8;

OsUtf8 os_utf8_begin(void);
void os_utf8_end(OsUtf8 *scope);

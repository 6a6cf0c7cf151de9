/* Turns a log, however it was saved, into plain text, a piece at a time. */
#pragma once

#include "core/base/buf.h"
#include "unpack/doctor/log_catalog.h"

typedef enum { ESCAPE_NONE, ESCAPE_BEGUN, ESCAPE_PARAMETERS } Escape;

/* Set `catalog` and leave the rest zero. */
typedef struct {
    const LogCatalog *catalog;
    const char *utf16_mark; /* "" for other encodings; NULL before the first piece */
    Escape escape;
} LogText;

/* Adds `bytes` to `text`, without colour codes and with the system's messages in English. Every
 * piece but the last has an even length. */
void log_text_add(LogText *state, Str bytes, Buf *text);

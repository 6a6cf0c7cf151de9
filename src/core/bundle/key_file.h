/* The text that minisign's keys and signatures have in common. */
#pragma once

#include "core/base/reader.h"
#include "core/os/file.h"

#define UNTRUSTED_PREFIX "untrusted comment: "
#define SECRET_KEY_BYTES 158
#define BYTES(array) ((Str){(const char *)(array), sizeof(array)})

void add_base64_line(Buf *out, Str bytes);
/* A reader over the decoded line, failed if the line is not base64. */
Reader decode_base64(Str line, Buf *storage);
bool read_to_end(const Reader *reader);
/* The first line that is no comment. */
Str key_line(Str text);

MUST_USE bool read_key_file(Arena *arena, const char *path, Str *text, Err *err);
/* It replaces no file. */
MUST_USE bool write_key_file(const char *path, Str text, OsMode mode, Err *err);

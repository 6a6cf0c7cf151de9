/* URL text. Results live in `arena`. */
#pragma once

#include "core/base/err.h"
#include "core/base/str.h"

/* Percent-encodes all but letters, digits, "-_." and `kept`. */
const char *url_encode(Arena *arena, Str text, const char *kept);
/* `base`, a slash, and `name` percent-encoded. */
const char *url_child(Arena *arena, const char *base, const char *name);
const char *url_from_path(Arena *arena, const char *absolute_path);
/* A "+" stays a "+". */
/* The file that the path of a file: address stands for. */
const char *url_to_path(Arena *arena, Str encoded);
const char *url_decode(Arena *arena, Str text);
bool url_is_file(const char *url);
/* Whether an address that a user gave is a folder's path. */
bool url_is_path(const char *address);

typedef struct {
    Str scheme, user_info, host_port, path;
} UrlParts;

/* `path` includes any query. False if there is no "://". */
bool url_split(const char *url, UrlParts *out);
const char *url_without_user(Arena *arena, const char *url);
/* Whether scheme, host and port are the same. */
bool url_same_origin(const char *a, const char *b);
/* Whether it has a query or a conda token, either of which may stand for a login. */
bool url_has_token(const char *url);
/* Safe to print: without user, password, query or conda token. */
const char *url_shown(Arena *arena, const char *url);
/* Safe to store: without login or fragment. NULL if it is local, or may hold a token. */
const char *url_public(Arena *arena, const char *url);
/* The last part of the path, decoded. */
const char *url_file_name(Arena *arena, const char *url);
/* The value in "#key=value&...", or NULL. */
const char *url_fragment_value(Arena *arena, const char *url, const char *key);
/* Fails with ERR_INPUT, showing none of it, unless it has a path, and a login that no reader could
 * take for its host or its file. */
MUST_USE bool url_check_names_file(const char *url, Err *err);

/* conda's requirements (CEP 29), such as "python >=3.7,<3.8 *_cpython" or "cudnn=7.6". */
#pragma once

#include "core/base/err.h"
#include "core/base/str.h"

/* All but the name are NULL where anything matches. */
typedef struct {
    const char *name, *version, *build, *channel;
} MatchSpec;

/* `*out` lives in `arena`. Fails with ERR_INPUT. */
MUST_USE bool matchspec_parse(Arena *arena, Str text, MatchSpec *out, Err *err);
bool matchspec_admits(const MatchSpec *spec, const char *version, const char *build);
/* The one version or series that it names, as in "=3.7" and "3.7.*"; NULL for a range or none. */
const char *matchspec_plain_version(Arena *arena, const MatchSpec *spec);
/* The nearest that pip's syntax comes to its version, for the project `name`. */
const char *matchspec_for_pip(Arena *arena, const char *name, const MatchSpec *spec);

/* conda's requirements (CEP 29), such as "python >=3.7,<3.8 *_cpython" or "cudnn=7.6". */
#pragma once

#include "builder/sources/conda/text_match.h"
#include "core/base/err.h"
#include "core/base/str.h"

/* A key in brackets that asks about another field of the record, such as sha256. */
typedef struct {
    const char *key, *pattern;
    const Regex *regex;
} FieldMatch;

/* All but the name are NULL where anything matches. */
typedef struct {
    const char *name, *version, *build;
    const Regex *version_regex, *build_regex;
    const char *channel; /* a name or an address, without its subdir */
    const char *subdir, *build_number;
    VEC(FieldMatch) fields;
} MatchSpec;

/* `*out` lives in `arena`. Fails with ERR_INPUT. */
MUST_USE bool matchspec_parse(Arena *arena, Str text, MatchSpec *out, Err *err);
bool matchspec_admits(const MatchSpec *spec, const char *version, const char *build);
bool matchspec_admits_build_number(const MatchSpec *spec, uint64_t number);
/* What a build's name says of its processor: "cpu", "gpu", "cuda", PyTorch's own "cu118", or NULL.
 */
const char *conda_build_variant(Arena *arena, const char *build);
/* Whether `folder` is one of a channel's, such as noarch or osx-arm64. */
bool conda_is_subdir(Str folder);
/* The one version or series that it names, as in "=3.7" and "3.7.*"; NULL for a range or none. */
const char *matchspec_plain_version(Arena *arena, const MatchSpec *spec);
/* The nearest that pip's syntax comes to its version, for the project `name`. */
const char *matchspec_for_pip(Arena *arena, const char *name, const MatchSpec *spec);

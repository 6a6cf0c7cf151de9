/* Python package versions and version specifiers (PEP 440). Both borrow the text they came from. */
#pragma once

#include "core/base/str.h"

typedef enum { PHASE_ALPHA, PHASE_BETA, PHASE_CANDIDATE, PHASE_FINAL } Phase;

/* Numbers stay digits, since they may be of any length. An absent one is empty, and equals zero. */
typedef struct {
    Str text;
    Str epoch, release, pre, post, dev, local;
    uint64_t order; /* the release as one number, for speed; zero if it does not fit */
    Phase phase;
    bool has_post, has_dev;
} Version;

bool version_parse(Str text, Version *out);
int version_compare(const Version *a, const Version *b);
bool version_is_prerelease(const Version *version);

typedef enum {
    OP_IDENTICAL,
    OP_COMPATIBLE,
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_AT_MOST,
    OP_AT_LEAST,
    OP_BELOW,
    OP_ABOVE,
} Operator;

typedef struct {
    Operator op;
    Version version;
    bool wildcard;
} Comparison;

/* Empty admits everything. */
typedef VEC(Comparison) Specifier;

/* Exactly one comparison, with none of the slips that specifier_parse forgives. */
bool comparison_parse_strictly(Str text, Comparison *out);
bool comparison_admits(const Comparison *comparison, const Version *version);

/* Also reads the malformed kinds that old packages have: ">=1.9.*", ">=3.6,", ">=1<2". */
bool specifier_parse(Arena *arena, Str text, Specifier *out);
/* Pre-releases count like any other version; whether to take one is the resolver's matter. */
bool specifier_admits(const Specifier *specifier, const Version *version);
bool specifier_names_prerelease(const Specifier *specifier);
/* The version of an "==" with no wildcard, or NULL. */
const Version *specifier_pin(const Specifier *specifier);

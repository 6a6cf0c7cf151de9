/* What the messages of frameworks mean: recipes/catalog/logs.json. */
#pragma once

#include "core/catalog/catalog.h"
#include "core/model/json.h"

typedef enum {
    SEVERITY_FATAL,
    SEVERITY_GPU_UNUSABLE,
    SEVERITY_FALLS_BACK,
    SEVERITY_MAY_BE_FATAL,
    SEVERITY_WARNING,
    SEVERITY_HARMLESS,
    SEVERITY_COUNT,
} Severity;

extern const char *const severity_names[SEVERITY_COUNT];

/* The fact that holds the names of libraries. Unlike the others, it collects every value. */
#define FACT_MISSING "missing"

typedef struct {
    const char *id;
    uint64_t rank; /* the lowest is the likeliest root cause */
    Severity severity;
    TextList patterns;
    TextList details;    /* patterns that add facts, but are no finding by themselves */
    TextList fatal_if;   /* patterns that make a finding fatal */
    TextList libraries;  /* the missing libraries that it is about, for catalog_names */
    TextList explains;   /* the rules whose findings follow from this one's */
    TextList cause, fix; /* sentences, in which {name} stands for a fact */
} LogRule;

/* A system's message in another language, as the bytes of one encoding. */
typedef struct {
    const char *bytes, *english;
} Translation;

typedef struct {
    VEC(LogRule) rules;        /* in order of rank */
    TextList missing_patterns; /* each captures FACT_MISSING */
    TextList cuda_libraries;   /* the files of CUDA and cuDNN, for catalog_names */
    TextList capability_facts, cudnn_facts;
    VEC(Translation) translations;
    Catalog stacks[2]; /* Linux's and Windows's */
} LogCatalog;

/* `*out` lives in `arena`. Fails with ERR_INPUT, naming the rule and the field at fault. */
MUST_USE bool logs_load(Arena *arena, const json_t *newer, LogCatalog *out, Err *err);
/* The first rule that is about a missing library, or NULL. */
const LogRule *logs_rule_for_library(const LogCatalog *catalog, const char *name);
/* A captured fact as people write it: sm_86 gives "8.6", and cuDNN's 8500 gives "8.5.0". */
const char *logs_fact_value(Arena *arena, const LogCatalog *catalog, const char *name,
                            const char *captured);

/* What asks for a set of library names. Each is NULL if the names do not tell. */
typedef struct {
    const char *cuda, *cudnn, *tensorflow; /* a series, or "11.1 to 11.8" */
} LibraryOwners;

LibraryOwners logs_library_owners(Arena *arena, const LogCatalog *catalog, const TextList *names);

/* Finds the known messages in a framework's log, and tells the cause from its consequences. */
#pragma once

#include "core/base/source.h"
#include "unpack/doctor/log_catalog.h"

/* In the order that they are shown. */
typedef enum { ROLE_ROOT, ROLE_CONSEQUENCE, ROLE_SEPARATE, ROLE_HARMLESS, ROLE_COUNT } Role;

typedef struct {
    const char *name, *value;
} Fact;

typedef struct {
    const LogRule *rule;
    Role role;
    Severity severity;
    uint64_t line;        /* of the first match; zero if there was none */
    const char *evidence; /* that match */
    TextList missing;
    VEC(Fact) facts;
    const char *cause, *fix; /* `fix` is NULL if there is nothing to do */
} LogFinding;

typedef VEC(LogFinding) LogFindings;
typedef struct Explainer Explainer;

/* Memory does not grow with the log. All results live in `arena`. */
Explainer *explainer_new(Arena *arena, const LogCatalog *catalog);
Sink explainer_sink(Explainer *explainer);
/* Ends the log. If any finding is not harmless, the first is the root cause. */
LogFindings explainer_finish(Explainer *explainer);
/* Whether the log held only white space. Ask after it has ended. */
bool explainer_saw_nothing(const Explainer *explainer);

LogFindings explain_text(Arena *arena, const LogCatalog *catalog, Str log);
/* NULL if all is harmless. */
const LogFinding *findings_root(const LogFindings *findings);
json_t *findings_to_json(const LogFindings *findings);

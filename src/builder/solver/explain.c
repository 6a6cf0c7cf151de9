#include "builder/solver/clause.h"

#define LINES_PER_PACKAGE 3
#define LINES_MAX 16
#define VERSIONS_LISTED 3

typedef struct {
    SolveRule rule;
    bool shown;
} ExplanationLine;

typedef struct {
    Arena *arena;
    const SolveProvider *provider;
    VEC(ExplanationLine) lines;
    TextList text;
    size_t shown;
} Explanation;

/* Rules that say the same about several candidates of one package become one line. */
static void add_rule(Explanation *explanation, const SolveRule *rule) {
    for (size_t i = 0; i < explanation->lines.len; i++) {
        SolveRule *earlier = &explanation->lines.items[i].rule;
        if (earlier->owner == rule->owner && text_equal(earlier->text, rule->text)) {
            if (rule->owner)
                earlier->owners = set_union(explanation->arena, earlier->owners, rule->owners);
            return;
        }
    }
    VEC_PUSH(explanation->arena, &explanation->lines, (ExplanationLine){.rule = *rule});
}

static void collect_rules(Explanation *explanation, Clause *contradiction) {
    VEC(Clause *) pending = {0};
    VEC_PUSH(explanation->arena, &pending, contradiction);
    while (pending.len > 0) {
        Clause *clause = pending.items[--pending.len];
        if (clause->explained)
            continue;
        clause->explained = true;
        if (clause->rule)
            add_rule(explanation, clause->rule);
        for (size_t side = 0; !clause->rule && side < 2; side++)
            VEC_PUSH(explanation->arena, &pending, clause->causes[side]);
    }
}

static const char *owners_of(Explanation *explanation, const SolveRule *rule) {
    TextList versions = {0};
    for (size_t i = set_next(rule->owners, 0); i != SET_NONE; i = set_next(rule->owners, i + 1))
        list_add_once(explanation->arena, &versions,
                      explanation->provider->version(rule->owner, i));
    if (versions.len <= VERSIONS_LISTED)
        return str_format(explanation->arena, "%s %s", rule->owner->name,
                          list_join(explanation->arena, &versions, ", "));
    return msg_format(explanation->arena, "%s %s and %zu other versions", rule->owner->name,
                      versions.items[0], versions.len - 1);
}

static void add_line(Explanation *explanation, size_t depth, const char *line) {
    Arena *arena = explanation->arena;
    const char *indent = str_format(arena, "%*s", (int)(2 * depth), "");
    list_add(arena, &explanation->text, msg_format(arena, "%s%s", indent, line));
}

static size_t best_owner(const ExplanationLine *line) {
    return line->rule.owner ? set_next(line->rule.owners, 0) : 0;
}

/* Of the owner's lines, the one not yet shown that concerns its best candidate. */
static ExplanationLine *next_line(Explanation *explanation, const SolvePackage *owner) {
    ExplanationLine *best = NULL;
    for (size_t i = 0; i < explanation->lines.len; i++) {
        ExplanationLine *line = &explanation->lines.items[i];
        if (!line->shown && line->rule.owner == owner &&
            (!best || best_owner(line) < best_owner(best)))
            best = line;
    }
    return best;
}

/* Each rule is followed by those of the package that it leads to, so the lines read as chains. */
static void show_chain(Explanation *explanation, const SolvePackage *owner, size_t depth) {
    size_t count = 0, skipped = 0;
    for (ExplanationLine *line = next_line(explanation, owner); line;
         line = next_line(explanation, owner)) {
        line->shown = true;
        if (explanation->shown >= LINES_MAX || (owner && count++ >= LINES_PER_PACKAGE)) {
            skipped++;
            continue;
        }
        explanation->shown++;
        add_line(explanation, depth,
                 owner ? msg_format(explanation->arena, "%s %s",
                                    owners_of(explanation, &line->rule), line->rule.text)
                       : line->rule.text);
        if (line->rule.target && !line->rule.optional && line->rule.target != owner)
            show_chain(explanation, line->rule.target, depth + 1);
    }
    if (skipped > 0)
        add_line(explanation, depth,
                 msg_format(explanation->arena,
                            skipped == 1 ? N_("(and %zu more such line)")
                                         : N_("(and %zu more such lines)"),
                            skipped));
}

bool solve_explain(Arena *arena, const SolveProvider *provider, Clause *contradiction, Err *err) {
    Explanation explanation = {.arena = arena, .provider = provider};
    collect_rules(&explanation, contradiction);
    show_chain(&explanation, NULL, 1);
    err_set(err, ERR_UNFIT, "no set of packages meets all of these:\n%s",
            msg_join(arena, &explanation.text, "\n"));
    return err_hint(err,
                    "correct one of the requirements above, allow it more versions, or remove it");
}

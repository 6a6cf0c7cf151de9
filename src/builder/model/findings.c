#include "builder/model/findings.h"

#include "core/base/dotted.h"

enum { CHANGES_MAX = 5, FINDINGS_SHOWN = 10 };

typedef struct {
    size_t tried;
    const char *failure; /* of the first remedy that failed */
} FindingHistory;

typedef struct {
    const char *first_text;
    TextList versions; /* those that were taken in its place */
} SubjectHistory;

static void add_amendments(Arena *arena, Amendments *to, const Amendments *more) {
    requested_add_all(arena, &to->frameworks, &more->frameworks);
    requested_add_all(arena, &to->wheels, &more->wheels);
    requested_add_all(arena, &to->conda, &more->conda);
    requested_add_all(arena, &to->constraints, &more->constraints);
    requested_add_all(arena, &to->conda_constraints, &more->conda_constraints);
    for (size_t i = 0; i < more->caps.len; i++)
        VEC_PUSH(arena, &to->caps, more->caps.items[i]);
    list_add_all(arena, &to->only_binary, &more->only_binary);
    list_add_all(arena, &to->system_libraries, &more->system_libraries);
    list_add_all(arena, &to->gpu_packages, &more->gpu_packages);
    to->glibc = dotted_later(to->glibc, more->glibc);
    to->cuda_from = more->cuda_from ? more->cuda_from : to->cuda_from;
    to->takes_condas_pytorch |= more->takes_condas_pytorch;
    for (size_t i = 0; i < more->notes.len; i++)
        list_add_once(arena, &to->notes, more->notes.items[i]);
}

Amendments amendments_joined(Arena *arena, const Amendments *first, const Amendments *more) {
    Amendments joined = {0};
    add_amendments(arena, &joined, first);
    add_amendments(arena, &joined, more);
    return joined;
}

Amendments amendments_for_older(Arena *arena, const LockedPackage *package, const char *version,
                                const char *why) {
    Amendments older = {0};
    bool is_condas = package->kind == PACKAGE_CONDA;
    Str rest = str_from(version), release = str_take_until(&rest, "+");
    RequestedPackage limit = {.text = str_format(arena, "%s%s<%.*s", package->name,
                                                 is_condas ? " " : "", STR_ARG(release)),
                              .origin = N_("the search for an older release")};
    VEC_PUSH(arena, is_condas ? &older.conda_constraints : &older.constraints, limit);
    list_add(arena, &older.only_binary, package->name);
    list_add(arena, &older.notes, msg_format(arena, "%s, so an older release is used", why));
    return older;
}

Amendments amendments_for_glibc(Arena *arena, const char *glibc, const char *for_what) {
    Amendments later = {.glibc = glibc};
    list_add(arena, &later.notes,
             msg_format(arena,
                        "the target must have glibc %s or later, for %s; run `ldd --version` there "
                        "to see its glibc",
                        glibc, for_what));
    return later;
}

static FindingHistory *history_of(Arena *arena, RemedyLog *log, const Finding *finding) {
    if (!map_get(&log->by_text, str_from(finding->text)))
        map_put(arena, &log->by_text, str_from(finding->text), ARENA_NEW(arena, FindingHistory, 1));
    return map_get(&log->by_text, str_from(finding->text));
}

const Amendments *remedies_next(Arena *arena, RemedyLog *log, const Findings *findings,
                                const Finding **finding) {
    for (*finding = findings->items; *finding != VEC_END(findings); ++*finding) {
        FindingHistory *history = history_of(arena, log, *finding);
        const SubjectHistory *changes = map_get(&log->by_subject, str_from((*finding)->subject));
        if (history->tried < (*finding)->remedies.len &&
            !(changes && changes->versions.len >= CHANGES_MAX))
            return &(*finding)->remedies.items[history->tried++];
    }
    return NULL;
}

bool remedies_note_failure(Arena *arena, RemedyLog *log, const Finding *finding, const Err *err) {
    FindingHistory *history = history_of(arena, log, finding);
    if (!history->failure)
        history->failure = str_copy(arena, str_from(err->text));
    return err->kind != ERR_OTHER && err->kind != ERR_NETWORK;
}

static bool has_same_files(const LockedPackages *a, const LockedPackages *b) {
    for (size_t i = 0; i < a->len && a->len == b->len; i++)
        if (!digest_equal(a->items[i].sha256, b->items[i].sha256))
            return false;
    return a->len == b->len;
}

bool remedies_take(Arena *arena, RemedyLog *log, const Finding *finding, const Lock *before,
                   const Lock *after) {
    if (!finding->subject)
        return !has_same_files(&before->packages, &after->packages) ||
               !text_equal(before->stack.framework, after->stack.framework);
    const LockedPackage *old = packages_find(&before->packages, finding->subject),
                        *new = packages_find(&after->packages, finding->subject);
    if (!old || !new || digest_equal(old->sha256, new->sha256))
        return false;
    SubjectHistory *changes = map_get(&log->by_subject, str_from(finding->subject));
    if (!changes) {
        changes = ARENA_NEW(arena, SubjectHistory, 1);
        changes->first_text = finding->text;
        map_put(arena, &log->by_subject, str_from(finding->subject), changes);
    }
    list_add(arena, &changes->versions, new->version);
    return true;
}

/* With what was tried in vain. */
static const char *refusal_of(Arena *arena, const Finding *finding, const RemedyLog *log) {
    const FindingHistory *history = map_get(&log->by_text, str_from(finding->text));
    const SubjectHistory *changes = map_get(&log->by_subject, str_from(finding->subject));
    if (changes)
        return msg_format(arena, "%s.\n  These releases were tried too, and none fits: %s",
                          changes->first_text, msg_join(arena, &changes->versions, ", "));
    if (!history || !history->failure)
        return finding->text;
    return msg_format(arena, "%s.\n  gapcrate tried to correct that, and failed: %s", finding->text,
                      history->failure);
}

bool findings_conclude(Arena *arena, const Findings *findings, const RemedyLog *log, bool strict,
                       TextList *warnings, Err *err) {
    TextList refusals = {0};
    const Finding *worst = NULL;
    for (const Finding *finding = findings->items; finding != VEC_END(findings); finding++) {
        if (finding->weight == FINDING_REFUSES ||
            (strict && finding->weight == FINDING_WARNS_UNLESS_STRICT)) {
            list_add(arena, &refusals, refusal_of(arena, finding, log));
            worst = worst && worst->weight >= finding->weight ? worst : finding;
        } else if (finding->weight != FINDING_QUIET) {
            list_add_once(arena, warnings,
                          msg_format(arena, "%s; %s", finding->text, finding->hint));
        }
    }
    if (!worst)
        return true;
    err_set(err, ERR_UNFIT, "%s", msg_join_some(arena, refusals, FINDINGS_SHOWN, "\n  "));
    return err_hint(err, "%s%s", worst->hint,
                    worst->weight == FINDING_REFUSES ? "" : N_("; or leave out --strict"));
}

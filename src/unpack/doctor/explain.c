#include "unpack/doctor/explain.h"

#include "unpack/doctor/log_pattern.h"
#include "unpack/doctor/log_text.h"

#define PIECE_BYTES (256 * KIB)
#define MISSING_MAX 64

typedef enum { WATCH_FINDING, WATCH_DETAIL, WATCH_FATAL } WatchKind;

typedef struct {
    const char *pattern;
    LogFinding *finding; /* NULL if the missing library's name chooses it */
    WatchKind kind;
} Watch;

typedef VEC(Watch) Watches;

struct Explainer {
    Arena *arena;
    const LogCatalog *catalog;
    LogFinding *findings; /* one for each rule */
    Watches watches[128]; /* by their first letter */
    LogText decoder;
    Buf bytes, text; /* not yet decoded, and not yet searched */
    char previous;
    uint64_t line;
    bool saw_text;
};

static void release(void *object) {
    Explainer *explainer = object;
    buf_free(&explainer->bytes);
    buf_free(&explainer->text);
}

static void watch_for(Explainer *explainer, const TextList *patterns, Watch watch) {
    for (size_t i = 0; i < patterns->len; i++) {
        watch.pattern = patterns->items[i];
        Watches *watches = &explainer->watches[(unsigned char)pattern_initial(watch.pattern)];
        VEC_PUSH(explainer->arena, watches, watch);
    }
}

Explainer *explainer_new(Arena *arena, const LogCatalog *catalog) {
    Explainer *explainer = ARENA_NEW(arena, Explainer, 1);
    *explainer = (Explainer){.arena = arena,
                             .catalog = catalog,
                             .findings = ARENA_NEW(arena, LogFinding, catalog->rules.len),
                             .decoder = {catalog},
                             .line = 1};
    arena_defer(arena, release, explainer);
    for (size_t i = 0; i < catalog->rules.len; i++) {
        LogFinding *finding = &explainer->findings[i];
        finding->rule = &catalog->rules.items[i];
        finding->severity = finding->rule->severity;
        watch_for(explainer, &finding->rule->patterns, (Watch){.finding = finding});
        watch_for(explainer, &finding->rule->details,
                  (Watch){.finding = finding, .kind = WATCH_DETAIL});
        watch_for(explainer, &finding->rule->fatal_if,
                  (Watch){.finding = finding, .kind = WATCH_FATAL});
    }
    watch_for(explainer, &catalog->missing_patterns, (Watch){0});
    return explainer;
}

static const char *joined_words(Arena *arena, Str text, const char *separator) {
    TextList words = {0};
    for (Str word; str_next_word(&text, " \t\r\n", &word);)
        list_add(arena, &words, str_copy(arena, word));
    return list_join(arena, &words, separator);
}

static const char *fact_of(const LogFinding *finding, Str name) {
    for (size_t i = 0; i < finding->facts.len; i++)
        if (str_is(name, finding->facts.items[i].name))
            return finding->facts.items[i].value;
    return NULL;
}

/* The first value stays. */
static void add_fact(Arena *arena, LogFinding *finding, Str name, const char *value) {
    if (value && !fact_of(finding, name))
        VEC_PUSH(arena, &finding->facts,
                 (Fact){str_copy(arena, name), str_copy(arena, str_from(value))});
}

static void record(Explainer *explainer, const Watch *watch, const PatternMatch *match, Str text) {
    AUTO(arena_free) Arena scratch = {0};
    Arena *arena = explainer->arena;
    LogFinding *finding = watch->finding;
    if (!finding && match->count > 0) {
        const char *library = joined_words(&scratch, match->captures[0].text, "");
        const LogRule *rule = logs_rule_for_library(explainer->catalog, library);
        finding = rule ? &explainer->findings[rule - explainer->catalog->rules.items] : NULL;
    }
    if (!finding)
        return;
    for (size_t i = 0; i < match->count; i++) {
        const char *name = str_copy(&scratch, match->captures[i].name);
        const char *value = joined_words(&scratch, match->captures[i].text, "");
        if (!text_equal(name, FACT_MISSING))
            add_fact(arena, finding, str_from(name),
                     logs_fact_value(&scratch, explainer->catalog, name, value));
        else if (finding->missing.len < MISSING_MAX && !list_has(&finding->missing, value))
            list_add(arena, &finding->missing, str_copy(arena, str_from(value)));
    }
    if (watch->kind == WATCH_FATAL)
        finding->severity = SEVERITY_FATAL;
    if (watch->kind == WATCH_FINDING && finding->line == 0) {
        finding->line = explainer->line;
        finding->evidence = joined_words(arena, str_head(text, match->len), " ");
    }
}

/* Tries the patterns at the start of each word, but for the last `kept` bytes. */
static void search(Explainer *explainer, size_t kept) {
    Str text = buf_str(&explainer->text);
    size_t end = text.len - MIN(kept, text.len);
    for (size_t at = 0; at < end; explainer->previous = text.ptr[at++]) {
        char c = text.ptr[at];
        explainer->line += c == '\n';
        explainer->saw_text = explainer->saw_text || !is_space(c);
        if (!is_alnum(c) || is_alnum(explainer->previous))
            continue;
        const Watches *watches = &explainer->watches[(unsigned char)to_lower(c)];
        Str rest = str_skip(text, at);
        PatternMatch match;
        for (size_t i = 0; i < watches->len; i++)
            if (pattern_match(watches->items[i].pattern, rest, &match))
                record(explainer, &watches->items[i], &match, rest);
    }
    buf_drop_front(&explainer->text, end);
}

static void add_bytes(Explainer *explainer, Str bytes) {
    buf_add(&explainer->bytes, bytes);
    while (explainer->bytes.len >= PIECE_BYTES) {
        log_text_add(&explainer->decoder, str_head(buf_str(&explainer->bytes), PIECE_BYTES),
                     &explainer->text);
        buf_drop_front(&explainer->bytes, PIECE_BYTES);
        search(explainer, PATTERN_REACH);
    }
}

static bool write_bytes(void *self, Str bytes, Err *err) {
    (void)err;
    add_bytes(self, bytes);
    return true;
}

Sink explainer_sink(Explainer *explainer) { return (Sink){write_bytes, explainer}; }

/* NULL if the sentence names a fact that the log did not give. Its id has %s for each {name}. */
static const char *fill_sentence(Arena *arena, const LogFinding *finding, Str rest) {
    AUTO(buf_free) Buf id = {0};
    Message message = {0};
    for (Str before, name; rest.len > 0;) {
        bool has_hole = str_cut(rest, "{", &before, &rest);
        buf_add_text(&id, str_replace(arena, before, "%", "%%"));
        if (!has_hole || !str_cut(rest, "}", &name, &rest))
            break;
        const char *value = str_is(name, FACT_MISSING) && finding->missing.len > 0
                                ? list_join(arena, &finding->missing, ", ")
                                : fact_of(finding, name);
        if (!value)
            return NULL;
        buf_add_text(&id, "%s");
        list_add(arena, &message.args, value);
    }
    message.id = buf_text(&id);
    return msg_restore(arena, &message);
}

static const char *fill(Arena *arena, const LogFinding *finding, const TextList *sentences) {
    TextList filled = {0};
    for (size_t i = 0; i < sentences->len; i++) {
        const char *text = fill_sentence(arena, finding, str_from(sentences->items[i]));
        if (text)
            list_add(arena, &filled, text);
    }
    return filled.len ? msg_join(arena, &filled, " ") : NULL;
}

static void describe(const Explainer *explainer, LogFinding *finding) {
    Arena *arena = explainer->arena;
    LibraryOwners owners = logs_library_owners(arena, explainer->catalog, &finding->missing);
    add_fact(arena, finding, STR("cuda"), owners.cuda);
    add_fact(arena, finding, STR("cudnn"), owners.cudnn);
    add_fact(arena, finding, STR("tensorflow"), owners.tensorflow);
    const char *cause = fill(arena, finding, &finding->rule->cause);
    finding->cause = cause ? cause : finding->rule->id;
    finding->fix = fill(arena, finding, &finding->rule->fix);
}

static Role role_after(const LogFindings *earlier, const LogRule *rule) {
    Role role = ROLE_ROOT;
    if (rule->severity == SEVERITY_HARMLESS)
        return ROLE_HARMLESS;
    for (size_t i = 0; i < earlier->len; i++) {
        if (list_has(&earlier->items[i].rule->explains, rule->id))
            return ROLE_CONSEQUENCE;
        if (earlier->items[i].role == ROLE_ROOT)
            role = ROLE_SEPARATE;
    }
    return role;
}

static int by_role(const void *left, const void *right) {
    const LogFinding *a = left, *b = right;
    return a->role != b->role ? COMPARE(a->role, b->role) : COMPARE(a->rule, b->rule);
}

LogFindings explainer_finish(Explainer *explainer) {
    LogFindings findings = {0};
    log_text_add(&explainer->decoder, buf_str(&explainer->bytes), &explainer->text);
    search(explainer, 0);
    for (size_t i = 0; i < explainer->catalog->rules.len; i++) {
        LogFinding finding = explainer->findings[i];
        if (finding.line == 0)
            continue;
        describe(explainer, &finding);
        finding.role = role_after(&findings, finding.rule);
        VEC_PUSH(explainer->arena, &findings, finding);
    }
    VEC_SORT(&findings, by_role);
    return findings;
}

bool explainer_saw_nothing(const Explainer *explainer) { return !explainer->saw_text; }

LogFindings explain_text(Arena *arena, const LogCatalog *catalog, Str log) {
    Explainer *explainer = explainer_new(arena, catalog);
    add_bytes(explainer, log);
    return explainer_finish(explainer);
}

const LogFinding *findings_root(const LogFindings *findings) {
    return findings->len > 0 && findings->items[0].role == ROLE_ROOT ? findings->items : NULL;
}

json_t *findings_to_json(const LogFindings *findings) {
    static const char *const roles[ROLE_COUNT] = {"root", "consequence", "separate", "harmless"};
    json_t *array = json_array();
    for (size_t i = 0; i < findings->len; i++) {
        const LogFinding *finding = &findings->items[i];
        json_t *object = json_object(), *facts = json_object();
        if (finding->missing.len > 0)
            json_put(facts, FACT_MISSING, json_text_list(&finding->missing));
        for (size_t j = 0; j < finding->facts.len; j++)
            json_put_text(facts, finding->facts.items[j].name, finding->facts.items[j].value);
        json_put_text(object, "id", finding->rule->id);
        json_put_text(object, "role", roles[finding->role]);
        json_put_text(object, "severity", severity_names[finding->severity]);
        json_put_text(object, "cause", finding->cause);
        json_put_text(object, "fix", finding->fix);
        json_put(object, "facts", facts);
        json_put(object, "line", json_size(finding->line));
        json_put_text(object, "evidence", finding->evidence);
        json_push(array, object);
    }
    return array;
}

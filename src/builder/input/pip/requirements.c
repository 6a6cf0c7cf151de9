#include "builder/input/pip/requirements.h"

#include "builder/cache/named_hash.h"
#include "core/base/text.h"
#include "core/base/url.h"
#include "core/os/file.h"
#include "core/os/process.h"

typedef struct {
    const Reading *reading;
    bool after_requirement;
    TextList hashes;
} RequirementLine;

static bool include(const Reading *reading, const char *path, RequestedPackages *requirements,
                    Err *err) {
    Reading inner;
    Str text;
    if (!reading_open(reading, path, &inner, &text, err))
        return false;
    inner.requirements = requirements;
    return requirements_parse(&inner, text, err);
}

static bool take_requirements(RequirementLine *line, const char *value, Err *err) {
    return include(line->reading, value, line->reading->requirements, err);
}

static bool take_constraints(RequirementLine *line, const char *value, Err *err) {
    return include(line->reading, value, &line->reading->request->constraints, err);
}

static bool take_hash(RequirementLine *line, const char *value, Err *err) {
    Str algorithm, hex;
    str_cut(str_from(value), ":", &algorithm, &hex);
    const char *hash = hash_listed_form(line->reading->arena, algorithm, hex);
    if (!line->after_requirement) {
        err_set(err, ERR_INPUT, "this --hash belongs to no requirement, so it would check nothing");
        return err_hint(err, "end the line before it with a backslash");
    }
    if (!hash || hex.len < 64) {
        err_set(err, ERR_INPUT,
                "the hash '%s' is not sha256: and 64 hexadecimal digits, or a stronger one", value);
        return err_hint(err, "`pip hash FILE` prints one");
    }
    list_add(line->reading->arena, &line->hashes, hash);
    return true;
}

/* As in pip, a folder is looked for beside the file, and then from here. */
static const char *address_of(const RequirementLine *line, const char *value) {
    const char *beside = reading_path(line->reading, value);
    bool is_there = !str_has(str_from(value), "://") && os_stat(beside).kind != OS_MISSING;
    return is_there || (url_is_path(value) && os_stat(value).kind == OS_MISSING) ? beside : value;
}

static bool take_index(RequirementLine *line, const char *value, Err *err) {
    Addresses *addresses = &line->reading->request->addresses;
    (void)err;
    value = address_of(line, value);
    if (addresses->index_url && !text_equal(addresses->index_url, value))
        reading_warn(line->reading,
                     "this index replaces the one named before it, as it does in pip");
    addresses->index_url = reading_name_index(line->reading, value);
    return true;
}

static bool take_extra_index(RequirementLine *line, const char *value, Err *err) {
    (void)err;
    list_add_once(line->reading->arena, &line->reading->request->addresses.extra_index_urls,
                  reading_name_index(line->reading, address_of(line, value)));
    return true;
}

static bool take_find_links(RequirementLine *line, const char *value, Err *err) {
    (void)err;
    list_add_once(line->reading->arena, &line->reading->request->addresses.find_links,
                  address_of(line, value));
    return true;
}

static bool take_trusted_host(RequirementLine *line, const char *value, Err *err) {
    (void)err;
    list_add_once(line->reading->arena, &line->reading->request->addresses.trusted_hosts, value);
    return true;
}

static bool take_only_binary(RequirementLine *line, const char *value, Err *err) {
    Policy *policy = &line->reading->request->policy;
    (void)err;
    for (Str rest = str_from(value), name; str_next_word(&rest, ",", &name);) {
        if (str_is_any_case(name, ":none:"))
            policy->only_binary.len = 0;
        list_add(line->reading->arena, &policy->only_binary, str_copy(line->reading->arena, name));
    }
    return true;
}

static bool refuse_release_control(RequirementLine *line, const char *value, Err *err) {
    (void)line, (void)value;
    err_set(err, ERR_INPUT, "gapcrate cannot follow --all-releases and --only-final");
    return err_hint(
        err, "use --pre, or name a pre-release in that project's version, as in 'name>=1.0a0'");
}

typedef struct {
    const char *name;
    char letter;
    bool takes_value;
    bool may_follow_requirement;
    bool (*take)(RequirementLine *line, const char *value,
                 Err *err); /* NULL for a switch, or if it is ignored */
} PipOption;

static const PipOption options[] = {
    {"requirement", 'r', true, false, take_requirements},
    {"constraint", 'c', true, false, take_constraints},
    {"hash", 0, true, true, take_hash},
    {"index-url", 'i', true, false, take_index},
    {"extra-index-url", 0, true, false, take_extra_index},
    {"find-links", 'f', true, true, take_find_links},
    {"trusted-host", 0, true, false, take_trusted_host},
    {"only-binary", 0, true, false, take_only_binary},
    {"no-index"},
    {"pre"},
    {"prefer-binary"},
    {"require-hashes"},
    {"pypi-url", 0, true, false, take_index},
    {"all-releases", 0, true, false, refuse_release_control},
    {"only-final", 0, true, false, refuse_release_control},
    {"no-binary", 0, true},
    {"use-feature", 0, true},
    {"config-settings", 'C', true, true},
    {"global-option", 0, true, true},
    {"install-option", 0, true, true},
};

static void set_switch(const Reading *reading, const char *name) {
    Request *request = reading->request;
    request->addresses.no_index = request->addresses.no_index || text_equal(name, "no-index");
    request->policy.prereleases = request->policy.prereleases || text_equal(name, "pre");
    request->policy.prefer_binary =
        request->policy.prefer_binary || text_equal(name, "prefer-binary");
    request->policy.require_hashes =
        request->policy.require_hashes || text_equal(name, "require-hashes");
}

static const char *take_word(Arena *arena, Str *rest) {
    Str word;
    *rest = str_trim_start(*rest);
    const char *quote = str_eat(rest, "\"") ? "\"" : str_eat(rest, "'") ? "'" : NULL;
    if (quote)
        str_cut(*rest, quote, &word, rest);
    else
        word = str_take_until(rest, " \t");
    return str_copy(arena, word);
}

static bool is_option_char(char c) { return is_alnum(c) || c == '-'; }

static const PipOption *take_option_name(Arena *arena, Str *rest, Err *err) {
    TextList names = {0};
    bool is_long = str_eat(rest, "--");
    Str name = is_long ? str_take_while(rest, is_option_char) : str_head(str_skip(*rest, 1), 1);
    *rest = str_skip(*rest, is_long ? 0 : 2);
    for (size_t i = 0; i < COUNT(options); i++) {
        char letter[] = {options[i].letter, '\0'};
        bool is_letter_of_it = letter[0] && (str_is(name, letter) ||
                                             (!str_is(name, "C") && str_is_any_case(name, letter)));
        if (is_long ? str_is_any_case(name, options[i].name) : is_letter_of_it)
            return &options[i];
        list_add(arena, &names, options[i].name);
    }
    /* As pip's own parser does, take the start of a name if it is that of only one. */
    TextList meant = {0};
    const PipOption *abbreviated = NULL;
    for (size_t i = 0; is_long && name.len > 0 && i < COUNT(options); i++) {
        if (str_starts(str_from(options[i].name), str_lower(arena, name))) {
            abbreviated = &options[i];
            list_add(arena, &meant, abbreviated->name);
        }
    }
    if (meant.len == 1)
        return abbreviated;
    if (meant.len > 1) {
        err_set(err, ERR_INPUT, "--%.*s could mean --%s", STR_ARG(name),
                list_join(arena, &meant, " or --"));
        err_hint(err, "write the option's whole name");
        return NULL;
    }
    const char *near = is_long ? text_suggest(name, names.items, names.len) : NULL;
    err_set(err, ERR_INPUT, "a requirements file has no option %s%.*s", is_long ? "--" : "-",
            STR_ARG(name));
    if (near)
        err_hint(err, "did you mean --%s?", near);
    else
        err_hint(
            err,
            "remove it; each line is a requirement such as numpy==1.19.5, or one of pip's options");
    return NULL;
}

static bool apply_option(RequirementLine *line, const PipOption *option, const char *value,
                         Err *err) {
    if (!value)
        set_switch(line->reading, option->name);
    else if (!option->take)
        reading_warn(line->reading, "--%s is ignored", option->name);
    return !value || !option->take || option->take(line, value, err);
}

bool requirements_take_option(const Reading *reading, const char *name, const char *value,
                              Err *err) {
    Str typed = str_from(str_format(reading->arena, "--%s", name));
    const PipOption *option = take_option_name(reading->arena, &typed, err);
    return option && apply_option(&(RequirementLine){.reading = reading}, option, value, err);
}

static bool take_options(RequirementLine *line, Str rest, Err *err) {
    Arena *arena = line->reading->arena;
    for (rest = str_trim(rest); rest.len > 0; rest = str_trim_start(rest)) {
        if (!str_starts(rest, "-")) {
            err_set(err, ERR_INPUT, "there is more after the options than they take");
            return err_hint(
                err, "put each requirement on a line of its own, and quote a path with spaces");
        }
        const PipOption *option = take_option_name(arena, &rest, err);
        if (!option)
            return false;
        rest = str_trim_start(rest);
        str_eat(&rest, "=");
        const char *value = option->takes_value ? take_word(arena, &rest) : NULL;
        if (value && !value[0])
            return err_set(err, ERR_INPUT, "--%s needs a value", option->name);
        if (line->after_requirement && !option->may_follow_requirement)
            reading_warn(
                line->reading,
                "--%s is ignored after a requirement, as it is by pip; give it a line of its own",
                option->name);
        else if (!apply_option(line, option, value, err))
            return false;
    }
    return true;
}

/* pip's ${NAME}, which keeps a password out of the file. */
static bool expand_variables(Arena *arena, Str *line, Err *err) {
    AUTO(buf_free) Buf out = {0};
    Str rest = *line, before, name;
    while (str_cut(rest, "${", &before, &rest) && str_cut(rest, "}", &name, &rest)) {
        const char *value = os_env(str_copy(arena, name));
        if (!value) {
            err_set(err, ERR_INPUT, "the variable %.*s is not set", STR_ARG(name));
            return err_hint(err, "export it before running gapcrate");
        }
        buf_add(&out, before);
        buf_add_text(&out, value);
    }
    buf_add(&out, before);
    *line = str_from(str_copy(arena, buf_str(&out)));
    return true;
}

static size_t find_options(Str line) {
    char quote = 0;
    for (size_t i = 0; i < line.len; i++) {
        char c = line.ptr[i];
        bool stands_alone =
            i > 0 && str_starts(str_skip(line, i), "- "); /* as in a folder's name */
        if (!quote && c == '-' && !stands_alone && (i == 0 || is_space(line.ptr[i - 1])))
            return i;
        if (is_one_of(c, "'\"") && (!quote || c == quote))
            quote = (char)(quote ? 0 : c);
    }
    return line.len;
}

/* A bundle cannot point back at a folder here, so an editable project is built like any other. */
static void eat_editable(Arena *arena, Str *line) {
    Str rest = *line, word = str_take_until(&rest, " \t=");
    if ((word.len > 3 &&
         str_is_any_case(word, str_copy(arena, str_head(STR("--editable"), word.len)))) ||
        str_is_any_case(word, "-e"))
        *line = str_trim(str_skip(rest, 1));
    else
        str_eat(line, str_starts(*line, "-e.") ? "-e" : "");
}

bool requirements_parse_line(const Reading *reading, Str text, Err *err) {
    text = str_trim(text);
    eat_editable(reading->arena, &text);
    if (!expand_variables(reading->arena, &text, err))
        return false;
    size_t split = find_options(text);
    RequirementLine line = {.reading = reading, .after_requirement = split > 0};
    return take_options(&line, str_skip(text, split), err) &&
           (split == 0 ||
            requirement_add(reading, str_trim(str_head(text, split)), &line.hashes, err));
}

/* In an address, "#" starts a comment only after a space. */
static Str without_comment(Str line) {
    bool in_address = false;
    for (size_t i = 0; i < line.len; i++) {
        if (line.ptr[i] == '#' && (!in_address || is_space(line.ptr[i - 1])))
            return str_head(line, i);
        in_address = in_address || is_one_of(line.ptr[i], "/\\");
    }
    return line;
}

/* Comments go first: in GBK, the second byte of a character can be that of a backslash. */
static const char *take_logical_line(Arena *arena, Str *rest, size_t *number) {
    AUTO(buf_free) Buf joined = {0};
    bool continues = true;
    for (Str line; continues && str_next(rest, '\n', &line); ++*number) {
        line = str_trim(text_plain_spaces(arena, without_comment(line)));
        str_eat(&line, "\xef\xbb\xbf"); /* where files were joined */
        continues = str_eat_end(&line, "\\");
        buf_add_text(&joined, joined.len && str_starts(line, "--") ? " " : "");
        buf_add(&joined, line);
    }
    return str_copy(arena, buf_str(&joined));
}

bool requirements_parse(Reading *reading, Str text, Err *err) {
    for (size_t number = 1; text.len > 0;) {
        reading->line = number;
        Str line = str_from(take_logical_line(reading->arena, &text, &number));
        if (!utf8_valid(line)) {
            err_set(err, ERR_INPUT, "it has text that is not UTF-8 outside a comment");
            err_hint(err, "save the file as UTF-8");
            return reading_fail(reading, err);
        }
        if (!requirements_parse_line(reading, line, err))
            return reading_fail(reading, err);
    }
    return true;
}

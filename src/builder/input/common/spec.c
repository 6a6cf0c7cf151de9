#include "builder/input/common/spec.h"

#include "builder/input/common/model_name.h"
#include "core/base/dotted.h"
#include "core/base/text.h"
#include "core/model/hub_model.h"

#define SEPARATORS " \t\n\r+,;&()\"'"
#define OPERATORS "<>=!~"
#define EXAMPLE N_("a spec looks like \"tf-gpu 2.0 + CUDA 10.1 + cuDNN 7.6 + pandas\"")

typedef enum { SLOT_FRAMEWORK, SLOT_WHEELS, SLOT_CUDA, SLOT_CUDNN, SLOT_PYTHON } SpecField;

typedef struct {
    const char *word;
    SpecField slot;
    Framework framework;
    Processor processor;
} Keyword;

static const Keyword keywords[] = {
    {"tensorflow-gpu", SLOT_FRAMEWORK, FRAMEWORK_TENSORFLOW_GPU},
    {"tensorflowgpu", SLOT_FRAMEWORK, FRAMEWORK_TENSORFLOW_GPU},
    {"tf-gpu", SLOT_FRAMEWORK, FRAMEWORK_TENSORFLOW_GPU},
    {"tfgpu", SLOT_FRAMEWORK, FRAMEWORK_TENSORFLOW_GPU},
    {"tensorflow-cpu", SLOT_FRAMEWORK, FRAMEWORK_TENSORFLOW_CPU},
    {"tf-cpu", SLOT_FRAMEWORK, FRAMEWORK_TENSORFLOW_CPU},
    {"tensorflow", SLOT_FRAMEWORK, FRAMEWORK_TENSORFLOW},
    {"tf", SLOT_FRAMEWORK, FRAMEWORK_TENSORFLOW},
    {"pytorch-gpu", SLOT_WHEELS, FRAMEWORK_PYTORCH, PROCESSOR_GPU},
    {"pytorch-cpu", SLOT_WHEELS, FRAMEWORK_PYTORCH, PROCESSOR_CPU},
    {"pytorch", SLOT_WHEELS, FRAMEWORK_PYTORCH},
    {"torch-gpu", SLOT_WHEELS, FRAMEWORK_PYTORCH, PROCESSOR_GPU},
    {"torch-cpu", SLOT_WHEELS, FRAMEWORK_PYTORCH, PROCESSOR_CPU},
    {"torch", SLOT_WHEELS, FRAMEWORK_PYTORCH},
    {"jax-gpu", SLOT_WHEELS, FRAMEWORK_JAX, PROCESSOR_GPU},
    {"jax-cpu", SLOT_WHEELS, FRAMEWORK_JAX, PROCESSOR_CPU},
    {"jax", SLOT_WHEELS, FRAMEWORK_JAX},
    {"cuda", SLOT_CUDA, FRAMEWORK_NONE},
    {"cudatoolkit", SLOT_CUDA, FRAMEWORK_NONE},
    {"cuda-toolkit", SLOT_CUDA, FRAMEWORK_NONE},
    {"cudnn", SLOT_CUDNN, FRAMEWORK_NONE},
    {"python", SLOT_PYTHON, FRAMEWORK_NONE},
    {"py", SLOT_PYTHON, FRAMEWORK_NONE},
};

/* Real projects that are one slip away from a keyword. */
static const char *const lookalikes[] = {
    "cython",         "ipython",        "bpython",        "pythran",        "cudf",
    "cudaq",          "conda",          "pycuda",         "tensorflowjs",   "tensorflow-io",
    "tensorflow-hub", "tensorflow-gan", "tensorflow-gnn", "tensorflow-tpu", "tensorly",
    "gpytorch",       "botorch",        "skorch",         "torchx",         "torchio",
    "torchao",        "torchrl",        "xitorch",        "porch",          "touch",
    "torchcv",
};

/* One thing that the line names. */
typedef struct {
    Str typed;
    const char *source; /* "pip", "conda" or NULL */
    Str name, extras;
    const char *constraint; /* such as ">=2,<3" or "=1.1"; a bare version is given as "=V" */
} SpecItem;

typedef struct {
    Arena *arena;
    Str rest;  /* in lower case */
    Str typed; /* the whole line, with its capitals */
    const char *origin;
    Request *request;
} SpecParser;

static uint32_t ascii_for(uint32_t code) {
    if (code >= 0xff01 && code <= 0xff5e) /* the full-width forms */
        return code - 0xfee0;
    if ((code >= 0x2010 && code <= 0x2015) || code == 0x2212)
        return '-';
    if (code == 0xa0 || code == 0x3000 || code == 0x202f || (code >= 0x2000 && code <= 0x200a))
        return ' ';
    if (code == 0x3001)
        return ',';
    if (code == 0x3002 || code == 0xff61)
        return '.';
    if (code >= 0x2018 && code <= 0x201f)
        return '"';
    return code == 0x3010 ? '[' : code == 0x3011 ? ']' : code;
}

const char *spec_to_ascii(Arena *arena, Str text) {
    AUTO(buf_free) Buf out = {0};
    text = str_from(text_make_utf8(arena, text));
    for (uint32_t code = 0; utf8_next(&text, &code);)
        if (code != 0xfeff && (code < 0x200b || code > 0x200f)) /* these have no width */
            utf8_add(&out, ascii_for(code));
    return str_copy(arena, buf_str(&out));
}

static bool starts_version(Str text) {
    str_eat(&text, "v");
    return text.len > 0 && is_digit(text.ptr[0]);
}

static bool starts_operator(Str text) { return text.len > 0 && is_one_of(text.ptr[0], OPERATORS); }

static bool is_operator_char(char c) { return is_one_of(c, OPERATORS); }

static bool is_version_char(char c) { return is_name_char(c) || c == '*'; }

/* "+cu118" belongs to a version, whereas "+cuda" starts the next item. */
static bool starts_local_label(Str text) {
    return str_starts(text, "+cpu") || str_starts(text, "+rocm") ||
           (str_eat(&text, "+cu") && starts_version(text));
}

static void take_version(Str *rest, Buf *out) {
    str_eat(rest, "v");
    Str version = str_take_while(rest, is_version_char);
    str_eat_end(&version, "."); /* a full stop */
    buf_add(out, version);
    if (starts_local_label(*rest) && str_eat(rest, "+")) {
        buf_add_char(out, '+');
        buf_add(out, str_take_while(rest, is_name_char));
    }
}

/* conda's "=VERSION=BUILD"; NULL for anything else. */
static const char *take_version_and_build(SpecParser *parser) {
    Str ahead = parser->rest;
    if (!str_eat(&ahead, "==") && !str_eat(&ahead, "="))
        return NULL;
    if (str_take_while(&ahead, is_version_char).len == 0 || !str_eat(&ahead, "=") ||
        str_take_while(&ahead, is_version_char).len == 0)
        return NULL;
    Str taken = str_head(parser->rest, parser->rest.len - ahead.len);
    parser->rest = ahead;
    return str_copy(parser->arena, taken);
}

static const char *take_constraint(SpecParser *parser) {
    AUTO(buf_free) Buf out = {0};
    Str ahead = str_trim_start(parser->rest);
    if (str_eat(&ahead, ":") || str_eat(&ahead, "("))
        ahead = str_trim_start(ahead);
    if (starts_version(ahead)) {
        buf_add_char(&out, '=');
        take_version(&ahead, &out);
        parser->rest = ahead;
    }
    while (starts_operator(ahead)) {
        buf_add_text(&out, out.len ? "," : "");
        buf_add(&out, str_take_while(&ahead, is_operator_char));
        ahead = str_trim_start(ahead);
        take_version(&ahead, &out);
        parser->rest = ahead;
        ahead = str_trim_start(ahead);
        if (str_eat(&ahead, ","))
            ahead = str_trim_start(ahead);
    }
    return str_copy(parser->arena, buf_str(&out));
}

/* Takes the second word of "tensorflow gpu" or "cuda toolkit". */
static bool take_word(SpecParser *parser, const char *word) {
    Str ahead = str_trim_start(parser->rest);
    if (!str_eat(&ahead, word) || (ahead.len && is_letter(ahead.ptr[0])))
        return false;
    parser->rest = ahead;
    return true;
}

/* Matches a keyword that may have its version attached, as in "cuda10.1" and "tf_gpu-2.0". */
static const Keyword *find_keyword(Arena *arena, Str name, Str *attached) {
    Str folded = str_from(str_replace(arena, name, "_", "-"));
    for (size_t i = 0; i < COUNT(keywords); i++) {
        Str rest = folded;
        if (!str_eat(&rest, keywords[i].word))
            continue;
        str_eat(&rest, "-");
        *attached = rest;
        if (rest.len == 0 || (starts_version(rest) && is_digit(rest.ptr[rest.len - 1])) ||
            (starts_version(rest) && (str_ends(rest, ".x") || str_ends(rest, "pu"))))
            return &keywords[i];
    }
    return NULL;
}

/* The dotted number in "=2.0", "==2.0.*" or "=10.x", or NULL for any other constraint. */
static const char *plain_version(Arena *arena, Str constraint) {
    if (!str_eat(&constraint, "==") && !str_eat(&constraint, "="))
        return NULL;
    if (!str_eat_end(&constraint, ".*"))
        str_eat_end(&constraint, ".x");
    const char *version = str_copy(arena, constraint);
    return dotted_valid(version) ? version : NULL;
}

static bool set_once(const char **slot, const char *version, const char *what, Err *err) {
    if (*slot && !dotted_agree(*slot, version)) {
        err_set(err, ERR_INPUT, "%s is named twice, as %s and as %s", what, *slot, version);
        return err_hint(err, "keep one of them");
    }
    if (!*slot || strlen(version) > strlen(*slot))
        *slot = version;
    return true;
}

bool spec_set_python(Arena *arena, StackSpec *stack, const char *text, Err *err) {
    Str typed = str_trim(str_from(spec_to_ascii(arena, str_from(text))));
    const char *version =
        plain_version(arena, str_from(str_format(arena, "=%.*s", STR_ARG(typed))));
    if (version && dotted_parts(version) == 1 && strlen(version) > 1) /* "py37" */
        version = str_format(arena, "%c.%s", version[0], version + 1);
    if (!version || dotted_part(version, 0) > 3)
        return err_set(err, ERR_INPUT, "'%s' is not a Python version such as 3.7", text);
    return set_once(&stack->python, version, "Python", err);
}

static void add_requested(SpecParser *parser, RequestedPackages *requirements, Str name, Str extras,
                          const char *constraint) {
    const char *text =
        str_format(parser->arena, "%.*s%.*s%s", STR_ARG(name), STR_ARG(extras), constraint);
    VEC_PUSH(parser->arena, requirements,
             (RequestedPackage){.text = text, .origin = parser->origin});
}

/* A bare version means its whole series, as it does when people say it. */
static const char *as_pip_constraint(Arena *arena, const char *constraint) {
    if (constraint[0] != '=' || constraint[1] == '=')
        return constraint;
    const char *version = plain_version(arena, str_from(constraint));
    return version ? str_format(arena, "==%s.*", version) : str_format(arena, "=%s", constraint);
}

/* Takes the "gpu" of "2.0-gpu" and of "tensorflow gpu 2.0", and then any version after it. */
static Processor take_processor(SpecParser *parser, Str *constraint) {
    Processor processor = PROCESSOR_ANY;
    if (str_eat_end(constraint, "-gpu") || take_word(parser, "gpu"))
        processor = PROCESSOR_GPU;
    else if (str_eat_end(constraint, "-cpu") || take_word(parser, "cpu"))
        processor = PROCESSOR_CPU;
    if (constraint->len == 0)
        *constraint = str_from(take_constraint(parser));
    return processor;
}

/* PyTorch and JAX go on as requirements, as they would from a file. */
static void add_wheel_framework(SpecParser *parser, const Keyword *keyword, const SpecItem *item) {
    Str constraint = str_from(item->constraint);
    Processor processor = take_processor(parser, &constraint);
    if (processor || keyword->processor)
        parser->request->stack.processor = processor ? processor : keyword->processor;
    add_requested(parser, &parser->request->pip, str_from(framework_project(keyword->framework)),
                  item->extras,
                  as_pip_constraint(parser->arena, str_copy(parser->arena, constraint)));
}

static bool add_framework(SpecParser *parser, Framework framework, SpecItem *item, Err *err) {
    StackSpec *stack = &parser->request->stack;
    Str constraint = str_from(item->constraint);
    Processor processor = take_processor(parser, &constraint);
    if (processor != PROCESSOR_ANY)
        framework =
            processor == PROCESSOR_GPU ? FRAMEWORK_TENSORFLOW_GPU : FRAMEWORK_TENSORFLOW_CPU;
    if (stack->framework != FRAMEWORK_NONE) {
        err_set(err, ERR_INPUT, "TensorFlow is named twice");
        return err_hint(err, "keep one of them; an environment holds one TensorFlow");
    }
    stack->framework = framework;
    /* "==2.0" and ranges keep pip's meaning, so they go on as a requirement. */
    if (!str_starts(constraint, "=="))
        stack->framework_version = plain_version(parser->arena, constraint);
    if (constraint.len && !stack->framework_version)
        add_requested(parser, &parser->request->pip, str_from(framework_project(framework)),
                      STR(""),
                      as_pip_constraint(parser->arena, str_copy(parser->arena, constraint)));
    return true;
}

static bool add_keyword(SpecParser *parser, const Keyword *keyword, SpecItem *item, Err *err) {
    StackSpec *stack = &parser->request->stack;
    if (keyword->slot == SLOT_FRAMEWORK)
        return add_framework(parser, keyword->framework, item, err);
    if (keyword->slot == SLOT_WHEELS) {
        add_wheel_framework(parser, keyword, item);
        return true;
    }
    if (keyword->slot == SLOT_CUDA && !item->constraint[0] && take_word(parser, "toolkit"))
        item->constraint = take_constraint(parser);
    const char *version =
        item->constraint[0] ? plain_version(parser->arena, str_from(item->constraint)) : "";
    if (!version) {
        err_set(err, ERR_INPUT, "'%.*s' does not give one version", STR_ARG(item->typed));
        return err_hint(err, "name one, as in \"CUDA 10.1\", \"cuDNN 7.6\" or \"Python 3.7\"");
    }
    if (keyword->slot == SLOT_PYTHON)
        return spec_set_python(parser->arena, stack, version[0] ? version : "3", err);
    return keyword->slot == SLOT_CUDA ? set_once(&stack->cuda, version, "CUDA", err)
                                      : set_once(&stack->cudnn, version, "cuDNN", err);
}

static bool is_stem_char(char c) { return is_letter(c) || is_one_of(c, "-_"); }

/* A slip must not be looked up as a package: someone may have published one under that name. */
static bool check_spelling(const SpecItem *item, Err *err) {
    const char *words[COUNT(keywords)];
    size_t count = 0;
    Str rest = item->name, stem = str_take_while(&rest, is_stem_char);
    str_eat_end(&stem, "-");
    for (size_t i = 0; i < COUNT(lookalikes); i++)
        if (str_is(stem, lookalikes[i]))
            return true;
    for (size_t i = 0; i < COUNT(keywords); i++)
        if (strlen(keywords[i].word) >= 4 &&
            (keywords[i].slot != SLOT_WHEELS || !keywords[i].processor))
            words[count++] = keywords[i].word;
    const char *near = text_suggest(stem, words, count);
    if (!near || str_is(stem, near))
        return true;
    err_set(err, ERR_INPUT, "'%.*s' looks like a typo: did you mean '%s'?", STR_ARG(stem), near);
    return err_hint(err, "if it really is a package, write pip:%.*s", STR_ARG(item->name));
}

static bool add_package(SpecParser *parser, const SpecItem *item, Err *err) {
    if (text_equal(item->source, "conda")) {
        add_requested(parser, &parser->request->conda, item->name, item->extras, item->constraint);
        return true;
    }
    if (!item->source && !check_spelling(item, err))
        return false;
    const char *cuda = item->source ? NULL : cuda_of_label(parser->arena, item->name);
    if (cuda)
        return set_once(&parser->request->stack.cuda, cuda, "CUDA", err);
    add_requested(parser, &parser->request->pip, item->name, item->extras,
                  as_pip_constraint(parser->arena, item->constraint));
    return true;
}

static bool fail_unexpected(Arena *arena, Str text, Err *err) {
    bool version = starts_version(text) || starts_operator(text);
    Str word = str_take_until(&text, SEPARATORS);
    if (!version && hub_name_valid(str_copy(arena, word)) && str_has(word, "/")) {
        err_set(err, ERR_INPUT, "'%.*s' is not a package name", STR_ARG(word));
        return err_hint(err, "for a model of Hugging Face, write hf: before it");
    }
    if (version)
        err_set(err, ERR_INPUT, "the version '%.*s' has no name before it", STR_ARG(word));
    else
        err_set(err, ERR_INPUT, "'%.*s' is not a package name", STR_ARG(word));
    return err_hint(err, "%s", EXAMPLE);
}

/* Takes the "2.3.1" off "keras2.3.1". A number with no dot is part of the name, as in "jinja2". */
static Str detach_version(Str *name) {
    size_t start = name->len;
    while (start > 0 && is_digit_or_dot(name->ptr[start - 1]))
        start--;
    Str version = str_skip(*name, start);
    if (!starts_version(version) || !str_has(version, "."))
        return STR("");
    name->len = start;
    if (!str_eat_end(name, "-"))
        str_eat_end(name, "_");
    return version;
}

static bool parse_model(SpecParser *parser, Err *err) {
    RequestedModel model = {.origin = parser->origin};
    parser->rest = str_trim_start(parser->rest);
    Str name = str_skip(parser->typed, parser->typed.len - parser->rest.len);
    name.len = str_take_until(&parser->rest, SEPARATORS).len;
    str_eat_end(&name, "."); /* a full stop */
    return model_name_parse(parser->arena, name, &model, err) &&
           model_add(parser->arena, parser->request, model, err);
}

static bool parse_item(SpecParser *parser, Err *err) {
    if (str_eat(&parser->rest, "hf:"))
        return parse_model(parser, err);
    Str start = parser->rest, attached = STR("");
    SpecItem item = {.source = str_eat(&parser->rest, "pip:")     ? "pip"
                               : str_eat(&parser->rest, "conda:") ? "conda"
                                                                  : NULL};
    item.name = str_take_while(&parser->rest, is_name_char);
    str_eat_end(&item.name, ".");
    if (str_starts(parser->rest, "[")) {
        item.extras = str_head(parser->rest, str_find(parser->rest, STR("]")) + 1);
        parser->rest = str_skip(parser->rest, item.extras.len);
    }
    if (str_all(item.name, is_digit_or_dot) ||
        (parser->rest.len && !is_one_of(parser->rest.ptr[0], SEPARATORS OPERATORS ":")))
        return fail_unexpected(parser->arena, start, err);
    const Keyword *keyword = item.source ? NULL : find_keyword(parser->arena, item.name, &attached);
    if (!keyword)
        attached = text_equal(item.source, "pip") ? STR("") : detach_version(&item.name);
    if (attached.len) {
        str_eat(&attached, "v");
        item.constraint = str_format(parser->arena, "=%.*s", STR_ARG(attached));
    } else {
        item.constraint = text_equal(item.source, "conda") ? take_version_and_build(parser) : NULL;
        item.constraint = item.constraint ? item.constraint : take_constraint(parser);
    }
    item.typed = str_head(start, start.len - parser->rest.len);
    return keyword ? add_keyword(parser, keyword, &item, err) : add_package(parser, &item, err);
}

static bool skip_separator(SpecParser *parser) {
    if (is_one_of(parser->rest.ptr[0], SEPARATORS ".")) {
        parser->rest = str_skip(parser->rest, 1);
        return true;
    }
    return str_eat(&parser->rest, "and ") || str_eat(&parser->rest, "with ") ||
           str_eat(&parser->rest, "for ");
}

bool spec_names_model(Arena *arena, Str line) {
    Str rest = str_from(str_lower(arena, str_from(spec_to_ascii(arena, line))));
    for (Str word; str_next_word(&rest, SEPARATORS, &word);)
        if (str_starts(word, "hf:"))
            return true;
    return false;
}

bool spec_parse(Arena *arena, Str line, const char *origin, Request *request, Err *err) {
    Str typed = str_from(spec_to_ascii(arena, line));
    typed = str_from(str_replace(arena, typed, "\xe5\x92\x8c", "+")); /* U+548C, "and" */
    SpecParser parser = {.arena = arena,
                         .rest = str_from(str_lower(arena, typed)),
                         .typed = typed,
                         .origin = origin,
                         .request = request};
    size_t items = 0;
    while (parser.rest.len > 0) {
        if (skip_separator(&parser))
            continue;
        if (!parse_item(&parser, err))
            return false;
        items++;
    }
    if (items > 0)
        return true;
    err_set(err, ERR_INPUT, "the spec names nothing");
    return err_hint(err, "%s", EXAMPLE);
}

#include "builder/sources/pypi/requirement.h"

#include "core/base/buf.h"

static bool is_project_name(Str name) {
    return name.len > 0 && name.len <= 200 && is_alnum(name.ptr[0]) &&
           is_alnum(name.ptr[name.len - 1]) && str_all(name, is_name_char);
}

static bool take_extras(Arena *arena, Str *rest, TextList *extras) {
    Str inside;
    if (!str_eat(rest, "["))
        return true;
    if (!str_cut(*rest, "]", &inside, rest))
        return false;
    for (Str extra; str_next_word(&inside, ", \t", &extra);) {
        if (!is_project_name(extra))
            return false;
        list_add_once(arena, extras, project_name(arena, extra));
    }
    *rest = str_trim_start(*rest);
    return true;
}

static const char *find_fault(Arena *arena, Str rest, Requirement *out) {
    static const Python any_python = {
        .version = "3.0.0", .platform = &platforms[0], .glibc = "2.17"};
    Str name = str_take_while(&rest, is_name_char), versions = STR("");
    bool holds = false;
    rest = str_trim_start(rest);
    if (!is_project_name(name))
        return N_("it does not start with a package name");
    out->name = project_name(arena, name);
    if (!take_extras(arena, &rest, &out->extras))
        return N_("its extras are malformed");
    if (str_eat(&rest, "@")) {
        rest = str_trim_start(rest);
        out->url = str_copy(arena, str_take_until(&rest, " \t"));
        str_take_until(&rest, ";");
    } else {
        versions = str_trim(str_take_until(&rest, ";"));
        if (str_eat(&versions, "(") && !str_eat_end(&versions, ")"))
            return N_("a bracket is not closed");
    }
    out->specifier_text = str_replace(arena, versions, " ", "");
    if (!specifier_parse(arena, str_from(str_copy(arena, versions)), &out->specifier))
        return N_("its version is not an operator and a number, as in ==1.2 or >=1.2,<2");
    if (str_eat(&rest, ";") && str_trim(rest).len > 0) {
        out->marker = str_copy(arena, rest);
        if (!marker_evaluate(rest, &any_python, "", &holds))
            return N_("its marker is malformed");
    }
    return NULL;
}

bool requirement_parse(Arena *arena, Str text, Requirement *out, Err *err) {
    *out = (Requirement){0};
    const char *fault = find_fault(arena, str_trim(text), out);
    if (fault)
        return err_set(err, ERR_INPUT, "'%.*s' is not a valid requirement: %s", STR_ARG(text),
                       fault);
    const char *extras =
        out->extras.len ? str_format(arena, "[%s]", list_join(arena, &out->extras, ",")) : "";
    out->text = str_format(arena, "%s%s%s", out->name, extras, out->specifier_text);
    return true;
}

bool requirement_applies(const Requirement *requirement, const Python *python, const char *extra) {
    bool holds = true;
    return !requirement->marker ||
           (marker_evaluate(str_from(requirement->marker), python, extra, &holds) && holds);
}

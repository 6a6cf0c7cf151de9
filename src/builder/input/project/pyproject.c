#include "builder/input/project/pyproject.h"

#include "builder/input/common/parts.h"
#include "builder/input/common/spec.h"
#include "builder/input/pip/requirements.h"
#include "core/base/limits.h"
#include "core/base/url.h"

const char *pyproject_name(const Document *project) {
    const char *name = config_text(config_find(project->root, "project.name"));
    name = name ? name : config_text(config_find(project->root, "tool.poetry.name"));
    return name ? project_name(project->reading.arena, str_from(name)) : NULL;
}

bool pyproject_is_dynamic(const Document *project, const char *field) {
    TextList dynamic =
        config_texts(project->reading.arena, config_find(project->root, "project.dynamic"));
    return list_has(&dynamic, field);
}

TextList pyproject_extra_names(const Document *project) {
    return parts_keys(project->reading.arena,
                      config_find(project->root, "project.optional-dependencies"));
}

TextList pyproject_group_names(const Document *project) {
    TextList names =
        parts_keys(project->reading.arena, config_get(project->root, "dependency-groups"));
    if (config_find(project->root, "tool.uv.dev-dependencies"))
        list_add_once(project->reading.arena, &names, "dev");
    return names;
}

static bool read_one(const Document *project, const ConfigNode *node, const char *extra,
                     Declarations *out, Err *err) {
    Arena *arena = project->reading.arena;
    const char *root = url_from_path(arena, project->folder);
    Declared declared = {.extra = extra, .node = node};
    /* PDM's and Hatch's ways to name the project's folder. */
    const char *text = str_replace(arena, str_from(node->text), "file:///${PROJECT_ROOT}", root);
    text = str_replace(arena, str_from(text), "{root:uri}", root);
    if (!strchr(text, '@'))
        text = spec_to_ascii(arena, str_from(text));
    if (!requirement_parse(arena, str_from(text), &declared.requirement, err)) {
        if (str_has(str_from(text), "://")) /* not shown, for it may hold a password */
            err_set(err, ERR_INPUT, "this line has an address, but is not a requirement");
        err_hint(err, "write a name and a version, as in \"numpy>=1.20\", or \"name @ address\"");
        return reading_fail_at(&project->reading, node, err);
    }
    VEC_PUSH(arena, out, declared);
    if (out->len <= LIMIT_PACKAGES)
        return true;
    err_set(err, ERR_INPUT, "there are more packages than the limit of 20,000");
    return reading_fail_at(&project->reading, node, err);
}

static bool check_list(const Document *project, const ConfigNode *list, Err *err) {
    if (!list || list->kind == NODE_LIST)
        return true;
    err_set(err, ERR_INPUT, "dependencies are written as a list of strings");
    err_hint(err, "write them as [\"numpy>=1.20\", \"pandas\"]");
    return reading_fail_at(&project->reading, list, err);
}

bool declarations_read(const Document *project, const ConfigNode *list, const char *extra,
                       Declarations *out, Err *err) {
    if (!check_list(project, list, err))
        return false;
    for (size_t i = 0; i < config_length(list); i++)
        if (!read_one(project, config_at(list, i), extra, out, err))
            return false;
    return true;
}

bool pyproject_read_all(const Document *project, Declarations *out, Err *err) {
    const ConfigNode *extras = config_find(project->root, "project.optional-dependencies");
    TextList names = pyproject_extra_names(project);
    if (!declarations_read(project, config_find(project->root, "project.dependencies"), NULL, out,
                           err))
        return false;
    for (size_t i = 0; i < names.len; i++)
        if (!declarations_read(project, extras->children.items[i].value, names.items[i], out, err))
            return false;
    return true;
}

/* A group that is included twice, or that includes itself, is read once. */
static bool read_group(const Document *project, const char *group, TextList *seen,
                       Declarations *out, Err *err) {
    Arena *arena = project->reading.arena;
    const ConfigNode *list = parts_get(config_get(project->root, "dependency-groups"), group);
    TextList offered = pyproject_group_names(project);
    if (list_has(seen, group))
        return true;
    list_add(arena, seen, group);
    if (seen->len > LIMIT_NESTING)
        return err_set(err, ERR_INPUT, "%s: a group includes more groups than the limit of 64",
                       project->reading.label);
    if (!parts_check_offered(&project->reading, "group", &LIST_OF(group), &offered, err) ||
        !check_list(project, list, err))
        return false;
    for (size_t i = 0; i < config_length(list); i++) {
        const char *included = config_get_text(config_at(list, i), "include-group");
        if (included ? !read_group(project, project_name(arena, str_from(included)), seen, out, err)
                     : !read_one(project, config_at(list, i), NULL, out, err))
            return false;
    }
    return !text_equal(group, "dev") ||
           declarations_read(project, config_find(project->root, "tool.uv.dev-dependencies"), NULL,
                             out, err);
}

bool pyproject_read_group(const Document *project, const char *group, Declarations *out, Err *err) {
    return read_group(project, group, &(TextList){0}, out, err);
}

typedef struct {
    Arena *arena;
    const char *self;
    const Declarations *all;
    const TextList *extras;
    TextList open; /* the extras that are being expanded, and those taken without a condition */
    size_t steps;
    Declarations *out;
} Expansion;

static bool expand(Expansion *expansion, Declared declared, const char *condition, size_t depth) {
    Arena *arena = expansion->arena;
    const TextList *extras = declared.extra ? &LIST_OF(declared.extra) : expansion->extras;
    condition =
        marker_and(arena, condition,
                   marker_with_parts(arena, declared.requirement.marker, extras, &(TextList){0}));
    if (++expansion->steps > LIMIT_PACKAGES || depth > LIMIT_NESTING)
        return false;
    if (!text_equal(declared.requirement.name, expansion->self)) {
        declared.requirement.marker = condition;
        VEC_PUSH(arena, expansion->out, declared);
        return true;
    }
    for (size_t i = 0; i < declared.requirement.extras.len; i++) {
        const char *extra = declared.requirement.extras.items[i];
        size_t open_before = expansion->open.len;
        if (list_has(&expansion->open, extra))
            continue;
        list_add(arena, &expansion->open, extra);
        for (size_t k = 0; k < expansion->all->len; k++)
            if (text_equal(expansion->all->items[k].extra, extra) &&
                !expand(expansion, expansion->all->items[k], condition, depth + 1))
                return false;
        if (condition)
            expansion->open.len = open_before;
    }
    return true;
}

bool declarations_select(const Reading *reading, const char *self, const Declarations *all,
                         const Declarations *list, const TextList *extras, Declarations *out,
                         Err *err) {
    Expansion expansion = {
        .arena = reading->arena, .self = self, .all = all, .extras = extras, .out = out};
    list_add_all(reading->arena, &expansion.open, extras);
    for (size_t i = 0; i < list->len; i++)
        if ((!list->items[i].extra || list_has(extras, list->items[i].extra)) &&
            !expand(&expansion, list->items[i], NULL, 0))
            return err_set(err, ERR_INPUT,
                           "%s: its extras come to more packages than the limit of 20,000",
                           reading->label);
    return true;
}

bool pyproject_select(const Document *project, const TextList *extras, const TextList *groups,
                      Declarations *out, Err *err) {
    const char *self = pyproject_name(project);
    TextList offered = pyproject_extra_names(project);
    Declarations all = {0}, of_groups = {0};
    if (!pyproject_is_dynamic(project, "optional-dependencies") &&
        !parts_check_offered(&project->reading, "extra", extras, &offered, err))
        return false;
    if (!pyproject_read_all(project, &all, err))
        return false;
    for (size_t i = 0; i < groups->len; i++)
        if (!pyproject_read_group(project, groups->items[i], &of_groups, err))
            return false;
    return declarations_select(&project->reading, self, &all, &all, extras, out, err) &&
           declarations_select(&project->reading, self, &all, &of_groups, extras, out, err);
}

bool declarations_add(const Document *project, const Declarations *list, RequestedPackages *into,
                      Err *err) {
    Arena *arena = project->reading.arena;
    for (size_t i = 0; i < list->len; i++) {
        const Requirement *requirement = &list->items[i].requirement;
        Reading there = reading_at(&project->reading, list->items[i].node);
        const char *url = requirement->url;
        if (url && !strchr(url, ':'))
            url = reading_absolute_path(&there, url);
        const char *text =
            url ? str_format(arena, "%s @ %s", requirement->text, url) : requirement->text;
        there.requirements = into;
        if (!requirement_add(&there, str_from(with_marker(arena, text, requirement->marker)),
                             &(TextList){0}, err))
            return reading_fail(&there, err);
    }
    return true;
}

bool pyproject_add_python(const Document *project, Err *err) {
    const ConfigNode *python = config_find(project->root, "project.requires-python");
    return condition_add(&project->reading, python,
                         marker_of_python(project->reading.arena, config_text(python)), err);
}

bool pyproject_add_wheel(const Document *project, const TextList *extras, Err *err) {
    const Reading *reading = &project->reading;
    const char *text = str_from(pyproject_name(project)).ptr;
    if (extras && extras->len > 0)
        text = str_format(reading->arena, "%s[%s]", text, list_join(reading->arena, extras, ","));
    return reading_add(
        reading, reading->requirements,
        (RequestedPackage){
            .text = text, .address = project->folder, .from_lock = !extras, .alone = !extras},
        err);
}

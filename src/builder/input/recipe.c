#include "builder/input/recipe.h"

#include "builder/input/common/parts.h"
#include "builder/input/common/spec.h"
#include "builder/input/common/variables.h"
#include "builder/input/conda/conda_spec.h"
#include "builder/input/file_kinds.h"
#include "builder/input/files.h"
#include "builder/input/models.h"
#include "builder/input/pip/requirements.h"
#include "builder/input/targets.h"
#include "core/base/limits.h"
#include "core/base/map.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/model/lock.h"
#include "core/os/file.h"

static bool read_name(Reading *recipe, const char *text, Err *err) {
    recipe->request->name = text;
    if (lock_name_valid(text))
        return true;
    err_set(err, ERR_INPUT, "the name '%s' cannot be part of a file name", text);
    return err_hint(err, "use up to 120 bytes, with none of / \\ : * ? \" < > |");
}

static bool read_serial(Reading *recipe, const char *text, Err *err) {
    uint64_t *serial = &recipe->request->serial;
    return (str_to_u64(str_from(text), serial) && *serial <= INT64_MAX) ||
           err_set(err, ERR_INPUT, "the serial '%s' is not a whole number", text);
}

static bool read_stack(Reading *recipe, const char *text, Err *err) {
    return spec_parse(recipe->arena, str_from(text), reading_origin(recipe), recipe->request, err);
}

static bool read_python(Reading *recipe, const char *text, Err *err) {
    return spec_set_python(recipe->arena, &recipe->request->stack, text, err);
}

/* In [numpy>=1.16,<2], YAML splits at the comma. */
static bool continue_last(const Reading *recipe, RequestedPackages *requirements,
                          const char *text) {
    text = spec_to_ascii(recipe->arena, str_from(text));
    if (!is_one_of(text[0], "<>=!~") || text[1] == '/' || requirements->len == 0)
        return false;
    RequestedPackage *last = &requirements->items[requirements->len - 1];
    last->text = str_format(recipe->arena, "%s,%s", last->text, text);
    return true;
}

static bool read_pip(Reading *recipe, const char *text, Err *err) {
    return continue_last(recipe, recipe->requirements, text) ||
           requirements_parse_line(recipe, str_from(text), err);
}

static bool read_conda(Reading *recipe, const char *text, Err *err) {
    RequestedPackages *requirements = &recipe->request->conda;
    return continue_last(recipe, requirements, text) ||
           conda_spec_add(recipe, requirements, str_from(text), err);
}

static bool read_extras(Reading *recipe, const char *text, Err *err) {
    (void)err;
    parts_add_names(recipe->arena, str_from(text), &recipe->request->parts.extras);
    return true;
}

static bool read_cpu_only(Reading *recipe, const char *text, Err *err) {
    (void)err;
    parts_add_names(recipe->arena, str_from(text), &recipe->request->cpu_only);
    return true;
}

static bool read_groups(Reading *recipe, const char *text, Err *err) {
    (void)err;
    parts_add_names(recipe->arena, str_from(text), &recipe->request->parts.groups);
    return true;
}

/* The option is read first, and outranks the recipe. */
static bool read_environment(Reading *recipe, const char *text, Err *err) {
    (void)err;
    if (!recipe->request->parts.environment)
        recipe->request->parts.environment = text;
    return true;
}

static bool read_env(Reading *recipe, const char *text, Err *err) {
    return variable_add_text(recipe, &recipe->request->env, text, err);
}

static bool read_build_env(Reading *recipe, const char *text, Err *err) {
    return variable_add_text(recipe, &recipe->request->build_env, text, err);
}

static bool read_requirements(Reading *recipe, const char *text, Err *err) {
    return file_include(recipe, text, err);
}

static bool read_limit(Reading recipe, RequestedPackages *requirements, const char *text,
                       Err *err) {
    Str name = str_from(text);
    recipe.requirements = requirements;
    if (str_ends(name, ".txt") || str_ends(name, ".in") ||
        os_stat(reading_path(&recipe, text)).kind == OS_FILE)
        return file_include(&recipe, text, err);
    return read_pip(&recipe, text, err);
}

static bool read_constraint(Reading *recipe, const char *text, Err *err) {
    return read_limit(*recipe, &recipe->request->constraints, text, err);
}

static bool read_override(Reading *recipe, const char *text, Err *err) {
    return read_limit(*recipe, &recipe->request->overrides, text, err);
}

static bool read_exclude_newer(Reading *recipe, const char *text, Err *err) {
    if (timestamp_parse(str_from(spec_to_ascii(recipe->arena, str_from(text))),
                        &recipe->request->policy.exclude_newer))
        return true;
    err_set(err, ERR_INPUT, "'%s' is not a date", text);
    return err_hint(err, "write 2020-06-01, or 2020-06-01T12:00:00+08:00");
}

static bool read_cuda_from(Reading *recipe, const char *text, Err *err) {
    static const char *const names[] = {"conda", "wheels", "nvidia"};
    for (size_t i = 0; i < COUNT(names); i++) {
        if (str_is_any_case(str_from(text), names[i])) {
            recipe->request->stack.cuda_from = (CudaFrom)(CUDA_FROM_CONDA + i);
            return true;
        }
    }
    err_set(err, ERR_INPUT, "CUDA cannot come from '%s'", text);
    return err_hint(err, "write conda, wheels or nvidia");
}

static bool read_cuda_components(Reading *recipe, const char *text, Err *err) {
    (void)err;
    for (Str rest = str_from(spec_to_ascii(recipe->arena, str_from(text))), word;
         str_next_word(&rest, ", ", &word);)
        list_add(recipe->arena, &recipe->request->cuda_components, str_copy(recipe->arena, word));
    return true;
}

static bool read_exported(Reading *recipe, const char *text, Err *err) {
    bool exported = false;
    if (!reading_switch(&exported, text, err))
        return false;
    if (exported)
        recipe->request->conda_form = MAX(recipe->request->conda_form, CONDA_EXPORT);
    recipe->request->addresses.channels_from_conda_file |= exported;
    return true;
}

static const char *address(const Reading *recipe, const char *text) {
    return text[0] == '.' ? reading_path(recipe, text) : text;
}

static bool read_find_links(Reading *recipe, const char *text, Err *err) {
    (void)err;
    list_add(recipe->arena, &recipe->request->addresses.find_links,
             str_has(str_from(text), "://") ? text : reading_path(recipe, text));
    return true;
}

static bool read_index_url(Reading *recipe, const char *text, Err *err) {
    (void)err;
    recipe->request->addresses.index_url = reading_name_index(recipe, address(recipe, text));
    return true;
}

static bool read_nvidia_url(Reading *recipe, const char *text, Err *err) {
    (void)err;
    recipe->request->addresses.nvidia_url = address(recipe, text);
    return true;
}

static bool read_extra_index_url(Reading *recipe, const char *text, Err *err) {
    (void)err;
    list_add(recipe->arena, &recipe->request->addresses.extra_index_urls,
             reading_name_index(recipe, address(recipe, text)));
    return true;
}

static bool read_channel(Reading *recipe, const char *text, Err *err) {
    (void)err;
    list_add(recipe->arena, &recipe->request->addresses.channels, address(recipe, text));
    return true;
}

static bool read_target_file(Reading *recipe, const char *text, Err *err) {
    return targets_load(recipe->arena, &LIST_OF(reading_path(recipe, text)),
                        &recipe->request->target, err);
}

static bool read_target_fields(Reading *recipe, const ConfigNode *map, Err *err) {
    for (size_t i = 0; i < map->children.len; i++) {
        ConfigItem item = map->children.items[i];
        const char *key = str_lower(recipe->arena, str_from(item.key->text));
        recipe->line = item.key->line;
        if (item.value->kind == NODE_LIST || item.value->kind == NODE_MAP)
            return err_set(err, ERR_INPUT, "'%s' takes one value", key);
        if (item.value->kind == NODE_NULL && !strchr(key, ':'))
            continue;
        const char *value = spec_to_ascii(recipe->arena, str_from(item.value->text));
        if (!target_set(recipe->arena, &recipe->request->target, key, value, err))
            return false;
    }
    return true;
}

typedef struct {
    const char *name;
    bool (*read)(Reading *recipe, const char *text, Err *err); /* NULL for a switch */
    size_t switch_at;                                          /* in a Request */
    bool takes_list;
    bool is_early; /* it says how files are to be read */
} Key;

static const Key keys[] = {
    {"name", read_name},
    {"serial", read_serial},
    {"stack", read_stack, .takes_list = true},
    {"python", read_python},
    {"target", read_target_file},
    {"pip", read_pip, .takes_list = true},
    {"conda", read_conda, .takes_list = true},
    {"cuda-from", read_cuda_from},
    {"cuda-components", read_cuda_components, .takes_list = true},
    {"files", files_read_text, .takes_list = true},
    {"carry", files_read_carried, .takes_list = true},
    {"models", models_read_text, .takes_list = true},
    {"exported", read_exported},
    {"requirements", read_requirements, .takes_list = true},
    {"extra", read_extras, .takes_list = true, .is_early = true},
    {"group", read_groups, .takes_list = true, .is_early = true},
    {"environment", read_environment, .is_early = true},
    {"no-install-project", .switch_at = offsetof(Request, parts.omits_project), .is_early = true},
    {"env", read_env, .takes_list = true},
    {"build-env", read_build_env, .takes_list = true},
    {"cpu-only", read_cpu_only, .takes_list = true},
    {"constraints", read_constraint, .takes_list = true},
    {"overrides", read_override, .takes_list = true},
    {"exclude-newer", read_exclude_newer},
    {"pre", .switch_at = offsetof(Request, policy.prereleases)},
    {"no-build", .switch_at = offsetof(Request, policy.no_build)},
    {"no-deps", .switch_at = offsetof(Request, no_deps)},
    {"wheels-only", .switch_at = offsetof(Request, policy.wheels_only)},
    {"no-index", .switch_at = offsetof(Request, addresses.no_index)},
    {"find-links", read_find_links, .takes_list = true},
    {"index-url", read_index_url},
    {"extra-index-url", read_extra_index_url, .takes_list = true},
    {"channels", read_channel, .takes_list = true},
    {"nvidia-url", read_nvidia_url},
};

static const Key *find_key(Arena *arena, const char *typed, Err *err) {
    const char *name = str_replace(arena, str_from(str_lower(arena, str_from(typed))), "_", "-");
    TextList names = {0};
    for (size_t i = 0; i < COUNT(keys); i++) {
        if (text_equal(keys[i].name, name))
            return &keys[i];
        list_add(arena, &names, keys[i].name);
    }
    const char *near = text_suggest(str_from(name), names.items, names.len);
    err_set(err, ERR_INPUT, "a recipe has no key '%s'", typed);
    if (near)
        err_hint(err, "did you mean '%s'?", near);
    else
        err_hint(err, "its keys are %s", msg_join(arena, &names, ", "));
    return NULL;
}

static bool take(Reading *recipe, const Key *key, const char *text, Err *err) {
    return key->read
               ? key->read(recipe, text, err)
               : reading_switch((bool *)((char *)recipe->request + key->switch_at), text, err);
}

bool recipe_take_option(Arena *arena, Request *request, const char *key, const char *value,
                        Err *err) {
    Reading option = {.arena = arena,
                      .request = request,
                      .requirements = &request->pip,
                      .label = str_format(arena, "--%s", key)};
    const Key *found = find_key(arena, key, err);
    return (found && take(&option, found, value[0] ? value : "true", err)) ||
           reading_fail(&option, err);
}

bool recipe_take_file(Arena *arena, Request *request, const char *value, Err *err) {
    Reading option = {
        .arena = arena, .request = request, .requirements = &request->pip, .label = "--file"};
    return files_read_text(&option, value, err) || reading_fail(&option, err);
}

static bool read_text(Reading *recipe, const Key *key, const ConfigNode *node, Err *err) {
    recipe->line = node->line;
    if (node->kind == NODE_NULL)
        return true;
    if (node->kind == NODE_MAP && key->read == files_read_text)
        return files_read_map(recipe, node, err);
    if (node->kind == NODE_MAP && key->read == models_read_text)
        return models_read_map(recipe, node, err);
    if (node->kind == NODE_MAP && (key->read == read_env || key->read == read_build_env))
        return variables_add(
            recipe, key->read == read_env ? &recipe->request->env : &recipe->request->build_env,
            node, err);
    if (node->kind != NODE_TEXT)
        return err_set(err, ERR_INPUT, "'%s' takes %s", key->name,
                       key->takes_list ? N_("a list of plain values") : N_("one value"));
    Str text = str_trim(str_from(node->text));
    return text.len == 0 || take(recipe, key, str_copy(recipe->arena, text), err);
}

static bool read_item(Reading *recipe, ConfigItem item, bool is_early, Map *seen, Err *err) {
    recipe->line = item.key->line;
    const Key *key = find_key(recipe->arena, item.key->text, err);
    if (!key)
        return false;
    if (key->is_early != is_early)
        return true;
    if (map_get(seen, str_from(key->name)))
        return err_set(err, ERR_INPUT, "the key '%s' is given twice", key->name);
    map_put(recipe->arena, seen, str_from(key->name), (void *)key);
    if (key->read == read_target_file && item.value->kind == NODE_MAP)
        return read_target_fields(recipe, item.value, err);
    if (!key->takes_list || item.value->kind != NODE_LIST)
        return read_text(recipe, key, item.value, err);
    for (size_t i = 0; i < item.value->children.len; i++)
        if (!read_text(recipe, key, item.value->children.items[i].value, err))
            return false;
    return true;
}

bool recipe_parse(Reading *reading, const ConfigNode *root, Err *err) {
    Map seen = {0};
    for (int is_early = 1; is_early >= 0; is_early--)
        for (size_t i = 0; i < root->children.len; i++)
            if (!read_item(reading, root->children.items[i], is_early, &seen, err))
                return reading_fail(reading, err);
    return true;
}

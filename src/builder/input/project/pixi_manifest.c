/* pixi.toml, and [tool.pixi] in a pyproject.toml. An environment is the sum of its features. */
#include "builder/input/common/parts.h"
#include "builder/input/common/variables.h"
#include "builder/input/conda/conda_spec.h"
#include "builder/input/conda/selector.h"
#include "builder/input/pip/locked.h"
#include "builder/input/project/pixi.h"
#include "builder/input/project/pyproject.h"
#include "core/base/dotted.h"
#include "core/base/timestamp.h"

#include <stdlib.h>

typedef struct {
    const Document *document;
    const Reading *reading;
    Arena *arena;
    const ConfigNode *top, *workspace; /* `top` is also the default feature */
    bool is_pyproject;
} PixiManifest;

/* Where a feature's packages go: among those asked for, or only among the limits. */
typedef struct {
    RequestedPackages *conda, *pip;
} PackageLists;

static const ConfigNode *feature_table(const PixiManifest *pixi, const char *name) {
    return name ? config_get(config_get(pixi->top, "feature"), name) : pixi->top;
}

/* NULL stands for the default feature, which comes last. */
static TextList features_of(const PixiManifest *pixi, const ConfigNode *environment) {
    TextList names = config_texts(pixi->arena, config_get(environment, "features")
                                                   ? config_get(environment, "features")
                                                   : environment);
    if (!config_is_true(environment, "no-default-feature"))
        list_add(pixi->arena, &names, NULL);
    return names;
}

/* The platforms that a key of [target] is for. */
static PlatformSet platforms_of_target(const char *key) {
    PlatformSet skipped_on = 0;
    Err is_a_subdir;
    if (selector_parse(str_from(key), &skipped_on, &is_a_subdir))
        return ALL_PLATFORMS ^ skipped_on;
    return platform_find(key) ? platform_bit(platform_find(key)) : 0;
}

static const ConfigNode *without_keys(Arena *arena, const ConfigNode *table, TextList *taken) {
    ConfigNode *rest = ARENA_NEW(arena, ConfigNode, 1);
    rest->kind = NODE_MAP;
    for (size_t i = 0; i < config_key_count(table); i++) {
        const char *name = str_lower(arena, str_from(table->children.items[i].key->text));
        if (!list_has(taken, name))
            VEC_PUSH(arena, &rest->children, table->children.items[i]);
        list_add(arena, taken, name);
    }
    return rest;
}

typedef VEC(const ConfigNode *) Tables;

/* Those of a feature that hold for the platform. Of two with the same package, the first counts. */
static Tables tables_for(Arena *arena, const ConfigNode *feature, const Platform *platform) {
    const ConfigNode *targets = config_get(feature, "target");
    Tables tables = {0};
    for (size_t i = config_key_count(targets); i > 0; i--)
        if (platforms_of_target(targets->children.items[i - 1].key->text) & platform_bit(platform))
            VEC_PUSH(arena, &tables, targets->children.items[i - 1].value);
    VEC_PUSH(arena, &tables, feature);
    return tables;
}

static bool add_packages(const PixiManifest *pixi, const ConfigNode *feature, PackageLists into,
                         Err *err) {
    static const char *const of_conda[] = {"build-dependencies", "host-dependencies",
                                           "dependencies"};
    Arena *arena = pixi->arena;
    for (const Platform *platform = platforms; platform < platforms + PLATFORM_COUNT; platform++) {
        Reading own = *pixi->reading;
        Tables tables = tables_for(arena, feature, platform);
        TextList condas = {0}, projects = {0}, limits = {0};
        own.skipped_on |= ALL_PLATFORMS ^ platform_bit(platform);
        for (size_t i = 0; i < tables.len; i++) {
            const ConfigNode *table = tables.items[i];
            if (config_get(table, "dev"))
                return fail_setting(&own, config_get(table, "dev"), N_("pixi's [dev] table"),
                                    PIXI_LOCK_COMMAND, err);
            for (size_t k = 0; k < COUNT(of_conda); k++)
                if (!pixi_conda_add(&own,
                                    without_keys(arena, config_get(table, of_conda[k]), &condas),
                                    into.conda, err))
                    return false;
            if (!pixi_conda_add(&own,
                                without_keys(arena, config_get(table, "constraints"), &limits),
                                &own.request->conda_constraints, err) ||
                !pixi_pip_add(
                    &own, without_keys(arena, config_get(table, "pypi-dependencies"), &projects),
                    into.pip, err))
                return false;
        }
    }
    return true;
}

/* In a pyproject.toml, each extra and each group is a feature too. */
static bool add_standard_tables(const PixiManifest *pixi, const char *feature, PackageLists into,
                                bool *is_there, Err *err) {
    const Document *project = pixi->document;
    TextList wanted = {0}, extras = pyproject_extra_names(project),
             groups = pyproject_group_names(project);
    Declarations selected = {0}, own = {0};
    parts_add_names(pixi->arena, str_from(feature), &wanted);
    extras = parts_among(pixi->arena, &wanted, &extras);
    groups = parts_among(pixi->arena, &wanted, &groups);
    *is_there = extras.len + groups.len > 0;
    if (!pyproject_select(project, &extras, &groups, &selected, err))
        return false;
    const ConfigNode *main_list = config_find(project->root, "project.dependencies");
    for (size_t i = 0; i < selected.len; i++) {
        bool is_main = false;
        for (size_t k = 0; k < config_length(main_list); k++)
            is_main |= config_at(main_list, k) == selected.items[i].node;
        if (is_main == !feature)
            VEC_PUSH(pixi->arena, &own, selected.items[i]);
    }
    return declarations_add(project, &own, into.pip, err);
}

static bool add_features(const PixiManifest *pixi, const TextList *features, PackageLists into,
                         Err *err) {
    for (size_t i = 0; i < features->len; i++) {
        const ConfigNode *table = feature_table(pixi, features->items[i]);
        bool is_standard = false;
        if (pixi->is_pyproject &&
            !add_standard_tables(pixi, features->items[i], into, &is_standard, err))
            return false;
        if (!table && !is_standard) {
            err_set(err, ERR_INPUT, "%s: an environment has the feature '%s', which is not defined",
                    pixi->reading->label, features->items[i]);
            return err_hint(err, "add a [feature.%s] table, or correct the name",
                            features->items[i]);
        }
        if (!add_packages(pixi, table, into, err))
            return false;
    }
    return true;
}

/* The environments of a solve group get the same versions, so the others' packages are limits. */
static bool add_solve_group(const PixiManifest *pixi, const ConfigNode *own, const TextList *taken,
                            Err *err) {
    const ConfigNode *environments = config_get(pixi->top, "environments");
    const char *group = config_get_text(own, "solve-group");
    Request *request = pixi->reading->request;
    TextList others = {0};
    for (size_t i = 0; group && i < config_key_count(environments); i++) {
        TextList features = features_of(pixi, environments->children.items[i].value);
        for (size_t k = 0; k < features.len; k++)
            if (text_equal(config_get_text(environments->children.items[i].value, "solve-group"),
                           group) &&
                !list_has(taken, features.items[k]))
                list_add_once(pixi->arena, &others, features.items[k]);
    }
    return add_features(
        pixi, &others,
        (PackageLists){.conda = &request->conda_constraints, .pip = &request->constraints}, err);
}

typedef struct {
    const char *name;
    long priority;
    size_t place;
} RankedChannel;

static int highest_first(const void *a, const void *b) {
    const RankedChannel *left = a, *right = b;
    return left->priority != right->priority ? COMPARE(right->priority, left->priority)
                                             : COMPARE(left->place, right->place);
}

/* pixi uses only the channels that the manifest names. */
static void add_channels(const PixiManifest *pixi, const TextList *features) {
    VEC(RankedChannel) channels = {0};
    for (size_t i = 0; i <= features->len; i++) {
        bool is_workspace = i == features->len;
        const ConfigNode *list =
            config_get(is_workspace         ? pixi->workspace
                       : features->items[i] ? feature_table(pixi, features->items[i])
                                            : NULL,
                       "channels");
        for (size_t k = 0; k < config_length(list); k++) {
            const ConfigNode *entry = config_at(list, k);
            const char *name = entry->text ? entry->text : config_get_text(entry, "channel");
            if (name)
                VEC_PUSH(pixi->arena, &channels,
                         (RankedChannel){
                             .name = name,
                             .priority =
                                 strtol(str_from(config_get_text(entry, "priority")).ptr, NULL, 10),
                             .place = channels.len});
        }
    }
    VEC_SORT(&channels, highest_first);
    for (size_t i = 0; i < channels.len; i++)
        conda_channel_add(pixi->reading, channels.items[i].name);
    conda_channel_add(pixi->reading, "nodefaults");
    pixi->reading->request->addresses.channels_from_conda_file = true;
}

static bool apply_pip_option(const PixiManifest *pixi, ConfigItem option, Err *err) {
    Request *request = pixi->reading->request;
    Addresses *addresses = &request->addresses;
    Reading there = reading_at(pixi->reading, option.key);
    const char *key = option.key->text, *value = option.value->text;
    TextList values = config_texts(pixi->arena, option.value);
    for (size_t i = 0; text_equal(key, "extra-index-urls") && i < values.len; i++)
        list_add_once(pixi->arena, &addresses->extra_index_urls,
                      reading_name_index(&there, values.items[i]));
    for (size_t i = 0; text_equal(key, "find-links") && i < config_length(option.value); i++) {
        const char *path = config_get_text(config_at(option.value, i), "path"),
                   *url = config_get_text(config_at(option.value, i), "url");
        list_add_once(pixi->arena, &addresses->find_links,
                      path ? reading_absolute_path(&there, path) : str_from(url).ptr);
    }
    if (text_equal(key, "index-url") && value)
        addresses->index_url = reading_name_index(&there, value);
    else if (text_equal(key, "index-strategy"))
        addresses->strategy = text_equal(value, "unsafe-best-match")    ? INDEXES_MERGED
                              : text_equal(value, "unsafe-first-match") ? INDEXES_FIRST_MATCH
                                                                        : INDEXES_FIRST;
    else if (text_equal(key, "no-build") && !text_equal(value, "false"))
        list_add_all(pixi->arena, &request->policy.only_binary,
                     value ? &LIST_OF(":all:") : &values);
    else if (text_equal(key, "dependency-overrides"))
        return pixi_pip_add(&there, option.value, &request->overrides, err);
    else if (text_equal(key, "prerelease-mode") && !text_equal(value, "disallow"))
        request->policy.prereleases |= text_equal(value, "allow");
    else if (list_has(&LIST_OF("no-binary", "no-build-isolation"), key))
        reading_warn(
            &there,
            "pixi's %s is ignored; it changes how a package is built, and not which one is taken",
            key);
    else if (!list_has(&LIST_OF("extra-index-urls", "find-links", "no-build",
                                "skip-wheel-filename-check"),
                       key))
        return fail_setting(&there, option.key, msg_format(pixi->arena, "pixi's %s", key),
                            PIXI_LOCK_COMMAND, err);
    return true;
}

/* A value with "$" or "%" is for a shell to fill in, when pixi activates. */
static bool add_activation(const PixiManifest *pixi, const ConfigNode *table, Err *err) {
    const ConfigNode *variables = config_find(table, "activation.env"),
                     *scripts = config_find(table, "activation.scripts");
    Reading there = reading_at(pixi->reading, scripts);
    if (config_length(scripts) > 0)
        reading_warn(&there, "the scripts for activation are left out; carry them under 'files'");
    for (size_t i = 0; i < config_key_count(variables); i++) {
        EnvVariable variable = {.name = variables->children.items[i].key->text,
                                .value = str_from(variables->children.items[i].value->text).ptr};
        there = reading_at(pixi->reading, variables->children.items[i].key);
        if (strpbrk(variable.value, "$%"))
            reading_warn(&there, "the variable %s is left out, since it refers to others",
                         variable.name);
        else if (!variable_add(&there, &there.request->env, variable, err))
            return reading_fail(&there, err);
    }
    return true;
}

static TextList platform_names(Arena *arena, const ConfigNode *list) {
    TextList names = config_texts(arena, list);
    for (size_t i = 0; i < config_length(list); i++)
        if (config_get_text(config_at(list, i), "platform"))
            list_add(arena, &names, config_get_text(config_at(list, i), "platform"));
    return names;
}

static bool apply_settings(const PixiManifest *pixi, const ConfigNode *table, Err *err) {
    Request *request = pixi->reading->request;
    const ConfigNode *options = config_get(table, "pypi-options"),
                     *system = config_get(table, "system-requirements");
    const ConfigNode *libc = config_get(system, "libc"), *date = config_get(table, "exclude-newer"),
                     *strategy = config_get(table, "solve-strategy");
    const char *glibc = config_text(libc) ? libc->text : config_get_text(libc, "version"),
               *cuda = config_get_text(system, "cuda");
    if (config_get(table, "platforms"))
        reading_limit_platforms(pixi->reading,
                                platform_names(pixi->arena, config_get(table, "platforms")),
                                N_("add it with `pixi workspace platform add`"));
    if (glibc && dotted_valid(glibc))
        request->project_glibc =
            dotted_later(request->project_glibc, dotted_series(pixi->arena, glibc));
    if (cuda && dotted_valid(cuda))
        request->project_cuda = dotted_later(request->project_cuda, cuda);
    if (text_equal(config_get_text(table, "channel-priority"), "disabled"))
        request->addresses.channel_priority = PRIORITY_DISABLED;
    if (strategy && !text_equal(strategy->text, "highest"))
        return fail_setting(pixi->reading, strategy, N_("pixi's solve-strategy"), PIXI_LOCK_COMMAND,
                            err);
    if (date && !timestamp_parse(str_from(date->text), &request->policy.exclude_newer))
        return fail_setting(pixi->reading, date, N_("pixi's exclude-newer that is not a date"),
                            PIXI_LOCK_COMMAND, err);
    for (size_t i = 0; i < config_key_count(options); i++)
        if (!apply_pip_option(pixi, options->children.items[i], err))
            return false;
    return true;
}

static PixiManifest manifest_of(const Document *document) {
    const ConfigNode *tool = config_find(document->root, "tool.pixi"),
                     *top = tool ? tool : document->root;
    return (PixiManifest){
        .document = document,
        .reading = &document->reading,
        .arena = document->reading.arena,
        .top = top,
        .workspace = config_get(top, config_get(top, "workspace") ? "workspace" : "project"),
        .is_pyproject = tool != NULL};
}

static bool find_environment(const PixiManifest *pixi, const char *name, const ConfigNode **out,
                             Err *err) {
    const ConfigNode *environments = config_get(pixi->top, "environments");
    TextList offered = {0};
    list_add(pixi->arena, &offered, "default");
    for (size_t i = 0; i < config_key_count(environments); i++)
        list_add_once(pixi->arena, &offered, environments->children.items[i].key->text);
    *out = config_get(environments, name);
    return parts_check_offered(pixi->reading, "environment", &LIST_OF(name), &offered, err);
}

static bool add_python(const PixiManifest *pixi, Err *err) {
    const ConfigNode *python = config_find(pixi->document->root, "project.requires-python");
    Reading there = reading_at(pixi->reading, python);
    if (!pixi->is_pyproject || config_find(pixi->top, "dependencies.python"))
        return true;
    return conda_spec_add(
               &there, &there.request->conda,
               str_from(str_format(pixi->arena, "python %s", str_from(config_text(python)).ptr)),
               err) ||
           reading_fail(&there, err);
}

bool pixi_manifest_add(const Document *manifest, const char *environment, bool is_locked,
                       Err *err) {
    PixiManifest pixi = manifest_of(manifest);
    Request *request = manifest->reading.request;
    const ConfigNode *table = NULL;
    if (!find_environment(&pixi, environment, &table, err))
        return false;
    TextList features = features_of(&pixi, table);
    if (!add_features(&pixi, &features,
                      (PackageLists){.conda = &request->conda, .pip = &request->pip}, err))
        return false;
    if (list_has(&features, NULL) && !add_python(&pixi, err))
        return false;
    if (is_locked)
        return true;
    request->addresses.channel_priority = PRIORITY_STRICT;
    request->addresses.strategy = INDEXES_FIRST;
    add_channels(&pixi, &features);
    if (!apply_settings(&pixi, pixi.workspace, err))
        return false;
    for (size_t i = features.len; i > 0; i--)
        if (!apply_settings(&pixi, feature_table(&pixi, features.items[i - 1]), err))
            return false;
    return add_solve_group(&pixi, table, &features, err);
}

bool pixi_activation_add(const Document *manifest, const char *environment, Err *err) {
    PixiManifest pixi = manifest_of(manifest);
    TextList features =
        features_of(&pixi, config_get(config_get(pixi.top, "environments"), environment));
    for (size_t i = features.len; i > 0; i--) {
        const ConfigNode *feature = feature_table(&pixi, features.items[i - 1]),
                         *targets = config_get(feature, "target");
        if (!add_activation(&pixi, feature, err))
            return false;
        for (size_t k = 0; k < config_key_count(targets); k++) {
            Reading there = reading_at(pixi.reading,
                                       config_get(targets->children.items[k].value, "activation"));
            if (there.line > 0 && platforms_of_target(targets->children.items[k].key->text))
                reading_warn(
                    &there,
                    "the activation for one platform is left out; give its variables with --env");
        }
    }
    return true;
}

/* uv's settings: its variables, uv.toml and [tool.uv]. */
#include "builder/input/common/parts.h"
#include "builder/input/project/uv.h"
#include "core/base/path.h"
#include "core/base/timestamp.h"
#include "core/os/dir.h"
#include "core/os/process.h"

typedef struct {
    Reading reading;
    const ConfigNode *table;
} UvSettings;

typedef VEC(UvSettings) UvSettingsList; /* strongest first */

static const char *address_of(const Reading *reading, const ConfigNode *index) {
    Reading there = reading_at(reading, index);
    const char *url = config_get_text(index, "url");
    if (!url)
        return NULL;
    const char *address = reading_name_index(
        &there, index_with_login(reading, url, "UV_INDEX_", config_get_text(index, "name")));
    if (text_equal(config_get_text(index, "format"), "flat"))
        list_add_once(reading->arena, &reading->request->addresses.flat_indexes, address);
    return address;
}

const char *uv_index_named(const Document *project, const char *name) {
    const ConfigNode *indexes = config_find(project->root, "tool.uv.index");
    for (size_t i = 0; i < config_length(indexes); i++)
        if (text_equal(config_get_text(config_at(indexes, i), "name"), name))
            return address_of(&project->reading, config_at(indexes, i));
    return NULL;
}

static const ConfigNode *text_node(Arena *arena, const char *text) {
    ConfigNode *node = ARENA_NEW(arena, ConfigNode, 1);
    *node = (ConfigNode){.kind = NODE_TEXT, .text = text};
    return node;
}

/* Each variable is a layer of its own, so that a message can name it. */
static void add_variables(const Reading *from, UvSettingsList *layers) {
    static const char *const variables[][2] = {{"UV_INDEX", "extra-index-url"},
                                               {"UV_EXTRA_INDEX_URL", "extra-index-url"},
                                               {"UV_DEFAULT_INDEX", "index-url"},
                                               {"UV_INDEX_URL", "index-url"},
                                               {"UV_FIND_LINKS", "find-links"},
                                               {"UV_INDEX_STRATEGY", "index-strategy"},
                                               {"UV_EXCLUDE_NEWER", "exclude-newer"},
                                               {"UV_PRERELEASE", "prerelease"},
                                               {"UV_RESOLUTION", "resolution"},
                                               {"UV_NO_BUILD", "no-build"},
                                               {"UV_INSECURE_HOST", "allow-insecure-host"}};
    Arena *arena = from->arena;
    for (size_t i = 0; i < COUNT(variables); i++) {
        const char *separators = text_equal(variables[i][1], "find-links") ? "," : " ";
        for (Str rest = str_from(os_env(variables[i][0])), word, name, url;
             str_next_word(&rest, separators, &word);) {
            ConfigNode *table = ARENA_NEW(arena, ConfigNode, 1);
            UvSettings layer = {
                .reading = {.arena = arena, .request = from->request, .label = variables[i][0]},
                .table = table};
            const char *value = str_copy(arena, word);
            if (str_cut(word, "=", &name, &url) && str_all(name, is_name_char)) /* NAME=ADDRESS */
                value = index_with_login(&layer.reading, str_copy(arena, url), "UV_INDEX_",
                                         str_copy(arena, name));
            table->kind = NODE_MAP;
            VEC_PUSH(arena, &table->children,
                     (ConfigItem){.key = text_node(arena, variables[i][1]),
                                  .value = text_node(arena, value)});
            VEC_PUSH(arena, layers, layer);
        }
    }
}

static bool add_file(const Reading *from, const char *folder, const char *name,
                     UvSettingsList *layers, Err *err) {
    Document file;
    if (!folder || !document_exists(folder, name))
        return true;
    if (!document_open(from, folder, name, &file, err))
        return false;
    list_add(from->arena, &from->request->statuses,
             msg_format(from->arena, "Following %s", file.reading.path));
    VEC_PUSH(from->arena, layers, (UvSettings){.reading = file.reading, .table = file.root});
    return true;
}

static bool load_layers(const Document *root, UvSettingsList *out, Err *err) {
    const Reading *from = &root->reading;
    Arena *arena = from->arena;
    const char *named = os_env("UV_CONFIG_FILE"), *config = os_user_folder(arena, OS_FOLDER_CONFIG);
    add_variables(from, out);
    if (named)
        return add_file(from, os_absolute_path(arena, path_parent(arena, named)), path_name(named),
                        out, err);
    if (!document_exists(root->folder, "uv.toml"))
        VEC_PUSH(arena, out,
                 (UvSettings){.reading = *from, .table = config_find(root->root, "tool.uv")});
    if (!add_file(from, root->folder, "uv.toml", out, err))
        return false;
    return os_env("UV_NO_CONFIG") ||
           (add_file(from, config ? path_join(arena, config, "uv") : NULL, "uv.toml", out, err) &&
            add_file(from,
                     os_is_windows() ? path_join(from->arena, os_env("ProgramData"), "uv")
                                     : "/etc/uv",
                     "uv.toml", out, err));
}

static void add_addresses(const UvSettings *layer, const char *key, TextList *out) {
    const ConfigNode *node = config_get(layer->table, key);
    Reading there = reading_at(&layer->reading, node);
    TextList urls = config_texts(there.arena, node);
    for (size_t i = 0; i < urls.len; i++)
        list_add_once(
            there.arena, out,
            reading_name_index(&there, index_with_login(&there, urls.items[i], "", NULL)));
}

static bool apply_indexes(const UvSettings *layer, TextList *defaults, Err *err) {
    const Reading *reading = &layer->reading;
    Addresses *addresses = &reading->request->addresses;
    const ConfigNode *indexes = config_get(layer->table, "index");
    TextList hosts = config_texts(reading->arena, config_get(layer->table, "allow-insecure-host"));
    for (size_t i = 0; i < config_length(indexes); i++) {
        const ConfigNode *index = config_at(indexes, i);
        const char *address = address_of(reading, index);
        bool is_explicit = config_is_true(index, "explicit"),
             is_default = config_is_true(index, "default");
        if (!address) {
            err_set(err, ERR_INPUT, "this index has no url");
            return reading_fail_at(reading, index, err);
        }
        if (is_explicit && is_default)
            return fail_setting(reading, index,
                                N_("an index that is both explicit and the default"),
                                UV_LOCK_COMMAND, err);
        list_add_once(reading->arena,
                      is_explicit  ? &addresses->login_urls
                      : is_default ? defaults
                                   : &addresses->extra_index_urls,
                      address);
    }
    add_addresses(layer, "extra-index-url", &addresses->extra_index_urls);
    add_addresses(layer, "index-url", defaults);
    add_addresses(layer, "find-links", &addresses->find_links);
    list_add_all(reading->arena, &addresses->trusted_hosts, &hosts);
    return true;
}

/* The strongest layer that has the key, or NULL. */
static const UvSettings *layer_with(const UvSettingsList *layers, const char *key,
                                    const ConfigNode **node) {
    for (const UvSettings *layer = layers->items; layer != VEC_END(layers); layer++) {
        *node = config_get(layer->table, key);
        if (*node)
            return layer;
    }
    return NULL;
}

static bool is_on(const UvSettingsList *layers, const char *key) {
    const ConfigNode *node = NULL;
    return layer_with(layers, key, &node) && list_has(&LIST_OF("true", "1", "yes"), node->text);
}

/* `*out` is the value's place among `choices`, and zero if it is not set. */
static bool read_choice(const UvSettingsList *layers, const char *key, TextList choices,
                        size_t *out, Err *err) {
    const ConfigNode *node = NULL;
    const UvSettings *layer = layer_with(layers, key, &node);
    for (*out = 0; layer && *out < choices.len; ++*out)
        if (text_equal(choices.items[*out], node->text))
            return true;
    return !layer || fail_setting(&layer->reading, node,
                                  msg_format(layer->reading.arena, "uv's %s = %s", key,
                                             str_from(node->text).ptr),
                                  UV_LOCK_COMMAND, err);
}

static bool check_unsupported(const UvSettingsList *layers, Err *err) {
    static const char *const refused[] = {"exclude-newer-package", "dependency-metadata",
                                          "no-sources-package", "upgrade-package",
                                          "prerelease-package"};
    static const char *const of_builds[] = {"no-binary",
                                            "no-binary-package",
                                            "config-settings",
                                            "config-settings-package",
                                            "extra-build-dependencies",
                                            "extra-build-variables",
                                            "build-constraint-dependencies",
                                            "no-build-isolation",
                                            "no-build-isolation-package"};
    const ConfigNode *node = NULL;
    for (size_t i = 0; i < COUNT(refused); i++) {
        const UvSettings *layer = layer_with(layers, refused[i], &node);
        if (layer)
            return fail_setting(&layer->reading, node,
                                msg_format(layer->reading.arena, "uv's %s", refused[i]),
                                UV_LOCK_COMMAND, err);
    }
    for (size_t i = 0; i < COUNT(of_builds); i++) {
        const UvSettings *layer = layer_with(layers, of_builds[i], &node);
        Reading there = layer ? reading_at(&layer->reading, node) : (Reading){0};
        if (layer)
            reading_warn(
                &there,
                "uv's %s is ignored; it changes how a package is built, and not which one is taken",
                of_builds[i]);
    }
    return true;
}

static bool apply_resolver_settings(const UvSettingsList *layers, Request *request, Err *err) {
    static const IndexStrategy strategies[] = {INDEXES_FIRST, INDEXES_FIRST_MATCH, INDEXES_MERGED};
    const ConfigNode *date = NULL;
    const UvSettings *layer = layer_with(layers, "exclude-newer", &date);
    size_t strategy = 0, prerelease = 0, resolution = 0;
    if (!check_unsupported(layers, err) ||
        !read_choice(layers, "resolution", LIST_OF("highest"), &resolution, err))
        return false;
    if (!read_choice(layers, "index-strategy",
                     LIST_OF("first-index", "unsafe-first-match", "unsafe-best-match"), &strategy,
                     err))
        return false;
    if (!read_choice(layers, "prerelease",
                     LIST_OF("if-necessary-or-explicit", "allow", "if-necessary", "explicit"),
                     &prerelease, err))
        return false;
    request->addresses.strategy = strategies[strategy];
    request->policy.prereleases |= prerelease == 1;
    return !layer || timestamp_parse(str_from(date->text), &request->policy.exclude_newer) ||
           fail_setting(&layer->reading, date, N_("uv's exclude-newer that is not a date"),
                        UV_LOCK_COMMAND, err);
}

bool uv_settings_apply(const UvWorkspace *workspace, bool has_lock, Err *err) {
    const Reading *reading = &workspace->root->reading;
    Request *request = reading->request;
    UvSettingsList layers = {0};
    TextList defaults = {0};
    if (!load_layers(workspace->root, &layers, err))
        return false;
    for (size_t i = 0; i < layers.len; i++) {
        TextList unbuilt =
            config_texts(reading->arena, config_get(layers.items[i].table, "no-build-package"));
        list_add_all(reading->arena, &request->policy.only_binary, &unbuilt);
        if (!apply_indexes(&layers.items[i], &defaults, err))
            return false;
    }
    if (defaults.len > 0)
        request->addresses.index_url = defaults.items[0];
    request->addresses.no_index |= is_on(&layers, "no-index");
    if (is_on(&layers, "no-build")) /* which, to uv, does not mean the project itself */
        list_add(reading->arena, &request->policy.only_binary, ":all:");
    request->is_managed = true;
    return has_lock || apply_resolver_settings(&layers, request, err);
}

#include "builder/image/config.h"

#include "core/base/dotted.h"
#include "core/base/path.h"
#include "core/base/text.h"

#include <inttypes.h>

#define CREATED "2000-01-01T00:00:00Z"
#define USUAL_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
#define TAG_BYTES_MAX 128
#define NAME_BYTES_MAX 200

static bool is_host(Str part) {
    return str_is(part, "localhost") || str_has(part, ".") || str_has(part, ":");
}

static bool is_host_char(char c) { return is_alnum(c) || is_one_of(c, ".-:"); }

static bool name_valid(Arena *arena, Str name, Str tag) {
    Str host, rest;
    if (name.len > NAME_BYTES_MAX || str_ends(name, "/") || tag.len == 0 ||
        tag.len > TAG_BYTES_MAX || !str_all(tag, is_name_char) || is_one_of(tag.ptr[0], ".-"))
        return false;
    if (!str_cut(name, "/", &host, &rest) || !is_host(host) || !str_all(host, is_host_char))
        rest = name;
    for (Str part; str_next(&rest, '/', &part);)
        if (!str_is(part, plain_label(arena, str_copy(arena, part), "none")))
            return false;
    return name.len > 0;
}

bool image_name(Arena *arena, const char *typed, const Manifest *manifest, const char **out,
                Err *err) {
    Str name =
            str_trim(str_from(typed ? typed : plain_label(arena, manifest->name, "environment"))),
        before, tag;
    if (str_cut_last(name, ':', &before, &tag) && !str_has(tag, "/"))
        name = before;
    else
        tag = STR("latest");
    *out = str_format(arena, "%.*s:%.*s", STR_ARG(name), STR_ARG(tag));
    if (name_valid(arena, name, tag))
        return true;
    err_set(err, ERR_INPUT, "'%s' cannot be the name of an image", *out);
    return err_hint(err, "use lower-case letters, digits, '.', '-' and '_', as in lab/tf2:1.0");
}

const char *image_full_name(Arena *arena, const char *name) {
    Str host, rest;
    return str_cut(str_from(name), "/", &host, &rest) && is_host(host)
               ? name
               : path_join(arena, "localhost", name);
}

static EnvVariables variables_of_base(Arena *arena, const json_t *settings) {
    const json_t *lines = json_object_get(settings, "Env");
    EnvVariables variables = {0};
    for (size_t i = 0; i < json_array_size(lines); i++) {
        Str name, value;
        str_cut(str_from(json_string_value(json_array_get(lines, i))), "=", &name, &value);
        /* A base's own Python must not steer ours. */
        if (!str_is(name, "PYTHONHOME"))
            env_set(arena, &variables,
                    (EnvVariable){.name = str_copy(arena, name), .value = str_copy(arena, value)});
    }
    return variables;
}

static const char *value_of(const EnvVariables *variables, const char *name,
                            const char *otherwise) {
    for (size_t i = 0; i < variables->len; i++)
        if (text_equal(variables->items[i].name, name))
            return variables->items[i].value;
    return otherwise;
}

/* NVIDIA's container toolkit reads these. From CUDA 11 on, a driver runs all of its major version.
 */
static void add_gpu_variables(Arena *arena, const Manifest *manifest, EnvVariables *variables) {
    const char *cuda = manifest->stack.cuda;
    if (!cuda && !gpu_needs_exist(&manifest->stack.gpu))
        return;
    env_set(arena, variables,
            (EnvVariable){"NVIDIA_VISIBLE_DEVICES",
                          value_of(variables, "NVIDIA_VISIBLE_DEVICES", "all")});
    env_set(arena, variables,
            (EnvVariable){"NVIDIA_DRIVER_CAPABILITIES",
                          value_of(variables, "NVIDIA_DRIVER_CAPABILITIES", "compute,utility")});
    /* Some Kubernetes clusters mount the driver there, and run no ldconfig. */
    env_set(arena, variables,
            (EnvVariable){"LD_LIBRARY_PATH",
                          value_of(variables, "LD_LIBRARY_PATH", "/usr/local/nvidia/lib64")});
    if (cuda)
        env_set(arena, variables,
                (EnvVariable){
                    "NVIDIA_REQUIRE_CUDA",
                    dotted_part(cuda, 0) >= 11
                        ? str_format(arena, "cuda>=%" PRIu64 ".0", (uint64_t)dotted_part(cuda, 0))
                        : str_format(arena, "cuda>=%s", dotted_series(arena, cuda))});
}

static json_t *environment_of(Arena *arena, const json_t *settings, const Manifest *manifest) {
    EnvVariables variables = variables_of_base(arena, settings);
    TextList path = {0};
    json_t *lines = json_array();
    list_add(arena, &path, IMAGE_PREFIX "/bin");
    for (size_t i = 0; i < manifest->path.len; i++)
        list_add(arena, &path, path_join(arena, IMAGE_PREFIX, manifest->path.items[i]));
    list_add_all(arena, &path, &LIST_OF(IMAGE_TOOLS, value_of(&variables, "PATH", USUAL_PATH)));
    env_set(arena, &variables, (EnvVariable){"PATH", list_join(arena, &path, ":")});
    env_set(arena, &variables, (EnvVariable){"LANG", value_of(&variables, "LANG", "C.UTF-8")});
    add_gpu_variables(arena, manifest, &variables);
    for (const Variable *variable = manifest->variables.items;
         variable != VEC_END(&manifest->variables); variable++)
        env_set(arena, &variables,
                (EnvVariable){variable->name, path_join(arena, IMAGE_PREFIX, variable->folder)});
    for (size_t i = 0; i < manifest->env.len; i++)
        env_set(arena, &variables, manifest->env.items[i]);
    for (size_t i = 0; i < variables.len; i++)
        json_push(lines, json_text(str_format(arena, "%s=%s", variables.items[i].name,
                                              variables.items[i].value)));
    return lines;
}

json_t *image_config(Arena *arena, const ImageBase *base, const Manifest *manifest) {
    json_t *config = json_keep(
        arena, base->config ? json_deep_copy(base->config)
                            : json_pack("{ss ss s{s[s]} s{ss s[]} s[]}", "architecture",
                                        image_architecture(target_platform(&manifest->target)),
                                        "os", "linux", "config", "Cmd", "/bin/bash", "rootfs",
                                        "type", "layers", "diff_ids", "history"));
    if (!json_is_object(json_object_get(config, "config")))
        json_put(config, "config", json_object());
    json_t *settings = json_object_get(config, "config");
    json_put_text(config, "created", CREATED);
    json_put(settings, "Env", environment_of(arena, settings, manifest));
    if (!json_is_object(json_object_get(settings, "Labels")))
        json_put(settings, "Labels", json_object());
    json_put_text(json_object_get(settings, "Labels"), "org.opencontainers.image.title",
                  manifest->name);
    json_put_text(json_object_get(settings, "Labels"), "org.opencontainers.image.description",
                  stack_summary(arena, &manifest->stack));
    return config;
}

void image_config_add_layer(json_t *config, const char *name, Digest diff_id) {
    AUTO(arena_free) Arena scratch = {0};
    json_t *history = json_object_get(config, "history");
    json_push(json_object_get(json_object_get(config, "rootfs"), "diff_ids"),
              json_text(str_format(&scratch, "sha256:%s", digest_hex(diff_id).text)));
    if (json_is_array(history)) /* it has an entry for every layer, or there is none */
        json_push(history, json_pack("{ss so}", "created", CREATED, "created_by",
                                     json_text(str_format(&scratch, "gapcrate: %s", name))));
}

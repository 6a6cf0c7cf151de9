#include "builder/input/settings.h"

#include "builder/config/conda_config.h"
#include "builder/config/pip_config.h"
#include "builder/input/conda/conda_spec.h"
#include "builder/input/pip/requirements.h"
#include "core/base/timestamp.h"

typedef enum { SETTING_SWITCH, SETTING_LIST, SETTING_DATE, SETTING_REFUSED } SettingKind;

/* The switches and lists are options of a requirements file too. */
static const struct {
    const char *key;
    SettingKind kind;
} pip_settings[] = {
    {"pre", SETTING_SWITCH},
    {"prefer-binary", SETTING_SWITCH},
    {"require-hashes", SETTING_SWITCH},
    {"no-deps", SETTING_SWITCH},
    {"constraint", SETTING_LIST},
    {"requirement", SETTING_LIST},
    {"only-binary", SETTING_LIST},
    {"no-binary", SETTING_LIST},
    {"uploaded-prior-to", SETTING_DATE},
    {"all-releases", SETTING_REFUSED},
    {"only-final", SETTING_REFUSED},
    {"ignore-requires-python", SETTING_REFUSED},
};

static bool apply_list(const Reading *setting, const char *key, TextList values, Err *err) {
    for (size_t i = 0; i < values.len; i++)
        if (!requirements_take_option(setting, key, values.items[i], err))
            return false;
    return true;
}

static bool apply_date(const Reading *setting, const char *value, Err *err) {
    Policy *policy = &setting->request->policy;
    uint64_t time = 0;
    if (!timestamp_parse(str_from(value), &time)) {
        err_set(err, ERR_INPUT, "'%s' is not a date", value);
        return err_hint(err, "write a date such as 2020-06-01, or remove that setting");
    }
    /* To pip, a date alone means its start. */
    if (!policy->exclude_newer)
        policy->exclude_newer = strchr(value, ':') ? time : time - MIN(time, SECONDS_PER_DAY);
    return true;
}

static bool apply_pip_setting(const Reading *setting, const PipConfig *config, const char *key,
                              SettingKind kind, Err *err) {
    if (kind == SETTING_LIST)
        return apply_list(setting, key, pip_config_list(setting->arena, config, key), err);
    if (kind == SETTING_DATE)
        return apply_date(setting, pip_config_get(config, key), err);
    if (kind == SETTING_REFUSED) {
        err_set(err, ERR_INPUT,
                "it changes which packages pip takes, and gapcrate cannot follow it");
        return err_hint(err, "remove that setting, or set PIP_CONFIG_FILE=/dev/null and unset the "
                             "variable for this run");
    }
    setting->request->no_deps |= text_equal(key, "no-deps");
    return text_equal(key, "no-deps") || requirements_take_option(setting, key, NULL, err);
}

static bool apply_pip(Reading setting, Err *err) {
    Arena *arena = setting.arena;
    PipConfig config;
    if (!pip_config_load(arena, &config, err))
        return false;
    for (size_t i = 0; i < COUNT(pip_settings); i++) {
        const char *key = pip_settings[i].key, *origin = pip_config_origin(arena, &config, key);
        bool is_switch =
            pip_settings[i].kind == SETTING_SWITCH || text_equal(key, "ignore-requires-python");
        if (!origin || (is_switch && !pip_config_is_on(&config, key)))
            continue;
        setting.label = msg_format(arena, "pip's %s", key);
        list_add(arena, &setting.request->statuses, msg_format(arena, "Following %s", origin));
        if (!apply_pip_setting(&setting, &config, key, pip_settings[i].kind, err))
            return err_wrap(err, "%s", origin);
    }
    return true;
}

static bool add_conda_specs(Reading setting, const CondaConfig *config, const char *key,
                            RequestedPackages *into, Err *err) {
    TextList specs = conda_config_list(setting.arena, config, key);
    setting.label = msg_format(setting.arena, "conda's %s", key);
    if (specs.len > 0)
        list_add(setting.arena, &setting.request->statuses,
                 msg_format(setting.arena, "Following %s", setting.label));
    for (size_t i = 0; i < specs.len; i++)
        if (!conda_spec_add(&setting, into, str_from(specs.items[i]), err))
            return reading_fail(&setting, err);
    return true;
}

/* conda adds its default packages to an environment.yml, and not to an explicit list. */
static bool apply_conda(Reading setting, Err *err) {
    Request *request = setting.request;
    CondaConfig config;
    if (!conda_config_load(setting.arena, &config, err))
        return false;
    if (!add_conda_specs(setting, &config, "pinned_packages", &request->conda_constraints, err))
        return false;
    return request->conda_form != CONDA_ENVIRONMENT ||
           add_conda_specs(setting, &config, "create_default_packages", &request->conda, err);
}

bool settings_apply(Arena *arena, Request *request, Err *err) {
    Reading setting = {.arena = arena, .request = request, .requirements = &request->pip};
    if (request->is_managed)
        return true;
    return apply_pip(setting, err) && (request->policy.wheels_only || apply_conda(setting, err));
}

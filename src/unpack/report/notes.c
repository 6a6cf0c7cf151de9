/* What the builder stored for the reader, and the code that runs at installation. */
#include "unpack/report/sections.h"

Gist report_warnings(Markup *html, const ReportFacts *facts) {
    const TextList *warnings = &facts->manifest->warnings, *notes = &facts->manifest->notes;
    const char *none = N_("The build recorded no warnings.");
    if (warnings->len == 0)
        markup_say(html, "p", none);
    for (size_t i = 0; i < warnings->len; i++)
        markup_callout(html, TONE_CARE, warnings->items[i]);
    bool has_heading = false;
    for (size_t i = 0; i < notes->len; i++) {
        if (list_has(warnings, notes->items[i]))
            continue;
        if (!has_heading)
            markup_say(html, "h3", N_("Notes from the build"));
        has_heading = true;
        markup_callout(html, TONE_PLAIN, notes->items[i]);
    }
    if (warnings->len == 0)
        return (Gist){TONE_PLAIN, none};
    return (Gist){TONE_CARE, msg_format(html->arena,
                                        warnings->len == 1 ? N_("The build recorded %zu warning.")
                                                           : N_("The build recorded %zu warnings."),
                                        warnings->len)};
}

static void add_variables(Markup *html, const EnvVariables *env) {
    TextList settings = {0};
    for (const EnvVariable *one = env->items; one != VEC_END(env); one++)
        list_add(html->arena, &settings, str_format(html->arena, "%s=%s", one->name, one->value));
    if (settings.len == 0)
        return;
    markup_say(html, "h3", N_("Environment variables that the builder set"));
    markup_names(html, "ul class=paths", &settings, SIZE_MAX);
}

static Gist add_scripts(Markup *html, const Manifest *manifest) {
    size_t count = manifest->scripts.len;
    if (count == 0)
        return report_nothing(html, N_("No script runs during installation."));
    markup_callout(html, TONE_CARE,
                   N_("These scripts run during installation, with the rights of the user who "
                      "installs. To skip them, install with --no-scripts."));
    markup_open(html, "dl");
    for (size_t i = 0; i < count; i++) {
        const LinkScript *script = &manifest->scripts.items[i];
        markup_put(html, "dt", str_format(html->arena, "%s %s", script->name, script->version));
        markup_put(html, "dd class=code", script->path);
    }
    markup_close(html, "dl");
    return (Gist){TONE_CARE, msg_format(html->arena,
                                        count == 1 ? N_("%zu script runs during installation.")
                                                   : N_("%zu scripts run during installation."),
                                        count)};
}

Gist report_scripts(Markup *html, const ReportFacts *facts) {
    Gist gist = add_scripts(html, facts->manifest);
    markup_say(
        html, "p class=muted",
        N_("Any package can run its own code later, when the environment is activated or used."));
    add_variables(html, &facts->manifest->env);
    return gist;
}

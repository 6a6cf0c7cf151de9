#include "builder/planner/activation.h"

#include "core/base/text.h"
#include "core/base/url.h"
#include "core/base/windows_text.h"

extern const Str embedded_activate_sh, embedded_activate_csh, embedded_activate_fish;
extern const Str embedded_modulefile_tcl;
extern const Str embedded_activate_bat, embedded_deactivate_bat, embedded_Activate_ps1;

static void quote_for_tcl(Buf *out, const char *value) {
    AUTO(buf_free) Buf escaped = {0};
    bool is_ascii = true;
    for (const char *c = value; *c; c++) {
        if (*c & 0x80)
            buf_format(&escaped, "\\u%04x", (unsigned char)*c);
        else
            buf_format(&escaped, "%s%c", is_one_of(*c, "\"\\$[]{}") ? "\\" : "", *c);
        is_ascii &= !(*c & 0x80);
    }
    buf_format(out, is_ascii ? "\"%.*s\"" : "[encoding convertfrom $encoding \"%.*s\"]",
               STR_ARG(buf_str(&escaped)));
}

/* In a script, @PREFIX@ becomes the quoted prefix. The lines between
 * "#@ each" and "#@ end" are repeated for each variable, with VARIABLE and @FOLDER@ filled in,
 * and those after "#@ path" for each further folder of PATH. @TAIL@ is what that folder adds to
 * the prefix on Windows. Those after "#@ env" are for each of the user's variables, with its
 * @VALUE@, and those after "#@ utf8" are there only if some value is not ASCII. */
static void add_script_text(Arena *arena, Template *script, Str text, const Variable *variable,
                            bool is_for_windows) {
    if (variable) {
        AUTO(buf_free) Buf folder = {0};
        quote_for_tcl(&folder, variable->folder);
        text = str_from(str_replace(arena, text, "@TCL_FOLDER@", buf_text(&folder)));
        const char *tail = variable->folder[0] ? str_format(arena, "/%s", variable->folder) : "";
        text = str_from(str_replace(arena, text, "VARIABLE", variable->name));
        text = str_from(str_replace(arena, text, "@TAIL@", windows_path(arena, tail)));
    }
    if (is_for_windows)
        text = str_from(str_replace(arena, text, "\n", "\r\n"));
    for (Str before; text.len > 0;) {
        bool has_hole = str_cut(text, variable ? "@FOLDER@" : "@PREFIX@", &before, &text);
        buf_add(&script->text, before);
        if (has_hole)
            template_hole(arena, script, PART_SHELL_PATH, variable ? variable->folder : "");
    }
}

typedef struct {
    const char *path;
    const Str *text;
    void (*quote)(Buf *out, const char *value);
} ActivationScript;

static void quote_for_fish(Buf *out, const char *value) {
    buf_add_char(out, '\'');
    for (const char *c = value; *c; c++)
        buf_format(out, "%s%c", is_one_of(*c, "'\\") ? "\\" : "", *c);
    buf_add_char(out, '\'');
}

/* csh reads "!" as history even in quotes. */
static void quote_for_csh(Buf *out, const char *value) {
    buf_add_char(out, '\'');
    for (const char *c = value; *c; c++)
        buf_format(out, is_one_of(*c, "'!") ? "'\\%c'" : "%c", *c);
    buf_add_char(out, '\'');
}

static void quote_for_cmd(Buf *out, const char *value) {
    for (const char *c = value; *c; c++)
        buf_format(out, "%s%c", *c == '%' ? "%" : is_one_of(*c, "^&|<>()\"") ? "^" : "", *c);
}

static void quote_for_powershell(Buf *out, const char *value) {
    AUTO(arena_free) Arena scratch = {0};
    buf_add_text(out, url_encode(&scratch, str_from(value), "/:,= "));
}

static bool is_ascii(char c) { return (unsigned char)c < 0x80; }

static bool env_is_ascii(const EnvVariables *env) {
    for (size_t i = 0; i < env->len; i++)
        if (!str_all(str_from(env->items[i].value), is_ascii))
            return false;
    return true;
}

/* The value goes in last, so that no text of the user's is taken for a hole. */
static void add_env_text(Arena *arena, const ActivationScript *own, Template *script, Str text,
                         EnvVariable variable, bool is_for_windows) {
    Str before, after;
    bool has_value = str_cut(str_from(str_replace(arena, text, "VARIABLE", variable.name)),
                             "@VALUE@", &before, &after);
    add_script_text(arena, script, before, NULL, is_for_windows);
    if (has_value)
        own->quote(&script->text, variable.value);
    add_script_text(arena, script, after, NULL, is_for_windows);
}

static PlanEntry activation_script(Arena *arena, const Manifest *manifest,
                                   const ActivationScript *own) {
    Str text = *own->text;
    bool windows = target_system(&manifest->target)->is_windows;
    Template script = {0};
    for (Str before, repeated; text.len > 0;) {
        str_cut(text, "#@ ", &before, &text);
        str_cut(text, "#@ end\n", &repeated, &text);
        add_script_text(arena, &script, before, NULL, windows);
        bool is_path = str_eat(&repeated, "path\n"), is_each = str_eat(&repeated, "each\n");
        for (size_t i = manifest->path.len; is_path && i > 0; i--)
            add_script_text(arena, &script, repeated,
                            &(Variable){"PATH", manifest->path.items[i - 1]}, windows);
        for (size_t i = 0; is_each && i < manifest->variables.len; i++)
            add_script_text(arena, &script, repeated, &manifest->variables.items[i], windows);
        bool is_env = str_eat(&repeated, "env\n");
        for (size_t i = 0; is_env && i < manifest->env.len; i++)
            add_env_text(arena, own, &script, repeated, manifest->env.items[i], windows);
        if (str_eat(&repeated, "utf8\n") && !env_is_ascii(&manifest->env))
            add_script_text(arena, &script, repeated, NULL, windows);
    }
    return template_finish(arena, &script, own->path, false);
}

void activation_plan(Arena *arena, const Manifest *manifest, PackagePlan *plan) {
    static const ActivationScript for_linux[] = {
        {.path = "bin/activate", .text = &embedded_activate_sh, .quote = text_quote_shell},
        {.path = "bin/activate.csh", .text = &embedded_activate_csh, .quote = quote_for_csh},
        {.path = "bin/activate.fish", .text = &embedded_activate_fish, .quote = quote_for_fish}};
    static const ActivationScript for_windows[COUNT(for_linux)] = {
        {.path = "Scripts/activate.bat", .text = &embedded_activate_bat, .quote = quote_for_cmd},
        {.path = "Scripts/deactivate.bat",
         .text = &embedded_deactivate_bat,
         .quote = quote_for_cmd},
        {.path = "Scripts/Activate.ps1",
         .text = &embedded_Activate_ps1,
         .quote = quote_for_powershell}};
    const ActivationScript *own =
        target_system(&manifest->target)->is_windows ? for_windows : for_linux;
    for (size_t i = 0; i < COUNT(for_linux); i++)
        VEC_PUSH(arena, &plan->entries, activation_script(arena, manifest, &own[i]));
    ActivationScript module = {.path = manifest_modulefile(arena, manifest),
                               .text = &embedded_modulefile_tcl,
                               .quote = quote_for_tcl};
    if (own == for_linux)
        VEC_PUSH(arena, &plan->entries, activation_script(arena, manifest, &module));
}

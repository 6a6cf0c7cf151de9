#include "builder/model/package_plan.h"

#include "core/base/dotted.h"
#include "core/base/path.h"

#define LAUNCHER_TIME 946684800

Layout layout_for_python(Arena *arena, const char *python_version, const Platform *platform,
                         bool is_venv) {
    const PythonPaths *paths =
        is_venv ? &platform->system->venv_paths : &platform->system->conda_paths;
    if (!python_version)
        return (Layout){.platform = platform};
    const char *series = dotted_series(arena, python_version);
    bool has_m_abi = dotted_compare(series, "3") > 0 && dotted_compare(series, "3.8") < 0;
    const char *headers = str_replace(arena, str_from(paths->headers), "ABI", has_m_abi ? "m" : "");
    return (Layout){.interpreter = str_replace(arena, str_from(paths->interpreter), "X.Y", series),
                    .python_series = series,
                    .scripts = paths->scripts,
                    .site_packages =
                        str_replace(arena, str_from(paths->site_packages), "X.Y", series),
                    .headers = str_replace(arena, str_from(headers), "X.Y", series),
                    .platform = platform};
}

static void flush_text(Arena *arena, Template *template) {
    if (template->text.len)
        VEC_PUSH(arena, &template->parts,
                 (Part){PART_TEXT, str_copy(arena, buf_str(&template->text))});
    template->text.len = 0;
}

void template_hole(Arena *arena, Template *template, PartKind kind, const char *path) {
    flush_text(arena, template);
    VEC_PUSH(arena, &template->parts, (Part){kind, path});
}

PlanEntry template_finish(Arena *arena, Template *template, const char *path, bool executable) {
    flush_text(arena, template);
    PlanEntry entry = {
        .op = PLAN_TEMPLATE, .path = path, .executable = executable, .parts = template->parts};
    template_free(template);
    return entry;
}

void template_free(Template *template) {
    buf_free(&template->text);
    *template = (Template){0};
}

PlanEntry template_of_text(Arena *arena, const char *path, const char *text) {
    Template template = {0};
    buf_add_text(&template.text, text);
    return template_finish(arena, &template, path, false);
}

static bool is_identifier_char(char c) { return is_alnum(c) || c == '_' || (unsigned char)c > 127; }

/* These go into Python source, so nothing but dotted identifiers may pass. */
static bool is_dotted_identifier(Str text) {
    do {
        Str word = str_take_while(&text, is_identifier_char);
        if (word.len == 0 || is_digit(word.ptr[0]))
            return false;
    } while (str_eat(&text, "."));
    return text.len == 0;
}

static void add_launcher(Arena *arena, const Launcher *launcher, const char *package,
                         const char *path, EntryPoint *out) {
    out->launcher = launcher;
    out->stream = (Stream){.package = package, .member = launcher->member, .size = launcher->size};
    out->program = (PlanEntry){.op = PLAN_FILE,
                               .path = str_format(arena, "%s.exe", path),
                               .executable = true,
                               .size = launcher->size,
                               .time = LAUNCHER_TIME,
                               .blake2b = launcher->blake2b};
}

bool entry_point_plan(Arena *arena, const Layout *layout, const char *package, Str line,
                      LauncherKind kind, EntryPoint *out, Err *err) {
    Str name, reference, module, function, first, ignored;
    str_cut(line, "=", &name, &reference);
    str_cut(str_take_until(&reference, "["), ":", &module, &function);
    name = str_trim(name);
    module = str_trim(module);
    function = str_trim(function);
    if (!is_dotted_identifier(module) || !is_dotted_identifier(function))
        return err_set(err, ERR_INPUT, "the entry point '%.*s' is not 'name = module:function'",
                       STR_ARG(line));
    const char *file = str_copy(arena, name);
    if (str_has(name, "/") || !path_check(file, err))
        return err_set(err, ERR_INTEGRITY, "the entry point '%s' is not a plain file name", file);

    Template script = {0};
    str_cut(function, ".", &first, &ignored);
    const char *path = path_join(arena, layout->scripts, file);
    *out = (EntryPoint){0};
    if (layout->platform->system->is_windows) {
        add_launcher(arena, &layout->launchers[kind], package, path, out);
        path = str_format(arena, "%s-script.py%s", path, kind == LAUNCHER_GUI ? "w" : "");
    } else {
        template_hole(arena, &script, PART_SHEBANG, layout->interpreter);
    }
    buf_format(&script.text,
               "import sys\n\nfrom %.*s import %.*s\n\n"
               "if __name__ == \"__main__\":\n%s    sys.exit(%.*s())\n",
               STR_ARG(module), STR_ARG(first),
               layout->platform->system->is_windows
                   ? "    sys.argv[0] = sys.argv[0].rpartition(\"-script.py\")[0]\n"
                   : "",
               STR_ARG(function));
    out->script = template_finish(arena, &script, path, true);
    return true;
}

#include "builder/config/config_tree.h"
#include "builder/secrets/search.h"
#include "builder/wheelbuild/context.h"
#include "core/base/dotted.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/os/dir.h"
#include "core/os/process.h"

extern const Str embedded_build_driver_py;

/* Later releases dropped what old setup.py files use, such as pkg_resources and use_2to3. */
#define LEGACY_SETUPTOOLS "setuptools<70"
#define SETUPTOOLS_WITH_2TO3 "setuptools<58"
#define LEGACY_BACKEND "setuptools.build_meta:__legacy__"
#define NO_COMPILER "#!/bin/sh\n: >\"$0.called\"\necho 'no compiler, for a first try' >&2\nexit 1\n"

#define NO_COMPILER_BATCH "@echo.>\"%~dpn0.called\"\r\n@exit /b 1\r\n"

typedef struct {
    Arena *arena;
    WheelBuildContext *builder;
    BuildJob *job;
    const HostPython *python;
    const char *folder, *project;
    const char *backend;
    TextList backend_path, requirements;
} BuildRun;

static const char *inside(const BuildRun *run, const char *name) {
    return path_join(run->arena, run->folder, name);
}

static void add_compilers(const BuildRun *run, TextList *variables) {
    Arena *arena = run->arena;
    const char *compilers[][4] = {{"CC", "cc", "LDSHARED", "CFLAGS"},
                                  {"CXX", "c++", "LDCXXSHARED", "CXXFLAGS"}};
    for (size_t i = 0; i < COUNT(compilers); i++) {
        const char *named = os_env(compilers[i][0]);
        const char *program = !run->job->may_compile ? "no-compiler"
                              : named                ? named
                                                     : compilers[i][1];
        list_add(arena, variables, str_format(arena, "%s=%s", compilers[i][0], program));
        /* Python's own flags would write this folder into the result. */
        list_add(arena, variables, str_format(arena, "%s=%s -shared", compilers[i][2], program));
        list_add(
            arena, variables,
            str_format(arena, "%s=-O2 -g0 '-ffile-prefix-map=%s=.'", compilers[i][3], run->folder));
    }
}

/* The user's flags follow ours. Any other variable of theirs replaces ours, but for the compilers
 * of the first try. */
static TextList with_named(const BuildRun *run, TextList *variables) {
    const TextList *named = &run->builder->variables;
    for (size_t i = 0; i < named->len; i++) {
        Str name, value;
        str_cut(str_from(named->items[i]), "=", &name, &value);
        const char *start = str_format(run->arena, "%.*s=", STR_ARG(name));
        size_t at = 0;
        while (at < variables->len && !str_starts(str_from(variables->items[at]), start))
            at++;
        if (at == variables->len)
            list_add(run->arena, variables, named->items[i]);
        else if (str_ends(name, "FLAGS"))
            variables->items[at] = str_format(run->arena, "%s %s", variables->items[at], value.ptr);
        else if (run->job->may_compile || !str_has(str_from(variables->items[at]), "no-compiler"))
            variables->items[at] = named->items[i];
    }
    return *variables;
}

/* DISTUTILS_USE_SDK keeps setuptools from looking for Visual C++. */
static void add_for_windows(const BuildRun *run, TextList *folders, TextList *variables) {
    Arena *arena = run->arena;
    const OperatingSystem *target = run->job->tree->python.platform->system;
    const char *home = inside(run, "home"), *python = path_parent(arena, run->python->executable);
    list_add_all(arena, folders, &LIST_OF(python, path_join(arena, python, "Library/bin")));
    list_add_all(arena, variables,
                 &LIST_OF("PYTHONUTF8=1", "DISTUTILS_USE_SDK=1", str_format(arena, "TEMP=%s", home),
                          str_format(arena, "TMP=%s", home),
                          str_format(arena, "USERPROFILE=%s", home)));
    if (!target->is_windows)
        list_add(arena, variables,
                 str_format(arena, "GAPCRATE_LINUX_CPU=%s", run->job->tree->python.platform->cpu));
}

/* Nothing here differs between runs. */
static TextList variables_for(const BuildRun *run, const char *programs) {
    Arena *arena = run->arena;
    TextList variables = {0};
    list_add_all(arena, &variables,
                 &LIST_OF("LANG=C.UTF-8", "TZ=UTC", "SOURCE_DATE_EPOCH=315619200",
                          "PYTHONHASHSEED=0", "PYTHONDONTWRITEBYTECODE=1", "PYTHONNOUSERSITE=1",
                          "PIP_NO_INDEX=1"));
    TextList folders = {0};
    list_add_all(arena, &folders, &LIST_OF(programs, inside(run, "home")));
    if (os_is_windows())
        add_for_windows(run, &folders, &variables);
    list_add(arena, &folders, os_env("PATH") ? os_env("PATH") : "/usr/bin:/bin");
    list_add(arena, &variables,
             str_format(arena, "PATH=%s",
                        list_join(arena, &folders, build_host()->system->path_separator)));
    list_add(arena, &variables, str_format(arena, "HOME=%s", inside(run, "home")));
    list_add(arena, &variables, str_format(arena, "TMPDIR=%s", inside(run, "home")));
    list_add(arena, &variables, str_format(arena, "GIT_CEILING_DIRECTORIES=%s", run->folder));
    add_compilers(run, &variables);
    return with_named(run, &variables);
}

/* `*answer` is what the driver wrote to its file of results. */
static bool drive(const BuildRun *run, const char *python, TextList arguments, Str *answer,
                  Err *err) {
    Arena *arena = run->arena;
    OsCommand command = {.variables = variables_for(run, path_parent(arena, python))};
    OsOutcome outcome;
    list_add_all(arena, &command.argv,
                 &LIST_OF(python, inside(run, "driver/build.py"), inside(run, "answer")));
    list_add_all(arena, &command.argv, &arguments);
    if (!os_run(arena, &command, &outcome, err))
        return false;
    run->job->log = outcome.output;
    run->job->wanted_compiler =
        os_stat(inside(run, "home/no-compiler.called")).kind != OS_MISSING ||
        str_has(outcome.output, "cl.exe") || str_has(outcome.output, "Microsoft Visual C++");
    if (!outcome.succeeded)
        return err_set(err, ERR_UNFIT, "%s",
                       text_make_utf8(arena, str_head(str_last_line(outcome.output), 200)));
    return os_read_file(arena, inside(run, "answer"), MIB, answer, err);
}

static bool call_backend(const BuildRun *run, const char *action, const BuildEnv **build_env,
                         Str *answer, Err *err) {
    TextList arguments = {0};
    list_add_all(run->arena, &arguments, &LIST_OF(action, run->project, run->folder, run->backend));
    list_add_all(run->arena, &arguments, &run->backend_path);
    return build_env_for(run->builder, run->python, &run->requirements, build_env, err) &&
           drive(
               run,
               path_join(run->arena, (*build_env)->folder, build_host()->system->venv_paths.python),
               arguments, answer, err);
}

static bool read_if_there(const BuildRun *run, const char *name, Str *out, Err *err) {
    const char *path = path_join(run->arena, run->project, name);
    *out = (Str){0};
    return os_stat(path).kind != OS_FILE ||
           os_read_file(run->arena, path, LIMIT_RECIPE_BYTES, out, err);
}

/* PEP 517 and PEP 518. */
static bool read_build_system(BuildRun *run, Err *err) {
    Arena *arena = run->arena;
    const ConfigNode *root = NULL;
    Str settings, script;
    if (!read_if_there(run, "pyproject.toml", &settings, err) ||
        !read_if_there(run, "setup.py", &script, err))
        return false;
    if (!settings.ptr && !script.ptr)
        return err_set(err, ERR_UNFIT, "it has neither a pyproject.toml nor a setup.py");
    if (!config_from_toml(arena, text_decode(arena, settings), &root, err)) {
        err->kind = ERR_UNFIT;
        return err_wrap(err, "its pyproject.toml");
    }
    const ConfigNode *system = config_get(root, "build-system");
    run->backend = config_get_text(system, "build-backend");
    run->backend_path = config_texts(arena, config_get(system, "backend-path"));
    run->requirements = config_texts(arena, config_get(system, "requires"));
    if (!system && !script.ptr && config_find(root, "tool.poetry")) {
        list_add(arena, &run->requirements, "poetry-core");
        run->backend = "poetry.core.masonry.api";
    } else if (!system) {
        bool converts =
            str_has(script, "use_2to3") && dotted_compare(run->python->version, "3.12") < 0;
        list_add(arena, &run->requirements, converts ? SETUPTOOLS_WITH_2TO3 : LEGACY_SETUPTOOLS);
        list_add(arena, &run->requirements, "wheel");
    }
    run->backend = run->backend ? run->backend : LEGACY_BACKEND;
    return true;
}

static bool set_out(BuildRun *run, Err *err) {
    const SourceTree *tree = run->job->tree;
    Str root;
    if (!build_python_for(run->builder, dotted_series(run->arena, tree->python.version),
                          &run->python, err) ||
        !build_folder_new(run->builder, &run->folder, err) ||
        !os_make_dirs(inside(run, "home"), err) || !os_make_dirs(inside(run, "driver"), err) ||
        !os_write_file(inside(run, "driver/build.py"), embedded_build_driver_py, OS_MODE_PLAIN,
                       err) ||
        !os_write_file(inside(run, os_is_windows() ? "home/no-compiler.bat" : "home/no-compiler"),
                       os_is_windows() ? STR(NO_COMPILER_BATCH) : STR(NO_COMPILER),
                       OS_MODE_EXECUTABLE, err))
        return false;
    if (!drive(run, run->python->executable, LIST_OF("unpack", run->job->source, run->folder),
               &root, err))
        return false;
    run->project = path_join(run->arena, inside(run, root.ptr), tree->subdirectory);
    return true;
}

/* Without a module or its metadata, the package would not work. */
static bool check_is_data(const BuildRun *run, const Secret *secret, Err *err) {
    Str path = str_from(secret->path);
    bool is_metadata = str_ends(path, ".dist-info/METADATA");
    if (!is_metadata && !str_ends(path, ".py") && !str_ends(path, ".so"))
        return true;
    err_set(err, ERR_INPUT, "'%s' of %s cannot go into a bundle: %s", secret->path,
            run->job->tree->label, secret_reason(secret->kind));
    return err_hint(
        err, is_metadata
                 ? N_("take the login out of the project's dependencies, and put it in ~/.netrc")
                 : N_("move the secret out of the code, into a file of its own"));
}

/* The wheel tells what would go along, which the folder does not. */
static bool omit_secrets(const BuildRun *run, Err *err) {
    AUTO(buf_free) Buf names = {0};
    Secrets secrets;
    Str answer;
    if (!secrets_in_wheel(run->arena, run->job->wheel, &secrets, err))
        return false;
    for (const Secret *secret = secrets.items; secret != VEC_END(&secrets); secret++) {
        if (!check_is_data(run, secret, err))
            return false;
        console_warn(run->builder->console, "%s is left out of the wheel of %s: %s%s", secret->path,
                     run->job->tree->label, secret_reason(secret->kind),
                     secret->kind == SECRET_SIGNING_KEY
                         ? ""
                         : N_(". To bundle it, name it in a recipe's 'files'"));
        buf_format(&names, "%s\n", secret->path);
    }
    return secrets.len == 0 ||
           (os_write_file(inside(run, "omitted"), buf_str(&names), OS_MODE_PLAIN, err) &&
            drive(run, run->python->executable,
                  LIST_OF("omit", run->job->wheel, inside(run, "omitted")), &answer, err));
}

bool build_job_run(WheelBuildContext *builder, BuildJob *job, Err *err) {
    BuildRun run = {.arena = builder->arena, .builder = builder, .job = job};
    const BuildEnv *build_env = NULL;
    Str answer = STR("");
    if (!set_out(&run, err) || !read_build_system(&run, err))
        return false;
    if (job->tree->tools.len > 0)
        run.requirements = job->tree->tools;
    if (!call_backend(&run, "requires", &build_env, &answer, err))
        return false;
    for (Str line; job->tree->tools.len == 0 && str_next_word(&answer, "\n", &line);)
        list_add_once(run.arena, &run.requirements, str_copy(run.arena, line));
    if (!call_backend(&run, "build", &build_env, &answer, err))
        return false;
    job->tools = build_env->packages;
    job->wheel = inside(&run, path_name(answer.ptr));
    Str log = job->log;
    if (!drive(&run, run.python->executable, LIST_OF("cuda-source", run.project, job->wheel),
               &answer, err))
        return false;
    job->has_cuda_source = answer.len > 0;
    job->log = log;
    return !job->tree->is_private || omit_secrets(&run, err);
}

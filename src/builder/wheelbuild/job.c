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

typedef struct {
    Arena *arena;
    Bench *bench;
    Attempt *attempt;
    const HostPython *python;
    const char *folder, *project;
    const char *backend;
    TextList backend_path, requirements;
} Job;

static const char *inside(const Job *job, const char *name) {
    return path_join(job->arena, job->folder, name);
}

static void add_compilers(const Job *job, TextList *variables) {
    Arena *arena = job->arena;
    const char *compilers[][4] = {{"CC", "cc", "LDSHARED", "CFLAGS"},
                                  {"CXX", "c++", "LDCXXSHARED", "CXXFLAGS"}};
    for (size_t i = 0; i < COUNT(compilers); i++) {
        const char *named = os_env(compilers[i][0]);
        const char *program = !job->attempt->may_compile ? "no-compiler"
                              : named                    ? named
                                                         : compilers[i][1];
        list_add(arena, variables, str_format(arena, "%s=%s", compilers[i][0], program));
        /* Python's own flags would write this folder into the result. */
        list_add(arena, variables, str_format(arena, "%s=%s -shared", compilers[i][2], program));
        list_add(
            arena, variables,
            str_format(arena, "%s=-O2 -g0 '-ffile-prefix-map=%s=.'", compilers[i][3], job->folder));
    }
}

/* None of our own variables, which may hold credentials, and nothing that differs between runs. */
static TextList variables_for(const Job *job, const char *programs) {
    Arena *arena = job->arena;
    TextList variables = {0};
    list_add_all(arena, &variables,
                 &LIST_OF("LANG=C.UTF-8", "TZ=UTC", "SOURCE_DATE_EPOCH=315619200",
                          "PYTHONHASHSEED=0", "PYTHONDONTWRITEBYTECODE=1", "PYTHONNOUSERSITE=1",
                          "PIP_NO_INDEX=1"));
    list_add(arena, &variables,
             str_format(arena, "PATH=%s:%s:%s", programs, inside(job, "home"),
                        os_env("PATH") ? os_env("PATH") : "/usr/bin:/bin"));
    list_add(arena, &variables, str_format(arena, "HOME=%s", inside(job, "home")));
    list_add(arena, &variables, str_format(arena, "TMPDIR=%s", inside(job, "home")));
    list_add(arena, &variables, str_format(arena, "GIT_CEILING_DIRECTORIES=%s", job->folder));
    add_compilers(job, &variables);
    return variables;
}

/* `*answer` is what the driver wrote to its file of results. */
static bool drive(const Job *job, const char *python, TextList arguments, Str *answer, Err *err) {
    Arena *arena = job->arena;
    OsCommand command = {.variables = variables_for(job, path_parent(arena, python))};
    OsOutcome outcome;
    list_add_all(arena, &command.argv,
                 &LIST_OF(python, inside(job, "driver/build.py"), inside(job, "answer")));
    list_add_all(arena, &command.argv, &arguments);
    if (!os_run(arena, &command, &outcome, err))
        return false;
    job->attempt->log = outcome.output;
    job->attempt->wanted_compiler =
        os_stat(inside(job, "home/no-compiler.called")).kind != OS_MISSING;
    if (!outcome.succeeded)
        return err_set(err, ERR_UNFIT, "%s",
                       text_mend(arena, str_head(str_last_line(outcome.output), 200)));
    return os_read_file(arena, inside(job, "answer"), MIB, answer, err);
}

static bool call_backend(const Job *job, const char *action, const Toolbox **toolbox, Str *answer,
                         Err *err) {
    TextList arguments = {0};
    list_add_all(job->arena, &arguments, &LIST_OF(action, job->project, job->folder, job->backend));
    list_add_all(job->arena, &arguments, &job->backend_path);
    return bench_toolbox(job->bench, job->python, &job->requirements, toolbox, err) &&
           drive(job, path_join(job->arena, (*toolbox)->folder, "bin/python"), arguments, answer,
                 err);
}

static bool read_if_there(const Job *job, const char *name, Str *out, Err *err) {
    const char *path = path_join(job->arena, job->project, name);
    *out = (Str){0};
    return os_stat(path).kind != OS_FILE ||
           os_read_file(job->arena, path, LIMIT_RECIPE_BYTES, out, err);
}

/* PEP 517 and PEP 518. */
static bool read_build_system(Job *job, Err *err) {
    Arena *arena = job->arena;
    const DocNode *root = NULL;
    Str settings, script;
    if (!read_if_there(job, "pyproject.toml", &settings, err) ||
        !read_if_there(job, "setup.py", &script, err))
        return false;
    if (!settings.ptr && !script.ptr)
        return err_set(err, ERR_UNFIT, "it has neither a pyproject.toml nor a setup.py");
    if (!doc_from_toml(arena, text_decode(arena, settings), &root, err)) {
        err->kind = ERR_UNFIT;
        return err_wrap(err, "its pyproject.toml");
    }
    const DocNode *system = doc_get(root, "build-system");
    job->backend = doc_get_text(system, "build-backend");
    job->backend_path = doc_texts(arena, doc_get(system, "backend-path"));
    job->requirements = doc_texts(arena, doc_get(system, "requires"));
    if (!system) {
        bool converts =
            str_has(script, "use_2to3") && dotted_compare(job->python->version, "3.12") < 0;
        list_add(arena, &job->requirements, converts ? SETUPTOOLS_WITH_2TO3 : LEGACY_SETUPTOOLS);
        list_add(arena, &job->requirements, "wheel");
    }
    job->backend = job->backend ? job->backend : LEGACY_BACKEND;
    return true;
}

static bool set_out(Job *job, Err *err) {
    const SourceTree *tree = job->attempt->tree;
    Str root;
    if (!bench_python(job->bench, dotted_series(job->arena, tree->python.version), &job->python,
                      err) ||
        !bench_new_path(job->bench, &job->folder, err) || !os_make_dirs(inside(job, "home"), err) ||
        !os_make_dirs(inside(job, "driver"), err) ||
        !os_write_file(inside(job, "driver/build.py"), embedded_build_driver_py, OS_MODE_PLAIN,
                       err) ||
        !os_write_file(inside(job, "home/no-compiler"), STR(NO_COMPILER), OS_MODE_EXECUTABLE, err))
        return false;
    if (!drive(job, job->python->executable, LIST_OF("unpack", job->attempt->source, job->folder),
               &root, err))
        return false;
    job->project = path_join(job->arena, inside(job, root.ptr), tree->subdirectory);
    return true;
}

/* Without a module or its metadata, the package would not work. */
static bool check_is_data(const Job *job, const Secret *secret, Err *err) {
    Str path = str_from(secret->path);
    bool is_metadata = str_ends(path, ".dist-info/METADATA");
    if (!is_metadata && !str_ends(path, ".py") && !str_ends(path, ".so"))
        return true;
    err_set(err, ERR_INPUT, "'%s' of %s cannot go into a bundle: %s", secret->path,
            job->attempt->tree->label, secret_reason(secret->kind));
    return err_hint(err,
                    is_metadata
                        ? "take the login out of the project's dependencies, and put it in ~/.netrc"
                        : "move the secret out of the code, into a file of its own");
}

/* The wheel tells what would go along, which the folder does not. */
static bool omit_secrets(const Job *job, Err *err) {
    AUTO(buf_free) Buf names = {0};
    Secrets secrets;
    Str answer;
    if (!secrets_in_wheel(job->arena, job->attempt->wheel, &secrets, err))
        return false;
    for (const Secret *secret = secrets.items; secret < secrets.items + secrets.len; secret++) {
        if (!check_is_data(job, secret, err))
            return false;
        console_warn(job->bench->console, "%s is left out of the wheel of %s: %s%s", secret->path,
                     job->attempt->tree->label, secret_reason(secret->kind),
                     secret->kind == SECRET_SIGNING_KEY
                         ? ""
                         : ". To take it along, name it in a recipe's 'files'");
        buf_format(&names, "%s\n", secret->path);
    }
    return secrets.len == 0 ||
           (os_write_file(inside(job, "omitted"), buf_str(&names), OS_MODE_PLAIN, err) &&
            drive(job, job->python->executable,
                  LIST_OF("omit", job->attempt->wheel, inside(job, "omitted")), &answer, err));
}

bool attempt_run(Bench *bench, Attempt *attempt, Err *err) {
    Job job = {bench->arena, bench, attempt};
    const Toolbox *toolbox = NULL;
    Str answer = STR("");
    if (!set_out(&job, err) || !read_build_system(&job, err))
        return false;
    if (attempt->tree->tools.len > 0)
        job.requirements = attempt->tree->tools;
    if (!call_backend(&job, "requires", &toolbox, &answer, err))
        return false;
    for (Str line; attempt->tree->tools.len == 0 && str_next_word(&answer, "\n", &line);)
        list_add_once(job.arena, &job.requirements, str_copy(job.arena, line));
    if (!call_backend(&job, "build", &toolbox, &answer, err))
        return false;
    attempt->tools = toolbox->pins;
    attempt->wheel = inside(&job, path_name(answer.ptr));
    return !attempt->tree->is_private || omit_secrets(&job, err);
}

#include "unpack/host/python.h"

#include "core/base/dotted.h"
#include "core/model/target.h"
#include "core/os/child.h"
#include "core/os/process.h"

#define MARK "gapcrate-python "
/* Python 2 can run it too, and so be told apart. */
#define QUESTION                                                                                   \
    "import os, sys\n"                                                                             \
    "base = getattr(sys, 'real_prefix', getattr(sys, 'base_prefix', sys.prefix))\n"                \
    "own = os.path.join(base, 'bin', 'python%d.%d' % sys.version_info[:2])\n"                      \
    "own = os.path.join(base, 'python.exe') if os.name == 'nt' else own\n"                         \
    "path = os.path.realpath(sys.executable if base == sys.prefix else own).replace(os.sep, "      \
    "'/')\n"                                                                                       \
    "kind = getattr(getattr(sys, 'implementation', None), 'name', 'cpython')\n"                    \
    "kind += getattr(sys, 'abiflags', '').replace('m', '') + ('' if sys.maxsize > 2**32 else "     \
    "'32')\n"                                                                                      \
    "os.write(1, ('" MARK "%d.%d.%d %s ' % (sys.version_info[:3] + (kind,))).encode())\n"          \
    "os.write(1, getattr(os, 'fsencode', str)(path + '\\n'))\n"

bool host_python(Arena *arena, const char *program, const char *oldest, HostPython *out, Err *err) {
    OsOutcome outcome;
    Str before, answer, version, kind;
    const char *series = dotted_series(arena, oldest);
    bool ran = os_run(
        arena, &(OsCommand){.argv = LIST_OF(program, "-E", "-s", "-c", QUESTION), .inherits = true},
        &outcome, err);
    if (!ran || !outcome.succeeded || !str_cut(outcome.output, MARK, &before, &answer) ||
        !str_cut(answer, " ", &version, &answer) || !str_cut(answer, " ", &kind, &answer)) {
        if (ran)
            err_set(err, ERR_INPUT, "'%s' does not run as a Python: %.*s", program,
                    STR_ARG(str_head(str_trim(outcome.output), 300)));
        err->kind = ERR_INPUT;
        return err_hint(err, "name the program itself, such as %s",
                        platform_named(os_platform(arena))->system->is_windows
                            ? "C:\\Python\\python.exe"
                            : str_format(arena, "/usr/bin/python%s", series));
    }
    *out = (HostPython){str_copy(arena, str_take_until(&answer, "\r\n")), str_copy(arena, version)};
    if (!str_is(kind, "cpython")) {
        err_set(err, ERR_UNFIT, "the wheels are for an ordinary 64-bit CPython, and '%s' is %.*s",
                program, STR_ARG(kind));
        return err_hint(err, "name another Python, or build the bundle without --wheels-only");
    }
    if (dotted_agree(series, out->version) && dotted_compare(out->version, oldest) >= 0)
        return true;
    err_set(err, ERR_UNFIT, "the wheels are for Python %s%s, and '%s' is %s", oldest,
            dotted_parts(oldest) > 2 ? msg_format(arena, " or a later %s", series) : "", program,
            out->version);
    return err_hint(err, "name another Python, or build the bundle again with --python %s",
                    out->version);
}

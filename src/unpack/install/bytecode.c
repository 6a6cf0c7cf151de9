#include "unpack/install/bytecode.h"

#include "core/base/path.h"
#include "core/os/child.h"
#include "core/os/thread.h"

/* compileall's own -j needs shared memory, which locked-down servers often lack. A venv's standard
 * library is not ours to write in. The bytecode names no prefix, so that two can share it; Python
 * puts the real path in when it imports. */
#define SCRIPT                                                                                     \
    "import sys\n"                                                                                 \
    "sys.path[:] = filter(None, sys.path)  # nothing from the current folder\n"                    \
    "import compileall, os, sysconfig\n"                                                           \
    "own = sys.prefix == getattr(sys, 'base_prefix', sys.prefix)\n"                                \
    "top = sysconfig.get_path('stdlib' if own else 'purelib')\n"                                   \
    "files = sorted(os.path.join(d, n) for d, _, ns in os.walk(top) for n in ns if n[-3:] == "     \
    "'.py')\n"                                                                                     \
    "for file in files[int(sys.argv[1])::int(sys.argv[2])]: \n"                                    \
    "    compileall.compile_file(file, os.path.relpath(os.path.dirname(file), top), quiet=2)\n"

static bool compile_share(void *python, size_t index, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    OsCommand command = {.argv = LIST_OF(python, "-E", "-s", "-W", "ignore", "-c", SCRIPT,
                                         str_format(&scratch, "%zu", index),
                                         str_format(&scratch, "%zu", os_worker_count())),
                         .inherits = true};
    OsOutcome outcome;
    return os_run(&scratch, &command, &outcome, err) &&
           (outcome.succeeded ||
            err_set(err, ERR_OTHER, "its Python failed: %.*s", STR_ARG(str_trim(outcome.output))));
}

bool bytecode_write(const char *prefix, const Manifest *manifest, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    char *python = str_format(&scratch, "%s/%s", prefix, manifest_python(manifest));
    return os_parallel(os_worker_count(), os_worker_count(), compile_share, python, err);
}

/* PEP 405. */
#include "core/base/dotted.h"
#include "core/base/path.h"
#include "core/base/windows_text.h"
#include "core/hash/blake2b.h"
#include "unpack/install/context.h"

#define SETTINGS "pyvenv.cfg"
#define WINDOWS_PYTHON "Scripts/python.exe"
#define WINDOWS_PYTHONW "Scripts/pythonw.exe"

static const char *python_link(Arena *arena, const Manifest *manifest) {
    return str_format(arena, "bin/python%s", dotted_series(arena, manifest->needs.python));
}

TextList venv_files(Arena *arena, const Manifest *manifest) {
    TextList files = {0};
    if (!manifest->needs.python)
        return files;
    list_add(arena, &files, SETTINGS);
    if (target_system(&manifest->target)->is_windows)
        list_add_all(arena, &files, &LIST_OF(WINDOWS_PYTHON, WINDOWS_PYTHONW));
    else
        list_add(arena, &files, python_link(arena, manifest));
    return files;
}

/* On Windows, Python comes with a program for venvs that starts the real one. `w` is "" or "w". */
static bool copy_redirector(const InstallContext *install, const char *home, const char *w,
                            const char *path, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const char *places[] = {
        str_format(&scratch, "%s/Lib/venv/scripts/nt/venv%slauncher.exe", home, w),
        str_format(&scratch, "%s/Lib/venv/scripts/nt/python%s.exe", home, w),
        str_format(&scratch, "%s/venv%slauncher.exe", home, w)};
    Source content;
    Digest hash;
    for (size_t i = 0; i < COUNT(places); i++) {
        if (os_stat(places[i]).kind != OS_FILE)
            continue;
        if (!os_open_source(&scratch, places[i], &content, err) ||
            !blake2b_of_source(content, &hash, err))
            return false;
        receipt_note(install->log, path, hash);
        return os_stage_write(install->stage, path, OS_MODE_EXECUTABLE, content, err);
    }
    err_set(err, ERR_UNFIT, "the Python in '%s' lacks %s, which a venv needs", home, places[1]);
    return err_hint(
        err, "name a complete Python, 3.7.2 or later, or build the bundle without --wheels-only");
}

bool install_venv(const InstallContext *install, const HostPython *python, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    bool windows = target_system(&install->bundle->manifest.target)->is_windows;
    const char *home = path_parent(&scratch, python->executable);
    const char *text = str_format(
        &scratch,
        "home = %s\ninclude-system-site-packages = false\nversion = %s\nexecutable = %s\n", home,
        python->version, python->executable);
    Str settings = str_from(windows ? windows_path(&scratch, text) : text);
    receipt_note(install->log, SETTINGS, blake2b_of(settings));
    if (!os_stage_write(install->stage, SETTINGS, OS_MODE_PLAIN, source_over(&settings), err))
        return false;
    return windows
               ? copy_redirector(install, home, "", WINDOWS_PYTHON, err) &&
                     copy_redirector(install, home, "w", WINDOWS_PYTHONW, err)
               : os_stage_link(install->stage, python_link(&scratch, &install->bundle->manifest),
                               python->executable, err);
}

#include "builder/input/project/tools.h"

bool fail_stale_lock(const Document *lock, const char *command, Err *err, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *why = msg_vformat(lock->reading.arena, format, args);
    va_end(args);
    err_set(err, ERR_INPUT, "%s no longer fits the project: %s", lock->reading.label, why);
    return err_hint(err,
                    "run `%s`. Or, to choose the versions again, name the project's own file "
                    "instead of its folder or lock",
                    command);
}

bool fail_lock_format(const Document *lock, const ConfigNode *version, const char *known,
                      const char *command, Err *err) {
    err_set(err, ERR_INPUT, "its format is %s, and gapcrate reads %s",
            config_text(version) ? version->text : N_("not given"), known);
    err_hint(err, "for a later format, use a newer gapcrate. For an earlier one, run `%s`",
             command);
    return reading_fail_at(&lock->reading, version, err);
}

bool fail_setting(const Reading *reading, const ConfigNode *node, const char *name,
                  const char *command, Err *err) {
    err_set(err, ERR_INPUT, "%s changes which packages are taken, and gapcrate cannot follow it",
            name);
    err_hint(err, "run `%s`, and name the project's folder, so that its lock is used", command);
    return reading_fail_at(reading, node, err);
}

bool project_fail_pdm(const Reading *reading, Err *err) {
    err_set(err, ERR_INPUT, "%s has PDM's lock or sources, which gapcrate does not read",
            reading->label);
    return err_hint(err, "run `pdm export -f pylock -o pylock.toml`, and build that file");
}

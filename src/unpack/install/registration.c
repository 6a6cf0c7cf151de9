#include "unpack/install/registration.h"

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/windows_text.h"
#include "core/hash/blake2b.h"
#include "core/os/access.h"
#include "core/os/dir.h"
#include "core/os/process.h"

#define KERNEL_FILE "kernel.json"

/* As jupyter_core's paths.py has them. NULL if there is none. */
static const char *kernels_folder(Arena *arena, bool for_machine) {
    const char *chosen = for_machine ? NULL : os_env("JUPYTER_DATA_DIR");
    const char *data = os_user_folder(arena, for_machine ? OS_FOLDER_MACHINE_DATA : OS_FOLDER_DATA);
    if (chosen)
        return path_join(arena, os_plain_path(arena, chosen), "kernels");
    return data ? path_join(arena, data, "jupyter/kernels") : NULL;
}

static const char *native(Arena *arena, const char *path) {
    return os_is_windows() ? windows_path(arena, path) : path;
}

/* It records the hash of the rest, so that an edit shows. */
static json_t *seal_of(Arena *arena, const char *prefix, const json_t *spec) {
    json_t *rest = memory_check(json_deep_copy(spec));
    json_object_del(json_object_get(rest, "metadata"), "gapcrate");
    return json_keep(arena,
                     json_pack("{so so}", "prefix", json_text(prefix), "blake2b",
                               json_digest(blake2b_of(json_render(arena, rest, JSON_ONE_LINE)))));
}

typedef enum { KERNEL_ABSENT, KERNEL_FOREIGN, KERNEL_OURS, KERNEL_EDITED } KernelState;

static KernelState kernel_state(const char *folder, const char *prefix) {
    AUTO(arena_free) Arena scratch = {0};
    const char *path = path_join(&scratch, folder, KERNEL_FILE);
    json_t *spec = NULL;
    Str text;
    Err unreadable;
    if (os_lstat(path).kind == OS_MISSING)
        return KERNEL_ABSENT;
    if (!os_read_file(&scratch, path, MIB, &text, &unreadable) ||
        !json_parse(&scratch, text, &spec, &unreadable))
        return KERNEL_FOREIGN;
    const json_t *seal = json_object_get(json_object_get(spec, "metadata"), "gapcrate");
    if (!text_equal(json_get_text(seal, "prefix"), prefix))
        return KERNEL_FOREIGN;
    return json_equal(seal, seal_of(&scratch, prefix, spec)) ? KERNEL_OURS : KERNEL_EDITED;
}

static Str kernel_spec(Arena *arena, const Registration *registration, const char *label) {
    const char *python = native(
        arena, path_join(arena, registration->prefix, manifest_python(registration->manifest)));
    json_t *spec = json_pack(
        "{so so ss s{sb}}", "argv",
        json_text_list(&LIST_OF(python, "-m", "ipykernel_launcher", "-f", "{connection_file}")),
        "display_name", json_text(str_format(arena, "Python (%s)", label)), "language", "python",
        "metadata", "debugger", true);
    json_put(json_object_get(spec, "metadata"), "gapcrate",
             json_incref(seal_of(arena, registration->prefix, spec)));
    return json_render(arena, spec, JSON_INDENTED);
}

bool register_kernel(Arena *arena, const Registration *registration, const char **out, Err *err) {
    const char *kernels = kernels_folder(arena, registration->for_machine),
               *prefix = registration->prefix;
    const char *label = registration->name ? registration->name : path_name(prefix);
    const char *name = plain_label(arena, label, "environment");
    if (!kernels)
        return err_set(err, ERR_INPUT, "there is no place for Jupyter's kernels: HOME is not set");
    *out = path_join(arena, kernels, name);
    /* Jupyter's own kernel has no such file, and is called python3. */
    if (kernel_state(*out, prefix) == KERNEL_FOREIGN ||
        (!registration->name && text_equal(name, "python3"))) {
        if (registration->name) {
            err_set(err, ERR_INPUT, "another kernel is called '%s', in %s", name, *out);
            return err_hint(err, "choose another --name");
        }
        *out = str_format(arena, "%s-%.6s", *out, digest_hex(blake2b_of(str_from(prefix))).text);
        label = prefix;
    }
    if (kernel_state(*out, prefix) == KERNEL_EDITED)
        return true;
    if (registration->for_machine)
        os_create_for_all();
    if (os_make_dirs(*out, err) &&
        os_write_file(path_join(arena, *out, KERNEL_FILE), kernel_spec(arena, registration, label),
                      OS_MODE_PLAIN, err))
        return true;
    return registration->for_machine && err_hint(err, "--machine needs an administrator");
}

static const char *conda_list(Arena *arena) {
    return os_home()
               ? os_absolute_path(arena, path_join(arena, os_home(), ".conda/environments.txt"))
               : NULL;
}

/* All other lines stay byte for byte. */
static bool edit_conda_list(const char *path, const char *prefix, bool is_wanted, bool *is_changed,
                            Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(buf_free) Buf others = {0};
    const char *own = native(&scratch, prefix);
    Str text = STR("");
    bool is_listed = false;
    if (os_stat(path).kind != OS_MISSING &&
        !os_read_file(&scratch, path, LIMIT_RECIPE_BYTES, &text, err))
        return false;
    for (Str line; str_next(&text, '\n', &line);) {
        is_listed |= str_is(str_trim(line), own);
        if (!str_is(str_trim(line), own))
            buf_format(&others, "%.*s\n", STR_ARG(line));
    }
    if (is_wanted)
        buf_format(&others, "%s\n", own);
    *is_changed = is_listed != is_wanted;
    return !*is_changed || (os_make_dirs(path_parent(&scratch, path), err) &&
                            os_write_file(path, buf_str(&others), OS_MODE_PLAIN, err));
}

bool register_with_conda(Arena *arena, const char *prefix, const char **out, Err *err) {
    bool is_changed = false;
    *out = conda_list(arena);
    if (!*out)
        return err_set(err, ERR_INPUT, "there is no place for conda's list: HOME is not set");
    return edit_conda_list(*out, prefix, true, &is_changed, err);
}

static void remove_kernels(Arena *arena, const char *kernels, const char *prefix, Console *console,
                           TextList *changed) {
    TextList names = {0};
    Err absent;
    if (!kernels || !os_list_dir(arena, kernels, &names, &absent))
        return;
    for (size_t i = 0; i < names.len; i++) {
        const char *folder = path_join(arena, kernels, names.items[i]);
        KernelState state = kernel_state(folder, prefix);
        if (state != KERNEL_OURS && state != KERNEL_EDITED)
            continue;
        if (state == KERNEL_OURS)
            os_remove_file(path_join(arena, folder, KERNEL_FILE));
        os_remove_empty_dir(folder);
        if (kernel_state(folder, prefix) == KERNEL_ABSENT)
            list_add(arena, changed, folder);
        else
            console_warn(console, "the Jupyter kernel in %s is kept, since %s", folder,
                         state == KERNEL_EDITED ? N_("you have edited it")
                                                : N_("you may not remove it"));
    }
}

TextList unregister(Arena *arena, const char *prefix, Console *console) {
    const char *list = conda_list(arena);
    TextList changed = {0};
    bool is_changed = false;
    Err err;
    remove_kernels(arena, kernels_folder(arena, false), prefix, console, &changed);
    remove_kernels(arena, kernels_folder(arena, true), prefix, console, &changed);
    if (list && !edit_conda_list(list, prefix, false, &is_changed, &err))
        console_warn(console, "%s", err.text);
    else if (is_changed)
        list_add(arena, &changed, list);
    return changed;
}

#include "builder/capture/capture.h"

#include "core/base/dotted.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/base/text.h"

#include "builder/capture/site.h"
#include "builder/capture/variables.h"
#include "builder/config/channel_list.h"
#include "builder/sources/pypi/requirement.h"
#include "core/model/manifest.h"
#include "core/model/plan.h"
#include "core/os/dir.h"
#include "core/os/process.h"

static bool has(Arena *arena, const char *folder, const char *name) {
    return os_stat(path_join(arena, folder, name)).kind != OS_MISSING;
}

const char *capture_find(Arena *arena, const char *argument) {
    Str known;
    Err no_list;
    if (os_stat(argument).kind ==
        OS_FILE) { /* not resolved, for a venv's Python is a link out of it */
        const char *folder = os_absolute_path(arena, path_parent(arena, argument));
        return has(arena, folder, "conda-meta") ? folder : path_parent(arena, folder);
    }
    if (os_stat(argument).kind == OS_MISSING && os_home() &&
        os_read_file(arena, path_join(arena, os_home(), ".conda/environments.txt"), MIB, &known,
                     &no_list))
        for (Str line; str_next_word(&known, "\r\n", &line);)
            if (text_equal(path_name(str_copy(arena, line)), argument))
                return str_copy(arena, line);
    return os_absolute_path(arena, argument);
}

/* Notes the package's .dist-info and .egg-info. False if pip has removed all of them since. */
static bool claim_projects(Arena *arena, const char *folder, const json_t *files, Map *condas) {
    bool had = false, has_still = false;
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *path = json_string_value(json_array_get(files, i));
        Str site, rest;
        if (!str_cut(str_from(path), "site-packages/", &site, &rest))
            continue;
        Str top = str_take_until(&rest, "/");
        if (!str_ends(top, ".dist-info") && !str_ends(top, ".egg-info"))
            continue;
        map_put(arena, condas, top, condas);
        had = true;
        has_still = has_still || has(arena, folder, path);
    }
    return !had || has_still;
}

static void note_files(Arena *arena, const json_t *files, Capture *capture) {
    for (size_t i = 0; i < json_array_size(files); i++) {
        Str path = str_from(json_string_value(json_array_get(files, i)));
        if (str_ends(path, ".pth"))
            map_put(arena, &capture->condas_files, str_from(path_name(path.ptr)), capture);
        else if (str_starts(path, "etc/conda/"))
            map_put(arena, &capture->condas_files, path, capture);
    }
}

static void add_channel(Arena *arena, const char *name, const char *channel, Capture *capture) {
    if (!channel || str_has(str_from(channel), "pkgs/") || channel_is_anacondas(channel))
        return;
    const char *portable = channel_portable(arena, str_copy(arena, str_from(channel)));
    if (portable)
        list_add_once(arena, &capture->channels, portable);
    else
        list_add(arena, &capture->doubts,
                 msg_format(arena,
                            "%s is from a file, or from a channel that is local or needs a token; "
                            "add that channel under 'channels'",
                            name));
}

static bool read_conda_record(Arena *arena, const char *folder, const char *path, Map *condas,
                              Capture *capture, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Fields fields = {.arena = arena};
    json_t *record = NULL;
    Str text;
    if (!os_read_file(&scratch, path, LIMIT_DOCUMENT_BYTES, &text, err) ||
        !json_parse(&scratch, text, &record, err))
        return err_wrap(err, "%s", path);
    const char *name = field_text(&fields, record, "name"),
               *version = field_text(&fields, record, "version");
    const char *build = field_text(&fields, record, "build");
    if (!fields_check(&fields, err))
        return err_wrap(err, "%s", path);
    note_files(arena, json_object_get(record, "files"), capture);
    if (text_equal(name, "python"))
        capture->python = version;
    if (claim_projects(arena, folder, json_object_get(record, "files"), condas)) {
        list_add(arena, &capture->conda, str_format(arena, "%s=%s=%s", name, version, build));
        add_channel(arena, name, json_get_text(record, "channel"), capture);
        TextList depends = field_text_list(&fields, record, "depends");
        for (size_t i = 0; i < depends.len; i++) {
            Str line = str_from(depends.items[i]);
            list_add_once(arena, &capture->condas_needs,
                          str_copy(arena, str_take_while(&line, is_name_char)));
        }
    } else {
        list_add(arena, &capture->replaced, name);
    }
    return true;
}

static bool read_conda(Arena *arena, const char *folder, Map *condas, Capture *capture, Err *err) {
    const char *meta = path_join(arena, folder, "conda-meta");
    TextList names = {0};
    if (!os_list_dir(arena, meta, &names, err))
        return false;
    for (size_t i = 0; i < names.len; i++)
        if (str_ends(str_from(names.items[i]), ".json") &&
            !read_conda_record(arena, folder, path_join(arena, meta, names.items[i]), condas,
                               capture, err))
            return false;
    return true;
}

static bool read_venv(Arena *arena, const char *folder, Capture *capture, Err *err) {
    Str text;
    if (!os_read_file(arena, path_join(arena, folder, "pyvenv.cfg"), MIB, &text, err))
        return false;
    for (Str rest = text_decode(arena, text), line, key, value; str_next(&rest, '\n', &line);) {
        str_cut(line, "=", &key, &value);
        key = str_trim(key);
        value = str_trim(value);
        Str number, level;
        str_cut(value, ".final", &number, &level); /* as virtualenv writes it */
        if ((str_is(key, "version") || str_is(key, "version_info")) &&
            dotted_valid(str_copy(arena, number)))
            capture->python = str_copy(arena, number);
        if (str_is(key, "include-system-site-packages") && str_is_any_case(value, "true"))
            list_add(arena, &capture->lost,
                     N_("the venv also sees its base Python's packages, which are not listed"));
    }
    if (capture->python)
        list_add(arena, &capture->conda, str_format(arena, "python=%s", capture->python));
    return true;
}

/* No wheel may overwrite a conda package, so where conda will bring one anyway, it is asked for
 * pip's version. */
static void hand_back_to_conda(Arena *arena, Capture *capture) {
    TextList kept = {0};
    for (size_t i = 0; i < capture->pip.len; i++) {
        Str project, version;
        const char *name = NULL;
        str_cut(str_from(capture->pip.items[i]), "==", &project, &version);
        for (size_t k = 0; k < capture->replaced.len; k++)
            if (str_is(project, project_name(arena, str_from(capture->replaced.items[k]))))
                name = capture->replaced.items[k];
        if (!name || !list_has(&capture->condas_needs, name)) {
            list_add(arena, &kept, capture->pip.items[i]);
            continue;
        }
        list_add(arena, &capture->conda, str_format(arena, "%s=%s", name, version.ptr));
        list_add(arena, &capture->doubts,
                 msg_format(arena,
                            "pip installed %s %s over conda's package, which other conda packages "
                            "need, so the recipe asks for conda's nearest version",
                            name, version.ptr));
    }
    capture->pip = kept;
}

/* No package manager knows of these. */
static void note_bundled_files(Arena *arena, const char *folder, Capture *capture) {
    Str text;
    Manifest manifest;
    Err not_ours;
    if (!os_read_file(arena, path_join(arena, folder, RECEIPT_FOLDER "/" MANIFEST_NAME),
                      LIMIT_DOCUMENT_BYTES, &text, &not_ours) ||
        !manifest_parse(arena, text, &manifest, &not_ours))
        return;
    for (size_t i = 0; i < manifest.members.len; i++) {
        Str path = str_from(manifest.members.items[i].path);
        if (str_starts(path, "installers/") || str_starts(path, "files/"))
            list_add(arena, &capture->lost,
                     msg_format(arena, "%s, which came with the bundle; name it under 'files'",
                                path_name(path.ptr)));
    }
}

bool capture_read(Arena *arena, const char *folder, Capture *out, Err *err) {
    Map condas = {0};
    TextList seen = {0};
    bool is_conda = has(arena, folder, "conda-meta");
    *out = (Capture){.is_windows = has(arena, folder, "Lib/site-packages")};
    if (!is_conda && !has(arena, folder, "pyvenv.cfg")) {
        err_set(err, ERR_INPUT, "'%s' is neither a venv nor a conda environment", folder);
        return err_hint(err, "name the folder that has pyvenv.cfg or conda-meta; for another "
                             "Python, save `pip freeze` to a file and build that");
    }
    if (!(is_conda ? read_conda(arena, folder, &condas, out, err)
                   : read_venv(arena, folder, out, err)))
        return false;
    const char *series = out->python ? dotted_series(arena, out->python) : "";
    const char *free_threaded = str_format(arena, "lib/python%st/site-packages", series);
    if (!is_conda && has(arena, folder, free_threaded))
        list_add(arena, &out->lost,
                 N_("the venv's Python is free-threaded, and the recipe names an ordinary one"));
    const char *sites[] = {"Lib/site-packages", free_threaded,
                           str_format(arena, "lib/python%s/site-packages", series),
                           str_format(arena, "lib64/python%s/site-packages", series)};
    for (size_t i = 0; i < COUNT(sites); i++) {
        const char *site = os_absolute_path(arena, path_join(arena, folder, sites[i]));
        if (os_stat(site).kind == OS_DIRECTORY && !list_has(&seen, site) &&
            !site_read(arena, site, &condas, out, err))
            return false;
        list_add(arena, &seen, site);
    }
    hand_back_to_conda(arena, out);
    note_bundled_files(arena, folder, out);
    list_sort(&out->pip);
    return variables_read(arena, folder, out, err);
}

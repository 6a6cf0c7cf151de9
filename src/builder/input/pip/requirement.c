#include "builder/input/common/spec.h"
#include "builder/input/pip/requirements.h"
#include "core/base/buf.h"
#include "core/base/path.h"
#include "core/base/url.h"
#include "core/os/dir.h"

/* A requirement that names a place to take its project from. */
typedef struct {
    const char *name, *version; /* each may be NULL */
    Str extras, marker;
    const char *address;
} Direct;

static bool is_archive(Str name) {
    static const char *const endings[] = {".whl", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".zip"};
    for (size_t i = 0; i < COUNT(endings); i++)
        if (str_ends(name, endings[i]))
            return true;
    return false;
}

static Str take_extras(Str *rest) {
    Str extras = str_starts(*rest, "[") ? str_head(*rest, str_find(*rest, STR("]")) + 1) : STR("");
    *rest = str_trim_start(str_skip(*rest, extras.len));
    return extras;
}

bool requirement_is_bare_address(Str text) {
    Str start = str_take_until(&text, "<>=@;[");
    return str_has(start, "/") || str_has(start, "\\") || str_starts(start, ".") ||
           str_starts(start, "git+") || str_starts(start, "file:") || is_archive(str_trim(start));
}

/* Names are spelt in any case, but a marker's values mean what they say. */
static const char *folded(Arena *arena, Str text) {
    char *copy = str_copy(arena, str_trim(str_from(spec_to_ascii(arena, text))));
    char quote = 0;
    for (char *c = copy; *c; c++) {
        if (is_one_of(*c, "'\"") && (!quote || *c == quote))
            quote = (char)(quote ? 0 : *c);
        *c = (char)(quote ? *c : to_lower(*c));
    }
    return copy;
}

static bool split_direct(Arena *arena, Str text, Direct *out) {
    Str rest = text, address, before, after;
    if (!requirement_is_bare_address(text)) {
        out->name = str_copy(arena, str_take_while(&rest, is_name_char));
        rest = str_trim_start(rest);
        out->extras = take_extras(&rest);
        if (!str_eat(&rest, "@"))
            return false;
    }
    /* A semicolon may be part of a URL, unless it has a space beside it. */
    const char *separator = !str_has(rest, "://") ? ";" : str_has(rest, " ;") ? " ;" : "; ";
    str_cut(rest, separator, &address, &out->marker);
    address = str_trim(address);
    if (str_eat(&address, "\""))
        str_eat_end(&address, "\"");
    if (str_ends(address, "]") && !str_has(address, "#") &&
        str_cut_last(address, '[', &before, &after)) {
        out->extras = str_skip(address, before.len);
        address = before;
    }
    out->address = str_replace(arena, address, "\\", "/");
    Str egg = str_from(url_fragment_value(arena, out->address, "egg"));
    if (!out->name && egg.len > 0) {
        out->name = str_copy(arena, str_take_until(&egg, "[="));
        out->extras = take_extras(&egg);
    }
    return true;
}

/* A wheel's file name tells its project and version, which the catalog needs before it is fetched.
 */
static void read_wheel_name(Arena *arena, Direct *direct) {
    Str file = str_from(url_file_name(arena, direct->address)), name, version;
    if (!str_ends(file, ".whl") || !str_next(&file, '-', &name) || !str_next(&file, '-', &version))
        return;
    direct->name = direct->name ? direct->name : str_copy(arena, name);
    direct->version = str_replace(arena, version, "_", "-");
}

/* conda's builders work in folders such as /croot/numpy_1700000000000/work. */
static bool is_builders_folder(Str path) {
    bool stamped = false;
    for (Str rest = path, part, name, stamp; str_next(&rest, '/', &part);) {
        if (stamped && str_is(part, "work"))
            return true;
        stamped =
            str_cut_last(part, '_', &name, &stamp) && stamp.len >= 10 && str_all(stamp, is_digit);
    }
    return str_has(path, "/conda-bld/") || str_has(path, "/feedstock_root/") ||
           str_has(path, "/croot/") || str_has(path, "/abs_") || str_has(path, "/rattler-build_");
}

static bool is_project_there(Arena *arena, const char *path) {
    return os_stat(path).kind == OS_FILE ||
           os_stat(path_join(arena, path, "pyproject.toml")).kind == OS_FILE ||
           os_stat(path_join(arena, path, "setup.py")).kind == OS_FILE;
}

const char *requirement_local_path(Arena *arena, const char *address) {
    Str rest = str_from(address);
    if (!url_is_file(address))
        return address;
    rest = str_skip(rest, strlen("file:"));
    if (!str_eat(&rest, "//localhost"))
        str_eat(&rest, "//");
    return url_to_path(arena, str_take_until(&rest, "#"));
}

/* pip looks from the current folder, and people mean the file's own, so both are tried. */
static bool find_path(const Reading *reading, const char *path, const char **out, Err *err) {
    Arena *arena = reading->arena;
    const char *beside = os_absolute_path(arena, reading_path(reading, path));
    const char *here = os_absolute_path(arena, path);
    bool is_beside = is_project_there(arena, beside), is_here = is_project_there(arena, here);
    *out = is_beside ? beside : here;
    if (is_beside && is_here && !text_equal(beside, here)) {
        err_set(err, ERR_INPUT, "'%s' could mean '%s' or '%s'", path, beside, here);
        return err_hint(err, "run gapcrate from the file's folder, or write the whole path");
    }
    if (is_beside || is_here)
        return true;
    err_set(err, ERR_INPUT, "there is no wheel, source archive or Python project at '%s'", path);
    return err_hint(err, "correct the path, or name the package and its version instead");
}

bool requirement_check_address(Arena *arena, const char **address, Err *err) {
    static const char *const known[] = {"http",    "https",   "git+https", "git+http",
                                        "git+ssh", "git+git", "git+file"};
    Str scheme, rest, host, path;
    if (!str_cut(str_from(*address), "://", &scheme, &rest) && str_eat(&scheme, "git+") &&
        str_cut(scheme, ":", &host, &path)) { /* as old pip froze it: git+git@host:path */
        *address = str_format(arena, "git+ssh://%.*s/%.*s", STR_ARG(host), STR_ARG(path));
        return true;
    }
    for (size_t i = 0; i < COUNT(known); i++) {
        if (str_is_any_case(scheme, known[i])) {
            *address = str_format(arena, "%s://%.*s", known[i], STR_ARG(rest));
            return url_check_names_file(*address, err);
        }
    }
    scheme = str_take_until(&scheme, ":@");
    err_set(err, ERR_INPUT, "'%.*s' is not an http, https, file or git address", STR_ARG(scheme));
    return err_hint(err, "check the project out yourself, and name its folder");
}

static bool locate(const Reading *reading, Direct *direct, Err *err) {
    Arena *arena = reading->arena;
    Str address = str_from(direct->address);
    if (!url_is_file(direct->address) && (str_has(address, "://") || str_starts(address, "git+")))
        return requirement_check_address(arena, &direct->address, err);
    const char *path = requirement_local_path(arena, direct->address);
    if (!direct->name || is_project_there(arena, path) || !is_builders_folder(str_from(path)))
        return find_path(reading, path, &direct->address, err);
    direct->address = NULL;
    if (!direct->version)
        reading_warn(reading,
                     "`pip freeze` in conda lost the version of %s, so any version may be used; "
                     "`pip list --format=freeze` and `gapcrate capture` keep it",
                     direct->name);
    return true;
}

static bool add_direct(const Reading *reading, Direct *direct, RequestedPackage requested,
                       Err *err) {
    AUTO(buf_free) Buf text = {0};
    Arena *arena = reading->arena;
    const char *sha256 = url_fragment_value(arena, direct->address, "sha256");
    read_wheel_name(arena, direct);
    if (!locate(reading, direct, err))
        return false;
    buf_format(&text, "%s%.*s", direct->name ? direct->name : "", STR_ARG(direct->extras));
    if (direct->version)
        buf_format(&text, "==%s", direct->version);
    if (direct->marker.len > 0)
        buf_format(&text, ";%.*s", STR_ARG(direct->marker));
    if (sha256 && direct->address &&
        (requested.hashes.len == 0 || path_is_absolute(direct->address)))
        list_add(arena, &requested.hashes, str_lower(arena, str_from(sha256)));
    requested.text = folded(arena, buf_str(&text));
    requested.address = direct->address;
    return reading_add(reading, reading->requirements, requested, err);
}

bool requirement_add(const Reading *reading, Str text, const TextList *hashes, Err *err) {
    Arena *arena = reading->arena;
    Direct direct = {0};
    RequestedPackage requested = {.text = folded(arena, text), .hashes = *hashes};
    if (split_direct(arena, text, &direct))
        return add_direct(reading, &direct, requested, err);
    if (str_has(text, "://")) { /* not shown, for it may hold a password */
        err_set(err, ERR_INPUT, "this line has an address, but is not a requirement");
        return err_hint(err,
                        "write 'name @ address', or '--index-url address' on a line of its own");
    }
    const char *tight = str_replace(arena, str_from(requested.text), " ", "");
    if (text_equal(str_replace(arena, str_from(tight), "_", "-"), "pkg-resources==0.0.0")) {
        reading_warn(reading,
                     "left out pkg-resources 0.0.0, which only Debian's and Ubuntu's pip lists");
        return true;
    }
    return reading_add(reading, reading->requirements, requested, err);
}

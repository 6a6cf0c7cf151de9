#include "builder/sources/pypi/wheel.h"

#include "builder/cache/sha256.h"
#include "builder/sources/pypi/metadata.h"
#include "builder/sources/pypi/version.h"
#include "core/base/dotted.h"
#include "core/base/map.h"
#include "core/base/path.h"
#include "core/base/text.h"

#include <inttypes.h>

#define INSTALLER_TEXT "gapcrate\n"

typedef struct {
    Stream stream;
    Scanned file;
} WheelFile;

typedef struct {
    Arena *arena;
    const LockedPackage *package;
    const Layout *layout;
    BinaryBuffer *binary_buffer;
    PackagePlan *plan;
    const char *dist_info;
    VEC(WheelFile) items;
    Map item_by_name, taken_paths;
    Template record;
} WheelPlanner;

static void planner_free(WheelPlanner *planner) { template_free(&planner->record); }

static bool is_header_file(const WheelPlanner *planner, Str name) {
    return str_eat(&name, planner->dist_info) &&
           (str_is(name, "/METADATA") || str_is(name, "/WHEEL") || str_is(name, "/RECORD") ||
            str_is(name, "/entry_points.txt"));
}

/* Python's zipfile reads a name that is not UTF-8 in the zip format's own code page, 437. */
static Str name_as_pip_reads(Arena *arena, Str name) {
    static const char upper_half[] =
        "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐"
        "└┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u00a0";
    AUTO(buf_free) Buf decoded = {0};
    if (utf8_valid(name))
        return name;
    for (size_t i = 0; i < name.len; i++) {
        uint32_t byte = (unsigned char)name.ptr[i], code = byte;
        Str rest = str_from(upper_half);
        for (uint32_t passed = 0x80; passed <= byte; passed++)
            utf8_next(&rest, &code);
        utf8_add(&decoded, code);
    }
    return str_from(str_copy(arena, buf_str(&decoded)));
}

static bool scan_entries(WheelPlanner *planner, Source wheel, const ZipEntries *entries, Err *err) {
    Arena *arena = planner->arena;
    const char *member = package_member(arena, planner->package);
    for (size_t i = 0; i < entries->len; i++) {
        const ZipEntry *entry = &entries->items[i];
        Str name = str_from(entry->name);
        WheelFile item = {.stream = {.package = planner->package->name, .member = member}};
        if (str_ends(name, "/") || str_ends(name, "\\"))
            continue;
        if (!zip_scan(arena, wheel, entry, is_header_file(planner, name), planner->binary_buffer,
                      &item.stream, &item.file, err))
            return false;
        /* Some tools on Windows write its backslashes between the folders. */
        name = str_from(str_replace(arena, name_as_pip_reads(arena, name), "\\", "/"));
        item.file.path = path_tidy(arena, name);
        if (!path_check(item.file.path, err))
            return false;
        VEC_PUSH(arena, &planner->items, item);
    }
    for (size_t i = 0; i < planner->items.len; i++) {
        WheelFile *item = &planner->items.items[i];
        const WheelFile *twin = map_get(&planner->item_by_name, str_from(item->file.path));
        if (twin && !digest_equal(twin->file.sha256, item->file.sha256))
            return err_set(err, ERR_INTEGRITY, "it holds two different '%s'", item->file.path);
        map_put(arena, &planner->item_by_name, str_from(item->file.path), item);
    }
    return true;
}

static Str header_file(const WheelPlanner *planner, const char *name) {
    const char *path = path_join(planner->arena, planner->dist_info, name);
    const WheelFile *item = map_get(&planner->item_by_name, str_from(path));
    return item ? item->file.content : STR("");
}

static bool check_headers(const WheelPlanner *planner, Err *err) {
    Arena *arena = planner->arena;
    const char *format = metadata_value(arena, header_file(planner, "WHEEL"), "Wheel-Version");
    const char *inside = metadata_value(arena, header_file(planner, "METADATA"), "Version");
    const char *core = metadata_value(arena, header_file(planner, "METADATA"), "Metadata-Version");
    Version named, declared;
    if (dotted_part(core, 0) > 2)
        return err_set(err, ERR_INTEGRITY,
                       "its Metadata-Version is %s, and only 1.x and 2.x are known", core);
    if (dotted_part(format, 0) != 1)
        return err_set(err, ERR_INTEGRITY, "its Wheel-Version is %s, and only 1.x can be installed",
                       format ? format : N_("not given"));
    if (dotted_part(format, 1) > 0)
        list_add(arena, &planner->plan->warnings,
                 msg_format(arena, "its Wheel-Version is %s, and it is installed as 1.0", format));
    if (!version_parse(str_from(planner->package->version), &named) ||
        !version_parse(str_from(inside), &declared) || version_compare(&named, &declared) == 0)
        return true;
    const char *difference = msg_format(arena, "its name says version %s, but its METADATA says %s",
                                        planner->package->version, inside);
    named.local = declared.local = STR("");
    if (version_compare(&named, &declared) != 0)
        return err_set(err, ERR_INTEGRITY, "%s", difference);
    list_add(arena, &planner->plan->warnings, difference);
    return true;
}

/* Popular wheels get their RECORD wrong, and pip does not look. Ours is written afresh. */
static void check_record(const WheelPlanner *planner) {
    Arena *arena = planner->arena;
    TextList wrong = {0};
    for (Str rest = header_file(planner, "RECORD"), line, path, hash, size;
         str_next(&rest, '\n', &line);) {
        if (!str_cut_last(line, ',', &line, &size) || !str_cut_last(line, ',', &path, &hash) ||
            !str_eat(&hash, "sha256=") || str_starts(path, "\""))
            continue;
        const WheelFile *item = map_get(&planner->item_by_name, path);
        str_eat_end(&hash, "=");
        if (!item || !str_is(hash, digest_base64(item->file.sha256).text))
            list_add(arena, &wrong, str_copy(arena, path));
    }
    if (wrong.len > 0)
        list_add(
            arena, &planner->plan->warnings,
            msg_format(arena, "its RECORD is wrong about '%s'%s; the installed RECORD is corrected",
                       wrong.items[0],
                       wrong.len > 1 ? msg_format(arena, " and %zu more", wrong.len - 1) : ""));
}

static void start_record_row(WheelPlanner *planner, const char *path) {
    const char *shown = path_relative(planner->arena, planner->layout->site_packages, path);
    if (strpbrk(shown, ",\"")) /* RFC 4180 */
        buf_format(&planner->record.text, "\"%s\",",
                   str_replace(planner->arena, str_from(shown), "\"", "\"\""));
    else
        buf_format(&planner->record.text, "%s,", shown);
}

/* Adds the entry and its RECORD row, unless the path is taken. `stream` is NULL for a template. */
static void add_entry(WheelPlanner *planner, const Stream *stream, PlanEntry entry, Digest sha256) {
    Arena *arena = planner->arena;
    Template *record = &planner->record;
    if (map_get(&planner->taken_paths, str_from(entry.path)))
        return;
    map_put(arena, &planner->taken_paths, str_from(entry.path), planner);
    if (stream)
        VEC_PUSH(arena, &planner->plan->entries, (PlanEntry){.op = PLAN_STREAM, .stream = *stream});
    VEC_PUSH(arena, &planner->plan->entries, entry);
    start_record_row(planner, entry.path);
    buf_add_text(&record->text, "sha256=");
    if (plan_depends_on_prefix(&entry)) {
        template_hole(arena, record, PART_SHA256_BASE64, entry.path);
        buf_add_char(&record->text, ',');
        template_hole(arena, record, PART_SIZE, entry.path);
        buf_add_char(&record->text, '\n');
    } else {
        buf_format(&record->text, "%s,%" PRIu64 "\n", digest_base64(sha256).text, entry.size);
    }
}

/* pip's wheel has a script "pip3.10" for the Python that made it, and pip renames that. */
static Str with_own_series(const WheelPlanner *planner, Str line) {
    Str rest = line;
    if (!text_equal(planner->package->name, "pip") || !str_eat(&rest, "pip3.") ||
        str_take_while(&rest, is_digit).len == 0)
        return line;
    return str_from(
        str_format(planner->arena, "pip%s%.*s", planner->layout->python_series, STR_ARG(rest)));
}

static bool add_entry_points(WheelPlanner *planner, Err *err) {
    bool in_scripts = false, is_gui = false;
    for (Str rest = header_file(planner, "entry_points.txt"), line; str_next(&rest, '\n', &line);) {
        EntryPoint point;
        line = str_trim(line);
        if (str_starts(line, "[")) {
            is_gui = str_is(line, "[gui_scripts]");
            in_scripts = is_gui || str_is(line, "[console_scripts]");
        } else if (in_scripts && line.len > 0 && !is_one_of(line.ptr[0], "#;")) {
            if (!entry_point_plan(planner->arena, planner->layout, planner->package->name,
                                  with_own_series(planner, line),
                                  is_gui ? LAUNCHER_GUI : LAUNCHER_CONSOLE, &point, err))
                return false;
            add_entry(planner, NULL, point.script, (Digest){{0}});
            if (point.launcher)
                add_entry(planner, &point.stream, point.program, point.launcher->sha256);
        }
    }
    return true;
}

static bool place(const WheelPlanner *planner, const Scanned *file, PlanEntry *out, Err *err) {
    Arena *arena = planner->arena;
    const Layout *layout = planner->layout;
    Str top, rest, scheme;
    *out = scanned_entry(file, path_join(arena, layout->site_packages, file->path));
    if (!str_cut(str_from(file->path), "/", &top, &rest) || !str_ends(top, ".data"))
        return true;
    bool in_folder = str_cut(rest, "/", &scheme, &rest);
    const char *folder =
        str_is(scheme, "purelib") || str_is(scheme, "platlib") ? layout->site_packages
        : str_is(scheme, "scripts")                            ? layout->scripts
        : str_is(scheme, "headers") ? path_join(arena, layout->headers, planner->package->name)
        : str_is(scheme, "data")    ? ""
                                    : NULL;
    if (!in_folder || !folder)
        return err_set(err, ERR_INTEGRITY, "'%s' is in none of a wheel's five data folders",
                       file->path);
    out->path = path_join(arena, folder, str_copy(arena, rest));
    if (str_is(scheme, "scripts")) {
        out->executable = true;
        if (str_starts(str_from(file->start), "#!python"))
            out->patch =
                (Patch){.kind = PATCH_SHEBANG,
                        .interpreter =
                            str_starts(str_from(file->start), "#!pythonw")
                                ? str_replace(arena, str_from(layout->interpreter), ".exe", "w.exe")
                                : layout->interpreter};
    }
    return true;
}

bool wheel_plan(Arena *arena, const LockedPackage *package, Source wheel, const Layout *layout,
                BinaryBuffer *binary_buffer, PackagePlan *out, Err *err) {
    AUTO(planner_free)
    WheelPlanner planner = {.arena = arena,
                            .package = package,
                            .layout = layout,
                            .binary_buffer = binary_buffer,
                            .plan = out};
    ZipEntries entries;
    *out = (PackagePlan){.uses_python = true};
    if (!layout->interpreter)
        return err_set(err, ERR_INPUT, "a wheel needs Python, and the lock has none");
    if (!zip_list(arena, wheel, &entries, err) ||
        !wheel_find_dist_info(arena, &entries, package->name, &planner.dist_info, err) ||
        !scan_entries(&planner, wheel, &entries, err) || !check_headers(&planner, err))
        return false;
    out->metadata = header_file(&planner, "METADATA");
    check_record(&planner);

    /* What we generate comes first, and so replaces any file of the wheel at the same path. */
    const char *folder = path_join(arena, layout->site_packages, planner.dist_info);
    const char *record = path_join(arena, folder, "RECORD");
    map_put(arena, &planner.taken_paths, str_from(record), &planner);
    add_entry(&planner, NULL,
              template_of_text(arena, path_join(arena, folder, "INSTALLER"), INSTALLER_TEXT),
              (Digest){{0}});
    if (!add_entry_points(&planner, err))
        return false;
    for (size_t i = 0; i < planner.items.len; i++) {
        const WheelFile *item = &planner.items.items[i];
        PlanEntry entry;
        if (!place(&planner, &item->file, &entry, err))
            return false;
        add_entry(&planner, &item->stream, entry, item->file.sha256);
    }
    start_record_row(&planner, record);
    buf_add_text(&planner.record.text, ",\n");
    VEC_PUSH(arena, &out->entries, template_finish(arena, &planner.record, record, false));
    return true;
}

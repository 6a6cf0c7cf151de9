#include "builder/sources/conda/lock_entry.h"

#include "builder/cache/named_hash.h"
#include "builder/sources/conda/matchspec.h"
#include "core/base/dotted.h"
#include "core/os/file.h"

/* The fields that describe the package. Others, such as a mirror's "url", stay out of a lock. */
static const char *const kept_fields[] = {
    "name",    "version",        "build",      "build_number", "subdir",
    "noarch",  "depends",        "constrains", "features",     "track_features",
    "license", "license_family", "timestamp",  "md5",          "python_site_packages_path",
};

static const char *glibc_floor(Arena *arena, const TextList *lines, const char *floor) {
    for (size_t i = 0; i < lines->len; i++) {
        Str before, rest = str_from(lines->items[i]);
        if (!str_starts(rest, "__glibc") || !str_cut(rest, ">=", &before, &rest))
            continue;
        rest = str_trim_start(rest);
        Str number = str_take_while(&rest, is_digit_or_dot);
        str_eat_end(&number, ".");
        const char *version = str_copy(arena, number);
        floor = dotted_valid(version) ? dotted_later(floor, dotted_series(arena, version)) : floor;
    }
    return floor;
}

const char *record_glibc(Arena *arena, const Record *record) {
    return glibc_floor(arena, &record->constrains, glibc_floor(arena, &record->depends, NULL));
}

static Record needs_of(Arena *arena, const json_t *json) {
    Fields fields = {.arena = arena};
    return (Record){.depends = field_text_list(&fields, json, "depends"),
                    .constrains = field_text_list(&fields, json, "constrains")};
}

void conda_describe_package(Arena *arena, const json_t *json, LockedPackage *package) {
    Record needs = needs_of(arena, json);
    package->license = json_get_text(json, "license");
    package->glibc = record_glibc(arena, &needs);
    package->record = json_keep(arena, json_object());
    for (size_t i = 0; i < COUNT(kept_fields); i++) {
        json_t *value = json_object_get(json, kept_fields[i]);
        if (value && !json_is_null(value))
            json_put(package->record, kept_fields[i], json_incref(value));
    }
}

static bool check_md5(const Download *download, const char *md5, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Source content;
    return (os_open_source(&scratch, download->path, &content, err) &&
            hash_check_named("md5", content, md5, err)) ||
           err_wrap(err, "%s", download->name);
}

static bool measure(Arena *arena, const BuilderContext *context, const json_t *json,
                    LockedPackage *package, Err *err) {
    Download download = {.name = package->file, .http = context->network.channels.http};
    Downloads downloads = {&download, 1, 1};
    download.has_sha256 = digest_parse(str_from(json_get_text(json, "sha256")), &download.sha256);
    download.size = (uint64_t)MAX(json_integer_value(json_object_get(json, "size")), 0);
    const char *md5 = download.has_sha256 ? NULL : json_get_text(json, "md5"); /* old channels */
    list_add(arena, &download.urls, package->url);
    if ((!download.has_sha256 || download.size == 0) &&
        !cache_fetch(&context->cache, arena, &downloads, err))
        return false;
    if (md5 && md5[0] && !check_md5(&download, md5, err))
        return false;
    package->size = download.size;
    package->sha256 = download.sha256;
    return true;
}

bool conda_lock_entry(Arena *arena, const BuilderContext *context, const Record *record,
                      LockedPackage *out, Err *err) {
    json_t *json = NULL;
    if (!record_json(arena, record, &json, err))
        return false;
    *out = (LockedPackage){.kind = PACKAGE_CONDA,
                           .name = record->name,
                           .version = record->version,
                           .file = record->file,
                           .source = record->channel->name,
                           .subdir = record->subdir,
                           .has_base_url = record_has_base_url(record),
                           .url = record_url(arena, record)};
    conda_describe_package(arena, json, out);
    return measure(arena, context, json, out, err);
}

/* With no `python`, tells whether there is any dependency on it; otherwise whether one fails. */
static bool has_python_dependency(const Record *record, const Record *python) {
    AUTO(arena_free) Arena scratch = {0};
    for (size_t i = 0; i < record->depends.len; i++) {
        MatchSpec spec;
        Err malformed;
        if (matchspec_parse(&scratch, str_from(record->depends.items[i]), &spec, &malformed) &&
            text_equal(spec.name, "python") &&
            (!python || !matchspec_admits(&spec, python->version, python->build)))
            return true;
    }
    return false;
}

bool record_needs_python(const Record *record) { return has_python_dependency(record, NULL); }

bool record_fits_python(const Record *record, const Record *python) {
    return !has_python_dependency(record, python);
}

bool package_needs_python(const LockedPackage *package) {
    AUTO(arena_free) Arena scratch = {0};
    Record needs = needs_of(&scratch, package->record);
    return record_needs_python(&needs);
}

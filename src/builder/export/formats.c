#include "builder/export/formats.h"

#include "builder/export/sbom.h"
#include "builder/sources/conda/channels.h"
#include "builder/sources/pypi/finder.h"
#include "core/base/dotted.h"
#include "core/base/url.h"

#include <inttypes.h>

#define PARALLEL_LOOK_UPS 6

static const char *heading(Arena *arena, const Lock *lock) {
    const char *python = lock->stack.python;
    return str_format(arena, "# %s, for %s%s%s\n", lock->name, lock->target.platform,
                      python ? " and Python " : "",
                      python ? url_encode(arena, str_from(python), "") : "");
}

static LockedPackages packages_of_kind(Arena *arena, ExportOptions *options, PackageKind kind) {
    LockedPackages taken = {0};
    LockedPackages rows = packages_summary(arena, &options->lock->packages);
    size_t others = 0, elsewhere = 0, files = 0;
    for (const LockedPackage *package = rows.items; package != VEC_END(&rows); package++) {
        bool is_file = package->extra_file || package->model;
        files += is_file;
        others += package->kind != kind && !package->into && !is_file;
        elsewhere += package->kind == kind && package->into;
        if (package->kind == kind && !package->into)
            VEC_PUSH(arena, &taken, *package);
    }
    if (others > 0)
        list_add(
            arena, &options->warnings,
            msg_format(arena,
                       kind == PACKAGE_WHEEL
                           ? N_("conda packages are left out (%zu); export them as conda-explicit, "
                                "and install those first")
                           : N_("wheels are left out (%zu); export them as requirements or pylock"),
                       others));
    if (files > 0)
        list_add(arena, &options->warnings,
                 msg_format(arena,
                            "installers and other files are left out (%zu), since pip and conda "
                            "cannot install them",
                            files));
    if (elsewhere > 0)
        list_add(
            arena, &options->warnings,
            msg_format(arena, "the second environment, under %s/, is left out", EXTRA_CUDA_FOLDER));
    return taken;
}

static bool is_from_repository(const LockedPackage *package) {
    return str_starts(str_from(package->address), "git+");
}

/* As a line of a file holds it, whatever a lock may say. */
static const char *address_of(Arena *arena, const LockedPackage *package) {
    return url_encode(arena, str_from(package->address), "~:/?#@!&+,=%");
}

bool export_requirements(Arena *arena, ExportOptions *options, Buf *out, Err *err) {
    LockedPackages wheels = packages_of_kind(arena, options, PACKAGE_WHEEL);
    bool with_hashes = options->with_hashes;
    (void)err;
    for (size_t i = 0; i < wheels.len; i++) {
        const LockedPackage *package = &wheels.items[i];
        if (!package->address && (text_equal(package->source, SOURCE_DIRECT) ||
                                  text_equal(package->source, SOURCE_FIND_LINKS)))
            list_add(arena, &options->warnings,
                     msg_format(arena,
                                "%s is not from an index; give pip an extracted bundle's wheels/ "
                                "with --find-links",
                                package->file));
        if (with_hashes && is_from_repository(package)) {
            list_add(
                arena, &options->warnings,
                msg_format(arena,
                           "hashes are left out, since pip cannot check one for %s's repository",
                           package->name));
            with_hashes = false;
        }
    }
    buf_add_text(out, heading(arena, options->lock));
    for (size_t i = 0; i < wheels.len; i++) {
        const LockedPackage *package = &wheels.items[i];
        buf_format(out, "%s%s%s", package->name, package->address ? " @ " : "==",
                   package->address ? address_of(arena, package) : package->version);
        if (with_hashes)
            buf_format(out, " \\\n    --hash=sha256:%s", digest_hex(package->sha256).text);
        if (with_hashes && package->built && package->built->file)
            buf_format(out, " \\\n    --hash=sha256:%s", digest_hex(package->built->sha256).text);
        buf_add_char(out, '\n');
    }
    return true;
}

typedef struct {
    const LockedPackage *package;
    Arena *arena;
    const char *url;
} UrlLookup;

typedef struct {
    Finder *finder;
    VEC(UrlLookup) searches;
} UrlLookups;

static bool locate(void *self, size_t index, Err *err) {
    const UrlLookups *all = self;
    UrlLookup *search = &all->searches.items[index];
    const LockedPackage *package = search->package;
    const char *file = package->built ? package->built->file : package->file;
    if (package->address || !file || text_equal(package->source, SOURCE_DIRECT))
        search->url = package->address ? address_of(search->arena, package) : NULL;
    else if (!finder_locate(search->arena, all->finder, package->name, file, &search->url, err))
        return false;
    else
        search->url = url_public(search->arena, search->url);
    return true;
}

static void add_source(Arena *arena, const LockedPackage *package, const char *url, Buf *out) {
    Str address = str_from(url), repository, commit;
    address = str_take_until(&address, "#");
    const char *inside = url_fragment_value(arena, url, "subdirectory");
    if (is_from_repository(package) &&
        str_cut_last(str_skip(address, strlen("git+")), '@', &repository, &commit))
        buf_format(out, "vcs = { type = \"git\", url = \"%.*s\", commit-id = \"%.*s\"",
                   STR_ARG(repository), STR_ARG(commit));
    else
        buf_format(out, "version = \"%s\"\n%s = { url = \"%.*s\", hashes = { sha256 = \"%s\" }",
                   package->version, package->address ? "archive" : "sdist", STR_ARG(address),
                   digest_hex(package->built->sha256).text);
    if (inside)
        buf_format(out, ", subdirectory = \"%s\"", url_encode(arena, str_from(inside), "/"));
    buf_add_text(out, " }\n");
}

/* PEP 751. */
bool export_pylock(Arena *arena, ExportOptions *options, Buf *out, Err *err) {
    const Lock *lock = options->lock;
    LockedPackages wheels = packages_of_kind(arena, options, PACKAGE_WHEEL);
    UrlLookups all = {0};
    for (size_t i = 0; i < wheels.len; i++)
        VEC_PUSH(arena, &all.searches,
                 (UrlLookup){.package = &wheels.items[i], .arena = arena_child(arena)});
    if (options->context && (!finder_open(arena, options->context, &all.finder, err) ||
                             !os_parallel(wheels.len, PARALLEL_LOOK_UPS, locate, &all, err)))
        return false;
    const Platform *platform = target_platform(&lock->target);
    buf_format(out, "%slock-version = \"1.0\"\ncreated-by = \"gapcrate\"\n", heading(arena, lock));
    buf_format(out, "environments = [\"sys_platform == '%s' and platform_machine == '%s'\"]\n",
               platform->system->sys_platform, platform->python_machine);
    if (lock->stack.python)
        buf_format(out, "requires-python = \"==%s.*\"\n", dotted_series(arena, lock->stack.python));
    buf_add_text(out, wheels.len > 0 ? "" : "packages = []\n");
    for (size_t i = 0; i < wheels.len; i++) {
        const LockedPackage *package = &wheels.items[i];
        const char *url = all.searches.items[i].url;
        if (options->context && !url)
            list_add(
                arena, &options->warnings,
                msg_format(arena,
                           "%s has no public address, so its path in an extracted bundle is given",
                           package->file));
        buf_format(out, "\n[[packages]]\nname = \"%s\"\n", package->name);
        if (url && package->built)
            add_source(arena, package, url, out);
        else
            buf_format(out,
                       "version = \"%s\"\nwheels = [{ %s = \"%s\", size = %" PRIu64
                       ", hashes = { sha256 = \"%s\" } }]\n",
                       package->version, url ? "url" : "path",
                       url ? url : package_member(arena, package), package->size,
                       digest_hex(package->sha256).text);
    }
    return true;
}

static const char *conda_address(Arena *arena, ExportOptions *options,
                                 const LockedPackage *package) {
    const Remotes *channels =
        options->context ? &options->context->network.channels.remotes : &(Remotes){0};
    const Remote *channel = channels->items;
    for (size_t i = channels->len; i > 0; i--)
        if (text_equal(channels->items[i - 1].name, package->source))
            channel = &channels->items[i - 1];
    if (!channel)
        return str_format(arena, "./%s", package_member(arena, package));
    if (!text_equal(package->source, MAIN_CHANNEL) &&
        (channel->optional || !text_equal(channel->name, package->source)))
        list_add_once(
            arena, &options->warnings,
            msg_format(arena,
                       "the channel '%s' is assumed to be %s; if it is not, name it with --channel",
                       package->source, url_shown(arena, channel->url)));
    return url_shown(arena, channel_file_url(arena, channel->url, package->subdir, package->file));
}

bool export_conda_explicit(Arena *arena, ExportOptions *options, Buf *out, Err *err) {
    LockedPackages packages = packages_of_kind(arena, options, PACKAGE_CONDA);
    (void)err;
    buf_format(out, "%s# platform: %s\n@EXPLICIT\n", heading(arena, options->lock),
               options->lock->target.platform);
    for (size_t i = 0; i < packages.len; i++) {
        const LockedPackage *package = &packages.items[i];
        const char *md5 =
            json_get_text(package->record, "md5"); /* all that older clients can read */
        buf_add_text(out, conda_address(arena, options, package));
        if (options->with_hashes && md5 && str_all(str_from(md5), is_alnum))
            buf_format(out, "#%s", md5);
        else if (options->with_hashes)
            buf_format(out, "#sha256:%s", digest_hex(package->sha256).text);
        buf_add_char(out, '\n');
    }
    return true;
}

bool export_cyclonedx(Arena *arena, ExportOptions *options, Buf *out, Err *err) {
    (void)err;
    json_write(out, json_keep(arena, sbom_to_json(options->lock)), JSON_INDENTED);
    return true;
}

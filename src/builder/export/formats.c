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

static Pins pins_of_kind(Arena *arena, ExportOrder *order, PinKind kind) {
    Pins taken = {0};
    size_t others = 0, elsewhere = 0, files = 0;
    for (size_t i = 0; i < order->lock->pins.len; i++) {
        const Pin *pin = &order->lock->pins.items[i];
        files += pin->cargo != NULL;
        others += pin->kind != kind && !pin->into && !pin->cargo;
        elsewhere += pin->kind == kind && pin->into;
        if (pin->kind == kind && !pin->into)
            VEC_PUSH(arena, &taken, *pin);
    }
    if (others > 0)
        list_add(
            arena, &order->warnings,
            str_format(arena,
                       kind == PIN_WHEEL
                           ? "conda packages are left out (%zu); export them as conda-explicit, "
                             "and install those first"
                           : "wheels are left out (%zu); export them as requirements or pylock",
                       others));
    if (files > 0)
        list_add(arena, &order->warnings,
                 str_format(arena,
                            "installers and other files are left out (%zu), since pip and conda "
                            "cannot install them",
                            files));
    if (elsewhere > 0)
        list_add(arena, &order->warnings,
                 "the second environment, under " EXTRA_CUDA_FOLDER "/, is left out");
    return taken;
}

static bool is_from_repository(const Pin *pin) {
    return str_starts(str_from(pin->address), "git+");
}

/* As a line of a file holds it, whatever a lock may say. */
static const char *address_of(Arena *arena, const Pin *pin) {
    return url_encode(arena, str_from(pin->address), "~:/?#@!&+,=%");
}

bool export_requirements(Arena *arena, ExportOrder *order, Buf *out, Err *err) {
    Pins wheels = pins_of_kind(arena, order, PIN_WHEEL);
    bool with_hashes = order->with_hashes;
    (void)err;
    for (size_t i = 0; i < wheels.len; i++) {
        const Pin *pin = &wheels.items[i];
        if (!pin->address &&
            (text_equal(pin->source, SOURCE_DIRECT) || text_equal(pin->source, SOURCE_FIND_LINKS)))
            list_add(
                arena, &order->warnings,
                str_format(
                    arena,
                    "%s is from no index; give pip an extracted bundle's wheels/ with --find-links",
                    pin->file));
        if (with_hashes && is_from_repository(pin)) {
            list_add(
                arena, &order->warnings,
                str_format(arena,
                           "hashes are left out, since pip cannot check one for %s's repository",
                           pin->name));
            with_hashes = false;
        }
    }
    buf_add_text(out, heading(arena, order->lock));
    for (size_t i = 0; i < wheels.len; i++) {
        const Pin *pin = &wheels.items[i];
        buf_format(out, "%s%s%s", pin->name, pin->address ? " @ " : "==",
                   pin->address ? address_of(arena, pin) : pin->version);
        if (with_hashes)
            buf_format(out, " \\\n    --hash=sha256:%s", digest_hex(pin->sha256).text);
        if (with_hashes && pin->built && pin->built->file)
            buf_format(out, " \\\n    --hash=sha256:%s", digest_hex(pin->built->sha256).text);
        buf_add_char(out, '\n');
    }
    return true;
}

typedef struct {
    const Pin *pin;
    Arena *arena;
    const char *url;
} Search;

typedef struct {
    Finder *finder;
    VEC(Search) searches;
} Searches;

static bool locate(void *context, size_t index, Err *err) {
    const Searches *all = context;
    Search *search = &all->searches.items[index];
    const Pin *pin = search->pin;
    const char *file = pin->built ? pin->built->file : pin->file;
    if (pin->address || !file || text_equal(pin->source, SOURCE_DIRECT))
        search->url = pin->address ? address_of(search->arena, pin) : NULL;
    else if (!finder_locate(search->arena, all->finder, pin->name, file, &search->url, err))
        return false;
    else
        search->url = url_public(search->arena, search->url);
    return true;
}

static void add_source(Arena *arena, const Pin *pin, const char *url, Buf *out) {
    Str address = str_from(url), repository, commit;
    address = str_take_until(&address, "#");
    const char *inside = url_fragment_value(arena, url, "subdirectory");
    if (is_from_repository(pin) &&
        str_cut_last(str_skip(address, strlen("git+")), '@', &repository, &commit))
        buf_format(out, "vcs = { type = \"git\", url = \"%.*s\", commit-id = \"%.*s\"",
                   STR_ARG(repository), STR_ARG(commit));
    else
        buf_format(out, "version = \"%s\"\n%s = { url = \"%.*s\", hashes = { sha256 = \"%s\" }",
                   pin->version, pin->address ? "archive" : "sdist", STR_ARG(address),
                   digest_hex(pin->built->sha256).text);
    if (inside)
        buf_format(out, ", subdirectory = \"%s\"", url_encode(arena, str_from(inside), "/"));
    buf_add_text(out, " }\n");
}

/* PEP 751. */
bool export_pylock(Arena *arena, ExportOrder *order, Buf *out, Err *err) {
    const Lock *lock = order->lock;
    Pins wheels = pins_of_kind(arena, order, PIN_WHEEL);
    Searches all = {0};
    for (size_t i = 0; i < wheels.len; i++)
        VEC_PUSH(arena, &all.searches, (Search){&wheels.items[i], arena_child(arena)});
    if (order->network && (!finder_open(arena, order->network, &all.finder, err) ||
                           !os_parallel(wheels.len, PARALLEL_LOOK_UPS, locate, &all, err)))
        return false;
    buf_format(out,
               "%slock-version = \"1.0\"\ncreated-by = \"gapcrate\"\nenvironments = [\"%s\"]\n",
               heading(arena, lock),
               target_is_windows(&lock->target)
                   ? "sys_platform == 'win32' and platform_machine == 'AMD64'"
                   : "sys_platform == 'linux' and platform_machine == 'x86_64'");
    if (lock->stack.python)
        buf_format(out, "requires-python = \"==%s.*\"\n", dotted_series(arena, lock->stack.python));
    buf_add_text(out, wheels.len > 0 ? "" : "packages = []\n");
    for (size_t i = 0; i < wheels.len; i++) {
        const Pin *pin = &wheels.items[i];
        const char *url = all.searches.items[i].url;
        if (order->network && !url)
            list_add(
                arena, &order->warnings,
                str_format(arena,
                           "%s has no public address, so its path in an extracted bundle is given",
                           pin->file));
        buf_format(out, "\n[[packages]]\nname = \"%s\"\n", pin->name);
        if (url && pin->built)
            add_source(arena, pin, url, out);
        else
            buf_format(out,
                       "version = \"%s\"\nwheels = [{ %s = \"%s\", size = %" PRIu64
                       ", hashes = { sha256 = \"%s\" } }]\n",
                       pin->version, url ? "url" : "path", url ? url : pin_member(arena, pin),
                       pin->size, digest_hex(pin->sha256).text);
    }
    return true;
}

static const char *conda_address(Arena *arena, ExportOrder *order, const Pin *pin) {
    const Remotes *channels = order->network ? &order->network->channels.remotes : &(Remotes){0};
    const Remote *channel = channels->items;
    for (size_t i = channels->len; i > 0; i--)
        if (text_equal(channels->items[i - 1].name, pin->source))
            channel = &channels->items[i - 1];
    if (!channel)
        return str_format(arena, "./%s", pin_member(arena, pin));
    if (!text_equal(pin->source, MAIN_CHANNEL) &&
        (channel->optional || !text_equal(channel->name, pin->source)))
        list_add_once(
            arena, &order->warnings,
            str_format(arena,
                       "the channel '%s' is taken to be %s; if it is not, name it with --channel",
                       pin->source, url_shown(arena, channel->url)));
    return url_shown(arena, channel_file_url(arena, channel, pin->subdir, pin->file));
}

bool export_conda_explicit(Arena *arena, ExportOrder *order, Buf *out, Err *err) {
    Pins packages = pins_of_kind(arena, order, PIN_CONDA);
    (void)err;
    buf_format(out, "%s# platform: %s\n@EXPLICIT\n", heading(arena, order->lock),
               order->lock->target.platform);
    for (size_t i = 0; i < packages.len; i++) {
        const Pin *pin = &packages.items[i];
        const char *md5 = json_get_text(pin->record, "md5"); /* all that older clients can read */
        buf_add_text(out, conda_address(arena, order, pin));
        if (order->with_hashes && md5 && str_all(str_from(md5), is_alnum))
            buf_format(out, "#%s", md5);
        else if (order->with_hashes)
            buf_format(out, "#sha256:%s", digest_hex(pin->sha256).text);
        buf_add_char(out, '\n');
    }
    return true;
}

bool export_cyclonedx(Arena *arena, ExportOrder *order, Buf *out, Err *err) {
    (void)err;
    json_write(out, json_keep(arena, sbom_to_json(order->lock)), JSON_INDENTED);
    return true;
}

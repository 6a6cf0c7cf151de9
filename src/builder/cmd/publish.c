#include "builder/cmd/publish.h"

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/bundle/parity.h"
#include "core/bundle/reader.h"
#include "core/cli/output_option.h"

#define VOLUME_BYTES_MIN 10000

const Option publish_options[] = {
    {"split", "SIZE", N_("Write volumes of this size, such as 4G, 700M, fat32 or dvd")},
    {"parity", "PERCENT",
     N_("Write this many percent of recovery data beside the bundle, such as 5")},
    {0},
};

/* Zero if it is no size. Plain units are decimal, so that 4G fits FAT32. */
static uint64_t parse_size(Arena *arena, const char *typed) {
    static const struct {
        const char *name;
        uint64_t bytes;
    } units[] = {{"", 1},     {"k", 1000}, {"m", 1000000}, {"g", 1000000000},
                 {"ki", KIB}, {"mi", MIB}, {"gi", GIB}};
    Str rest = str_trim(str_from(str_lower(arena, str_from(typed)))), fraction = STR("");
    uint64_t whole = 0, part = 0, scale = 1;
    if (str_is(rest, "fat32") || str_is(rest, "dvd"))
        return str_is(rest, "dvd") ? UINT64_C(4600000000) : 4 * GIB - 1;
    if (!str_to_u64(str_take_while(&rest, is_digit), &whole) ||
        (str_eat(&rest, ".") &&
         ((fraction = str_take_while(&rest, is_digit)).len > 3 || !str_to_u64(fraction, &part))))
        return 0;
    for (size_t i = 0; i < fraction.len; i++)
        scale *= 10;
    str_eat_end(&rest, "b");
    for (size_t i = 0; i < COUNT(units); i++)
        if (str_is(str_trim(rest), units[i].name) && whole <= LIMIT_BUNDLE_BYTES / units[i].bytes)
            return whole * units[i].bytes + part * units[i].bytes / scale;
    return 0;
}

bool cli_publishing(CommandContext *cli, Publishing *out, Err *err) {
    const char *split = cli_value(cli, "split");
    if (split && (out->volume_bytes = parse_size(cli->arena, split)) < VOLUME_BYTES_MIN) {
        err_set(err, ERR_INPUT, "--split: '%s' is not a size from 10K to 4096GiB", split);
        return err_hint(err, "give a size such as 4G, 700M or 2GiB, or fat32 or dvd");
    }
    return cli_number(cli, "parity", 0, PARITY_PERCENT_MAX, &out->parity_percent, err);
}

static bool write_parity(CommandContext *cli, Output *output, uint64_t percent, OsTemp *file,
                         const char *path, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Head head;
    uint64_t head_size = 0;
    if (!head_read(&scratch, output_source(output), &head, &head_size, err))
        return false;
    Parity parity = {
        .percent = percent, .volume_bytes = output->volume_bytes, .head_blake2b = head_hash(&head)};
    return os_temp_open_like(file, path, output->model, err) &&
           parity_write(&parity, output_source(output), os_file_writer(&file->file), cli->console,
                        err);
}

/* An empty file or a device counts as none. */
static bool check_kind(const char *path, bool is_of_kind, const char *kind, Err *err) {
    return is_of_kind || output_is_blank(path) || output_fail_other_kind(path, kind, err);
}

static TextList existing_volumes(Arena *arena, const char *stem) {
    TextList volumes = {0};
    for (uint64_t i = 0; i < VOLUMES_MAX; i++)
        if (os_lstat(volume_path(arena, stem, i)).kind != OS_MISSING)
            list_add(arena, &volumes, volume_path(arena, stem, i));
    return volumes;
}

static bool check_names(Arena *arena, const char *stem, Publishing publishing, Err *err) {
    const char *parity = sidecar_path(arena, stem, PARITY_ENDING);
    const char *list = sidecar_path(arena, stem, VOLUME_SUMS_ENDING);
    TextList volumes = publishing.volume_bytes ? existing_volumes(arena, stem) : (TextList){0};
    if (os_stat(stem).kind == OS_SPECIAL &&
        (publishing.volume_bytes || publishing.parity_percent)) {
        err_set(err, ERR_INPUT, "'%s' is a device or a pipe, and cannot take several files", stem);
        return err_hint(err, "name a file with -o, or leave out --split and --parity");
    }
    for (size_t i = 0; i < volumes.len; i++) {
        OwnKind kind = own_file_kind(volumes.items[i]);
        if (!check_kind(volumes.items[i], kind == OWN_BUNDLE || kind == OWN_LATER_VOLUME,
                        N_("a volume of a bundle"), err))
            return false;
    }
    return check_kind(stem, own_file_kind(stem) == OWN_BUNDLE, N_("a bundle"), err) &&
           (!publishing.parity_percent || check_kind(parity, own_file_kind(parity) == OWN_PARITY,
                                                     N_("a bundle's parity"), err)) &&
           (!publishing.volume_bytes ||
            check_kind(list, own_file_kind(list) == OWN_VOLUME_LIST, N_("a list of volumes"), err));
}

/* The files of an earlier bundle that a new one ends. Old volumes outlive a whole bundle, which is
 * found before them. */
static TextList earlier_files(Arena *arena, const char *stem, bool is_split) {
    const char *parity = sidecar_path(arena, stem, PARITY_ENDING);
    const char *list = sidecar_path(arena, stem, VOLUME_SUMS_ENDING);
    TextList files = {0}, volumes = is_split ? existing_volumes(arena, stem) : (TextList){0};
    if (os_stat(stem).kind == OS_FILE && (is_split || os_stat(stem).size > 0))
        list_add(arena, &files, stem);
    list_add_all(arena, &files, &volumes);
    if (is_split && own_file_kind(list) == OWN_VOLUME_LIST)
        list_add(arena, &files, list);
    if (own_file_kind(parity) == OWN_PARITY)
        list_add(arena, &files, parity);
    return files;
}

/* "lab.tar.zst.001 to .004, lab.volumes, lab.parity". */
static const char *names_of(Arena *arena, const char *stem, const TextList *files) {
    TextList names = {0};
    size_t volumes = 0;
    for (size_t i = 0; i < files->len; i++) {
        if (text_equal(files->items[i], volume_path(arena, stem, volumes)) && volumes++ > 0)
            names.items[names.len - 1] = volumes_label(arena, stem, 1, 0, volumes);
        else
            list_add(arena, &names, path_name(files->items[i]));
    }
    return list_join(arena, &names, ", ");
}

static void announce(CommandContext *cli, const char *stem, Publishing publishing,
                     const TextList *files, const char *name, Digest packages) {
    AUTO(arena_free) Arena scratch = {0};
    Bundle old;
    Err damaged;
    bool is_known =
        bundle_open(&scratch, files->items[0], &(Trust){.policy = TRUST_OPTIONAL}, &old, &damaged);
    bool loses_parity =
        !publishing.parity_percent && list_has(files, sidecar_path(&scratch, stem, PARITY_ENDING));
    const char *what = msg_format(&scratch, "%s in %s", names_of(&scratch, stem, files),
                                  path_parent(&scratch, stem));
    if (is_known && !text_equal(old.manifest.name, name))
        console_warn(cli->console,
                     "this will replace the bundle of another environment, %s: %s. To keep both, "
                     "press Ctrl-C and name another file with -o",
                     old.manifest.name, what);
    else if (!is_known || loses_parity || !digest_equal(old.manifest.packages_blake2b, packages) ||
             !(publishing.source || cli_has(cli, "output")))
        console_note(
            cli->console,
            "this will replace %s. To keep both, press Ctrl-C and name another file with -o", what);
}

bool cli_begin_output(CommandContext *cli, const char *stem, Publishing publishing,
                      const char *name, Digest packages, Output *out, Err *err) {
    Arena *arena = cli->arena;
    volumes_recover(stem);
    if (!check_names(arena, stem, publishing, err))
        return false;
    TextList earlier = earlier_files(arena, stem, publishing.volume_bytes > 0);
    const char *first_volume = volume_path(arena, stem, 0);
    bool has_volumes = own_file_kind(first_volume) == OWN_BUNDLE;
    if (earlier.len > 0)
        announce(cli, stem, publishing, &earlier, name, packages);
    if (has_volumes && !publishing.volume_bytes)
        console_warn(cli->console,
                     "%s and the volumes after it are from an earlier build, and were not removed",
                     first_volume);
    const char *model = own_file_kind(stem) == OWN_BUNDLE ? stem
                        : has_volumes                     ? first_volume
                                                          : publishing.source;
    return output_begin(out, stem, publishing.volume_bytes, model, err);
}

bool cli_publish(CommandContext *cli, Output *output, uint64_t parity_percent, const char **first,
                 Err *err) {
    AUTO(os_temp_discard) OsTemp file = {0};
    Arena *arena = cli->arena;
    const char *stem = str_copy(arena, str_from(output->stem)),
               *parity = sidecar_path(arena, stem, PARITY_ENDING);
    Publishing publishing = {.volume_bytes = output->volume_bytes,
                             .parity_percent = parity_percent};
    TextList volumes = {0}, obsolete = earlier_files(arena, stem, output->volume_bytes > 0);
    if (!output->volume_bytes && obsolete.len == 1 && text_equal(obsolete.items[0], stem))
        obsolete.len = 0; /* one rename replaces it */
    if (!check_names(arena, stem, publishing, err) ||
        (parity_percent && !write_parity(cli, output, parity_percent, &file, parity, err)) ||
        !output_commit(output, parity_percent ? &file : NULL, &obsolete, err))
        return false;
    for (size_t i = 0; output->volume_bytes && i < output->count; i++)
        list_add(arena, &volumes, volume_path(arena, stem, i));
    *first = volumes.len ? volumes.items[0] : stem;
    json_put_text(cli->result, "bundle", *first);
    json_put(cli->result, "size", json_size(output->size));
    json_put(cli->result, "volumes", json_text_list(&volumes));
    json_put_text(cli->result, "parity", parity_percent ? parity : NULL);
    if (volumes.len > 0)
        console_row(cli->console, WIDE_ROW_MARGIN, N_("Volumes:"), "%zu of up to %s, listed in %s",
                    volumes.len, size_label(output->volume_bytes).text,
                    sidecar_path(arena, stem, VOLUME_SUMS_ENDING));
    if (parity_percent)
        console_row(cli->console, WIDE_ROW_MARGIN, N_("Parity:"), "%s (%s)", parity,
                    size_label(os_stat(parity).size).text);
    return true;
}

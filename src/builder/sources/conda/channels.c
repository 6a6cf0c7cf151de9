#include "builder/sources/conda/channels.h"

#include "builder/cache/listing.h"
#include "builder/http/url.h"
#include "builder/sources/conda/version.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/codec/decoder.h"
#include "core/os/file.h"

/* Of each channel: the platform's and noarch. */
#define SUBDIRS 2
#define PARALLEL_SUBDIRS 4
#define DECODING_BUDGET (140 * MIB)
/* Later than this, a timestamp must be in milliseconds (conda's own rule). */
#define LAST_TIMESTAMP_IN_SECONDS UINT64_C(253402300799)

/* One subdir of one channel. */
struct ChannelSubdir {
    Arena *arena;
    const Remote *channel;
    const char *subdir;
    const char *url;      /* the channel's, or its fallback */
    const char *base_url; /* CEP 15; NULL unless the repodata names one */
    bool is_due, found;
    Repodata repodata;
};

typedef struct {
    const BuilderContext *context;
    Channels *channels;
    OsBudget *budget;
    Progress progress;
} Loading;

const char *channel_file_url(Arena *arena, const char *channel, const char *subdir,
                             const char *file) {
    return url_child(arena, url_child(arena, channel, subdir), file);
}

static bool decompress(const Loading *loading, Arena *arena, Source *text, Err *err) {
    Stream stream = {.codec = CODEC_ZSTD, .size = text->size};
    OsFile *plain = os_file_new(arena);
    if (!codec_find_window(*text, &stream, err))
        return false;
    AUTO(os_budget_return)
    OsReservation reservation = os_budget_take(loading->budget, codec_memory(&stream));
    AUTO(decoder_close) Decoder decoder = {0};
    if (!decoder_open(&decoder, *text, &stream, err) ||
        !os_file_open_scratch(plain, loading->context->scratch_folder, err))
        return false;
    for (Str chunk; decoder_next(&decoder, UINT64_MAX, &chunk, err);) {
        if (chunk.len == 0)
            return os_file_source(plain, text, err);
        if (decoder.position > LIMIT_REPODATA_BYTES)
            return err_set(err, ERR_INPUT, "it is larger than the limit of 2 GiB");
        if (!os_file_write(plain, chunk, err))
            return false;
    }
    return false;
}

static bool is_guess(const ChannelSubdir *subdir_index) {
    return subdir_index->channel->fallback_url && subdir_index->url == subdir_index->channel->url;
}

/* Leaves the subdir not found if the server has no such file. */
static bool load_form(Loading *loading, ChannelSubdir *subdir_index, bool compressed, Err *err) {
    const BuilderContext *context = loading->context;
    const char *url = channel_file_url(subdir_index->arena, subdir_index->url, subdir_index->subdir,
                                       compressed ? "repodata.json.zst" : "repodata.json");
    HttpResponse response;
    Source text;
    if (!listing_fetch(&context->cache, context->network.channels.http, subdir_index->arena, url,
                       &loading->progress, &response, &text, err))
        /* Servers have many ways to say that they lack the compressed form. */
        return http_not_found(&response) ||
               (response.status / 100 == 4 && (compressed || is_guess(subdir_index)));
    subdir_index->found = (!compressed || decompress(loading, subdir_index->arena, &text, err)) &&
                          repodata_index(subdir_index->arena, text, &subdir_index->repodata, err);
    if (subdir_index->found || err->kind == ERR_OTHER)
        return subdir_index->found;
    listing_forget(&context->cache, url);
    if (compressed && err->kind == ERR_INTEGRITY)
        return true;
    err->kind = ERR_NETWORK;
    err_wrap(err, "%s is not valid repodata", url_shown(subdir_index->arena, url));
    return err_hint(err, "check the channel's address, and that it does not lead to a login page");
}

/* A channel on the web may not lead to files on this machine. */
static bool read_base_url(ChannelSubdir *subdir_index, Err *err) {
    Arena *arena = subdir_index->arena;
    const char *key = NULL;
    json_t *info = NULL;
    if (!subdir_index->found || !subdir_index->repodata.info)
        return true;
    if (!repodata_read(arena, &subdir_index->repodata, subdir_index->repodata.info, &key, &info,
                       err))
        return err_wrap(err, "the repodata of %s", subdir_index->channel->name);
    const char *named = json_get_text(info, "base_url");
    if (str_from(named).len == 0)
        return true;
    const char *own =
        channel_file_url(arena, subdir_index->url, subdir_index->subdir, "repodata.json");
    Str base = str_from(url_resolve(arena, own, named));
    str_eat_end(&base, "/");
    subdir_index->base_url = str_copy(arena, base);
    if (base.len > 0 && (!url_is_file(subdir_index->base_url) || url_is_file(own)))
        return true;
    err_set(err, ERR_NETWORK,
            "the base_url in %s is malformed, or leads from the web to a local folder",
            url_shown(arena, own));
    return err_hint(err, "tell the channel's owner, or use another mirror");
}

static bool load_subdir(void *self, size_t index, Err *err) {
    Loading *loading = self;
    ChannelSubdir *subdir_index = loading->channels->subdir_indexes.items[index];
    if (!subdir_index->is_due)
        return true;
    subdir_index->is_due = false;
    if (!load_form(loading, subdir_index, true, err))
        return false;
    if (!subdir_index->found && !load_form(loading, subdir_index, false, err))
        return false;
    return read_base_url(subdir_index, err);
}

/* conda knows nothing of our guess at a mirror, and takes such a channel from its usual place. */
static void turn_to_fallbacks(const BuilderContext *context, const Channels *channels) {
    for (size_t i = 0; i < channels->subdir_indexes.len; i += SUBDIRS) {
        ChannelSubdir **pair = &channels->subdir_indexes.items[i];
        const Remote *channel = pair[0]->channel;
        if (pair[0]->found || pair[1]->found || !channel->fallback_url)
            continue;
        console_status(context->console, "The mirror lacks the channel %s, so it is taken from %s",
                       channel->name, url_shown(channels->arena, channel->fallback_url));
        pair[0]->url = pair[1]->url = channel->fallback_url;
        pair[0]->is_due = pair[1]->is_due = true;
    }
}

static bool check_found(const BuilderContext *context, const Channels *channels, Err *err) {
    for (size_t i = 0; i < channels->subdir_indexes.len; i += SUBDIRS) {
        ChannelSubdir *const *pair = &channels->subdir_indexes.items[i];
        if (pair[0]->found || pair[1]->found)
            continue;
        err_set(err, ERR_NETWORK, "%s is not a conda channel: it has no repodata for %s or noarch",
                url_shown(channels->arena, pair[0]->url), pair[0]->subdir);
        if (!pair[0]->channel->optional)
            return err_hint(err,
                            "give the address of the folder that holds noarch/, with --channel");
        console_warn(context->console, "%s; continuing without it", err->text);
    }
    return true;
}

bool channels_load(Arena *arena, const BuilderContext *context, const char *platform, Channels *out,
                   Err *err) {
    const char *subdirs[SUBDIRS] = {platform, "noarch"};
    const Remotes *remotes = &context->network.channels.remotes;
    Loading loading = {
        .context = context, .channels = out, .budget = os_budget_new(arena, DECODING_BUDGET)};
    *out = (Channels){.arena = arena, .has_strict_priority = context->network.has_strict_priority};
    for (size_t i = 0; i < remotes->len * SUBDIRS; i++) {
        ChannelSubdir *subdir_index = ARENA_NEW(arena, ChannelSubdir, 1);
        *subdir_index = (ChannelSubdir){.arena = arena_child(arena),
                                        .channel = &remotes->items[i / SUBDIRS],
                                        .url = remotes->items[i / SUBDIRS].url,
                                        .subdir = subdirs[i % SUBDIRS],
                                        .is_due = true};
        VEC_PUSH(arena, &out->subdir_indexes, subdir_index);
    }
    progress_start(&loading.progress, context->console, N_("Fetching repodata:"), 0);
    if (!os_parallel(out->subdir_indexes.len, PARALLEL_SUBDIRS, load_subdir, &loading, err))
        return false;
    turn_to_fallbacks(context, out);
    if (!os_parallel(out->subdir_indexes.len, PARALLEL_SUBDIRS, load_subdir, &loading, err))
        return false;
    progress_finish(&loading.progress);
    return check_found(context, out, err);
}

static const char *url_in(Arena *arena, const ChannelSubdir *subdir_index, const char *file) {
    return subdir_index->base_url
               ? url_child(arena, subdir_index->base_url, file)
               : channel_file_url(arena, subdir_index->url, subdir_index->subdir, file);
}

const char *record_url(Arena *arena, const Record *record) {
    return url_in(arena, record->subdir_index, record->file);
}

bool record_has_base_url(const Record *record) { return record->subdir_index->base_url != NULL; }

TextList channels_base_urls(Arena *arena, const Channels *channels, const char *subdir,
                            const char *file) {
    TextList urls = {0};
    for (size_t i = 0; i < channels->subdir_indexes.len; i++) {
        const ChannelSubdir *subdir_index = channels->subdir_indexes.items[i];
        if (subdir_index->base_url && text_equal(subdir_index->subdir, subdir))
            list_add(arena, &urls, url_in(arena, subdir_index, file));
    }
    return urls;
}

bool record_json(Arena *arena, const Record *record, json_t **out, Err *err) {
    const char *file = NULL;
    return repodata_read(arena, &record->subdir_index->repodata, record->place, &file, out, err);
}

static size_t count_features(const json_t *features) {
    size_t count = json_array_size(features);
    for (Str rest = str_from(json_string_value(features)), word; str_next_word(&rest, " ,", &word);)
        count++;
    return count;
}

/* The builds of a package repeat their dependencies, so each line is kept only once. */
static TextList keep_lines(Channels *channels, TextList lines) {
    TextList kept = {ARENA_NEW(channels->arena, const char *, lines.len), lines.len, lines.len};
    for (size_t i = 0; i < lines.len; i++) {
        Str line = str_from(lines.items[i]);
        char *copy = map_get(&channels->lines, line);
        if (!copy) {
            copy = str_copy(channels->arena, line);
            map_put(channels->arena, &channels->lines, line, copy);
        }
        kept.items[i] = copy;
    }
    return kept;
}

static void keep_record(Channels *channels, Record record, Records *records) {
    record.name = str_copy(channels->arena, str_from(record.name));
    record.version = str_copy(channels->arena, str_from(record.version));
    record.build = str_copy(channels->arena, str_from(record.build));
    record.file = str_copy(channels->arena, str_from(record.file));
    record.depends = keep_lines(channels, record.depends);
    record.constrains = keep_lines(channels, record.constrains);
    VEC_PUSH(channels->arena, records, record);
}

/* A record that is malformed or that names no package file is left out, as conda does. */
static bool add_record(Channels *channels, const ChannelSubdir *subdir_index,
                       const RecordPlace *place, Records *records, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Fields fields = {.arena = &scratch};
    const char *file = NULL;
    json_t *json = NULL;
    if (!repodata_read(&scratch, &subdir_index->repodata, place, &file, &json, err))
        return err_wrap(err, "the repodata of %s/%s", subdir_index->channel->name,
                        subdir_index->subdir);
    Record record = {.name = field_text(&fields, json, "name"),
                     .version = field_text(&fields, json, "version"),
                     .build = field_text(&fields, json, "build"),
                     .file = file,
                     .build_number = field_optional_size(&fields, json, "build_number"),
                     .timestamp =
                         (uint64_t)MAX(json_number_value(json_object_get(json, "timestamp")), 0),
                     .tracked_features = count_features(json_object_get(json, "track_features")),
                     .depends = field_text_list(&fields, json, "depends"),
                     .constrains = field_text_list(&fields, json, "constrains"),
                     .channel = subdir_index->channel,
                     .subdir = subdir_index->subdir,
                     .subdir_index = subdir_index,
                     .place = place};
    if (record.timestamp <= LAST_TIMESTAMP_IN_SECONDS)
        record.timestamp *= 1000;
    bool is_package = str_ends(str_from(file), ".conda") || str_ends(str_from(file), ".tar.bz2");
    if (!fields.fault && is_package && path_is_plain_name(file) &&
        path_is_plain_name(record.name) && conda_version_valid(str_from(record.version)))
        keep_record(channels, record, records);
    return true;
}

static size_t priority_of(const Record *record) {
    return record->channel ? record->channel->priority : 0;
}

int record_compare_rank(const Record *a, const Record *b) {
    int order = COMPARE(priority_of(a), priority_of(b));
    order = order ? order : COMPARE(a->tracked_features, b->tracked_features);
    order = order ? order : conda_version_compare(str_from(b->version), str_from(a->version));
    return order ? order : COMPARE(b->build_number, a->build_number);
}

static int best_first(const void *left, const void *right) {
    const Record *a = left, *b = right;
    int order = record_compare_rank(a, b);
    order = order ? order : COMPARE(a->channel, b->channel);
    order = order ? order : COMPARE(b->timestamp, a->timestamp);
    order = order ? order : strcmp(a->file, b->file); /* ".conda" before ".tar.bz2" */
    return order ? order : strcmp(a->subdir, b->subdir);
}

static size_t count_places(const Channels *channels, const char *name) {
    size_t count = 0;
    for (size_t i = 0; i < channels->subdir_indexes.len; i++)
        for (const RecordPlace *place =
                 repodata_find(&channels->subdir_indexes.items[i]->repodata, name);
             place; place = place->next)
            count++;
    return count;
}

bool channels_find(Channels *channels, const char *name, const Records **out, Err *err) {
    *out = map_get(&channels->records_by_name, str_from(name));
    if (*out)
        return true;
    Records *records = ARENA_NEW(channels->arena, Records, 1);
    records->cap = count_places(channels, name);
    records->items = ARENA_NEW(channels->arena, Record, records->cap);
    for (size_t i = 0; i < channels->subdir_indexes.len; i++) {
        const ChannelSubdir *subdir_index = channels->subdir_indexes.items[i];
        for (const RecordPlace *place = repodata_find(&subdir_index->repodata, name); place;
             place = place->next)
            if (!add_record(channels, subdir_index, place, records, err))
                return false;
    }
    VEC_SORT(records, best_first);
    map_put(channels->arena, &channels->records_by_name, str_from(name), records);
    *out = records;
    return true;
}

const char *channels_suggest(const Channels *channels, const char *name) {
    AUTO(arena_free) Arena scratch = {0};
    TextList names = {0};
    for (size_t i = 0; i < channels->subdir_indexes.len; i++)
        list_add_all(&scratch, &names, &channels->subdir_indexes.items[i]->repodata.names);
    return text_suggest(str_from(name), names.items, names.len);
}

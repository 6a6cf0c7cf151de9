#include "core/bundle/volumes.h"

#include "core/base/path.h"
#include "core/hash/blake2b.h"
#include "core/os/file_set.h"

#include <inttypes.h>

#define COPY_ONLY_THESE                                                                            \
    N_("copy only the named volumes again, or use `repair` if there is parity or a second copy")

enum { FAULTS_SHOWN = 10 };

typedef struct {
    const char *stem;
    uint64_t volume_bytes;
    Source parts[VOLUMES_MAX];
} Joined;

const char *volume_path(Arena *arena, const char *stem, uint64_t index) {
    return str_format(arena, "%s.%03" PRIu64, stem, index + 1);
}

static bool has_volume_besides(const char *stem, const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    for (uint64_t i = 0; i < VOLUMES_MAX; i++) {
        const char *volume = volume_path(&scratch, stem, i);
        if (!text_equal(volume, path) && os_stat(volume).kind == OS_FILE)
            return true;
    }
    return false;
}

const char *volumes_stem(Arena *arena, const char *path) {
    Str stem, number;
    if (str_cut_last(str_from(path), '.', &stem, &number) && number.len == 3 &&
        str_all(number, is_digit) && !str_is(number, "000") &&
        (str_is(number, "001") || has_volume_besides(str_copy(arena, stem), path)))
        return str_copy(arena, stem);
    return os_lstat(path).kind == OS_MISSING && has_volume_besides(path, NULL) ? path : NULL;
}

void volumes_recover(const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    Str stem, number;
    bool is_volume = str_cut_last(str_from(path), '.', &stem, &number) && number.len == 3 &&
                     str_all(number, is_digit);
    os_file_set_recover(is_volume ? str_copy(&scratch, stem) : path);
}

const char *sidecar_path(Arena *arena, const char *stem, const char *ending) {
    Str name = str_from(stem);
    str_eat_end(&name, ".tar.zst");
    return str_format(arena, "%s%s", str_copy(arena, name), ending);
}

static bool read_joined(void *self, uint64_t offset, void *out, size_t count, Err *err) {
    const Joined *joined = self;
    for (size_t done = 0; done < count;) {
        uint64_t index = (offset + done) / joined->volume_bytes,
                 at = (offset + done) % joined->volume_bytes;
        size_t step = MIN(count - done, joined->volume_bytes - at);
        if (index >= VOLUMES_MAX || at + step > joined->parts[index].size) {
            err_set(err, ERR_INTEGRITY, "the volume %s.%03ju is missing or cut short",
                    path_name(joined->stem), index + 1);
            return err_hint(err, "%s", COPY_ONLY_THESE);
        }
        if (!source_read(joined->parts[index], at, (char *)out + done, step, err))
            return false;
        done += step;
    }
    return true;
}

bool volumes_open(Arena *arena, const char *stem, uint64_t *volume_bytes, Source *out, Err *err) {
    Joined *joined = ARENA_NEW(arena, Joined, 1);
    uint64_t largest = 0, last = 0;
    bool has_any = false;
    for (uint64_t i = 0; i < VOLUMES_MAX; i++) {
        const char *path = volume_path(arena, stem, i);
        if (os_stat(path).kind != OS_FILE)
            continue;
        if (!os_open_source(arena, path, &joined->parts[i], err))
            return false;
        largest = MAX(largest, joined->parts[i].size);
        last = i;
        has_any = true;
    }
    if (!has_any)
        return os_open_source(arena, volume_path(arena, stem, 0), out, err);
    joined->stem = stem;
    joined->volume_bytes = *volume_bytes = *volume_bytes ? *volume_bytes : MAX(largest, 1);
    *out = (Source){.read_at = read_joined,
                    .self = joined,
                    .start = 0,
                    .size = last * joined->volume_bytes +
                            MIN(joined->parts[last].size, joined->volume_bytes)};
    return true;
}

static bool fail_volumes(Arena *arena, const char *stem, TextList faults, Err *err) {
    err_set(err, ERR_INTEGRITY, "these volumes of %s are not right:\n  %s", stem,
            msg_join_some(arena, faults, FAULTS_SHOWN, "\n  "));
    return err_hint(err, "%s", COPY_ONLY_THESE);
}

/* Twice the faults, and one more unless it is a size that someone would type. */
static size_t doubt_of(const uint64_t *sizes, uint64_t volume_bytes, uint64_t total) {
    size_t doubt = volume_bytes % 1000 && volume_bytes % KIB && volume_bytes != 4 * GIB - 1;
    if (volume_bytes == 0 || (total - 1) / volume_bytes >= VOLUMES_MAX)
        return SIZE_MAX;
    for (uint64_t i = 0; i < VOLUMES_MAX; i++)
        doubt += sizes[i] == MIN(volume_bytes, total - MIN(i * volume_bytes, total)) ? 0 : 2;
    return doubt;
}

uint64_t volumes_likely_size(const char *stem, uint64_t total) {
    AUTO(arena_free) Arena scratch = {0};
    uint64_t *sizes = ARENA_NEW(&scratch, uint64_t, VOLUMES_MAX), best = total;
    for (uint64_t i = 0; i < VOLUMES_MAX; i++)
        sizes[i] = os_stat(volume_path(&scratch, stem, i)).size;
    size_t least = SIZE_MAX;
    for (uint64_t i = 0; i < VOLUMES_MAX; i++) {
        /* It is a full one, or else the last. */
        const uint64_t guesses[] = {sizes[i], i ? (total - MIN(sizes[i], total)) / i : 0};
        for (size_t k = 0; sizes[i] && k < COUNT(guesses); k++) {
            size_t doubt = doubt_of(sizes, guesses[k], total);
            best = doubt < least ? guesses[k] : best;
            least = MIN(least, doubt);
        }
    }
    return best;
}

bool volumes_check(const char *stem, uint64_t total, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    uint64_t volume_bytes = volumes_likely_size(stem, total);
    TextList faults = {0};
    for (uint64_t i = 0; i < VOLUMES_MAX && i * volume_bytes < total; i++) {
        const char *path = volume_path(&scratch, stem, i);
        uint64_t expected = MIN(volume_bytes, total - i * volume_bytes);
        OsStat stat = os_stat(path);
        if (stat.kind != OS_FILE)
            list_add(&scratch, &faults, msg_format(&scratch, "%s is missing", path_name(path)));
        else if (stat.size != expected)
            list_add(&scratch, &faults,
                     msg_format(&scratch, "%s has %ju bytes and should have %ju", path_name(path),
                                stat.size, expected));
    }
    return faults.len == 0 || fail_volumes(&scratch, stem, faults, err);
}

const char *volumes_label(Arena *arena, const char *stem, uint64_t volume_bytes, uint64_t start,
                          uint64_t size) {
    uint64_t first = start / volume_bytes, last = (start + size - 1) / volume_bytes;
    const char *name = volume_path(arena, path_name(stem), first);
    return first == last ? name : msg_format(arena, "%s to .%03ju", name, last + 1);
}

typedef VEC(Digest) Digests;

/* NULL if it is as listed. */
static const char *find_fault(Arena *arena, const char *path, const Digests *listed, size_t index) {
    AUTO(arena_free) Arena scratch = {0};
    Source content;
    Digest hash;
    Err unreadable;
    if (os_stat(path).kind != OS_FILE)
        return N_("is missing");
    if (!os_open_source(&scratch, path, &content, &unreadable) ||
        !blake2b_of_source(content, &hash, &unreadable))
        return N_("cannot be read");
    if (digest_equal(hash, listed->items[index]))
        return NULL;
    for (size_t i = 0; i < listed->len; i++)
        if (digest_equal(hash, listed->items[i]))
            return msg_format(arena, "is swapped: it holds volume %03zu, so rename it", i + 1);
    return N_("is damaged, cut short, or of another bundle");
}

void volumes_explain(const char *stem, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Digests listed = {0};
    TextList faults = {0};
    Str text, line;
    Digest hash;
    Err unreadable;
    if (!os_read_file(&scratch, sidecar_path(&scratch, stem, VOLUME_SUMS_ENDING), MIB, &text,
                      &unreadable))
        return;
    while (listed.len < VOLUMES_MAX && str_next(&text, '\n', &line)) {
        if (!digest_parse(str_take_until(&line, " "), &hash))
            return;
        VEC_PUSH(&scratch, &listed, hash);
    }
    for (size_t i = 0; i < listed.len; i++) {
        const char *path = volume_path(&scratch, stem, i),
                   *fault = find_fault(&scratch, path, &listed, i);
        if (fault)
            list_add(&scratch, &faults, msg_format(&scratch, "%s %s", path_name(path), fault));
    }
    if (faults.len > 0)
        fail_volumes(&scratch, stem, faults, err);
}

#include "builder/sources/conda/repodata.h"

#include "core/base/limits.h"

#define KEY_BYTES_MAX 512
#define DEPTH_OF_SECTIONS 1
#define DEPTH_OF_FILES 2

/* Follows the nesting of JSON that arrives in pieces. It builds no values. */
typedef struct {
    Arena *arena;
    Repodata *repodata;
    uint64_t position, key_offset;
    size_t depth;
    RecordPlace *info; /* while it is being read */
    bool in_string, escaped, in_packages, saw_object;
    char key[KEY_BYTES_MAX];
    size_t key_len;
} Scanner;

/* A file is called NAME-VERSION-BUILD, and only the name may hold dashes. */
static void add_record(Scanner *scanner, uint64_t end) {
    Repodata *repodata = scanner->repodata;
    Str name = {scanner->key, scanner->key_len}, dropped;
    for (int dashes = 0; dashes < 2; dashes++)
        str_cut_last(name, '-', &name, &dropped);
    RecordPlace *place = ARENA_NEW(scanner->arena, RecordPlace, 1);
    *place = (RecordPlace){.next = map_get(&repodata->places, name),
                           .offset = (uint32_t)scanner->key_offset,
                           .size = (uint32_t)(end - scanner->key_offset)};
    if (!place->next)
        list_add(scanner->arena, &repodata->names, str_copy(scanner->arena, name));
    map_put(scanner->arena, &repodata->places, name, place);
}

static void scan_string_byte(Scanner *scanner, char c) {
    bool ends = c == '"' && !scanner->escaped;
    scanner->escaped = c == '\\' && !scanner->escaped;
    scanner->in_string = !ends;
    if (!ends && scanner->depth <= DEPTH_OF_FILES && scanner->key_len < sizeof scanner->key)
        scanner->key[scanner->key_len++] = c;
}

static bool scan_byte(Scanner *scanner, char c, uint64_t offset) {
    if (c == '"') {
        scanner->in_string = true;
        if (scanner->depth <= DEPTH_OF_FILES) {
            scanner->key_len = 0;
            scanner->key_offset = offset;
        }
    } else if (c == '{' || c == '[') {
        Str key = {scanner->key, scanner->key_len};
        if (scanner->depth == DEPTH_OF_SECTIONS)
            scanner->in_packages =
                c == '{' && (str_is(key, "packages") || str_is(key, "packages.conda"));
        if (scanner->depth == DEPTH_OF_SECTIONS && c == '{' && str_is(key, "info")) {
            scanner->info = ARENA_NEW(scanner->arena, RecordPlace, 1);
            scanner->info->offset = (uint32_t)scanner->key_offset;
        }
        scanner->saw_object = true;
        return scanner->depth++ > 0 || c == '{';
    } else if (c == '}' || c == ']') {
        if (scanner->depth == 0)
            return false;
        if (--scanner->depth == DEPTH_OF_FILES && scanner->in_packages)
            add_record(scanner, offset + 1);
        if (scanner->depth == DEPTH_OF_SECTIONS && scanner->info) {
            scanner->info->size = (uint32_t)(offset + 1 - scanner->info->offset);
            scanner->repodata->info = scanner->info;
            scanner->info = NULL;
        }
    }
    return scanner->depth > 0 || c == '}' || is_space(c);
}

/* Nearly all bytes are inside records, where only strings and brackets matter. Returns where the
 * next bracket is, or else a string that is cut off or may have an escaped quote. */
static size_t skip_plain_values(Str bytes, size_t at) {
    for (; at < bytes.len; at++) {
        char c = bytes.ptr[at];
        if (c == '{' || c == '}' || c == '[' || c == ']')
            break;
        if (c != '"')
            continue;
        const char *end = memchr(bytes.ptr + at + 1, '"', bytes.len - at - 1);
        if (!end || end[-1] == '\\')
            break;
        at = (size_t)(end - bytes.ptr);
    }
    return at;
}

static bool scan(void *self, Str bytes, Err *err) {
    Scanner *scanner = self;
    for (size_t i = 0; i < bytes.len; i++) {
        if (!scanner->in_string && scanner->depth > DEPTH_OF_FILES)
            i = skip_plain_values(bytes, i);
        if (i == bytes.len)
            break;
        if (scanner->in_string)
            scan_string_byte(scanner, bytes.ptr[i]);
        else if (!scan_byte(scanner, bytes.ptr[i], scanner->position + i))
            return err_set(err, ERR_INPUT, "it is not a JSON object");
    }
    scanner->position += bytes.len;
    return true;
}

bool repodata_index(Arena *arena, Source text, Repodata *out, Err *err) {
    Scanner scanner = {.arena = arena, .repodata = out};
    *out = (Repodata){.text = text};
    if (text.size > LIMIT_REPODATA_BYTES)
        return err_set(err, ERR_INPUT, "it is larger than the limit of 2 GiB");
    if (!source_copy(text, (Sink){scan, &scanner}, err))
        return false;
    return (scanner.saw_object && scanner.depth == 0) || err_set(err, ERR_INPUT, "it is cut short");
}

const RecordPlace *repodata_find(const Repodata *repodata, const char *name) {
    return map_get(&repodata->places, str_from(name));
}

bool repodata_read(Arena *arena, const Repodata *repodata, const RecordPlace *place,
                   const char **file, json_t **record, Err *err) {
    AUTO(buf_free) Buf text = {0};
    json_t *wrapper = NULL;
    if (place->size > LIMIT_DOCUMENT_BYTES)
        return err_set(err, ERR_INPUT, "a record is larger than the limit of 64 MiB");
    buf_add_char(&text, '{');
    if (!source_read(repodata->text, place->offset, buf_extend(&text, place->size), place->size,
                     err))
        return false;
    buf_add_char(&text, '}');
    if (!json_parse(arena, buf_str(&text), &wrapper, err))
        return false;
    void *only = json_object_iter(wrapper);
    *file = json_object_iter_key(only);
    *record = json_object_iter_value(only);
    return true;
}

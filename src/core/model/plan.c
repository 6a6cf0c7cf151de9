#include "core/model/plan.h"

#include "core/base/limits.h"
#include "core/base/path.h"

static const char *const op_names[] = {"stream", "file", "template", "directory", "symlink"};
static const char *const codec_names[] = {"none", "deflate", "bzip2",   "xz",
                                          "zstd", "gzip",    "zip-lzma"};
static const char *const patch_names[] = {NULL, "text", "binary", "shebang", "launcher"};
static const char *const hole_names[] = {"shell-path", "shebang", "sha256-hex", "sha256-base64",
                                         "size"};
static const char *const mode_names[] = {"644", "755"};

PlanSection plan_section(PlanOp op) {
    if (op == PLAN_STREAM || op == PLAN_FILE)
        return SECTION_STREAMS;
    return op == PLAN_SYMLINK ? SECTION_LINKS : SECTION_GENERATED;
}

bool plan_depends_on_prefix(const PlanEntry *entry) {
    return entry->op == PLAN_TEMPLATE || entry->patch.kind != PATCH_NONE;
}

Str plan_identity(Arena *arena, const PlanEntry *file) {
    const Patch *patch = &file->patch;
    return str_from(str_format(arena, "%s\n%d\n%s\n%d\n%s\n%s\n%s", file->path, file->executable,
                               digest_hex(file->blake2b).text, patch->kind,
                               str_from(patch->folder).ptr, str_from(patch->interpreter).ptr,
                               str_from(patch->placeholder).ptr));
}

static bool check_optional_path(const char *path, Err *err) {
    return !path || !path[0] || path_check(path, err);
}

bool plan_check(const PlanEntry *entry, Err *err) {
    if (entry->op == PLAN_STREAM)
        return entry->stream.window + entry->stream.within.window <= LIMIT_WINDOW_BYTES + MIB ||
               err_set(err, ERR_INTEGRITY, "a stream's window is over the limit of 128 MiB");
    Str rest = str_from(entry->path);
    if (str_is_any_case(str_take_until(&rest, "/"), RECEIPT_FOLDER))
        return err_set(err, ERR_INTEGRITY, "the path '%s' is reserved for the receipt",
                       entry->path);
    for (size_t i = 0; i < entry->parts.len; i++)
        if (entry->parts.items[i].kind != PART_TEXT &&
            !check_optional_path(entry->parts.items[i].text, err))
            return false;
    return path_check(entry->path, err) && check_optional_path(entry->patch.folder, err) &&
           check_optional_path(entry->patch.interpreter, err) &&
           (entry->op != PLAN_SYMLINK || path_check_link(entry->path, entry->target, err));
}

static json_t *write_packing(json_t *object, Packing packing) {
    json_put(object, "offset", json_size(packing.offset));
    json_put(object, "size", json_size(packing.size));
    json_put_text(object, "codec", codec_names[packing.codec]);
    if (packing.window)
        json_put(object, "window", json_size(packing.window));
    return object;
}

static void write_stream(json_t *object, const Stream *stream) {
    json_put_text(object, "package", stream->package);
    json_put_text(object, "member", stream->member);
    write_packing(object, stream_packing(stream));
    if (stream->has_crc32)
        json_put(object, "crc32", json_size(stream->crc32));
    if (stream->within.size)
        json_put(object, "within", write_packing(json_object(), stream->within));
}

static void write_file(json_t *object, const PlanEntry *entry) {
    json_put(object, "offset", json_size(entry->offset));
    json_put(object, "size", json_size(entry->size));
    json_put(object, "time", json_size(entry->time));
    json_put(object, "blake2b", json_digest(entry->blake2b));
    json_put_optional(object, "patch", patch_names[entry->patch.kind]);
    json_put_optional(object, "placeholder", entry->patch.placeholder);
    json_put_optional(object, "folder", entry->patch.folder);
    json_put_optional(object, "interpreter", entry->patch.interpreter);
}

static json_t *parts_to_json(const Parts *parts) {
    json_t *array = json_array();
    for (size_t i = 0; i < parts->len; i++) {
        Part part = parts->items[i];
        json_t *value = part.kind == PART_TEXT ? json_text(part.text) : json_object();
        if (part.kind != PART_TEXT) {
            json_put_text(value, "hole", hole_names[part.kind]);
            json_put_text(value, "of", part.text);
        }
        json_push(array, value);
    }
    return array;
}

void plan_write(Buf *out, const PlanEntry *entry) {
    json_t *object = json_object();
    json_put_text(object, "op", op_names[entry->op]);
    json_put_optional(object, "path", entry->path);
    if (entry->op == PLAN_FILE || entry->op == PLAN_TEMPLATE)
        json_put_text(object, "mode", mode_names[entry->executable]);
    if (entry->op == PLAN_STREAM)
        write_stream(object, &entry->stream);
    else if (entry->op == PLAN_FILE)
        write_file(object, entry);
    else if (entry->op == PLAN_TEMPLATE)
        json_put(object, "parts", parts_to_json(&entry->parts));
    json_put_optional(object, "target", entry->target);
    json_write(out, object, JSON_ONE_LINE);
    json_decref(object);
}

static Packing read_packing(Fields *fields, const json_t *object) {
    return (Packing){
        .offset = field_size(fields, object, "offset"),
        .size = field_size(fields, object, "size"),
        .codec = (Codec)field_choice(fields, object, "codec", codec_names, COUNT(codec_names)),
        .window = field_optional_size(fields, object, "window"),
    };
}

static Stream read_stream(Fields *fields, const json_t *object) {
    Stream stream = stream_of(read_packing(fields, object));
    stream.package = field_text(fields, object, "package");
    stream.member = field_text(fields, object, "member");
    stream.has_crc32 = json_object_get(object, "crc32") != NULL;
    stream.crc32 = (uint32_t)field_optional_size(fields, object, "crc32");
    if (json_object_get(object, "within"))
        stream.within = read_packing(fields, field_object(fields, object, "within"));
    return stream;
}

static void read_file(Fields *fields, const json_t *object, PlanEntry *entry) {
    entry->offset = field_size(fields, object, "offset");
    entry->size = field_size(fields, object, "size");
    entry->time = field_size(fields, object, "time");
    entry->blake2b = field_digest(fields, object, "blake2b");
    Patch *patch = &entry->patch;
    patch->kind = (PatchKind)field_choice(fields, object, "patch", patch_names, COUNT(patch_names));
    if (patch->kind == PATCH_SHEBANG) {
        patch->interpreter = field_text(fields, object, "interpreter");
    } else if (patch->kind != PATCH_NONE) {
        patch->placeholder = field_text(fields, object, "placeholder");
        size_t len = strlen(patch->placeholder);
        field_require(fields, len > 0 && len <= LIMIT_PATH_BYTES, "placeholder");
        patch->folder = field_optional_text(fields, object, "folder");
    }
}

static Parts read_parts(Fields *fields, const json_t *array) {
    Parts parts = {0};
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *value = json_array_get(array, i);
        Part part = {PART_TEXT, json_string_value(value)};
        if (!part.text) {
            part.kind =
                (PartKind)field_choice(fields, value, "hole", hole_names, COUNT(hole_names));
            part.text = field_text(fields, value, "of");
        }
        VEC_PUSH(fields->arena, &parts, part);
    }
    return parts;
}

static bool parse_entry(Arena *arena, Str line, PlanEntry *entry, Err *err) {
    json_t *object = NULL;
    if (!json_parse(arena, line, &object, err))
        return false;
    Fields fields = {.arena = arena};
    entry->op = (PlanOp)field_choice(&fields, object, "op", op_names, COUNT(op_names));
    if (entry->op == PLAN_STREAM)
        entry->stream = read_stream(&fields, object);
    else
        entry->path = field_text(&fields, object, "path");
    if (entry->op == PLAN_FILE || entry->op == PLAN_TEMPLATE)
        entry->executable = field_choice(&fields, object, "mode", mode_names, COUNT(mode_names));
    if (entry->op == PLAN_FILE)
        read_file(&fields, object, entry);
    else if (entry->op == PLAN_TEMPLATE)
        entry->parts = read_parts(&fields, field_array(&fields, object, "parts"));
    else if (entry->op == PLAN_SYMLINK)
        entry->target = field_text(&fields, object, "target");
    return fields_check(&fields, err) && plan_check(entry, err);
}

static bool check_order(PlanReader *reader, PlanOp op, Err *err) {
    if (plan_section(op) < reader->section || (op == PLAN_FILE && !reader->in_stream))
        return err_set(err, ERR_INTEGRITY, "this %s is out of order", op_names[op]);
    reader->section = plan_section(op);
    reader->in_stream = reader->section == SECTION_STREAMS;
    return true;
}

static bool check_count(uint64_t paths, Err *err) {
    return paths <= LIMIT_FILES ||
           err_set(err, ERR_INTEGRITY, "the plan has more files than the limit of 5 million");
}

bool plan_check_length(Source plan, Err *err) {
    AUTO(lines_free) LineReader lines = {.source = plan};
    uint64_t paths = 0;
    if (plan.size / sizeof "{'op':'directory','path':''}" < LIMIT_FILES)
        return true;
    for (Str line; check_count(paths, err) && lines_next(&lines, &line, err);) {
        if (!line.ptr)
            return true;
        paths += !str_has(line, "\"stream\"");
    }
    return false;
}

bool plan_next(PlanReader *reader, const PlanEntry **entry, Err *err) {
    *entry = NULL;
    arena_free(&reader->arena);
    if (!lines_next(&reader->lines, &reader->line, err))
        return false;
    if (!reader->line.ptr)
        return true;
    PlanEntry *parsed = ARENA_NEW(&reader->arena, PlanEntry, 1);
    if (!parse_entry(&reader->arena, reader->line, parsed, err) ||
        !check_order(reader, parsed->op, err)) {
        err->kind = ERR_INTEGRITY;
        return err_wrap(err, "line %ju of the plan", reader->lines.number);
    }
    *entry = parsed;
    reader->paths += parsed->op != PLAN_STREAM;
    return check_count(reader->paths, err);
}

PlanEntry plan_copy(Arena *arena, const PlanEntry *entry) {
    PlanEntry copy = *entry;
    const char **texts[] = {
        &copy.stream.package, &copy.stream.member,     &copy.path,  &copy.patch.placeholder,
        &copy.patch.folder,   &copy.patch.interpreter, &copy.target};
    copy.parts = (Parts){0};
    for (size_t i = 0; i < COUNT(texts); i++)
        if (*texts[i])
            *texts[i] = str_copy(arena, str_from(*texts[i]));
    return copy;
}

void plan_reader_free(PlanReader *reader) {
    lines_free(&reader->lines);
    arena_free(&reader->arena);
}

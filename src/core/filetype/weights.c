#include "core/filetype/weights.h"

#include "core/base/glob.h"
#include "core/base/reader.h"
#include "core/filetype/diagnose.h"
#include "core/model/json.h"

/* The safetensors format allows no longer header. */
#define HEADER_BYTES_MAX 100000000
#define LENGTH_BYTES 8
#define MESSAGE_BYTES_MAX KIB

/* Other programs use these endings too, and their files may be empty. */
static bool has_shared_ending(const char *name) {
    return patterns_match(&LIST_OF("*.bin", "*.pth", "*.pt", "*.pb", "*.pkl", "*.model"), name);
}

bool is_named_as_weights(const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    const char *name = str_lower(&scratch, str_from(path));
    return has_shared_ending(name) ||
           patterns_match(&LIST_OF("*.safetensors", "*.ckpt", "*.h5", "*.hdf5", "*.keras", "*.onnx",
                                   "*.onnx_data", "*.gguf", "*.msgpack", "*.npz", "*.tflite",
                                   "*.ot", "*.pdparams", "*.caffemodel"),
                          name);
}

/* The length of a header, the header as JSON, and the tensors. Zero if it is no such file. */
static uint64_t safetensors_size(Arena *arena, Source content, Str start) {
    Reader reader = reader_over(start);
    uint64_t length = reader_le(&reader, LENGTH_BYTES), end = 0;
    json_t *root = NULL;
    Str header;
    Err other;
    if (!str_starts(str_skip(start, LENGTH_BYTES), "{\"") || length > HEADER_BYTES_MAX)
        return 0;
    if (!source_load(arena, content, LENGTH_BYTES, length, &header, &other) ||
        !json_parse(arena, header, &root, &other))
        return LENGTH_BYTES + length;
    for (void *at = json_object_iter(root); at; at = json_object_iter_next(root, at)) {
        const json_t *offsets = json_object_get(json_object_iter_value(at), "data_offsets");
        end = MAX(end, (uint64_t)MAX(json_integer_value(json_array_get(offsets, 1)), 0));
    }
    return LENGTH_BYTES + length + end;
}

/* As the Hub words them; `curl -O` saves them under the file's name. */
static bool is_servers_message(Str start) {
    return patterns_match(
        &LIST_OF("Entry not found*", "Invalid username or password*", "Invalid credentials*",
                 "Access to model *", "Repository not found*", "Found. Redirecting to*",
                 "Temporary Redirect. Redirecting to*", "{\"error\":*", "<?xml*<Error>*"),
        start.ptr);
}

bool weights_check(const char *path, Source content, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Str start;
    if (!is_named_as_weights(path) ||
        (content.size == 0 && has_shared_ending(str_lower(&scratch, str_from(path)))))
        return true;
    if (!source_load(&scratch, content, 0, MIN(content.size, MESSAGE_BYTES_MAX), &start, err))
        return false;
    if (str_starts(start, "version https://git-lfs.github.com/spec/")) {
        err_set(err, ERR_INTEGRITY, "%s is a Git LFS pointer of %ju bytes, not the file itself",
                path, content.size);
        return err_hint(err, "run `git lfs pull` in its repository");
    }
    if (is_servers_message(start)) {
        err_set(err, ERR_INTEGRITY, "%s is a server's message of %ju bytes, not the file itself",
                path, content.size);
        return err_hint(err, "download it again, with a login if the site needs one");
    }
    if (str_has(start, "xmlns:tal=") || str_has(start, "metal:")) /* a page template, also .pt */
        return true;
    FileFault fault =
        file_diagnose(&scratch, content, safetensors_size(&scratch, content, start), false);
    return !fault.kind || file_fault_fail(fault, path, err);
}

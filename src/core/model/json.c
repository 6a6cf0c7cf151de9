#include "core/model/json.h"

#include "core/base/dotted.h"
#include "core/base/text.h"

static void release(void *value) { json_decref(value); }

json_t *json_keep(Arena *arena, json_t *value) {
    arena_defer(arena, release, value);
    return value;
}

bool json_parse(Arena *arena, Str text, json_t **out, Err *err) {
    json_error_t problem;
    *out = json_keep(arena, json_loadb(text.ptr, text.len, 0, &problem));
    if (!*out)
        return err_set(err, ERR_INPUT, "line %d is not valid JSON: %s", problem.line, problem.text);
    return json_is_object(*out) || err_set(err, ERR_INPUT, "expected a JSON object");
}

static int append(const char *bytes, size_t len, void *out) {
    buf_add(out, (Str){bytes, len});
    return 0;
}

void json_write(Buf *out, const json_t *value, JsonShape shape) {
    size_t flags = shape == JSON_INDENTED ? JSON_INDENT(2) : JSON_COMPACT;
    if (json_dump_callback(value, append, out, flags | JSON_ENCODE_ANY) != 0)
        memory_check(NULL);
    buf_add_char(out, '\n');
}

Str json_render(Arena *arena, json_t *value, JsonShape shape) {
    AUTO(buf_free) Buf out = {0};
    json_write(&out, value, shape);
    json_decref(value);
    return (Str){str_copy(arena, buf_str(&out)), out.len};
}

json_t *json_text(const char *text) {
    if (!text)
        return json_null();
    AUTO(arena_free) Arena scratch = {0};
    json_t *value = json_string(text);
    return value ? value : memory_check(json_string(text_make_utf8(&scratch, str_from(text))));
}

json_t *json_size(uint64_t size) { return json_integer((json_int_t)MIN(size, INT64_MAX)); }

json_t *json_digest(Digest digest) { return json_text(digest_hex(digest).text); }

json_t *json_text_list(const TextList *list) {
    json_t *array = json_array();
    for (size_t i = 0; i < list->len; i++)
        json_push(array, json_text(list->items[i]));
    return array;
}

void json_put(json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) != 0)
        memory_check(NULL);
}

void json_put_text(json_t *object, const char *key, const char *text) {
    json_put(object, key, json_text(text));
}

void json_put_optional(json_t *object, const char *key, const char *text) {
    if (text)
        json_put_text(object, key, text);
}

void json_put_list(json_t *object, const char *key, const TextList *list) {
    if (list->len > 0)
        json_put(object, key, json_text_list(list));
}

void json_push(json_t *array, json_t *value) {
    if (json_array_append_new(array, value) != 0)
        memory_check(NULL);
}

const char *json_get_text(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

void field_require(Fields *fields, bool holds, const char *key) {
    if (!holds && !fields->fault)
        fields->fault = key;
}

static bool is_absent(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return !value || json_is_null(value);
}

const char *field_text(Fields *fields, const json_t *object, const char *key) {
    const char *text = json_get_text(object, key);
    field_require(fields, text != NULL, key);
    return str_copy(fields->arena, str_from(text));
}

const char *field_optional_text(Fields *fields, const json_t *object, const char *key) {
    return is_absent(object, key) ? NULL : field_text(fields, object, key);
}

const char *field_optional_dotted(Fields *fields, const json_t *object, const char *key) {
    const char *text = field_optional_text(fields, object, key);
    field_require(fields, !text || dotted_valid(text), key);
    return text;
}

uint64_t field_size(Fields *fields, const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    bool valid = json_is_integer(value) && json_integer_value(value) >= 0;
    field_require(fields, valid, key);
    return valid ? (uint64_t)json_integer_value(value) : 0;
}

uint64_t field_optional_size(Fields *fields, const json_t *object, const char *key) {
    return is_absent(object, key) ? 0 : field_size(fields, object, key);
}

Digest field_digest(Fields *fields, const json_t *object, const char *key) {
    Digest digest = {{0}};
    field_require(fields, digest_parse(str_from(json_get_text(object, key)), &digest), key);
    return digest;
}

TextList field_text_list(Fields *fields, const json_t *object, const char *key) {
    TextList list = {0};
    const json_t *array = is_absent(object, key) ? NULL : field_array(fields, object, key);
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *text = json_string_value(json_array_get(array, i));
        field_require(fields, text != NULL, key);
        list_add(fields->arena, &list, str_copy(fields->arena, str_from(text)));
    }
    return list;
}

static json_t *field_of_type(Fields *fields, const json_t *object, const char *key,
                             json_type type) {
    json_t *value = json_object_get(object, key);
    bool valid = value && json_typeof(value) == type;
    field_require(fields, valid, key);
    return valid ? value : NULL;
}

json_t *field_array(Fields *fields, const json_t *object, const char *key) {
    return field_of_type(fields, object, key, JSON_ARRAY);
}

json_t *field_object(Fields *fields, const json_t *object, const char *key) {
    return field_of_type(fields, object, key, JSON_OBJECT);
}

size_t field_choice(Fields *fields, const json_t *object, const char *key, const char *const *names,
                    size_t count) {
    for (size_t i = 0; i < count; i++)
        if (text_equal(json_get_text(object, key), names[i]))
            return i;
    field_require(fields, false, key);
    return 0;
}

bool fields_check(const Fields *fields, Err *err) {
    return !fields->fault ||
           err_set(err, ERR_INPUT, "the field '%s' is missing or not valid", fields->fault);
}

const char *field_dotted(Fields *fields, const json_t *object, const char *key) {
    const char *text = field_text(fields, object, key);
    field_require(fields, dotted_valid(text), key);
    return text;
}

TextList field_dotted_list(Fields *fields, const json_t *object, const char *key) {
    TextList list = field_text_list(fields, object, key);
    for (size_t i = 0; i < list.len; i++)
        field_require(fields, dotted_valid(list.items[i]), key);
    return list;
}

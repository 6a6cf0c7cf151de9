/* Jansson, tied to arenas, and typed fields whose first fault is remembered. */
#pragma once

#include "core/base/buf.h"
#include "core/base/digest.h"
#include "core/base/err.h"

#include <jansson.h>

/* Hands a reference to `arena`, which drops it when freed. Returns `value`. */
json_t *json_keep(Arena *arena, json_t *value);
/* Parses an object that lives as long as `arena`. Fails with ERR_INPUT, naming the line. */
MUST_USE bool json_parse(Arena *arena, Str text, json_t **out, Err *err);

typedef enum { JSON_ONE_LINE, JSON_INDENTED } JsonShape;
/* Adds `value` and a newline. Keys keep the order they were set in. */
void json_write(Buf *out, const json_t *value, JsonShape shape);
/* The same into `arena`, dropping the caller's reference. */
Str json_render(Arena *arena, json_t *value, JsonShape shape);

/* New references. NULL text gives null; bytes that are not UTF-8 are replaced. */
json_t *json_text(const char *text);
json_t *json_size(uint64_t size);
json_t *json_digest(Digest digest);
json_t *json_text_list(const TextList *list);
/* Takes over `value`. */
void json_put(json_t *object, const char *key, json_t *value);
void json_put_text(json_t *object, const char *key, const char *text);
/* Leaves the key out for NULL. */
void json_put_optional(json_t *object, const char *key, const char *text);
/* Leaves the key out for an empty list. */
void json_put_list(json_t *object, const char *key, const TextList *list);
void json_push(json_t *array, json_t *value);
/* Borrowed from `object`; NULL unless the key holds a string. */
const char *json_get_text(const json_t *object, const char *key);

/* Text is copied to `arena`. A missing or ill-typed field gives an empty value and sets `fault`. */
typedef struct {
    Arena *arena;
    const char *fault;
} Fields;

const char *field_text(Fields *fields, const json_t *object, const char *key);
const char *field_optional_text(Fields *fields, const json_t *object, const char *key);
const char *field_dotted(Fields *fields, const json_t *object, const char *key);
const char *field_optional_dotted(Fields *fields, const json_t *object, const char *key);
uint64_t field_size(Fields *fields, const json_t *object, const char *key);
uint64_t field_optional_size(Fields *fields, const json_t *object, const char *key);
Digest field_digest(Fields *fields, const json_t *object, const char *key);
/* An absent list is empty. */
TextList field_text_list(Fields *fields, const json_t *object, const char *key);
TextList field_dotted_list(Fields *fields, const json_t *object, const char *key);
/* Borrowed. NULL, which Jansson treats as empty, after a fault. */
json_t *field_array(Fields *fields, const json_t *object, const char *key);
json_t *field_object(Fields *fields, const json_t *object, const char *key);
/* The index of the field's text among `names`. */
size_t field_choice(Fields *fields, const json_t *object, const char *key, const char *const *names,
                    size_t count);
void field_require(Fields *fields, bool holds, const char *key);
/* Fails with ERR_INPUT, naming the first field at fault. */
MUST_USE bool fields_check(const Fields *fields, Err *err);

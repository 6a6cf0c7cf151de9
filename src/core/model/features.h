/* How a manifest or a lock says "you must understand this". Readers ignore fields that they do not
 * know, so whatever may not be ignored is also named in `requires`. */
#pragma once

#include "core/model/json.h"

/* The first release reads only the plain format, and so refuses whatever has `requires`. */
enum { FORMAT_PLAIN = 1, FORMAT_WITH_FEATURES = 2 };

#define FEATURE_ENV "env"
#define FEATURE_MODELS "models"
#define FEATURE_SCRIPTS "scripts"
#define FEATURE_ZIP_LZMA "zip-lzma"

unsigned features_format(const TextList *features);
/* Puts `format`, and `requires` unless there are none. */
void features_to_json(const TextList *features, json_t *root);
/* `what` is "bundle" or "lock". Fails with ERR_INPUT and no hint if the format or a feature is a
 * later release's. A malformed field is left to `fields`. */
MUST_USE bool features_from_json(Fields *fields, const json_t *root, const char *what,
                                 TextList *out, Err *err);

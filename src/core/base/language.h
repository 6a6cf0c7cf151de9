/* The reader's language, and its translations, which are compiled in from po/. */
#pragma once

#include "core/base/str.h"

typedef enum { LANGUAGE_ENGLISH, LANGUAGE_CHINESE } Language;

/* Reads a name such as "zh", "zh_CN.UTF-8" or "zh-Hans-CN". False for a language that we lack. */
bool language_parse(Str name, Language *out);
/* Call before any thread starts. Until then the language is English. */
void language_set(Language language);
Language language_current(void);
/* As HTML's `lang` takes it. */
const char *language_tag(void);
/* NULL if `id` has no translation. */
const char *language_lookup(const char *id);

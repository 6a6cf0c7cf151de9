/* The ids and arguments of stored notes, so that any reader can show them in another language.
 * docs/reference/bundle-format.md defines the field. */
#pragma once

#include "core/model/json.h"

/* Adds to the field "messages" of `root`. */
void json_put_messages(json_t *root, const TextList *texts);
/* After this, msg_translate knows the texts that the field describes. */
void json_restore_messages(const json_t *root);

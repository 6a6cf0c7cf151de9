/* Private to input: a model as people name it. */
#pragma once

#include "builder/model/request.h"

/* Reads "ORG/NAME", with or without "hf:" and "@REVISION", or the address of its page. */
MUST_USE bool model_name_parse(Arena *arena, Str text, RequestedModel *out, Err *err);
MUST_USE bool model_set_revision(Arena *arena, Str text, RequestedModel *model, Err *err);
/* Fails if the request has that revision already, with other patterns. */
MUST_USE bool model_add(Arena *arena, Request *request, RequestedModel model, Err *err);

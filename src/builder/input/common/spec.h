/* The one-line spec, as people type it: "tf-gpu 2.0 + CUDA 10.1 + cuDNN 7.6, pandas". */
#pragma once

#include "builder/model/request.h"

/* Adds to `request`. `origin` names the line in later messages. Fails with ERR_INPUT. */
MUST_USE bool spec_parse(Arena *arena, Str line, const char *origin, Request *request, Err *err);
/* Sets the Python version from text such as "3.7". Fails with ERR_INPUT. */
MUST_USE bool spec_set_python(Arena *arena, StackSpec *stack, const char *text, Err *err);
/* Turns what a Chinese input method or a word processor types into ASCII, and leaves the rest. */
const char *spec_to_ascii(Arena *arena, Str text);
/* Whether it has "hf:", so that its slashes are no path's. */
bool spec_names_model(Arena *arena, Str line);

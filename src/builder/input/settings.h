/* Private to input: those of pip's and conda's settings that change which packages are taken. */
#pragma once

#include "builder/model/request.h"

/* Fails with ERR_INPUT, naming the setting. */
MUST_USE bool settings_apply(Arena *arena, Request *request, Err *err);

/* The manual's page of commands and options, in Markdown. */
#pragma once

#include "core/cli/command.h"

/* Every command of `unpacker` is one of `builder` too, and is described once. */
void write_reference(Arena *arena, Buf *out, const Program *builder, const Program *unpacker);

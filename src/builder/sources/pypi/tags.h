/* Wheel file names, and how well their tags fit a Python (PEPs 425, 427 and 600). */
#pragma once

#include "builder/sources/pypi/requirement.h"

/* Views into the file name. The last three may each be several tags joined by dots. */
typedef struct {
    Str name, version, build, python, abi, platform;
} WheelName;

#define WHEEL_UNFIT UINT64_MAX

bool wheel_name_parse(Str file, WheelName *out);
/* Lower is better, in pip's order. */
uint64_t wheel_rank(const WheelName *wheel, const Python *python);
/* Whether it is only for platforms that cannot be a target, such as macOS or Arm. */
bool wheel_is_foreign(const WheelName *wheel);
/* The oldest glibc among its manylinux tags, or NULL. */
const char *wheel_glibc(Arena *arena, const WheelName *wheel);
/* Such as "cp37 on win_amd64", for messages. */
const char *python_label(Arena *arena, const Python *python);

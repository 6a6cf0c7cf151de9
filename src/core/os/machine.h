/* What the system itself says of its C library, CPU and GPU. What cannot be found out is empty. */
#pragma once

#include "core/base/str.h"

typedef struct {
    const char *glibc; /* its version, or NULL if none was found */
    bool musl;
} OsLibc;

OsLibc os_libc(Arena *arena);
/* The 64-bit library that the loader would give for `name`, or NULL. Always NULL on Windows. */
const char *os_find_library(Arena *arena, const char *name);
/* As Linux names them. */
TextList os_cpu_flags(Arena *arena);
bool os_is_wsl(Arena *arena);
/* The characters past which other programs cannot open a path; zero for no such limit. */
uint64_t os_path_limit(void);

/* nvidia-smi's path, or NULL. */
const char *os_find_smi(Arena *arena);
/* The loaded module's version file and each card's information file, as one text for smi_read. */
Str os_driver_text(Arena *arena);

typedef enum { BUS_UNREADABLE, BUS_NO_CARD, BUS_CARD } BusFinding;
/* Whether an NVIDIA card is on the PCI bus, with or without a driver. */
BusFinding os_scan_bus(Arena *arena);

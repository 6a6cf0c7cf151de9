/* What is inside a .conda or .tar.bz2 package. */
#pragma once

#include "builder/archive/scan.h"
#include "core/base/map.h"
#include "core/model/lock.h"

typedef struct {
    Stream stream;
    ScannedFiles files;
} Tarball;

typedef struct {
    VEC(Tarball) tarballs;
    Map file_by_path;
    BinaryBuffer *binary_buffer; /* set it before contents_scan, to have compiled files read */
} Contents;

/* Finds the streams. It is cheap, and tells how much memory contents_scan will take. */
MUST_USE bool contents_open(Arena *arena, const LockedPackage *package, Source archive,
                            Contents *out, Err *err);
uint64_t contents_memory(const Contents *contents);
/* Roughly how many files there are, before anything is decoded. */
uint64_t contents_guess_files(const Contents *contents);
/* Decodes them, keeping the content of the metadata files. Fails with ERR_INTEGRITY. */
MUST_USE bool contents_scan(Arena *arena, Source archive, Contents *contents, Err *err);
/* NULL if there is no such entry. */
const Scanned *contents_find(const Contents *contents, const char *path);

/* Whether `path` is the METADATA or PKG-INFO of a package directly in site-packages. */
bool is_python_metadata(Str path);
/* Whether `path` is a script that conda would run when installing. */
bool is_link_script(Str path);

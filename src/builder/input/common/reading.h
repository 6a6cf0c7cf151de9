/* Private to input: the place that is being read, and the request that it adds to. */
#pragma once

#include "builder/config/config_tree.h"
#include "builder/model/request.h"

typedef struct Reading Reading;
struct Reading {
    Arena *arena;
    Request *request;
    RequestedPackages *requirements; /* where pip's requirements go */
    const char *path;                /* NULL on the command line */
    const char *label;               /* the file or the option, for messages */
    size_t line;
    const Reading *parent; /* the place that named this file */
    bool is_recipe;
    PlatformSet skipped_on; /* what is added here is not for those */
    TextList extras;        /* as in "pyproject.toml[plot]" */
};

/* "requirements.txt, line 3". */
const char *reading_origin(const Reading *reading);
/* The same place, at the line of `node`, which may be NULL. */
Reading reading_at(const Reading *reading, const ConfigNode *node);
/* reading_fail, at that line. */
bool reading_fail_at(const Reading *reading, const ConfigNode *node, Err *err);
/* Puts the place before an error. Always false. */
bool reading_fail(const Reading *reading, Err *err);
PRINTF_LIKE(2, 3) void reading_warn(const Reading *reading, const char *format, ...);
/* `path` as seen from the file's folder. It may have Windows' backslashes. */
const char *reading_path(const Reading *reading, const char *path);
/* The same, and absolute. */
const char *reading_absolute_path(const Reading *reading, const char *path);
/* Notes that this place names the index, for messages. Returns `address`. */
const char *reading_name_index(const Reading *reading, const char *address);
/* The file is only for the platforms of those names. `remedy` says how to add one. */
void reading_limit_platforms(const Reading *reading, TextList names, const char *remedy);
/* Gives the requirement its origin. */
MUST_USE bool reading_add(const Reading *reading, RequestedPackages *requirements,
                          RequestedPackage requested, Err *err);
MUST_USE bool reading_switch(bool *out, const char *text, Err *err);
MUST_USE bool reading_check_text(const Reading *reading, Str text, Err *err);
/* Reads and decodes the file that `from` names, unless that would go round in a circle. */
MUST_USE bool reading_open(const Reading *from, const char *path, Reading *out, Str *text,
                           Err *err);

/* A TOML or YAML file that has been read. */
typedef struct {
    Reading reading;
    Str text;
    const ConfigNode *root;
    const char *folder; /* absolute */
} Document;

/* These name the file in their errors. */
MUST_USE bool document_parse(const Reading *reading, Str text, bool is_yaml, Document *out,
                             Err *err);
/* Whether `folder` has a file of that name. */
bool document_exists(const char *folder, const char *name);
/* Its label has no more of the path than the folder's name, since a lock's notes may quote it. */
MUST_USE bool document_open(const Reading *from, const char *folder, const char *name,
                            Document *out, Err *err);

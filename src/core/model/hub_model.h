/* A model of the Hugging Face Hub, at one commit, and the Hub's own names and answers for it. */
#pragma once

#include "core/model/json.h"

/* Where in a prefix the models lie, in the layout of the Hub's cache. */
#define HUB_CACHE_FOLDER "share/huggingface/hub"
#define HUB_MAIN_BRANCH "main"

typedef struct {
    const char *path; /* in the repository */
    uint64_t size;
    Digest sha256;
    const char *git_oid; /* of the file, or of its pointer if it is in Git LFS */
    bool is_lfs;
} HubFile;

typedef VEC(HubFile) HubFiles;

typedef struct {
    const char *name;     /* as it was asked for */
    const char *new_name; /* as the Hub has it, if that differs; or NULL */
    const char *revision; /* as it was asked for */
    const char *commit;
    const char *license, *task, *library, *modified; /* each may be NULL */
    bool is_restricted;                              /* gated or private */
    HubFiles files;
    TextList left_out; /* the repository's other files */
    uint64_t left_out_size;
} HubModel;

typedef VEC(HubModel) HubModels;

/* "ORG/NAME", or a bare name as the oldest models have. */
bool hub_name_valid(const char *name);
bool hub_revision_valid(const char *revision);
/* Forty lower-case hexadecimal digits, as commits and Git's other objects have. */
bool hub_is_object_id(Str text);
/* The name that it has in `blobs`, which is also its ETag. */
const char *hub_blob_name(Arena *arena, const HubFile *file);
/* "models--ORG--NAME". */
const char *hub_folder_name(Arena *arena, const char *name);
/* Both are paths in the prefix. */
const char *hub_model_folder(Arena *arena, const HubModel *model);
const char *hub_snapshot_folder(Arena *arena, const HubModel *model);
/* The branches and tags that lead to it. The first revision of a model also stands in for the main
 * branch, unless that is there too. */
TextList hub_refs(Arena *arena, const HubModels *models, const HubModel *model);
/* Those of its files that can run code when they are loaded, by their names. */
TextList hub_pickle_files(Arena *arena, const HubModel *model);
TextList hub_code_files(Arena *arena, const HubModel *model);

/* Without its files. */
json_t *hub_model_to_json(const HubModel *model);
HubModel hub_model_from_json(Fields *fields, const json_t *object);
/* Adds its fields to an object, with the names that a lock's packages have. */
void hub_file_to_json(const HubFile *file, json_t *object);
HubFile hub_file_from_json(Fields *fields, const json_t *object);

/* What /api/models/NAME answers. */
json_t *hub_info_answer(const HubModel *model);
/* What /api/models/NAME/tree/REVISION/FOLDER answers. `folder` is "" for the top. */
json_t *hub_tree_answer(const HubModel *model, const char *folder, bool is_recursive);

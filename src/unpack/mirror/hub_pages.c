#include "unpack/mirror/hub_pages.h"

#include "core/base/path.h"
#include "core/os/process.h"
#include "unpack/mirror/hub_layout.h"

/* A bundle's claim that a revision under some name is its model's commit. */
typedef struct {
    const char *folder; /* in the tree */
    const HubModel *model;
    bool is_stand_in; /* for the main branch */
    uint64_t serial;
} Claim;

typedef VEC(Claim) Claims;

static const char *hub_name_of(const HubModel *model) {
    return model->new_name ? model->new_name : model->name;
}

static HubModel *find_model(const HubModels *models, const HubModel *wanted) {
    for (HubModel *model = models->items; model != VEC_END(models); model++)
        if (text_equal(hub_name_of(model), hub_name_of(wanted)) &&
            text_equal(model->commit, wanted->commit))
            return model;
    return NULL;
}

static int by_path(const void *a, const void *b) {
    return strcmp(((const HubFile *)a)->path, ((const HubFile *)b)->path);
}

HubModels hub_models_of(Arena *arena, const MirrorIndex *contents) {
    HubModels models = {0};
    Map seen = {0};
    for (const MirrorBundle *bundle = contents->bundles.items;
         bundle != VEC_END(&contents->bundles); bundle++) {
        for (const HubModel *model = bundle->models.items; model != VEC_END(&bundle->models);
             model++) {
            HubModel bare = *model;
            bare.files = (HubFiles){0};
            if (!find_model(&models, model))
                VEC_PUSH(arena, &models, bare);
            HubFiles *files = &find_model(&models, model)->files;
            for (const HubFile *file = model->files.items; file != VEC_END(&model->files); file++) {
                Str key = str_from(
                    str_format(arena, "%s %s %s", hub_name_of(model), model->commit, file->path));
                if (!map_get(&seen, key))
                    VEC_PUSH(arena, files, *file);
                map_put(arena, &seen, key, &seen);
            }
            VEC_SORT(files, by_path);
        }
    }
    return models;
}

/* A branch moves on, so the later commit wins. */
static bool outranks(const Claim *claim, const Claim *other) {
    int order = COMPARE(other->is_stand_in, claim->is_stand_in);
    order = order ? order
                  : str_compare(str_from(claim->model->modified), str_from(other->model->modified));
    return order ? order > 0 : claim->serial >= other->serial;
}

static void add_claim(Arena *arena, Claims *claims, Claim claim) {
    for (Claim *other = claims->items; other != VEC_END(claims); other++) {
        if (os_is_windows() ? str_is_any_case(str_from(other->folder), claim.folder)
                            : text_equal(other->folder, claim.folder)) {
            *other = outranks(&claim, other) ? claim : *other;
            return;
        }
    }
    VEC_PUSH(arena, claims, claim);
}

static void add_claims(Arena *arena, const MirrorBundle *bundle, const HubModel *model,
                       const HubModel *joined, Claims *claims) {
    const char *names[] = {model->name, hub_name_of(model)};
    TextList revisions = hub_refs(arena, &bundle->models, model);
    list_add(arena, &revisions, model->commit);
    for (size_t i = 0; i < COUNT(names); i++) {
        for (size_t k = 0; k < revisions.len; k++) {
            const char *revision = revisions.items[k];
            if (!strchr(revision, '/'))
                add_claim(arena, claims,
                          (Claim){.folder = str_format(arena, HUB_REPOSITORIES "/%s/@%s", names[i],
                                                       revision),
                                  .model = joined,
                                  .is_stand_in = !text_equal(revision, model->revision),
                                  .serial = bundle->serial});
        }
    }
}

static void add_json(Arena *arena, MirrorPages *pages, const char *folder, const char *name,
                     json_t *answer) {
    VEC_PUSH(arena, pages,
             (MirrorPage){.path = path_join(arena, folder, name),
                          .content = json_render(arena, answer, JSON_ONE_LINE)});
}

static void add_revision(Arena *arena, const Claim *claim, MirrorPages *pages) {
    const HubModel *model = claim->model;
    TextList folders = {0};
    list_add(arena, &folders, "");
    add_json(arena, pages, claim->folder, HUB_INFO, hub_info_answer(model));
    for (const HubFile *file = model->files.items; file != VEC_END(&model->files); file++) {
        VEC_PUSH(
            arena, pages,
            (MirrorPage){.path = str_format(arena, "%s/" HUB_FILES "/%s/%s.%s", claim->folder,
                                            file->path, model->commit, hub_blob_name(arena, file)),
                         .content = STR("")});
        for (const char *path = file->path; strchr(path, '/');) {
            path = path_parent(arena, path);
            list_add_once(arena, &folders, path);
        }
    }
    for (size_t i = 0; i < folders.len; i++) {
        const char *tree =
            path_join(arena, path_join(arena, claim->folder, HUB_TREE), folders.items[i]);
        add_json(arena, pages, tree, HUB_TREE_TOP, hub_tree_answer(model, folders.items[i], false));
        add_json(arena, pages, tree, HUB_TREE_RECURSIVE,
                 hub_tree_answer(model, folders.items[i], true));
    }
}

void hub_pages_add(Arena *arena, const MirrorIndex *contents, MirrorPages *pages) {
    HubModels joined = hub_models_of(arena, contents);
    Claims claims = {0};
    for (const MirrorBundle *bundle = contents->bundles.items;
         bundle != VEC_END(&contents->bundles); bundle++)
        for (const HubModel *model = bundle->models.items; model != VEC_END(&bundle->models);
             model++) {
            const HubModel *whole = find_model(&joined, model);
            if (whole)
                add_claims(arena, bundle, model, whole, &claims);
        }
    for (size_t i = 0; i < claims.len; i++)
        add_revision(arena, &claims.items[i], pages);
}

/* What an image has below the environment. */
#pragma once

#include "builder/context.h"
#include "builder/image/rootfs.h"
#include "builder/signing/secret_key.h"

/* A layer of a saved image, which is passed on as it is. */
typedef struct {
    Source blob;
    const char *media_type;
} SavedLayer;

typedef struct {
    const char *label; /* for messages */
    Rootfs rootfs;
    VEC(SavedLayer) layers; /* empty if `rootfs` is still to be made a layer */
    json_t *config;         /* OCI's; NULL with no `layers` */
} ImageBase;

/* default_base.c */

/* The pinned packages for a bundle with those needs. Fails with ERR_UNFIT if there are none. */
MUST_USE bool default_base_lock(Arena *arena, const Manifest *manifest, Lock *out, Err *err);
/* `out` needs its rootfs's arena. The key only lets the cache keep plans. */
MUST_USE bool default_base_make(const BuilderContext *context, const Lock *lock, bool offline,
                                const SecretKey *key, const OsStage *work, ImageBase *out,
                                Err *err);

/* saved_image.c */

/* Reads what `docker save` or an OCI tool wrote. Only libraries get their content, unless
 * `needs_all`. */
MUST_USE bool saved_image_read(const char *path, const Platform *platform, bool needs_all,
                               const OsStage *work, ImageBase *out, Err *err);

/* base_check.c */

/* Fails with ERR_UNFIT unless it has the glibc and the libraries that the bundle expects of its
 * target. */
MUST_USE bool base_check(const ImageBase *base, const Manifest *manifest, Err *err);
/* OCI's name for the platform's processor. */
const char *image_architecture(const Platform *platform);

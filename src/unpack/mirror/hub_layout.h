/* Where a mirror keeps models. docs/nginx.conf reads the same tree.
 *
 *   models/blobs/ETAG
 *   models/repositories/ORG/NAME/@REVISION/info.json
 *                                          tree/FOLDER/@top.json and @recursive.json
 *                                          files/PATH/COMMIT.ETAG
 *
 * The last is empty. Its name has what the answer's headers need, since nginx can read a name. */
#pragma once

#define HUB_BLOBS "models/blobs"
#define HUB_REPOSITORIES "models/repositories"
#define HUB_INFO "info.json"
#define HUB_TREE "tree"
#define HUB_TREE_TOP "@top.json"
#define HUB_TREE_RECURSIVE "@recursive.json"
#define HUB_FILES "files"

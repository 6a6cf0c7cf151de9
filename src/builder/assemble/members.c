#include "builder/assemble/members.h"

#include "builder/cache/sha256.h"
#include "builder/export/sbom.h"
#include "core/base/path.h"
#include "core/base/windows_text.h"
#include "core/hash/blake2b.h"

extern const Str embedded_README_txt, embedded_by_hand_txt, embedded_by_hand_compact_txt;

const char *const launcher_members[LAUNCHER_KINDS] = {"env/launcher.exe", "env/launcher-gui.exe"};

typedef struct {
    Arena *arena;
    NewMembers *members;
    Buf sums;
} MemberList;

static void listing_free(MemberList *listing) { buf_free(&listing->sums); }

static Source source_of(Arena *arena, Str text) {
    Str *kept = ARENA_NEW(arena, Str, 1);
    *kept = text;
    return source_over(kept);
}

static void add_hashed(MemberList *listing, NewMember member, Digest sha256) {
    VEC_PUSH(listing->arena, listing->members, member);
    buf_format(&listing->sums, "%s  %s\n", digest_hex(sha256).text, member.path);
}

static bool add(MemberList *listing, const char *path, Source content, Err *err) {
    Digest sha256;
    if (!sha256_of_source(content, &sha256, err))
        return false;
    NewMember member = {.path = path,
                        .executable = str_starts(str_from(path), UNPACKER_NAME),
                        .compress = true,
                        .content = content};
    add_hashed(listing, member, sha256);
    return true;
}

static bool add_json(MemberList *listing, const char *path, json_t *json, Err *err) {
    return add(listing, path,
               source_of(listing->arena, json_render(listing->arena, json, JSON_INDENTED)), err);
}

static bool add_index(MemberList *listing, const BundleInputs *inputs, Err *err) {
    const LockedPackages *packages = &inputs->lock->packages;
    for (size_t i = 0; i < packages->len; i++) {
        const LockedPackage *package = &packages->items[i];
        const char *path = package_index_member(listing->arena, package);
        if (path && packages_first_with_file(packages, i) == i &&
            !add(listing, path, inputs->stored_plans[i].metadata, err))
            return false;
    }
    return true;
}

NewMembers members_of_streams(Arena *arena, const BundleInputs *inputs) {
    const LockedPackages *packages = &inputs->lock->packages;
    NewMembers members = {0};
    TextList repacked = {0};
    for (LauncherKind kind = 0;
         target_system(&inputs->lock->target)->is_windows && kind < LAUNCHER_KINDS; kind++)
        VEC_PUSH(arena, &members,
                 (NewMember){.path = launcher_members[kind],
                             .compress = true,
                             .content = inputs->programs->launchers[kind]});
    for (size_t i = 0; i < packages->len; i++) {
        const LockedPackage *package = &packages->items[i];
        bool is_data = package_is_installed_whole(package) ||
                       (package->extra_file && str_ends(str_from(package->file), ".tar"));
        if (packages_first_with_file(packages, i) == i)
            VEC_PUSH(arena, &members,
                     (NewMember){.path = package_member(arena, package),
                                 .compress = is_data,
                                 .is_data = is_data,
                                 .sha256 = package->sha256,
                                 .file = inputs->paths->items[i],
                                 .content.size = package->size});
    }
    for (const StoredPlan *stored = inputs->stored_plans;
         stored < inputs->stored_plans + packages->len; stored++) {
        if (!stored->repacked_member || list_has(&repacked, stored->repacked_member))
            continue;
        list_add(arena, &repacked, stored->repacked_member);
        VEC_PUSH(arena, &members,
                 (NewMember){.path = stored->repacked_member,
                             .compress = true,
                             .content = stored->repacked});
    }
    return members;
}

static bool is_carried(const Manifest *manifest, const char *path) {
    for (size_t i = 0; i < manifest->carried.len; i++)
        if (text_equal(manifest->carried.items[i].member, path))
            return true;
    return false;
}

static bool hash_member(void *self, size_t index, Err *err) {
    NewMember *member = &((NewMembers *)self)->items[index];
    return member->file || sha256_of_source(member->content, &member->sha256, err);
}

static bool add_payload(MemberList *listing, const BundleInputs *inputs, const Manifest *manifest,
                        Err *err) {
    Arena *arena = listing->arena;
    NewMembers all = members_of_streams(arena, inputs);
    NewMembers payload = {0};
    for (const NewMember *member = all.items; member != VEC_END(&all); member++)
        if (!list_has(&manifest->base.members, member->path) &&
            (!inputs->packs || is_carried(manifest, member->path) ||
             list_has(&inputs->kept_whole, member->path)))
            VEC_PUSH(arena, &payload, *member);
    for (size_t i = 0; inputs->packs && i < inputs->packs->len; i++)
        VEC_PUSH(arena, &payload, inputs->packs->items[i]);
    if (!os_parallel(payload.len, os_worker_count(), hash_member, &payload, err))
        return false;
    for (size_t i = 0; i < payload.len; i++)
        add_hashed(listing, payload.items[i], payload.items[i].sha256);
    return true;
}

static Source readme_for(Arena *arena, const Lock *lock, bool is_compact) {
    bool windows = target_system(&lock->target)->is_windows;
    const char *fillings[][2] = {
        {"@BY_HAND@",
         str_copy(arena, is_compact ? embedded_by_hand_compact_txt : embedded_by_hand_txt)},
        {"@PLATFORM@", lock->target.platform},
        {"@UNPACKER@", windows ? ".\\" UNPACKER_NAME ".exe" : "./" UNPACKER_NAME},
        {"@PYTHON@", windows ? "FOLDER\\python.exe" : "FOLDER/bin/python"},
        {"@SEARCH@", windows ? "activation" : "LD_LIBRARY_PATH=FOLDER/lib"},
        {"@NAME@", lock->name}};
    Str text = embedded_README_txt;
    for (size_t i = 0; i < COUNT(fillings); i++)
        text = str_from(str_replace(arena, text, fillings[i][0], fillings[i][1]));
    return source_of(arena, text);
}

/* `extract` must be able to write each. */
static bool check_names(const NewMembers *members, Err *err) {
    for (size_t i = 0; i < members->len; i++) {
        if (!windows_check_path(members->items[i].path, err)) {
            err->kind = ERR_UNFIT;
            return err_hint(err, "rename that file");
        }
    }
    return true;
}

bool members_list(Arena *arena, const BundleInputs *inputs, Manifest *manifest, NewMembers *out,
                  Err *err) {
    AUTO(listing_free) MemberList listing = {.arena = arena, .members = out};
    const Lock *lock = inputs->lock;
    const char *unpacker = unpacker_name(arena, target_system(&lock->target));
    *out = (NewMembers){0};
    if (!add(&listing, PLAN_NAME, inputs->plan, err) ||
        (!inputs->packs && !add_index(&listing, inputs, err)) ||
        !add_json(&listing, LOCK_NAME, lock_to_json(lock), err) ||
        !add_json(&listing, "sbom.cdx.json", sbom_to_json(lock), err))
        return false;
    size_t sums_at = out->len; /* it covers the members after it too */
    VEC_PUSH(arena, out, (NewMember){.path = "SHA256SUMS", .compress = true});
    if (!add(&listing, "README.txt", readme_for(arena, lock, inputs->packs != NULL), err) ||
        (!list_has(&manifest->base.members, unpacker) &&
         !add(&listing, unpacker, inputs->programs->unpacker, err)) ||
        !add_payload(&listing, inputs, manifest, err) ||
        (target_system(&lock->target)->is_windows && !check_names(out, err)))
        return false;
    Str sums = str_from(str_copy(arena, buf_str(&listing.sums)));
    out->items[sums_at].content = source_of(arena, sums);
    manifest->sha256sums_blake2b = blake2b_of(sums);
    return blake2b_of_source(inputs->plan, &manifest->plan_blake2b, err);
}

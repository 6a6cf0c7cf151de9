#include "builder/sources/nvidia/layout.h"

#include "core/base/dotted.h"
#include "core/base/path.h"
#include "core/catalog/nvidia_files.h"
#include "core/catalog/system.h"

static bool tells_version(Str path) {
    static const char *const names[] = {"version.txt", "version.json", "cudnn.h", "cudnn_version.h",
                                        "cuda_runtime_api.h"};
    Str folder, name;
    if (!str_cut_last(path, '/', &folder, &name))
        name = path;
    for (size_t i = 0; i < COUNT(names); i++)
        if (str_is(name, names[i]))
            return true;
    return false;
}

static bool is_cudnn_header(const char *path) {
    return text_equal(path, "include/cudnn.h") || str_ends(str_from(path), "/include/cudnn.h");
}

static size_t count_parts(const char *path) {
    size_t count = 1;
    for (; *path; path++)
        count += *path == '/';
    return count;
}

/* What follows the folder that `root` matches, or NULL. */
static const char *below_root(const ToolkitLayout *layout, const char *root, const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    Str rest = str_from(path), part;
    if (count_parts(path) <= count_parts(root))
        return NULL;
    for (size_t i = count_parts(root); i > 0 && str_next(&rest, '/', &part); i--)
        if (patterns_match(&layout->left_out_components, str_copy(&scratch, part)))
            return NULL;
    const char *folder = str_copy(&scratch, (Str){path, (size_t)(rest.ptr - path) - 1});
    return pattern_matches(str_from(root), str_from(folder)) ? rest.ptr : NULL;
}

/* Where a path of an installer goes in the toolkit, or NULL. */
static const char *inner_path(const ToolkitLayout *layout, const char *path) {
    const char *name = path_name(path);
    for (size_t i = 0; i < layout->roots.len; i++)
        if (below_root(layout, layout->roots.items[i], path))
            return below_root(layout, layout->roots.items[i], path);
    bool is_of_the_whole =
        (text_equal(name, "EULA.txt") && !str_starts(str_from(path), "Display")) ||
        (text_equal(name, "version.json") && count_parts(path) <= 2);
    return is_of_the_whole && count_parts(path) <= 3 ? name : NULL;
}

static bool is_of_toolkit(const void *self, const char *path, OsKind kind) {
    const ToolkitLayout *layout = self;
    const char *inner = inner_path(layout, path);
    return kind == OS_DIRECTORY || (inner && !patterns_match(&layout->left_out_paths, inner));
}

/* The layouts disagree on which of lib, lib64 and the target's lib is the real folder. */
const char *toolkit_real_path(Arena *arena, const Platform *platform, const char *path) {
    const char *target = platform->nvidia_target;
    const char *aliases[][2] = {{path_join(arena, target, "lib"), "lib"},
                                {path_join(arena, target, "include"), "include"},
                                {"lib64", "lib"}};
    for (size_t i = 0; i < COUNT(aliases); i++) {
        Str rest = str_from(path);
        if (str_eat(&rest, aliases[i][0]) && (rest.len == 0 || str_starts(rest, "/")))
            return str_format(arena, "%s%s", aliases[i][1], rest.ptr);
    }
    return path;
}

/* NULL for a link that is one of those aliases, or that leads out of the toolkit. */
static const char *relinked(Arena *arena, const Platform *platform, const char *inner,
                            const char *target) {
    const char *path = toolkit_real_path(arena, platform, inner);
    const char *goal = toolkit_real_path(
        arena, platform,
        path_tidy(arena, str_from(path_join(arena, path_parent(arena, inner), target))));
    if (target[0] == '/' || goal[0] == '.' || text_equal(goal, path) ||
        text_equal(path, platform->nvidia_target) ||
        list_has(&LIST_OF("lib", "include", "targets"), path))
        return NULL;
    return path_relative(arena, strchr(path, '/') ? path_parent(arena, path) : "", goal);
}

static void add_item(Arena *arena, const ToolkitLayout *layout, ArchiveItem item, const char *inner,
                     ToolkitPart *part) {
    if (!inner || item.file.kind == SCANNED_DIRECTORY ||
        patterns_match(&layout->left_out_paths, inner))
        return;
    item.file.path = toolkit_real_path(arena, layout->platform, inner);
    if (item.file.kind == SCANNED_LINK)
        item.file.target = relinked(arena, layout->platform, inner, item.file.target);
    if (item.file.kind != SCANNED_LINK || item.file.target)
        VEC_PUSH(arena, &part->items, item);
}

static bool has_path(const ToolkitPart *part, const char *pattern) {
    for (size_t i = 0; i < part->items.len; i++)
        if (pattern_matches(str_from(pattern), str_from(part->items.items[i].file.path)) &&
            !str_has(str_from(part->items.items[i].file.path), "/stubs/"))
            return true;
    return false;
}

const ArchiveItem *part_find(const ToolkitPart *part, const char *pattern) {
    for (size_t i = 0; i < part->items.len; i++) {
        const ArchiveItem *item = &part->items.items[i];
        if (item->file.kind == SCANNED_FILE &&
            pattern_matches(str_from(pattern), str_from(item->file.path)))
            return item;
    }
    return NULL;
}

static const char *top_level(Arena *arena, const ArchiveIndex *listing) {
    TextList names = {0};
    for (size_t i = 0; i < listing->items.len && names.len < 6; i++) {
        Str rest = str_from(listing->items.items[i].file.path);
        if (!str_is(rest, "."))
            list_add_once(arena, &names, str_copy(arena, str_take_until(&rest, "/")));
    }
    return names.len ? list_join(arena, &names, ", ") : N_("nothing of a toolkit");
}

static bool check_whole(Arena *arena, const ToolkitLayout *layout, const ToolkitPart *part,
                        Err *err) {
    TextList missing = {0};
    if (has_path(part, "targets/*/lib/libcudart.so*") && !has_path(part, "lib/libcudart.so*")) {
        err_set(err, ERR_UNFIT, "it is for another processor than %s", layout->platform->cpu);
        return err_hint(err, "give the file for %s", layout->platform->cpu);
    }
    for (size_t i = 0; i < layout->essentials.len; i++)
        if (!has_path(part, layout->essentials.items[i]))
            list_add(arena, &missing, layout->essentials.items[i]);
    if (missing.len == layout->essentials.len)
        return err_set(err, ERR_INPUT, "its layout is not one that gapcrate knows: it holds %s",
                       top_level(arena, &part->listing));
    return missing.len == 0 ||
           err_set(err, ERR_INPUT,
                   "its layout is not one that gapcrate knows: the toolkit would lack %s",
                   msg_join(arena, &missing, ", "));
}

static bool read_toolkit(Arena *arena, const ToolkitLayout *layout, const ArchiveRequest *request,
                         ToolkitPart *part, Err *err) {
    ArchiveIndex outer = part->listing;
    const ArchiveItem *nested = NULL;
    for (size_t i = 0; i < outer.items.len; i++) {
        const ArchiveItem *item = &outer.items.items[i];
        const char *platform = NULL;
        part->driver = dotted_later(
            part->driver, driver_of_file_name(arena, path_name(item->file.path), &platform));
        if (item->file.kind == SCANNED_FILE && patterns_match(&layout->nested, item->file.path))
            nested = item;
    }
    if (nested && !archive_index_enter(arena, request, &outer, nested, &part->listing, err))
        return err_wrap(err, "%s", nested->file.path);
    for (size_t i = 0; i < part->listing.items.len; i++) {
        ArchiveItem item = part->listing.items.items[i];
        add_item(arena, layout, item, nested ? item.file.path : inner_path(layout, item.file.path),
                 part);
    }
    return check_whole(arena, layout, part, err);
}

/* With its final slash. People pack cuDNN again, in any folder or in none. */
static const char *top_folder(Arena *arena, NvidiaRole role, const ArchiveIndex *listing) {
    for (size_t i = 0; i < listing->items.len; i++) {
        Str path = str_from(listing->items.items[i].file.path), top, rest;
        if (role == ROLE_CUDNN && is_cudnn_header(path.ptr) &&
            str_eat_end(&path, "include/cudnn.h"))
            return str_copy(arena, path);
        if (role == ROLE_COMPONENT && str_cut(path, "/", &top, &rest) && str_ends(top, "-archive"))
            return str_format(arena, "%.*s/", STR_ARG(top));
    }
    return NULL;
}

static bool read_archive(Arena *arena, const ToolkitLayout *layout, NvidiaRole role,
                         const char *name, ToolkitPart *part, Err *err) {
    const char *top = top_folder(arena, role, &part->listing);
    for (size_t i = 0; top && i < part->listing.items.len; i++) {
        ArchiveItem item = part->listing.items.items[i];
        Str inner = str_from(item.file.path);
        if (!str_eat(&inner, top))
            continue;
        /* Each has a LICENSE of its own. */
        bool is_document = item.file.kind == SCANNED_FILE && !str_has(inner, "/");
        add_item(arena, layout, item,
                 is_document ? str_format(arena, "share/doc/%s/%s", name, inner.ptr) : inner.ptr,
                 part);
    }
    bool has_library = has_path(part, "lib/libcudnn.so*") || has_path(part, "bin/*cudnn64_*.dll");
    return (role == ROLE_CUDNN ? has_library : part->items.len > 0) ||
           err_set(err, ERR_INPUT, "its layout is not one that gapcrate knows for %s: it holds %s",
                   name, top_level(arena, &part->listing));
}

bool part_read(Arena *arena, const ToolkitLayout *layout, NvidiaRole role, const char *name,
               ArchiveRequest request, ToolkitPart *out, Err *err) {
    *out = (ToolkitPart){0};
    request.keep = tells_version;
    request.rule = role == ROLE_TOOLKIT ? (PathRule){is_of_toolkit, layout} : (PathRule){0};
    if (!archive_index_read(arena, &request, &out->listing, err))
        return false;
    for (size_t i = 0; i < out->listing.items.len; i++) {
        const char *path = out->listing.items.items[i].file.path;
        if (!text_equal(path, ".") && !path_check(path, err))
            return false;
    }
    return role == ROLE_TOOLKIT ? read_toolkit(arena, layout, &request, out, err)
                                : read_archive(arena, layout, role, name, out, err);
}

bool fail_unknown_layout(Err *err) {
    if (err->kind == ERR_INTEGRITY && !err->hint[0])
        return err_hint(err, "download or copy it again");
    return err->kind == ERR_INPUT &&
           err_hint(err,
                    "to carry it unopened, list it under 'files' with 'carry: true', or give it "
                    "with --carry; 'cuda-from: conda' then brings a CUDA that works");
}

/* nvcc and build scripts look under each of these names. */
static void add_aliases(Arena *arena, const char *target, const char *to, PackagePlan *plan) {
    const char *links[][2] = {{"lib64", "lib"},
                              {path_join(arena, target, "lib"), "../../lib"},
                              {path_join(arena, target, "include"), "../../include"}};
    for (size_t i = 0; i < COUNT(links); i++) {
        VEC_PUSH(arena, &plan->entries,
                 (PlanEntry){.op = PLAN_DIRECTORY,
                             .path = path_join(arena, to, path_name(links[i][1]))});
        VEC_PUSH(arena, &plan->entries,
                 (PlanEntry){.op = PLAN_SYMLINK,
                             .path = path_join(arena, to, links[i][0]),
                             .target = links[i][1]});
    }
}

bool part_plan(Arena *arena, const ToolkitLayout *layout, const LockedPackage *package,
               const ArchiveRequest *request, PackagePlan *out, Err *err) {
    const ExtraFile *extra_file = package->extra_file;
    ToolkitPart part;
    *out = (PackagePlan){0};
    if (!part_read(arena, layout, extra_file->role, package->name, *request, &part, err))
        return fail_unknown_layout(err);
    for (size_t i = 0; i < part.items.len; i++)
        part.items.items[i].file.path =
            path_join(arena, extra_file->to, part.items.items[i].file.path);
    extra_file_plan_items(arena, package, &part.listing, &part.items, out);
    if (extra_file->role != ROLE_CUDNN && layout->platform->nvidia_target)
        add_aliases(arena, layout->platform->nvidia_target, extra_file->to, out);
    if (package->license)
        list_add(arena, &out->notices,
                 msg_format(arena, "By using these files you accept the %s", package->license));
    return true;
}

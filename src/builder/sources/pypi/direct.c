#include "builder/sources/pypi/direct.h"

#include "builder/http/netrc.h"
#include "builder/sources/pypi/artifact.h"
#include "builder/sources/pypi/tags.h"
#include "core/base/path.h"
#include "core/base/url.h"
#include "core/os/file.h"

static const char *without_fragment(Arena *arena, const char *url) {
    Str rest = str_from(url);
    return str_copy(arena, str_take_until(&rest, "#"));
}

SourceTree direct_tree(Arena *arena, const char *address, const Python *python) {
    SourceTree tree = {.python = *python, .label = path_name(address)};
    UrlParts parts;
    const char *path = address;
    if (url_split(address, &parts)) {
        tree.subdirectory = url_fragment_value(arena, address, "subdirectory");
        tree.label = url_file_name(arena, address);
        path = url_is_file(address) ? url_to_path(arena, str_take_until(&parts.path, "#")) : NULL;
    }
    if (str_starts(str_from(address), "git+"))
        tree.repository = without_fragment(arena, address);
    else if (path && os_stat(path).kind == OS_DIRECTORY)
        tree.folder = path;
    tree.is_private =
        tree.folder ||
        (tree.repository && (!url_public(arena, tree.repository) || parts.user_info.len > 0 ||
                             str_has(parts.scheme, "ssh") || netrc_has_login(address)));
    return tree;
}

static bool fetch_checked(const BuilderContext *context, const RequestedPackage *requested,
                          Artifact *artifact, Err *err) {
    const char *path = NULL;
    return artifact_download(context, artifact, &path, err) &&
           artifact_check_link(artifact, path, requested->address, err) &&
           artifact_check_hash(context, artifact, &requested->hashes, err);
}

static bool take_wheel(const WheelProblem *problem, const RequestedPackage *requested,
                       Artifact *wheel, Err *err) {
    const BuilderContext *context = problem->finder->context;
    WheelName name;
    if (!wheel_name_parse(str_from(wheel->file.name), &name) ||
        !path_is_plain_name(wheel->file.name)) {
        err_set(err, ERR_INPUT, "'%s' is not a wheel's name", wheel->file.name);
        return err_hint(err, "give the file its original name, such as name-1.0-py3-none-any.whl");
    }
    if (wheel_rank(&name, &problem->python) == WHEEL_UNFIT) {
        err_set(err, ERR_UNFIT, "%s is not for %s", wheel->file.name,
                python_label(wheel->arena, &problem->python));
        return err_hint(err, "name the wheel for that target, or change the target with --python, "
                             "--glibc or --platform");
    }
    wheel->wheel = wheel;
    return fetch_checked(context, requested, wheel, err) &&
           artifact_read_metadata(context, project_name(wheel->arena, name.name), wheel, err);
}

static bool take_source(const WheelProblem *problem, const RequestedPackage *requested,
                        SourceTree tree, Artifact *source, Err *err) {
    if (problem->policy.no_build || !problem->builder) {
        err_set(err, ERR_UNFIT, "%s is source, and building is turned off", tree.label);
        return err_hint(err, "leave out --no-build, or name a wheel of it");
    }
    if (requested->hashes.len > 0 && (tree.folder || tree.repository)) {
        err_set(err, ERR_INPUT, "%s is not one file, so its hash cannot be checked", tree.label);
        return err_hint(err, "remove the hash, or name an archive");
    }
    if (!tree.folder && !tree.repository &&
        !fetch_checked(problem->finder->context, requested, source, err))
        return false;
    return artifact_build(problem->finder->context, problem->builder, tree, &requested->hashes,
                          source, err) ||
           err_wrap(err, "building %s", tree.label);
}

bool direct_fetch(const WheelProblem *problem, const RequestedPackage *requested, Artifact **out,
                  Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Artifact *artifact =
        finder_artifact(problem->finder, str_format(&scratch, "direct %s %s",
                                                    problem->python.version, requested->address));
    Arena *arena = artifact->arena;
    if (!artifact->wheel) {
        SourceTree tree = direct_tree(arena, requested->address, &problem->python);
        artifact->url = path_is_absolute(requested->address)
                            ? url_from_path(arena, requested->address)
                            : without_fragment(arena, requested->address);
        artifact->source = SOURCE_DIRECT;
        artifact->address = url_public(arena, artifact->url);
        artifact->url = url_for_request(arena, artifact->url);
        artifact->file.name = str_copy(arena, str_from(tree.label));
        artifact->file.has_sha256 =
            requested->hashes.len == 1 &&
            digest_parse(str_from(requested->hashes.items[0]), &artifact->file.sha256);
        if (!(str_ends(str_from(tree.label), ".whl")
                  ? take_wheel(problem, requested, artifact, err)
                  : take_source(problem, requested, tree, artifact, err)))
            return err_wrap(err, "%s", requested->origin);
    }
    *out = artifact->wheel;
    return true;
}

#include "builder/sources/files/selection.h"

#include "builder/secrets/search.h"
#include "core/base/glob.h"
#include "core/base/path.h"
#include "core/bundle/own_files.h"
#include "core/model/manifest.h"

typedef struct {
    bool is_excluded;
    bool is_asked_for; /* by `include`, and for no other reason than the secrets in it */
} Standing;

static bool matches(Selection *selection, const TextList *patterns, const char *path,
                    bool is_folder, bool only_from_top) {
    bool is_matched = false;
    for (size_t i = 0; i < patterns->len; i++) {
        const char *pattern = patterns->items[i];
        if ((only_from_top && !glob_starts_from_top(pattern)) ||
            !glob_matches(pattern, path, is_folder))
            continue;
        list_add_once(selection->arena, &selection->used_patterns, pattern);
        is_matched = true;
    }
    return is_matched;
}

/* Within an excluded folder, only a pattern that names the way there takes something back. */
static Standing standing_of(Selection *selection, const char *path, bool is_folder) {
    AUTO(arena_free) Arena scratch = {0};
    const FolderPatterns *patterns = &selection->patterns;
    Standing above = strchr(path, '/') ? standing_of(selection, path_parent(&scratch, path), true)
                                       : (Standing){0};
    bool is_excluded = matches(selection, &patterns->exclude, path, is_folder, false) ||
                       above.is_excluded ||
                       list_has(&LIST_OF(".git", "__pycache__"), path_name(path));
    if (!matches(selection, &patterns->include, path, is_folder, above.is_excluded))
        return (Standing){is_excluded, above.is_asked_for};
    return (Standing){.is_asked_for = above.is_asked_for || !is_folder || !is_excluded ||
                                      is_credential_folder(path_name(path))};
}

static bool has_included_content(const Selection *selection, const char *folder) {
    const TextList *include = &selection->patterns.include;
    for (size_t i = 0; i < include->len; i++)
        if (glob_starts_from_top(include->items[i]) && glob_reaches_into(include->items[i], folder))
            return true;
    return false;
}

/* A recipe often lies in the folder that it names, and its results must not go into the next. */
static bool is_own_output(const char *name, const char *real, OsKind kind) {
    return (kind == OS_FILE && list_has(&LIST_OF(UNPACKER_NAME, UNPACKER_NAME ".exe"), name)) ||
           (str_starts(str_from(name), ".") && str_has(str_from(name), ".gapcrate-")) ||
           (kind == OS_FILE && own_file_kind(real) != OWN_NONE);
}

static bool choose_file(Selection *selection, const char *path, const char *real, bool is_asked_for,
                        FolderChoice *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Arena *arena = selection->arena;
    SecretKind secret = SECRET_NONE;
    /* With the folder's own name, which may be .ssh. */
    if (!secret_of_file(real, path_join(&scratch, path_name(selection->folder), path),
                        SECRET_IN_WHOLE, &secret, err))
        return false;
    bool is_taken = secret == SECRET_NONE || (is_asked_for && secret != SECRET_SIGNING_KEY);
    *out = is_taken ? FOLDER_TAKE : FOLDER_SKIP;
    selection->secrets_left_out += !is_taken;
    if (secret != SECRET_NONE)
        list_add(
            arena, &selection->warnings,
            msg_format(arena,
                       is_taken ? N_("%s goes into the bundle because of 'include', although %s")
                       : secret == SECRET_SIGNING_KEY
                           ? N_("%s is left out: %s, which never goes into a bundle")
                           : N_("%s is left out: %s. To bundle it, list it under 'include' in a "
                                "recipe's 'files'"),
                       path_join(&scratch, selection->label, path), secret_reason(secret)));
    return true;
}

static bool choose(void *self, const char *path, OsStat stat, FolderChoice *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Selection *selection = self;
    const char *real = path_join(&scratch, selection->folder, path);
    bool is_folder = stat.kind == OS_DIRECTORY;
    Standing standing = standing_of(selection, path, is_folder);
    *out = FOLDER_SKIP;
    if (standing.is_excluded) {
        *out = is_folder && has_included_content(selection, path) ? FOLDER_SEARCH : FOLDER_SKIP;
    } else if (is_own_output(path_name(path), real, stat.kind)) {
        list_add(selection->arena, &selection->own_files,
                 str_copy(selection->arena, str_from(path)));
    } else if (stat.kind != OS_FILE) {
        *out = is_folder && is_credential_folder(path_name(path)) ? FOLDER_SEARCH : FOLDER_TAKE;
    } else if (!choose_file(selection, path, real, standing.is_asked_for, out, err)) {
        return false;
    }
    selection->has_private_file |= *out != FOLDER_SKIP && stat.is_private;
    return true;
}

FolderRule selection_rule(Selection *selection) { return (FolderRule){choose, selection}; }

static void report_unused(const Selection *selection, const TextList *patterns, const char *key,
                          Console *console) {
    for (size_t i = 0; i < patterns->len; i++)
        if (!list_has(&selection->used_patterns, patterns->items[i]))
            console_warn(console, "the pattern '%s' under '%s' matches nothing in %s",
                         patterns->items[i], key, selection->label);
}

void selection_report(const Selection *selection, Console *console) {
    for (size_t i = 0; i < selection->warnings.len; i++)
        console_warn(console, "%s", selection->warnings.items[i]);
    report_unused(selection, &selection->patterns.exclude, "exclude", console);
    report_unused(selection, &selection->patterns.include, "include", console);
    if (selection->own_files.len > 0)
        console_note(console, "gapcrate's own files in %s are left out: %s", selection->label,
                     msg_join_some(selection->arena, selection->own_files, 5, ", "));
}

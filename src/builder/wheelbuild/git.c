#include "builder/wheelbuild/context.h"
#include "core/base/url.h"

typedef struct {
    Arena *arena;
    const char *url;
    const char *repository; /* with its revision */
    Str output;
} Git;

static TextList secrets_in(Arena *arena, const char *address) {
    TextList secrets = {0};
    UrlParts parts;
    Str user, password, before, rest, key, value;
    url_split(address, &parts);
    if (!str_cut(parts.user_info, ":", &user, &password) || password.len == 0 ||
        str_is(password, "x-oauth-basic"))
        password = user;
    list_add(arena, &secrets, str_is(password, "git") ? "" : str_copy(arena, password));
    if (str_cut(parts.path, "/t/", &before, &rest))
        list_add(arena, &secrets, str_copy(arena, str_take_until(&rest, "/")));
    str_cut(parts.path, "?", &before, &rest);
    for (Str field; str_next_word(&rest, "&@", &field);)
        list_add(arena, &secrets, str_copy(arena, str_cut(field, "=", &key, &value) ? value : key));
    return secrets;
}

/* git repeats the address in its messages, with its password and its query. */
static const char *without_login(const Git *git, Str text) {
    Arena *arena = git->arena;
    TextList secrets = secrets_in(arena, git->repository);
    for (size_t i = 0; i < secrets.len; i++) {
        if (!secrets.items[i][0])
            continue;
        text = str_from(str_replace(arena, text, secrets.items[i], "***"));
        const char *decoded = url_decode(arena, str_from(secrets.items[i]));
        text = decoded[0] ? str_from(str_replace(arena, text, decoded, "***")) : text;
    }
    return str_copy(arena, text);
}

static bool run(Git *git, TextList arguments, Err *err) {
    OsCommand command = {.variables = LIST_OF("GIT_TERMINAL_PROMPT=0"), .inherits = true};
    OsOutcome outcome;
    /* Git for Windows would change the ends of lines. */
    list_add_all(git->arena, &command.argv, &LIST_OF("git", "-c", "core.autocrlf=false"));
    list_add_all(git->arena, &command.argv, &arguments);
    if (!os_run(git->arena, &command, &outcome, err))
        return err_hint(err, "install git, or name an archive of the project instead");
    git->output = str_trim(outcome.output);
    if (outcome.succeeded)
        return true;
    err_set(err, ERR_NETWORK, "git failed: %s", without_login(git, git->output));
    return err_hint(
        err, "check that `git clone` works on that address here, and that the revision is there");
}

bool git_check_out(Arena *arena, const char *repository, const char *folder, const char **pinned,
                   Err *err) {
    Str url = str_skip(str_from(repository), strlen("git+")), path, revision = STR("");
    UrlParts parts;
    if (url_split(url.ptr, &parts) && str_cut_last(parts.path, '@', &path, &revision))
        url.len -= revision.len + 1;
    Git git = {.arena = arena, .url = str_copy(arena, url), .repository = repository};
    const char *wanted = url_decode(arena, revision);
    if (wanted[0] == '-') {
        err_set(err, ERR_INPUT, "'%s' is not a revision", without_login(&git, str_from(wanted)));
        return err_hint(err, "after the @, name a branch, a tag or a commit");
    }
    if (!run(&git, LIST_OF("clone", "--quiet", "--", git.url, folder), err))
        return false;
    /* A clone lacks what no branch or tag leads to, such as a pull request. */
    if (wanted[0] && !run(&git, LIST_OF("-C", folder, "checkout", "--quiet", wanted, "--"), err) &&
        !(run(&git, LIST_OF("-C", folder, "fetch", "--quiet", "origin", wanted), err) &&
          run(&git, LIST_OF("-C", folder, "checkout", "--quiet", "FETCH_HEAD", "--"), err)))
        return false;
    /* The package's build may look into .git, where the address is kept. */
    if (!run(&git, LIST_OF("-C", folder, "submodule", "--quiet", "update", "--init", "--recursive"),
             err) ||
        !run(&git, LIST_OF("-C", folder, "remote", "set-url", "origin", url_shown(arena, git.url)),
             err) ||
        !run(&git, LIST_OF("-C", folder, "rev-parse", "HEAD"), err))
        return false;
    *pinned = str_format(arena, "git+%s@%.*s", git.url, STR_ARG(git.output));
    return true;
}

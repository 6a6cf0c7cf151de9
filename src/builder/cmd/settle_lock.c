#include "builder/cmd/settle_lock.h"

/* `*is_taken` says whether it gave a lock that is worth a look. */
static bool try_remedy(CommandContext *cli, Locked *locked, RemedyLog *log, const Finding *finding,
                       const Amendments *remedy, bool *is_taken, Err *err) {
    ResolveOptions resolving = locked->resolving;
    Lock lock;
    resolving.amendments = amendments_joined(cli->arena, &resolving.amendments, remedy);
    *is_taken = false;
    if (!resolve_lock(cli->arena, &resolving, &lock, err))
        return remedies_note_failure(cli->arena, log, finding, err);
    *is_taken = remedies_take(cli->arena, log, finding, &locked->lock, &lock);
    if (*is_taken) {
        cli_show_lock(cli, &lock, &locked->lock);
        locked->resolving = resolving;
        locked->lock = lock;
    }
    return true;
}

/* The options may name another card or driver than the lock has. */
static bool check_target(CommandContext *cli, const Input *input, const Lock *lock,
                         Manifest *manifest, Err *err) {
    Lock judged = *lock;
    TextList own = {0}, before = {0}, now = {0};
    judged.stack = manifest->stack;
    if (!cli_check_target(cli, &(Input){.newer_catalog = input->newer_catalog}, lock, &own, err) ||
        !cli_check_target(cli, input, lock, &before, err))
        return false;
    if (input->is_lock && !cli_check_target(cli, input, &judged, &now, err))
        return false;
    bool names_another = input->request.target.gpu || input->request.target.driver;
    for (size_t i = 0; names_another && i < now.len; i++)
        if (!list_has(&before, now.items[i]))
            console_warn(cli->console, "%s", now.items[i]);
    list_add_all(cli->arena, &manifest->warnings, &own);
    return true;
}

bool cli_settle_lock(CommandContext *cli, const Input *input, Locked *locked, BuildOptions *options,
                     Survey **out, Err *err) {
    Arena *arena = cli->arena;
    RemedyLog log = {0};
    for (bool is_new = true; is_new;) {
        const Finding *finding = NULL;
        const Amendments *remedy = NULL;
        options->gpu_packages = locked->resolving.amendments.gpu_packages;
        *out = ARENA_NEW(arena, Survey, 1);
        if (!survey_lock(arena, options, *out, err))
            return false;
        is_new = false;
        while (!input->is_lock && !is_new &&
               (remedy = remedies_next(arena, &log, &(*out)->findings, &finding)))
            if (!try_remedy(cli, locked, &log, finding, remedy, &is_new, err))
                return false;
    }
    Manifest *manifest = &(*out)->manifest;
    if (!findings_conclude(arena, &(*out)->findings, &log, cli_has(cli, "strict"),
                           &manifest->warnings, err)) {
        if (input->is_lock)
            err_hint(err,
                     "%s. A lock never changes; from a spec or a recipe, `build` looks for "
                     "releases that fit",
                     str_copy(arena, str_from(err->hint)));
        return false;
    }
    for (size_t i = locked->lock.warnings.len; i < manifest->warnings.len; i++)
        console_warn(cli->console, "%s", manifest->warnings.items[i]);
    return check_target(cli, input, &locked->lock, manifest, err);
}

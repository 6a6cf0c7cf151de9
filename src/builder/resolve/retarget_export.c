#include "builder/resolve/retarget_export.h"

#include "builder/sources/conda/lock_entry.h"
#include "builder/sources/conda/matchspec.h"
#include "core/base/dotted.h"

#define ANY_GLIBC "2.99"

typedef struct {
    Arena *arena;
    const Catalog *catalog;
    Channels *channels;
    EnvironmentProblem *problem;
    RequestedPackages python_packages, others;
    bool is_complete; /* it lists every dependency, and not only what somebody asked for */
    TextList foreign, missing, to_pip, doubts;
} Retargeting;

static MatchSpec spec_of(Arena *arena, const RequestedPackage *requested) {
    MatchSpec spec;
    Err checked_before;
    return matchspec_parse(arena, str_from(requested->text), &spec, &checked_before)
               ? spec
               : (MatchSpec){.name = ""};
}

bool export_build_exists(Arena *arena, Channels *channels, const RequestedPackage *requested,
                         bool *out, Err *err) {
    MatchSpec spec = spec_of(arena, requested);
    const Records *records = NULL;
    *out = false;
    if (!channels_find(channels, spec.name, &records, err))
        return false;
    for (size_t i = 0; spec.build && i < records->len; i++)
        *out = *out || matchspec_admits(&spec, records->items[i].version, records->items[i].build);
    return true;
}

/* Adds `more` to the problem if there is a solution with them. Fails with ERR_UNFIT if not. */
static bool try_adding(Retargeting *move, const RequestedPackages *more, const char *glibc,
                       Err *err) {
    Arena *arena = move->arena;
    CondaProblem *kept = &move->problem->conda, trial = *kept;
    CondaSolution solution;
    trial.requirements = (RequestedPackages){0};
    trial.glibc = glibc;
    requested_add_all(arena, &trial.requirements, &kept->requirements);
    requested_add_all(arena, &trial.requirements, more);
    if (!conda_resolve(arena, move->channels, &trial, &solution, err))
        return false;
    kept->requirements = trial.requirements;
    for (size_t i = 0; glibc && i < solution.len; i++)
        kept->glibc = dotted_later(kept->glibc, record_glibc(arena, solution.items[i]));
    return true;
}

/* The build to ask for, so that a GPU package stays one. NULL if there is no telling. */
static const char *carry_variant(Arena *arena, const MatchSpec *spec, const Records *records) {
    const char *own = conda_build_variant(arena, spec->build), *gpu = NULL;
    bool has_cpu = false;
    for (size_t i = 0; i < records->len; i++) {
        const char *variant = conda_build_variant(arena, records->items[i].build);
        has_cpu = has_cpu || text_equal(variant, "cpu");
        if (!text_equal(variant, "cpu") && (!gpu || (own && text_equal(variant, own))))
            gpu = variant;
    }
    bool was_noarch =
        str_starts(str_from(spec->build), "pyh") || str_starts(str_from(spec->build), "py_");
    if (!spec->build || was_noarch || (!has_cpu && !(own && gpu)))
        return "";
    if (!own)
        return gpu ? NULL : "";
    if (text_equal(own, "cpu"))
        return has_cpu ? " * *cpu*" : "";
    return gpu ? str_format(arena, " * *%s*", gpu) : NULL;
}

static void prefer_near(Retargeting *move, const MatchSpec *spec, const char *version) {
    Arena *arena = move->arena;
    TextList *preferred = &move->problem->conda.preferred;
    Str major = str_from(version);
    list_add(arena, preferred, str_format(arena, "%s ==%s", spec->name, version));
    if (dotted_parts(version) > 2)
        list_add(arena, preferred,
                 str_format(arena, "%s=%s", spec->name, dotted_series(arena, version)));
    major = str_take_until(&major, ".");
    list_add(arena, preferred, str_format(arena, "%s=%.*s", spec->name, STR_ARG(major)));
}

static bool sort_requirement(Retargeting *move, RequestedPackage requested, Err *err) {
    Arena *arena = move->arena;
    MatchSpec spec = spec_of(arena, &requested);
    const char *version = matchspec_plain_version(arena, &spec);
    const Records *records = NULL;
    if (!channels_find(move->channels, spec.name, &records, err))
        return false;
    const char *variant = carry_variant(arena, &spec, records);
    if (patterns_match(&move->catalog->foreign_packages, spec.name) ||
        patterns_match(&move->catalog->anaconda_packages, spec.name)) {
        list_add(arena, &move->foreign, spec.name);
    } else if (!version || str_has(str_from(spec.build), "*") ||
               (records->len == 0 && !spec.build && !move->is_complete)) {
        VEC_PUSH(arena, &move->problem->conda.requirements,
                 requested); /* somebody's choice, and no export's */
    } else if (records->len == 0 &&
               (str_ends(str_from(spec.name), "-gpu") || text_equal(spec.name, "pytorch") ||
                (conda_build_variant(arena, spec.build) &&
                 !text_equal(conda_build_variant(arena, spec.build), "cpu")))) {
        list_add(arena, &move->doubts,
                 msg_format(arena, "%s: %s is in none of the channels; add the channel that has it",
                            requested.origin, requested.text));
    } else if (records->len == 0 && str_starts(str_from(spec.build), "py")) {
        list_add(arena, &move->to_pip, spec.name);
        VEC_PUSH(arena, &move->problem->wheels.requirements,
                 (RequestedPackage){.text = str_format(arena, "%s==%s", spec.name, version),
                                    .origin = requested.origin});
    } else if (records->len == 0) {
        list_add(arena, &move->missing, spec.name);
    } else if (!variant) {
        list_add(
            arena, &move->doubts,
            msg_format(
                arena, "%s: %s %s", requested.origin, requested.text,
                conda_build_variant(arena, spec.build)
                    ? N_("is a GPU build, and the channels have only CPU builds of it")
                    : N_("is another system's build, and may stand for a GPU or a CPU one here")));
    } else {
        prefer_near(move, &spec, version);
        VEC_PUSH(arena,
                 record_needs_python(records->items) ? &move->python_packages : &move->others,
                 (RequestedPackage){
                     .text = str_format(arena, "%s%s%s%s", spec.channel ? spec.channel : "",
                                        spec.channel ? "::" : "", spec.name, variant),
                     .origin = requested.origin});
    }
    return true;
}

static bool fail_doubts(const Retargeting *move, Err *err) {
    TextList lines = move->doubts;
    msg_add_listing(move->arena, &lines, "(only that system needed %s, which can be left out)",
                    &move->foreign);
    err_set(err, ERR_UNFIT, "this export cannot be moved to %s as it is:\n  %s",
            move->problem->conda.platform, msg_join(move->arena, &lines, "\n  "));
    return err_hint(err, "on that line, write *cuda* or *cpu* in place of the build, or remove it; "
                         "for PyTorch's own channel, write a label such as *cu118*");
}

/* Python packages go first, and so keep their versions. A library that then cannot be had was
 * there for the sake of the old builds. */
static bool add_what_fits(Retargeting *move, Err *err) {
    const char *glibc = move->problem->conda.glibc;
    RequestedPackages all = {0};
    requested_add_all(move->arena, &all, &move->python_packages);
    requested_add_all(move->arena, &all, &move->others);
    if (try_adding(move, &all, glibc, err))
        return true;
    if (err->kind != ERR_UNFIT || !try_adding(move, &move->python_packages, glibc, err))
        return err_wrap(err, "choosing conda packages");
    for (size_t i = 0; i < move->others.len; i++) {
        RequestedPackage *requested = &move->others.items[i];
        if (try_adding(move, &(RequestedPackages){requested, 1, 1}, glibc, err))
            continue;
        if (err->kind != ERR_UNFIT || strchr(requested->text, '*'))
            return err_wrap(err, "choosing conda packages");
        list_add(move->arena, &move->missing, requested->text);
    }
    return true;
}

bool retarget_export(Arena *arena, const Catalog *catalog, Channels *channels, const Export *export,
                     EnvironmentProblem *problem, TextList *notes, Err *err) {
    Retargeting move = {
        .arena = arena, .catalog = catalog, .channels = channels, .problem = problem};
    if (try_adding(&move, &export->exported, problem->conda.glibc, err) ||
        (err->kind == ERR_UNFIT && export->glibc_is_open &&
         try_adding(&move, &export->exported, ANY_GLIBC, err)))
        return true;
    if (err->kind != ERR_UNFIT)
        return false;
    if (export->is_locked)
        return err_hint(
            err,
            "add what you need to the project, and make its lock again with the tool that made it");
    if (export->strict)
        return err_hint(
            err, "without --strict, gapcrate uses the nearest packages that the channels have");
    for (size_t i = 0; i < export->exported.len; i++)
        move.is_complete |=
            catalog_marks_export(catalog, spec_of(arena, &export->exported.items[i]).name);
    for (size_t i = 0; i < export->exported.len; i++)
        if (!sort_requirement(&move, export->exported.items[i], err))
            return false;
    if (move.doubts.len > 0)
        return fail_doubts(&move, err);
    if (!add_what_fits(&move, err))
        return false;
    list_add(arena, notes,
             N_("the channels lack the export's exact packages for this target, so the nearest are "
                "used"));
    msg_add_listing(arena, notes, "did not ask for %s, which only the exporting system needed",
                    &move.foreign);
    msg_add_listing(arena, notes, "left out %s: the channels have none that fits", &move.missing);
    msg_add_listing(arena, notes, "took %s from the Python index, because no channel has that name",
                    &move.to_pip);
    return true;
}

void export_note_changes(Arena *arena, const RequestedPackages *exported,
                         const LockedPackages *packages, TextList *notes) {
    TextList changes = {0};
    for (size_t i = 0; i < exported->len; i++) {
        MatchSpec spec = spec_of(arena, &exported->items[i]);
        const LockedPackage *package = packages_find(packages, spec.name);
        spec.build = NULL;
        if (package && !matchspec_admits(&spec, package->version, ""))
            list_add(arena, &changes,
                     msg_format(arena, "%s %s for %s", package->name, package->version,
                                matchspec_plain_version(arena, &spec)));
    }
    msg_add_listing(arena, notes, "took %s", &changes);
}

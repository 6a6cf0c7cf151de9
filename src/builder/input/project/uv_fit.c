/* uv.lock repeats what each local project declares. uv spells versions and markers in its own way
 * there, so the two are compared by their meaning. */
#include "builder/input/common/parts.h"
#include "builder/input/pip/requirements.h"
#include "builder/input/project/grid.h"
#include "builder/input/project/uv.h"
#include "core/base/path.h"
#include "core/base/url.h"

typedef struct {
    const Document *lock;
    Arena *arena;
    TargetGrid grid;
} LockCheck;

/* What one side says of one project. */
typedef struct {
    Declarations all;
    TextList places;    /* "NAME PLACE", for each source */
    TextList elsewhere; /* the names that have an address, whose version uv drops */
} Side;

static void note_place(const LockCheck *fit, const LockedProject *place, Side *side) {
    const char *address = place->address ? place->address : place->index;
    if (!address)
        return;
    Str text = str_from(url_is_file(address)
                            ? reading_absolute_path(&fit->lock->reading,
                                                    requirement_local_path(fit->arena, address))
                        : path_is_absolute(address)
                            ? address
                            : url_decode(fit->arena, str_from(url_shown(fit->arena, address))));
    text = str_take_until(&text, "#");
    str_eat_end(&text, "/");
    list_add_once(fit->arena, &side->places,
                  str_format(fit->arena, "%s %s", place->name, str_lower(fit->arena, text)));
    if (place->address)
        list_add_once(fit->arena, &side->elsewhere, place->name);
}

/* A row belongs to each extra that its marker names. */
static void add_for_each_extra(Arena *arena, Declared declared, Declarations *out) {
    TextList extras = {0};
    for (Str rest = str_from(declared.requirement.marker), before;
         str_cut(rest, "extra == '", &before, &rest);)
        list_add_once(arena, &extras, str_copy(arena, str_take_until(&rest, "'")));
    for (size_t i = 0; i < MAX(extras.len, 1); i++) {
        declared.extra = extras.len > 0 ? extras.items[i] : NULL;
        VEC_PUSH(arena, out, declared);
    }
}

static bool read_rows(const LockCheck *fit, const ConfigNode *rows, Side *side, Declarations *out,
                      Err *err) {
    const Reading *reading = &fit->lock->reading;
    for (size_t i = 0; i < config_length(rows); i++) {
        const ConfigNode *row = config_at(rows, i);
        const char *index = config_get_text(row, "index");
        TextList extras = config_texts(fit->arena, config_get(row, "extras"));
        const char *text = str_format(
            fit->arena, "%s[%s]%s", str_from(config_get_text(row, "name")).ptr,
            list_join(fit->arena, &extras, ","), str_from(config_get_text(row, "specifier")).ptr);
        Declared declared = {.node = row};
        LockedProject place = {.index = index ? index_with_login(reading, index, "", NULL) : NULL};
        if (!requirement_parse(
                fit->arena, str_from(with_marker(fit->arena, text, config_get_text(row, "marker"))),
                &declared.requirement, err))
            return reading_fail_at(reading, row, err);
        place.name = declared.requirement.name;
        if (!uv_lock_read_place(reading, row, &place, err))
            return reading_fail_at(reading, row, err);
        note_place(fit, &place, side);
        add_for_each_extra(fit->arena, declared, out);
    }
    return true;
}

static bool note_sources(const LockCheck *fit, const UvWorkspace *workspace,
                         const Document *project, const Declarations *declared, Side *side,
                         Err *err) {
    for (size_t i = 0; i < declared->len; i++) {
        const Requirement *requirement = &declared->items[i].requirement;
        UvSources sources;
        if (!uv_sources_of(workspace, project, requirement->name, &sources, err))
            return false;
        for (size_t k = 0; k < sources.len; k++)
            note_place(fit, &sources.items[k].place, side);
        if (sources.len == 0 && requirement->url)
            note_place(fit,
                       &(LockedProject){.name = requirement->name,
                                        .address = strchr(requirement->url, ':')
                                                       ? requirement->url
                                                       : reading_absolute_path(&project->reading,
                                                                               requirement->url)},
                       side);
    }
    return true;
}

static bool has_comparisons_of(const Specifier *a, const Specifier *b) {
    for (const Comparison *wanted = b->items; wanted != VEC_END(b); wanted++) {
        bool is_there = false;
        for (const Comparison *own = a->items; own != VEC_END(a); own++)
            is_there |= own->op == wanted->op && own->wildcard == wanted->wildcard &&
                        version_compare(&own->version, &wanted->version) == 0;
        if (!is_there)
            return false;
    }
    return true;
}

static bool is_same(const Requirement *a, const Requirement *b, const TextList *elsewhere) {
    if (!text_equal(a->name, b->name) || a->extras.len != b->extras.len)
        return false;
    for (size_t i = 0; i < a->extras.len; i++)
        if (!list_has(&b->extras, a->extras.items[i]))
            return false;
    return list_has(elsewhere, a->name) || (has_comparisons_of(&a->specifier, &b->specifier) &&
                                            has_comparisons_of(&b->specifier, &a->specifier));
}

/* The first of `wanted` that `others` lack for some target, or NULL. */
static const Requirement *find_lacking(const LockCheck *fit, const Declarations *wanted,
                                       const Declarations *others, const TextList *elsewhere) {
    AUTO(arena_free) Arena scratch = {0};
    for (size_t i = 0; i < wanted->len; i++) {
        const Requirement *requirement = &wanted->items[i].requirement;
        TextList markers = {0};
        for (size_t k = 0; k < others->len; k++)
            if (is_same(requirement, &others->items[k].requirement, elsewhere))
                list_add(&scratch, &markers, others->items[k].requirement.marker);
        const char *theirs = markers.len > 0 ? marker_or(&scratch, &markers) : MARKER_NEVER;
        for (size_t point = 0; theirs && point < fit->grid.points.len; point++)
            if (fit->grid.matters[point] &&
                grid_holds(&fit->grid, point, requirement->marker, NULL) &&
                !grid_holds(&fit->grid, point, theirs, NULL))
                return requirement;
    }
    return NULL;
}

static bool check_same(const LockCheck *fit, const Document *project, const Declarations *now,
                       const Declarations *then, const TextList *elsewhere, Err *err) {
    const Requirement *added = find_lacking(fit, now, then, elsewhere),
                      *removed = find_lacking(fit, then, now, elsewhere);
    if (added)
        return fail_stale_lock(fit->lock, UV_LOCK_COMMAND, err,
                               "%s asks for %s, which the lock was not made for",
                               project->reading.label, added->text);
    return !removed || fail_stale_lock(fit->lock, UV_LOCK_COMMAND, err,
                                       "it was made for %s, which %s no longer asks for",
                                       removed->text, project->reading.label);
}

typedef struct {
    const Document *project;
    Side now, then;
} Sides;

static bool check_selection(const LockCheck *fit, const Sides *sides, const Declarations *now,
                            const Declarations *then, const TextList *extras, Err *err) {
    const Reading *reading = &sides->project->reading;
    const char *self = pyproject_name(sides->project);
    Declarations selected_now = {0}, selected_then = {0};
    if (!declarations_select(reading, self, &sides->now.all, now, extras, &selected_now, err) ||
        !declarations_select(reading, self, &sides->then.all, then, extras, &selected_then, err))
        return false;
    return check_same(fit, sides->project, &selected_now, &selected_then, &sides->now.elsewhere,
                      err);
}

static bool check_groups(const LockCheck *fit, const UvWorkspace *workspace, Sides *sides,
                         const ConfigNode *locked, Err *err) {
    TextList own = pyproject_group_names(sides->project), names = parts_keys(fit->arena, locked);
    for (size_t i = 0; i < own.len; i++)
        list_add_once(fit->arena, &names, own.items[i]);
    for (size_t i = 0; i < names.len; i++) {
        Declarations now = {0}, then = {0};
        if (list_has(&own, names.items[i]) &&
            !pyproject_read_group(sides->project, names.items[i], &now, err))
            return false;
        if (!note_sources(fit, workspace, sides->project, &now, &sides->now, err) ||
            !read_rows(fit, parts_get(locked, names.items[i]), &sides->then, &then, err))
            return false;
        /* uv adds a group's own Python to each of its markers. */
        if (!config_find(sides->project->root, "tool.uv.dependency-groups") &&
            !check_selection(fit, sides, &now, &then, &(TextList){0}, err))
            return false;
    }
    return true;
}

static bool has_place_for(const TextList *places, Str place) {
    Str name = str_take_until(&place, " ");
    for (size_t i = 0; i < places->len; i++)
        if (str_equal(str_head(str_from(places->items[i]), name.len + 1),
                      (Str){name.ptr, name.len + 1}))
            return true;
    return false;
}

/* A source whose marker never holds is not in the lock, so one for each name is enough. */
static bool check_places(const LockCheck *fit, const Sides *sides, Err *err) {
    const char *self = str_format(fit->arena, "%s ", str_from(pyproject_name(sides->project)).ptr),
               *changed = NULL;
    for (size_t i = 0; i < sides->then.places.len; i++)
        if (!list_has(&sides->now.places, sides->then.places.items[i]) &&
            !str_starts(str_from(sides->then.places.items[i]), self))
            changed = sides->then.places.items[i];
    for (size_t i = 0; i < sides->now.places.len; i++)
        if (!has_place_for(&sides->then.places, str_from(sides->now.places.items[i])))
            changed = sides->now.places.items[i];
    Str place = str_from(changed), name = str_take_until(&place, " ");
    return !changed ||
           fail_stale_lock(fit->lock, UV_LOCK_COMMAND, err, "%s has another source for %.*s now",
                           sides->project->reading.label, STR_ARG(name));
}

static bool check_version(const LockCheck *fit, const Document *project, const ConfigNode *package,
                          Err *err) {
    const char *now = config_text(config_find(project->root, "project.version")),
               *then = config_get_text(package, "version");
    Version a, b;
    if (!text_equal(pyproject_name(project), config_get_text(package, "name")))
        return fail_stale_lock(fit->lock, UV_LOCK_COMMAND, err, "%s has another name now",
                               project->reading.label);
    if (!version_parse(str_from(now), &a) || !version_parse(str_from(then), &b) ||
        version_compare(&a, &b) == 0)
        return true;
    return fail_stale_lock(fit->lock, UV_LOCK_COMMAND, err,
                           "it has %s %s, and %s has the version %s", pyproject_name(project), then,
                           project->reading.label, now);
}

static bool check_project(const LockCheck *fit, const Document *project, const ConfigNode *package,
                          bool is_member, Err *err) {
    Sides sides = {.project = project};
    UvWorkspace workspace;
    TextList extras = pyproject_extra_names(project);
    if (!check_version(fit, project, package, err) || !uv_workspace_find(project, &workspace, err))
        return false;
    if (pyproject_is_dynamic(project, "dependencies") ||
        pyproject_is_dynamic(project, "optional-dependencies")) {
        reading_warn(&project->reading, "its dependencies are dynamic, so gapcrate cannot tell "
                                        "whether the lock still fits; `uv lock --check` can");
        return true;
    }
    if (!pyproject_read_all(project, &sides.now.all, err) ||
        !note_sources(fit, &workspace, project, &sides.now.all, &sides.now, err))
        return false;
    if (!read_rows(fit, config_find(package, "metadata.requires-dist"), &sides.then,
                   &sides.then.all, err))
        return false;
    for (size_t i = 0; i < sides.then.all.len; i++)
        if (sides.then.all.items[i].extra)
            list_add_once(fit->arena, &extras, sides.then.all.items[i].extra);
    for (size_t i = 0; i <= extras.len; i++)
        if (!check_selection(
                fit, &sides, &sides.now.all, &sides.then.all,
                &(TextList){.items = i > 0 ? &extras.items[i - 1] : NULL, .len = i > 0}, err))
            return false;
    return (!is_member || check_groups(fit, &workspace, &sides,
                                       config_find(package, "metadata.requires-dev"), err)) &&
           check_places(fit, &sides, err);
}

static bool check_limits(const LockCheck *fit, const UvWorkspace *workspace, const char *setting,
                         const char *key, Err *err) {
    const Document *root = workspace->root;
    Side now = {0}, then = {0};
    if (document_exists(root->folder, "uv.toml")) /* which may have its own */
        return true;
    if (!declarations_read(root, config_get(config_find(root->root, "tool.uv"), setting), NULL,
                           &now.all, err))
        return false;
    if (!read_rows(fit, config_get(config_get(fit->lock->root, "manifest"), key), &then, &then.all,
                   err))
        return false;
    return check_same(fit, root, &now.all, &then.all, &then.elsewhere, err);
}

static bool check_members(const LockCheck *fit, const UvWorkspace *workspace, Err *err) {
    TextList locked = config_texts(fit->arena, config_find(fit->lock->root, "manifest.members"));
    TargetGrid allowed = grid_new(fit->arena, fit->lock->text);
    bool names_python = false;
    for (size_t i = 0; i < locked.len; i++)
        if (!uv_workspace_member(workspace, locked.items[i]))
            return fail_stale_lock(fit->lock, UV_LOCK_COMMAND, err, "%s has left the workspace",
                                   locked.items[i]);
    for (size_t i = 0; i < workspace->members.len; i++) {
        const Document *member = workspace->members.items[i];
        const char *python = marker_of_python(
            fit->arena, config_text(config_find(member->root, "project.requires-python")));
        if (!list_has(&locked, pyproject_name(member)) &&
            (locked.len > 0 || member != workspace->root))
            return fail_stale_lock(fit->lock, UV_LOCK_COMMAND, err, "it lacks the project %s",
                                   pyproject_name(member));
        names_python |= python != NULL;
        grid_restrict(&allowed, python);
    }
    /* uv keeps only the two ends of the range. */
    for (size_t point = 0; names_python && point < allowed.points.len; point++)
        if (allowed.matters[point] && !fit->grid.matters[point])
            return fail_stale_lock(fit->lock, UV_LOCK_COMMAND, err,
                                   "the project allows Python %s, which the lock was not made for",
                                   allowed.points.items[point].version);
    for (size_t i = 0; i < workspace->members.len; i++)
        if (!pyproject_add_python(workspace->members.items[i], err))
            return false;
    return true;
}

bool uv_lock_check_fits(const Document *lock, const UvWorkspace *workspace, Err *err) {
    LockCheck fit = {.lock = lock,
                     .arena = lock->reading.arena,
                     .grid = grid_new(lock->reading.arena, lock->text)};
    const ConfigNode *packages = config_get(lock->root, "package");
    if (!text_equal(config_get_text(lock->root, "version"), "1"))
        return fail_lock_format(lock, config_get(lock->root, "version"), "1", UV_LOCK_COMMAND, err);
    grid_restrict(&fit.grid,
                  marker_of_python(fit.arena, config_get_text(lock->root, "requires-python")));
    if (!check_members(&fit, workspace, err))
        return false;
    if (!check_limits(&fit, workspace, "constraint-dependencies", "constraints", err) ||
        !check_limits(&fit, workspace, "override-dependencies", "overrides", err))
        return false;
    for (size_t i = 0; i < config_length(packages); i++) {
        const ConfigNode *package = config_at(packages, i);
        const char *folder = uv_lock_folder_of(&lock->reading, package);
        Document project;
        if (!folder || !document_exists(folder, "pyproject.toml"))
            continue;
        if (!document_open(&lock->reading, folder, "pyproject.toml", &project, err))
            return false;
        if (config_find(project.root, "project.name") &&
            !check_project(&fit, &project, package,
                           uv_workspace_member(workspace, pyproject_name(&project)) != NULL, err))
            return false;
    }
    return true;
}

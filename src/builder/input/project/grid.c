#include "builder/input/project/grid.h"

#include "builder/input/common/parts.h"
#include "core/base/dotted.h"

enum { MINOR_FIRST = 6, MINOR_LAST = 20, PATCHES = 40 };

typedef bool Breaks[MINOR_LAST + 1][PATCHES + 1];

static void find_breaks(Str text, Breaks breaks) {
    AUTO(arena_free) Arena scratch = {0};
    for (Str line, before; str_next(&text, '\n', &line);) {
        if (!str_has(line, "python") || str_has(line, ".whl"))
            continue;
        while (str_cut(line, "3.", &before, &line)) {
            Str ahead = line;
            const char *rest = dotted_take(&scratch, &ahead);
            uint64_t minor = dotted_part(rest, 0), patch = dotted_part(rest, 1);
            /* "> 3.9" is past 3.9.0. */
            if (rest && minor <= MINOR_LAST && patch < PATCHES &&
                (dotted_parts(rest) > 1 || str_has(before, "<=") ||
                 (str_has(before, ">") && !str_has(before, ">="))))
                breaks[minor][patch] = breaks[minor][patch + 1] = true;
        }
    }
}

TargetGrid grid_new(Arena *arena, Str text) {
    TargetGrid grid = {.arena = arena};
    Breaks breaks = {{false}};
    find_breaks(text, breaks);
    for (size_t i = 0; i < PLATFORM_COUNT; i++)
        for (unsigned minor = MINOR_FIRST; minor <= MINOR_LAST; minor++)
            for (unsigned patch = 0; patch <= PATCHES; patch++)
                if (patch == 0 || breaks[minor][patch])
                    VEC_PUSH(arena, &grid.points,
                             (Python){.version = str_format(arena, "3.%u.%u", minor, patch),
                                      .platform = &platforms[i]});
    grid.per_platform = grid.points.len / PLATFORM_COUNT;
    grid.matters = grid_flags(&grid);
    memset(grid.matters, true, grid.points.len);
    return grid;
}

bool *grid_flags(const TargetGrid *grid) { return ARENA_NEW(grid->arena, bool, grid->points.len); }

bool grid_holds(const TargetGrid *grid, size_t point, const char *marker, const char *extra) {
    bool holds = false;
    return !marker || (marker_evaluate(str_from(marker), &grid->points.items[point],
                                       extra ? extra : "", &holds) &&
                       holds);
}

void grid_restrict(TargetGrid *grid, const char *marker) {
    for (size_t i = 0; i < grid->points.len; i++)
        grid->matters[i] = grid->matters[i] && grid_holds(grid, i, marker, NULL);
}

bool grid_has_any(const TargetGrid *grid, const bool *flags) {
    for (size_t i = 0; i < grid->points.len; i++)
        if (grid->matters[i] && flags[i])
            return true;
    return false;
}

static const char *python_is(const TargetGrid *grid, const char *op, size_t point) {
    return str_format(grid->arena, "python_full_version %s '%s'", op,
                      grid->points.items[point].version);
}

/* For the platform whose points start at `first`. */
static const char *pythons_marker(const TargetGrid *grid, size_t first, const bool *flags) {
    TextList runs = {0};
    const char *from = NULL;
    bool is_in_run = false, is_first = true;
    for (size_t i = first; i < first + grid->per_platform; i++) {
        if (!grid->matters[i])
            continue;
        if (flags[i] && !is_in_run)
            from = is_first ? NULL : python_is(grid, ">=", i);
        if (!flags[i] && is_in_run)
            list_add(grid->arena, &runs, marker_and(grid->arena, from, python_is(grid, "<", i)));
        is_in_run = flags[i];
        is_first = false;
    }
    if (is_in_run || is_first)
        list_add(grid->arena, &runs, from);
    return runs.len > 0 ? marker_or(grid->arena, &runs) : MARKER_NEVER;
}

const char *grid_marker(const TargetGrid *grid, const bool *flags) {
    Arena *arena = grid->arena;
    const char *of_first = pythons_marker(grid, 0, flags);
    TextList alternatives = {0};
    bool is_the_same = true;
    for (size_t i = 0; i < PLATFORM_COUNT; i++) {
        const char *pythons = pythons_marker(grid, i * grid->per_platform, flags);
        const char *platform =
            str_format(arena, "sys_platform == '%s' and platform_machine == '%s'",
                       platforms[i].system->sys_platform, platforms[i].python_machine);
        is_the_same &= text_equal(pythons, of_first);
        if (!text_equal(pythons, MARKER_NEVER))
            list_add(arena, &alternatives, marker_and(arena, platform, pythons));
    }
    return is_the_same ? of_first : marker_or(arena, &alternatives);
}

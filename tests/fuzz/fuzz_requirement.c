/* Versions, requirements and file names, pip's and conda's. Two lines are tried on each other. */
#include "harness.h"

#include "builder/sources/conda/matchspec.h"
#include "builder/sources/conda/version.h"
#include "builder/sources/pypi/filename.h"

static const Python python = {.version = "3.9.1", .platform = &platforms[0], .glibc = "2.17"};

static int sign(int order) { return (order > 0) - (order < 0); }

static void as_pip(Arena *arena, Str first, Str second) {
    Version a, b;
    Requirement requirement;
    FileName file;
    Err err = {0};
    bool has_version = version_parse(second, &b);
    if (has_version && version_parse(first, &a))
        REQUIRE(sign(version_compare(&a, &b)) == -sign(version_compare(&b, &a)));
    if (fuzz_explained(requirement_parse(arena, first, &requirement, &err), &err)) {
        requirement_applies(&requirement, &python, "test");
        if (has_version)
            specifier_admits(&requirement.specifier, &b);
    }
    if (filename_parse(arena, str_copy(arena, first), "a", &file) && file.is_wheel) {
        wheel_rank(&file.wheel, &python);
        wheel_is_foreign(&file.wheel);
        wheel_glibc(arena, &file.wheel);
    }
}

static void as_conda(Arena *arena, Str first, Str second) {
    MatchSpec spec;
    Err err = {0};
    if (conda_version_valid(first) && conda_version_valid(second))
        REQUIRE(sign(conda_version_compare(first, second)) ==
                -sign(conda_version_compare(second, first)));
    if (fuzz_explained(matchspec_parse(arena, first, &spec, &err), &err)) {
        matchspec_admits(&spec, str_copy(arena, second), "py39_0");
        matchspec_plain_version(arena, &spec);
        matchspec_for_pip(arena, "a", &spec);
    }
}

void fuzz_one(Arena *arena, Str bytes) {
    Str first, second;
    str_cut(str_from(str_copy(arena, bytes)), "\n", &first, &second);
    as_pip(arena, first, second);
    as_conda(arena, first, second);
}

#include "check.h"

#include "unpack/mirror/route.h"

#define JSON "application/vnd.pypi.simple.v1+json"
#define HTML "application/vnd.pypi.simple.v1+html"
#define PAGE "text/html; charset=utf-8"
#define BYTES "application/octet-stream"

TEST(targets) {
    static const struct {
        const char *target, *path, *redirect, *type;
    } cases[] = {
        {"/", "index.html", NULL, PAGE},
        {"/simple/", "simple/index.html", NULL, PAGE},
        {"/simple/index.json", "simple/index.json", NULL, "application/json"},
        {"/simple/a-b/", "simple/a-b/index.html", NULL, PAGE},
        {"/wheels/a-1%2Bcu.whl", "wheels/a-1+cu.whl", NULL, BYTES},
        {"/wheels/a-1+cu.whl", "wheels/a-1+cu.whl", NULL, BYTES},
        {"/installers/index.html", "installers/index.html", NULL, BYTES},
        {"/%252e%252e/a", "%2e%2e/a", NULL, BYTES},
        {"/simple", NULL, "simple/"},
        {"/simple/a", NULL, "./a/"},
        {"/simple/A_.b/", NULL, "../a-b/"},
        {""},
        {"a"},
        {"//a"},
        {"/a//b"},
        {"/.."},
        {"/a/../b"},
        {"/a/%2E%2e%2fb"},
        {"/a/./b"},
        {"/.a"},
        {"/a/.b"},
        {"/a%00b"},
        {"/a/"},
        {"/simple/../"},
        {"/simple/a%0d%0aLocation:b"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        Route route = route_request(arena, cases[i].target, NULL);
        CHECK_TEXT(route.path, cases[i].path, cases[i].target);
        CHECK_TEXT(route.redirect, cases[i].redirect, cases[i].target);
        if (route.path)
            CHECK_TEXT(route.type, cases[i].type, cases[i].target);
    }
}

TEST(negotiation) {
    static const char *const cases[][2] = {
        {"", PAGE},
        {"*/*", PAGE},
        {JSON, JSON},
        {HTML, HTML},
        {"application/vnd.pypi.simple.latest+json", JSON},
        {"text/html, " JSON, JSON},
        {JSON ";q=0", PAGE},
        {JSON "; q=0.09, " HTML ";Q=0.1", HTML},
        {JSON ";q=0.999,TEXT/HTML;level=1;q=1.0", PAGE},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK_TEXT(route_request(arena, "/simple/a/", cases[i][0]).type, cases[i][1], cases[i][0]);
}

TEST(ranges) {
    static const struct {
        const char *header;
        uint64_t size;
        RangeKind kind;
        uint64_t start, count;
    } cases[] = {
        {"bytes=0-0", 10, RANGE_PART, 0, 1},
        {"bytes=3-", 10, RANGE_PART, 3, 7},
        {"bytes=9-99", 10, RANGE_PART, 9, 1},
        {"bytes=-3", 10, RANGE_PART, 7, 3},
        {"bytes=-99", 10, RANGE_PART, 0, 10},
        {"bytes=0-18446744073709551615", 10, RANGE_PART, 0, 10},
        {"bytes=10-", 10, RANGE_UNSATISFIABLE, 0, 10},
        {"bytes=-0", 10, RANGE_UNSATISFIABLE, 0, 10},
        {"bytes=0-", 0, RANGE_UNSATISFIABLE, 0, 0},
        {NULL, 10, RANGE_WHOLE, 0, 10},
        {"bytes=-", 10, RANGE_WHOLE, 0, 10},
        {"bytes=5-4", 10, RANGE_WHOLE, 0, 10},
        {"bytes=0-1,3-4", 10, RANGE_WHOLE, 0, 10},
        {"lines=0-1", 10, RANGE_WHOLE, 0, 10},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        uint64_t start = 0, count = 0;
        RangeKind kind = route_range(cases[i].header, cases[i].size, &start, &count);
        CHECK(kind == cases[i].kind && start == cases[i].start && count == cases[i].count, "%s",
              shown(cases[i].header));
    }
}

TEST(tags) {
    static const struct {
        const char *header;
        bool matches;
    } cases[] = {{"\"a\"", true}, {"\"b\", W/\"a\"", true}, {"*", true},
                 {"a", false},    {"\"ab\"", false},        {NULL, false}};
    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK(route_tag_matches(cases[i].header, "\"a\"") == cases[i].matches, "%s",
              shown(cases[i].header));
}

RUN_TESTS(USE(targets), USE(negotiation), USE(ranges), USE(tags))

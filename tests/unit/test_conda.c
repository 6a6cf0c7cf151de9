#include "check.h"

#include "builder/sources/conda/link_script.h"
#include "builder/sources/conda/matchspec.h"
#include "builder/sources/conda/repodata.h"
#include "builder/sources/conda/version.h"

TEST(versions_are_ordered) {
    static const char *const rising[] = {
        "0.4",   "0.4.1.rc",  "0.4.1",  "0.5a1", "0.5b3",     "0.5",        "0.9.6",    "0.960923",
        "1.0",   "1.1dev1",   "1.1_",   "1.1a1", "1.1.0dev1", "1.1.a1",     "1.1.0rc1", "1.1",
        "1.1+1", "1.1.post1", "1.1.1l", "1.1.1", "1.1post1",  "1996.07.12", "1!0.4.1"};
    for (size_t i = 0; i < COUNT(rising); i++)
        for (size_t k = 0; k < COUNT(rising); k++)
            CHECK(conda_version_compare(str_from(rising[i]), str_from(rising[k])) == COMPARE(i, k),
                  "%s against %s", rising[i], rising[k]);
    assert_int_equal(conda_version_compare(STR("1.1.0"), STR("1.1")), 0);
    assert_int_equal(conda_version_compare(STR("0.4.1.RC"), STR("0.4.1.rc")), 0);
}

TEST(specs_match) {
    static const struct {
        const char *spec, *admitted, *refused;
    } cases[] = {
        {"x=1.8", "1.8.2 0", "1.80 0"},
        {"x 1.8", "1.8.0 0", "1.8.2 0"},
        {"x==1.8", "1.8 0", "1.8.2 0"},
        {"x=1.8=b", "1.8 b", "1.8.2 b"},
        {"x 10.1.*", "10.1.243 0", "10.10 0"},
        {"x 10.1*", "10.1 0", "10.2 0"},
        {"x 10.0|10.0.*", "10.0.130 0", "10.1 0"},
        {"x >=3.7,<3.8.0a0", "3.7.12 0", "3.8.0rc1 0"},
        {"x >=2.6,<3|>=3.2", "3.9 0", "3.1 0"},
        {"x (<2|>3),!=4", "1 0", "4 0"},
        {"x >=1.1.1l,<1.1.2a", "1.1.1w 0", "1.1.1k 0"},
        {"x * *_cp37m", "3.7 2_cp37m", "3.7 2_cp37"},
        {"x =*=*cpu*", "1 py_cpu_0", "1 cuda"},
        {"x >=1.60.0=*_1", "1.61 a_1", "1.61 a_2"},
        {"x  >= 11.0 , < 12", "11.8 0", "12 0"},
        {"x = 2.0.0", "2.0.0 0", "2.0.1 0"},
        {"x ~=2.32.4", "2.32.9 0", "2.33 0"},
        {"x !=2.0.*", "2.1 0", "2.0.3 0"},
        {"x >=3.9.*", "3.10 0", "3.8 0"},
        {"x ==2.7.*.*|>=3.6", "2.7.1 0", "3.5 0"},
        {"x 1!152.*", "1!152.2 0", "152.2 0"},
        {"x 1.*.3", "1.2.3 0", "1.2.4 0"},
        {"conda-forge::X[version='>=1,<2', build=py*]", "1.5 py3", "1.5 h3"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        MatchSpec spec;
        CHECK(matchspec_parse(arena, str_from(cases[i].spec), &spec, err), "%s", cases[i].spec);
        assert_string_equal(spec.name, "x");
        for (int admit = 0; admit < 2; admit++) {
            Str version, build;
            str_cut(str_from(admit ? cases[i].admitted : cases[i].refused), " ", &version, &build);
            CHECK(matchspec_admits(&spec, str_copy(arena, version), build.ptr) == admit, "%s on %s",
                  cases[i].spec, version.ptr);
        }
    }
}

TEST(malformed_specs_are_refused) {
    static const char *const cases[] = {"",     ">=1",       "x >=", "x <>1",  "x 1 2 3",
                                        "x (1", "x[size=1]", "x 1,", "x >1 <2"};
    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK(!matchspec_parse(arena, str_from(cases[i]), &(MatchSpec){0}, err), "%s", cases[i]);
}

TEST(only_notices_are_read_from_scripts) {
    static const char *const cases[][2] = {
        {"#!/bin/bash\n# why\necho \"Terms: a\" >> \"$PREFIX\"/.messages.txt\n", "Terms: a"},
        {"echo \"a -\n  b\" >> $PREFIX/.messages.txt\necho 'c' >>${PREFIX}/.messages.txt",
         "a -\n  b\nc"},
        {"# nothing\n", ""},
        {"echo \"$(id)\" >> $PREFIX/.messages.txt", NULL},
        {"echo \"a\" >> $PREFIX/.messages.txt; rm x", NULL},
        {"echo \"a\" >> $PREFIX/etc/config", NULL},
        {"\"$PREFIX/bin/update-cache\"", NULL},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK_TEXT(link_script_notice(arena, str_from(cases[i][0])), cases[i][1], cases[i][0]);
}

TEST(repodata_is_indexed_by_name) {
    Str text = STR(
        "{\"info\": {\"a-1-0.conda\": {}}, \"packages\": {\n \"a-b-1-0.tar.bz2\" : {\"license\": "
        "\"}\\\\\","
        " \"depends\": [\"]\\\"\"], \"x\": {\"c-1-0.conda\": {}}}}, \"removed\": [\"d-1-0.conda\"],"
        "\"packages.conda\": {\"a-b-2-0.conda\": {\"version\": \"2\"}}}\n");
    Repodata repodata;
    const char *file = NULL;
    json_t *record = NULL;
    assert_true(repodata_index(arena, source_over(&text), &repodata, err));
    assert_string_equal(list_join(arena, &repodata.names, " "), "a-b");
    const RecordPlace *place = repodata_find(&repodata, "a-b");
    assert_true(repodata_read(arena, &repodata, place, &file, &record, err));
    assert_string_equal(file, "a-b-2-0.conda");
    assert_true(repodata_read(arena, &repodata, place->next, &file, &record, err));
    assert_string_equal(json_get_text(record, "license"), "}\\");
    Str broken[] = {STR(""), STR("<html>"), STR("{\"packages\": {"), STR("[]"), STR("{}}")};
    for (size_t i = 0; i < COUNT(broken); i++)
        CHECK(!repodata_index(arena, source_over(&broken[i]), &repodata, err), "%s", broken[i].ptr);
}

/* The text is read in pieces of 256 KiB; padding brings each byte of a record to the seam. */
TEST(records_are_found_across_pieces) {
    const char *records =
        "{\"packages\": {\"a-1-0.conda\": {\"x\": \"}\\\"]\\\\\", \"y\": [\"{\"]},"
        "\"b-1-0.conda\": {}}}";
    for (size_t shift = 0; shift < strlen(records); shift++) {
        AUTO(arena_free) Arena scratch = {0};
        Str text = str_from(str_format(&scratch, "%*s%s", (int)(256 * KIB - shift), "", records));
        Repodata repodata;
        const char *file = NULL;
        json_t *record = NULL;
        assert_true(repodata_index(&scratch, source_over(&text), &repodata, err));
        assert_string_equal(list_join(&scratch, &repodata.names, " "), "a b");
        assert_true(
            repodata_read(&scratch, &repodata, repodata_find(&repodata, "a"), &file, &record, err));
        assert_string_equal(json_get_text(record, "x"), "}\"]\\");
    }
}

RUN_TESTS(USE(versions_are_ordered), USE(specs_match), USE(malformed_specs_are_refused),
          USE(only_notices_are_read_from_scripts), USE(repodata_is_indexed_by_name),
          USE(records_are_found_across_pieces))

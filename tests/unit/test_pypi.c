#include "check.h"

#include "builder/sources/pypi/page.h"
#include "builder/sources/pypi/tags.h"

static const Python linux37 = {"3.7.12", &platforms[0], "2.17"},
                    linux310 = {"3.10.4", &platforms[0], "2.28"},
                    windows39 = {"3.9.1", &platforms[1], NULL};

static Version parsed(const char *text) {
    Version version;
    CHECK(version_parse(str_from(text), &version), "%s should parse", text);
    return version;
}

TEST(versions_are_ordered) {
    static const char *const rising[] = {"0.9",
                                         "1.0.dev2",
                                         "1.0.dev10",
                                         "1.0a1.dev1",
                                         "1.0a1",
                                         "1.0a1.post1",
                                         "1.0b2",
                                         "1.0rc1",
                                         "1.0",
                                         "1.0+abc",
                                         "1.0+abc.5",
                                         "1.0+5",
                                         "1.0+10",
                                         "1.0.post1.dev1",
                                         "1.0.post1",
                                         "1.0.1",
                                         "1.9",
                                         "1.10",
                                         "99999999999999999999999",
                                         "1!0.1"};
    for (size_t i = 0; i < COUNT(rising); i++) {
        for (size_t k = 0; k < COUNT(rising); k++) {
            Version a = parsed(rising[i]), b = parsed(rising[k]);
            CHECK(version_compare(&a, &b) == COMPARE(i, k), "%s against %s", rising[i], rising[k]);
        }
    }
}

TEST(spellings_are_normalised) {
    static const char *const same[][2] = {{"2.5.0-dev20201121", "2.5.dev20201121"},
                                          {"v1.0", "1"},
                                          {"1.0-1", "1.0.post1"},
                                          {"1.0ALPHA", "1.0a0"},
                                          {"1.0-c.2", "1.0rc2"},
                                          {"1.0.rev", "1.0.post0"},
                                          {"1.0+CU-118", "1.0+cu.118"},
                                          {"01.02", "1.2"}};
    static const char *const invalid[] = {"",     "abc",  "1.0+",     "1..0",
                                          "1.0x", "1.0.", "1.0+a..b", "1.*"};
    for (size_t i = 0; i < COUNT(same); i++) {
        Version a = parsed(same[i][0]), b = parsed(same[i][1]);
        CHECK(version_compare(&a, &b) == 0, "%s", same[i][0]);
    }
    for (size_t i = 0; i < COUNT(invalid); i++)
        CHECK(!version_parse(str_from(invalid[i]), &(Version){0}), "%s", invalid[i]);
}

TEST(specifiers_admit) {
    static const struct {
        const char *specifier, *admitted, *refused;
    } cases[] = {
        {"==2.0", "2.0.0", "2.0.1"},
        {"==2.0.*", "2.0.4", "2.1"},
        {"==2.0.*", "2", "2.10"},
        {"==2.3.0", "2.3.0+cu118", "2.3.0.post1"},
        {"==2.3+cu118", "2.3+cu118", "2.3"},
        {"!=1.5.*", "1.6", "1.5.2"},
        {"~=1.19.2", "1.19.5", "1.20"},
        {"~=1.19", "1.25", "2.0"},
        {"<2.0", "1.9rc1", "2.0rc1"},
        {"<2.0rc2", "2.0rc1", "2.0rc2"},
        {">1.0", "1.0.1", "1.0.post1"},
        {">1.0", "1.1", "1.0+local"},
        {">1.0.post1", "1.0.post2", "1.0.post1"},
        {"<=1.0", "1.0+local", "1.0.post0"},
        {">= 1, < 2", "1.5", "2"},
        {"===1.0", "1.0", "1.0.0"},
        {">=1.9.*", "1.9", "1.8"},
        {">=3.6,", "3.7", "3.5"},
        {">=1<2", "1.5", "2.5"},
        {">=2.7!=3.0.*", "3.1", "3.0.1"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        Specifier specifier;
        Version admitted = parsed(cases[i].admitted), refused = parsed(cases[i].refused);
        CHECK(specifier_parse(arena, str_from(cases[i].specifier), &specifier) &&
                  specifier_admits(&specifier, &admitted) &&
                  !specifier_admits(&specifier, &refused),
              "%s", cases[i].specifier);
    }
}

TEST(markers_see_the_target) {
    static const struct {
        const char *marker;
        const Python *holds, *fails;
    } cases[] = {
        {"python_version >= '3.8'", &linux310, &linux37},
        {"'3.8' > python_version", &linux37, &linux310},
        {"python_version in '2.7 3.7'", &linux37, &linux310},
        {"python_version not in '2.7 3.7'", &linux310, &linux37},
        {"python_full_version == '3.7.*'", &linux37, &linux310},
        {"sys_platform == \"win32\"", &windows39, &linux37},
        {"platform_machine=='AMD64'", &windows39, &linux37},
        {"os.name != 'nt'", &linux37, &windows39},
        {"os_name == 'nt' or os_name == 'posix' and python_version < '3'", &windows39, &linux37},
        {"(os_name == 'nt' or os_name == 'posix') and python_version < '3.8'", &linux37,
         &windows39},
        {"extra == 'And_CUDA' and platform_system == 'Linux'", &linux37, &windows39},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        bool yes = false, no = true;
        CHECK(marker_evaluate(str_from(cases[i].marker), cases[i].holds, "and-cuda", &yes) &&
                  marker_evaluate(str_from(cases[i].marker), cases[i].fails, "and-cuda", &no) &&
                  yes && !no,
              "%s", cases[i].marker);
    }
}

TEST(requirements_parse) {
    static const char *const cases[][2] = {
        {"Keras_Applications (>=1.0.8)", "keras-applications>=1.0.8"},
        {"a.b [X, y_z] >=1 , <2 ; os_name == 'nt'", "a-b[x,y-z]>=1,<2"},
        {"six", "six"},
        {"six 1.0", NULL},
        {"six=1.0", NULL},
        {"six[", NULL},
        {"-e .", NULL},
        {"six (>1", NULL},
        {"six; colour == 'red'", NULL},
        {"six; os_name = 'nt'", NULL},
        {"six~=1", NULL},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        Requirement requirement;
        const char *text = requirement_parse(arena, str_from(cases[i][0]), &requirement, err)
                               ? requirement.text
                               : NULL;
        CHECK_TEXT(text, cases[i][1], cases[i][0]);
    }
}

static uint64_t rank_of(Arena *arena, const char *tags, const Python *python) {
    WheelName name;
    CHECK(wheel_name_parse(str_from(str_format(arena, "x-1-%s.whl", tags)), &name), "%s", tags);
    return wheel_rank(&name, python);
}

TEST(tags_rank_as_in_pip) {
    static const char *const best_first[] = {
        "cp37-cp37m-manylinux_2_17_x86_64.manylinux2014_x86_64",
        "cp37-cp37m-manylinux2010_x86_64",
        "cp37-cp37m-manylinux1_x86_64",
        "cp37-cp37m-linux_x86_64",
        "cp37-abi3-manylinux2014_x86_64",
        "cp37-none-manylinux1_x86_64",
        "cp36-abi3-manylinux2014_x86_64",
        "cp34-abi3-manylinux2014_x86_64",
        "py3-none-manylinux1_x86_64",
        "cp37-none-any",
        "py37-none-any",
        "py2.py3-none-any",
        "py36-none-any"};
    static const char *const unfit[] = {"cp37-cp37-manylinux1_x86_64",
                                        "cp38-abi3-manylinux1_x86_64",
                                        "cp36-cp36m-manylinux1_x86_64",
                                        "cp37-cp37m-manylinux_2_28_x86_64",
                                        "cp37-cp37m-manylinux2014_aarch64",
                                        "cp37-cp37m-musllinux_1_1_x86_64",
                                        "cp37-cp37m-win_amd64",
                                        "py2-none-any",
                                        "py38-none-any",
                                        "pp37-pypy37_pp73-manylinux1_x86_64",
                                        "cp37-abi3-any"};
    for (size_t i = 0; i < COUNT(best_first); i++) {
        uint64_t next =
            i + 1 < COUNT(best_first) ? rank_of(arena, best_first[i + 1], &linux37) : WHEEL_UNFIT;
        CHECK(rank_of(arena, best_first[i], &linux37) < next, "%s", best_first[i]);
    }
    for (size_t i = 0; i < COUNT(unfit); i++)
        CHECK(rank_of(arena, unfit[i], &linux37) == WHEEL_UNFIT, "%s", unfit[i]);
    assert_true(rank_of(arena, "cp310-cp310-manylinux_2_28_x86_64", &linux310) != WHEEL_UNFIT);
    assert_true(rank_of(arena, "cp39-cp39-win_amd64", &windows39) != WHEEL_UNFIT);
    assert_true(rank_of(arena, "cp39-cp39-win32", &windows39) == WHEEL_UNFIT);
}

TEST(html_pages_parse) {
    Str html = STR(
        "<!-- <a href='no.whl'> --><A HREF='../../p/x-2.0&#43;cu118-py3-none-any.whl#sha256="
        "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855'\n"
        "  data-requires-python=\"&gt;=3.6,<4\" data-dist-info-metadata=true>x</a><br/>"
        "<a data-yanked href=x-1.0%2Bcpu.tar.gz?a=1&amp;b=2>y</a><a href='file:///etc/passwd'>");
    Page page;
    assert_true(page_parse(arena, html, "http://127.0.0.1/simple/x/", &page, err));
    assert_int_equal(page.files.len, 3);
    const PageFile *files = page.files.items;
    assert_string_equal(files[0].name, "x-2.0+cu118-py3-none-any.whl");
    assert_string_equal(files[0].requires_python, ">=3.6,<4");
    assert_string_equal(page_file_url(arena, &page, &files[0]),
                        "http://127.0.0.1/p/x-2.0%2Bcu118-py3-none-any.whl");
    assert_true(files[0].has_sha256 && files[0].has_metadata && !files[0].yanked);
    assert_string_equal(files[1].name, "x-1.0+cpu.tar.gz");
    assert_string_equal(page_file_url(arena, &page, &files[1]),
                        "http://127.0.0.1/simple/x/x-1.0%2Bcpu.tar.gz?a=1&b=2");
    assert_true(files[1].yanked && !files[1].has_sha256);
    assert_null(page_file_url(arena, &page, &files[2]));
}

#define EMPTY_SHA256 "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

static const char json_page[] =
    "{\"versions\": [\"1\", [{\"x\": -1.5e3}], {}], \"files\": [\n"
    " {\"filename\": \"x-1-py3-none-any.whl\", \"url\": \"..\\/\\u00e9\\ud83d\\ude00\\\"\\\\\","
    "  \"hashes\": {\"md5\": \"0\", \"sha256\": \"" EMPTY_SHA256 "\"}, \"size\": 12,"
    "  \"requires-python\": \"\\u003e=3.6\", \"upload-time\": \"1971-01-01T00:00:01Z\","
    "  \"core-metadata\": {\"sha256\": \"" EMPTY_SHA256 "\"}, \"dist-info-metadata\": false,"
    "  \"yanked\": \"\"},"
    " {\"url\": \"b\", \"filename\": \"b\", \"hashes\": {}, \"requires-python\": null,"
    "  \"size\": null, \"yanked\": \"why\", \"dist-info-metadata\": true}],"
    " \"meta\": {\"_last-serial\": 7, \"api-version\": \"1.4\"}}";

TEST(json_pages_parse) {
    Page page;
    assert_true(page_parse(arena, str_from(json_page), "http://127.0.0.1/simple/x/", &page, err));
    assert_int_equal(page.files.len, 2);
    const PageFile *full = &page.files.items[0], *bare = &page.files.items[1];
    assert_string_equal(full->name, "x-1-py3-none-any.whl");
    assert_string_equal(full->link, "../\xc3\xa9\xf0\x9f\x98\x80\"\\");
    assert_string_equal(full->requires_python, ">=3.6");
    assert_string_equal(digest_hex(full->sha256).text, EMPTY_SHA256);
    assert_int_equal(full->size, 12);
    assert_int_equal(full->upload_time, 365 * 24 * 3600 + 1);
    assert_true(full->has_sha256 && full->has_metadata && full->has_metadata_sha256 &&
                !full->yanked);
    assert_true(bare->yanked && bare->has_metadata && !bare->has_metadata_sha256);
    assert_true(!bare->has_sha256 && !bare->requires_python && bare->size == 0);
}

TEST(malformed_json_pages_are_refused) {
    static const char *const pages[] = {"{}",
                                        "{'files': {}}",
                                        "{'files': [],}",
                                        "{'files': []} x",
                                        "{'files': [] 'a': 1}",
                                        "{'files': [], 'a': [1,]}",
                                        "{'files': [], 'a': nul}",
                                        "{'files': [{'url': 'a'}]}",
                                        "{'files': [], 'meta': {'api-version': '2.0'}}"};
    static const char *const fields[] = {
        "'size': -1",   "'size': 1.5",      "'size': '1'",      "'size': 9223372036854775808",
        "'url': 1",     "'url': '\\u0000'", "'url': '\\ud83d'", "'url': '\\ude00'",
        "'url': '\\x'", "'url': '\n'"};
    Page page;
    for (size_t i = 0; i < COUNT(pages) + COUNT(fields); i++) {
        const char *text = i < COUNT(pages)
                               ? pages[i]
                               : str_format(arena, "{'files': [{'filename': 'a', 'url': 'a', %s}]}",
                                            fields[i - COUNT(pages)]);
        text = str_replace(arena, str_from(text), "'", "\"");
        CHECK(!page_parse(arena, str_from(text), "", &page, err), "%s", text);
    }
    for (size_t len = 1; len < strlen(json_page); len++) {
        Str cut = {memcpy(ARENA_NEW(arena, char, len), json_page, len), len};
        CHECK(!page_parse(arena, cut, "", &page, err), "cut at %zu", len);
    }
}

RUN_TESTS(USE(versions_are_ordered), USE(spellings_are_normalised), USE(specifiers_admit),
          USE(markers_see_the_target), USE(requirements_parse), USE(tags_rank_as_in_pip),
          USE(html_pages_parse), USE(json_pages_parse), USE(malformed_json_pages_are_refused))

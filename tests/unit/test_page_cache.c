#include "check.h"

#include "builder/sources/pypi/page_cache.h"

TEST(one_foreign_wheel_of_each_release_stays) {
    static const struct {
        const char *name, *requires_python;
        uint64_t upload_time;
        bool stays;
    } files[] = {
        {"x-1-cp39-cp39-macosx_11_0_arm64.whl", NULL, 9, false},
        {"x-1-cp39-cp39-win32.whl", NULL, 5, true},
        {"x-1-cp39-cp39-manylinux2014_ppc64le.whl", NULL, 7, false},
        {"x-1-cp39-cp39-manylinux2014_aarch64.whl", NULL, 7, true},
        {"x-1-cp39-cp39-musllinux_1_2_x86_64.whl", NULL, 7, false},
        {"x-1-cp313-cp313-win32.whl", ">=3.13", 7, true},
        {"x-1-cp27-cp27mu-manylinux1_x86_64.whl", NULL, 7, true},
        {"x-1-cp39-cp39-macosx_11_0_x86_64.manylinux_2_39_x86_64.whl", NULL, 7, true},
        {"x-1-cp39-cp39-linux_x86_64.whl", NULL, 7, true},
        {"x-1-cp39-cp39-WIN_AMD64.whl", NULL, 7, true},
        {"x-1-py2-none-any.whl", NULL, 7, true},
        {"x-1.tar.gz", NULL, 7, true},
        {"x-1.1-cp39-cp39-win32.whl", NULL, 8, true},
    };
    Page page = {0};
    TextList left = {0}, expected = {0};
    for (size_t i = 0; i < COUNT(files); i++) {
        VEC_PUSH(arena, &page.files,
                 (PageFile){.name = files[i].name,
                            .requires_python = files[i].requires_python,
                            .upload_time = files[i].upload_time});
        if (files[i].stays)
            list_add(arena, &expected, files[i].name);
    }
    page_drop_foreign_wheels(&page);
    for (size_t i = 0; i < page.files.len; i++)
        list_add(arena, &left, page.files.items[i].name);
    assert_string_equal(list_join(arena, &left, " "), list_join(arena, &expected, " "));
}

RUN_TESTS(USE(one_foreign_wheel_of_each_release_stays))

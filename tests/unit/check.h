/* cmocka, and a check that says which row of a table failed. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/base/source.h"

#define CHECK(condition, ...)                                                                      \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            print_error(__VA_ARGS__);                                                              \
            print_error("\n");                                                                     \
            fail();                                                                                \
        }                                                                                          \
    } while (0)

#define CHECK_TEXT(actual, expected, row)                                                          \
    CHECK(text_equal(actual, expected), "%s: got '%s', expected '%s'", row, shown(actual),         \
          shown(expected))

static inline const char *shown(const char *text) { return text ? text : "(null)"; }

static inline bool append_to_buf(void *buf, Str bytes, Err *err) {
    (void)err;
    buf_add(buf, bytes);
    return true;
}

static inline Sink sink_into(Buf *buf) { return (Sink){append_to_buf, buf}; }

/* A test with an arena and an Err at hand. */
#define TEST(name)                                                                                 \
    static void name##_body(Arena *arena, Err *err);                                               \
    static void name(void **state) {                                                               \
        AUTO(arena_free) Arena arena = {0};                                                        \
        Err err = {0};                                                                             \
        (void)state;                                                                               \
        name##_body(&arena, &err);                                                                 \
    }                                                                                              \
    static void name##_body(__attribute__((unused)) Arena *arena, __attribute__((unused)) Err *err)

#define RUN_TESTS(...)                                                                             \
    int main(void) {                                                                               \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests(tests, NULL, NULL);                                          \
    }
#define USE(name) cmocka_unit_test(name)

/* ELF and PE. */
#include "harness.h"

#include "builder/binary/binary.h"

void fuzz_one(Arena *arena, Str bytes) {
    Binary binary;
    Err err = {0};
    REQUIRE(binary_read(arena, source_over(&bytes), &binary, &err));
    binary_constant(source_over(&bytes), "cudnnGetVersion");
}

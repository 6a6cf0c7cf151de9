# ISA-L's inflate and its portable erasure code, from Debian's source, as system::isal.

set(isal "${GAPCRATE_SOURCES_DIR}/libisal")
if(NOT EXISTS "${isal}/erasure_code/ec_base.c")
  message(FATAL_ERROR "${isal} is missing: build with ./run, or unpack ISA-L's source there")
endif()

# The assembly picks its code by the CPU, when it first runs.
find_program(NASM nasm REQUIRED)
foreach(name decode_block_stateless_01 decode_block_stateless_04 inflate_multibinary)
  list(APPEND isal_assembly igzip_${name})
endforeach()
foreach(name IN LISTS isal_assembly ITEMS rfc1951_lookup)
  set(object "${PROJECT_BINARY_DIR}/isal-${name}${CMAKE_C_OUTPUT_EXTENSION}")
  add_custom_command(OUTPUT "${object}" WORKING_DIRECTORY "${isal}" VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E env SOURCE_DATE_EPOCH=0
      "${NASM}" -w-all -f $<IF:$<PLATFORM_ID:Windows>,win64,elf64> -Iigzip/ -Iinclude/ -o "${object}" igzip/${name}.asm)
  list(APPEND isal_objects "${object}")
endforeach()

# What ISA-L's inflate calls for gzip and zlib would bring in its whole compressor. gzip's CRC comes
# from zlib instead, and the other two are never reached.
set(glue "${PROJECT_BINARY_DIR}/isal-glue.c")
file(CONFIGURE OUTPUT "${glue}" CONTENT [[
#include <stdint.h>
#include <stdlib.h>
#include <zlib.h>
uint32_t crc32_gzip_refl(uint32_t crc, const unsigned char *bytes, uint64_t size) {
    return (uint32_t)crc32_z(crc, bytes, size);
}
void isal_gzip_header_init(void) { abort(); }
void isal_adler32_bam1(void) { abort(); }
]])

add_library(isal STATIC "${isal}/erasure_code/ec_base.c" "${isal}/igzip/hufftables_c.c"
  "${isal}/igzip/igzip_inflate.c" "${glue}" ${isal_objects})
target_include_directories(isal SYSTEM PUBLIC "${isal}/include")
target_compile_definitions(isal PRIVATE GF_LARGE_TABLES)
target_compile_options(isal PRIVATE -O2 -funroll-loops -ffunction-sections -fdata-sections)
target_link_libraries(isal PRIVATE system::z)
add_library(system::isal ALIAS isal)

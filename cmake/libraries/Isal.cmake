# ISA-L's inflate, its CRC and its portable erasure code.

set(isal "${SOURCES}/libisal")
library_of_files(isal libisal erasure_code/ec_base.c igzip/hufftables_c.c igzip/igzip_inflate.c)
target_include_directories(isal PRIVATE "${isal}/include" "${INSTALL_DIR}/include")
target_compile_definitions(isal PRIVATE GF_LARGE_TABLES gf_mul=isal_gf_mul) # OpenSSL has that name too
target_compile_options(isal PRIVATE -funroll-loops)
file(COPY "${isal}/include/" DESTINATION "${INSTALL_DIR}/include/isa-l")

# What ISA-L's inflate calls for gzip and zlib would bring in its whole compressor. The two that
# abort are never reached. Other processors take gzip's CRC from zlib.
set(glue "${PROJECT_BINARY_DIR}/isal-glue.c")
file(CONFIGURE OUTPUT "${glue}" CONTENT [[
#include <stdint.h>
#include <stdlib.h>
#include <zlib.h>
void ec_encode_data_update_base(int, int, int, int, unsigned char *, unsigned char *, unsigned char **);
void ec_encode_data_update(int size, int sources, int rows, int source, unsigned char *tables,
                           unsigned char *data, unsigned char **out) {
    ec_encode_data_update_base(size, sources, rows, source, tables, data, out);
}
void isal_gzip_header_init(void) { abort(); }
void isal_adler32_bam1(void) { abort(); }
#ifndef __x86_64__
uint32_t crc32_gzip_refl(uint32_t crc, const unsigned char *bytes, uint64_t size) {
    return (uint32_t)crc32_z(crc, bytes, size);
}
int decode_huffman_code_block_stateless_base(void *state, uint8_t *out);
int decode_huffman_code_block_stateless(void *state, uint8_t *out) {
    return decode_huffman_code_block_stateless_base(state, out);
}
#endif
]])
target_sources(isal PRIVATE "${glue}")
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()

# The assembly picks its code by the CPU, when it first runs.
find_program(NASM nasm REQUIRED)
target_sources(isal PRIVATE "${isal}/crc/crc_base.c")
file(GLOB files "${isal}/igzip/igzip_decode_block_stateless_0?.asm" "${isal}/crc/crc16_*.asm" "${isal}/crc/crc32_*.asm")
list(FILTER files EXCLUDE REGEX "_by16_10") # AVX-512, which the choice leaves out unless it is asked for
foreach(file ${files} igzip/igzip_inflate_multibinary.asm igzip/rfc1951_lookup.asm crc/crc_multibinary.asm)
  get_filename_component(name "${file}" NAME_WE)
  get_filename_component(folder "${file}" DIRECTORY)
  get_filename_component(folder "${folder}" NAME)
  set(object "${PROJECT_BINARY_DIR}/isal-${name}${CMAKE_C_OUTPUT_EXTENSION}")
  add_custom_command(OUTPUT "${object}" WORKING_DIRECTORY "${isal}" VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E env SOURCE_DATE_EPOCH=0
      "${NASM}" -w-all -f $<IF:$<PLATFORM_ID:Windows>,win64,elf64> -Iigzip/ -Iinclude/ -o "${object}" ${folder}/${name}.asm)
  target_sources(isal PRIVATE "${object}")
endforeach()

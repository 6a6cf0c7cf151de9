# The unpacker's other libraries.

# These two have CMake builds of their own, which are quick.
set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
set(JANSSON_BUILD_DOCS OFF)
set(JANSSON_EXAMPLES OFF)
set(JANSSON_INSTALL OFF)
set(JANSSON_WITHOUT_TESTS ON)
add_subdirectory("${SOURCES}/jansson" jansson)
set_target_properties(jansson PROPERTIES ARCHIVE_OUTPUT_DIRECTORY "${INSTALL_DIR}/lib")
offer_headers("${PROJECT_BINARY_DIR}/jansson/include/")

set(CREATE_XZ_SYMLINKS OFF)
set(CREATE_LZMA_SYMLINKS OFF)
add_subdirectory("${SOURCES}/xz-utils" xz EXCLUDE_FROM_ALL)
set_target_properties(liblzma PROPERTIES EXCLUDE_FROM_ALL OFF PREFIX "")
offer_headers("${SOURCES}/xz-utils/src/liblzma/api/lzma" "${SOURCES}/xz-utils/src/liblzma/api/lzma.h")

library_of_files(bz2 bzip2 blocksort.c bzlib.c compress.c crctable.c decompress.c huffman.c randtable.c)
offer_headers("${SOURCES}/bzip2/bzlib.h")

library_of_files(z zlib adler32.c crc32.c deflate.c inf*.c trees.c zutil.c)
offer_headers("${SOURCES}/zlib/zlib.h" "${SOURCES}/zlib/zconf.h")

library_of_files(zstd libzstd/lib common/*.c compress/*.c decompress/*.c)
target_compile_definitions(zstd PRIVATE ZSTD_DISABLE_ASM)
offer_headers("${SOURCES}/libzstd/lib/zstd.h" "${SOURCES}/libzstd/lib/zstd_errors.h")

# Its own configure script takes three minutes to find out the same.
set(sodium "${SOURCES}/libsodium/src/libsodium")
offer_headers("${sodium}/include/sodium" "${sodium}/include/sodium.h")
file(COPY "${SOURCES}/libsodium/builds/msvc/version.h" DESTINATION "${INSTALL_DIR}/include/sodium")
file(GLOB_RECURSE files "${sodium}/*.c")
add_library(sodium STATIC ${files})
target_include_directories(sodium PRIVATE "${INSTALL_DIR}/include/sodium")
target_compile_options(sodium PRIVATE -fno-strict-aliasing -fno-strict-overflow)
target_compile_definitions(sodium PRIVATE SODIUM_STATIC CONFIGURED=1 NATIVE_LITTLE_ENDIAN HAVE_TI_MODE
  HAVE_INLINE_ASM)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_definitions(sodium PRIVATE HAVE_CPUID HAVE_MMINTRIN_H HAVE_EMMINTRIN_H
    HAVE_PMMINTRIN_H HAVE_TMMINTRIN_H HAVE_SMMINTRIN_H HAVE_AVXINTRIN_H HAVE_AVX2INTRIN_H)
  # Only for asking the CPU. Elsewhere it would call for assembly files.
  set_source_files_properties("${sodium}/sodium/runtime.c" PROPERTIES COMPILE_DEFINITIONS HAVE_AVX_ASM)
endif()
if(NOT WIN32)
  target_compile_definitions(sodium PRIVATE _GNU_SOURCE HAVE_PTHREAD HAVE_MMAP HAVE_SYS_MMAN_H
    HAVE_POSIX_MEMALIGN)
endif()

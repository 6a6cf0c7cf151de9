# The builder's libraries, each with no more than it uses.

library_of_files(lz4 lz4/lib lz4.c)
offer_headers("${SOURCES}/lz4/lib/lz4.h")

library_of_files(yaml libyaml/src api.c parser.c reader.c scanner.c)
target_include_directories(yaml PRIVATE "${SOURCES}/libyaml/include")
target_compile_definitions(yaml PRIVATE YAML_DECLARE_STATIC YAML_VERSION_STRING=""
  YAML_VERSION_MAJOR=0 YAML_VERSION_MINOR=0 YAML_VERSION_PATCH=0)
offer_headers("${SOURCES}/libyaml/include/yaml.h")

if(WIN32) # which has no regular expressions of its own
  library_of_files(tre tre/lib reg*.c tre-*.c)
  target_include_directories(tre PRIVATE "${SOURCES}/tre/win32")
  target_compile_definitions(tre PRIVATE HAVE_CONFIG_H)
  offer_headers("${SOURCES}/tre/lib/regex.h" "${SOURCES}/tre/lib/tre.h" "${SOURCES}/tre/win32/tre-config.h")
endif()

set(unused shared module dso engine legacy tests comp dtls ssl3 cms cmp ct ts srp psk ui-console
  aria bf camellia cast des idea md4 mdc2 rc2 rc4 rmd160 seed whirlpool ec2m autoload-config)
list(TRANSFORM unused PREPEND no-)
ExternalProject_Add(openssl SOURCE_DIR "${SOURCES}/openssl"
  CONFIGURE_COMMAND perl <SOURCE_DIR>/Configure $<IF:$<PLATFORM_ID:Windows>,mingw64,linux-x86_64>
    ${unused} --prefix=/nonexistent --libdir=lib "CC=${CMAKE_C_COMPILER}" "AR=${CMAKE_AR}"
    "RANLIB=${CMAKE_RANLIB}" "CFLAGS=-O1 -fPIC -ffunction-sections -fdata-sections -fstack-protector-strong"
  BUILD_COMMAND "${CMAKE_COMMAND}" -E env SOURCE_DATE_EPOCH=0 make -j ${cores} build_libs
  INSTALL_COMMAND "${CMAKE_COMMAND}" -E copy libssl.a libcrypto.a "${INSTALL_DIR}/lib"
  COMMAND "${CMAKE_COMMAND}" -E copy_directory <SOURCE_DIR>/include/openssl "${INSTALL_DIR}/include/openssl"
  COMMAND "${CMAKE_COMMAND}" -E copy_directory include/openssl "${INSTALL_DIR}/include/openssl")

set(inherited "-DCMAKE_TOOLCHAIN_FILE=${CMAKE_TOOLCHAIN_FILE}" "-DCMAKE_INSTALL_PREFIX=${INSTALL_DIR}"
  -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_POSITION_INDEPENDENT_CODE=ON)

ExternalProject_Add(curl SOURCE_DIR "${SOURCES}/curl" DEPENDS openssl z
  CMAKE_ARGS ${inherited} "-DCMAKE_C_FLAGS=${external_flags}" -DBUILD_SHARED_LIBS=OFF -DBUILD_CURL_EXE=OFF
    -DBUILD_TESTING=OFF -DCURL_USE_OPENSSL=ON -DOPENSSL_USE_STATIC_LIBS=ON -DCURL_USE_LIBPSL=OFF
    -DCURL_USE_LIBSSH2=OFF -DCURL_CA_BUNDLE=none -DCURL_CA_PATH=none -DENABLE_UNICODE=ON -DPICKY_COMPILER=OFF
    -DCURL_DISABLE_DICT=ON -DCURL_DISABLE_FTP=ON -DCURL_DISABLE_GOPHER=ON -DCURL_DISABLE_IMAP=ON
    -DCURL_DISABLE_LDAP=ON -DCURL_DISABLE_MQTT=ON -DCURL_DISABLE_POP3=ON -DCURL_DISABLE_RTSP=ON
    -DCURL_DISABLE_NTLM=ON -DCURL_DISABLE_SMB=ON -DCURL_DISABLE_SMTP=ON -DCURL_DISABLE_TELNET=ON -DCURL_DISABLE_TFTP=ON
    -DHAVE_POLL_FINE_EXITCODE=0 -DHAVE_POLL_FINE_EXITCODE__TRYRUN_OUTPUT=)

set(unused WERROR TEST TAR CPIO CAT OPENSSL LIBXML2 EXPAT LZ4 LIBB2 CNG PCREPOSIX ACL XATTR INSTALL)
list(TRANSFORM unused REPLACE "(.+)" "-DENABLE_\\1=OFF")
offer_headers("${SOURCES}/libarchive/libarchive/archive.h" "${SOURCES}/libarchive/libarchive/archive_entry.h")
ExternalProject_Add(archive SOURCE_DIR "${SOURCES}/libarchive" DEPENDS z bz2 liblzma zstd
  CMAKE_ARGS ${inherited} ${unused} "-DCMAKE_C_FLAGS=${external_flags} -DLZMA_API_STATIC"
    -DCMAKE_BUILD_TYPE=MinSizeRel -DZLIB_WINAPI_EXITCODE=1 -DZLIB_WINAPI_EXITCODE__TRYRUN_OUTPUT=
  BUILD_COMMAND "${CMAKE_COMMAND}" --build . --target archive_static
  INSTALL_COMMAND sh -c "cp libarchive/libarchive*.a '${INSTALL_DIR}/lib/libarchive.a'")

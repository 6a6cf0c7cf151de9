# Without TLS, for which Debian's static build would pull in GnuTLS.

set(unused shared https doc examples curl bauth dauth postprocessor httpupgrade messages nls
  dependency-tracking)
list(TRANSFORM unused PREPEND --disable-)
offer_headers("${SOURCES}/libmicrohttpd/src/include/microhttpd.h")
ExternalProject_Add(microhttpd SOURCE_DIR "${SOURCES}/libmicrohttpd"
  CONFIGURE_COMMAND <SOURCE_DIR>/configure --host=${triplet} ${unused}
    "CC=${CMAKE_C_COMPILER}" "AR=${CMAKE_AR}" "RANLIB=${CMAKE_RANLIB}" "CFLAGS=${external_flags} -fPIC"
  BUILD_COMMAND make -j ${cores} -C src/microhttpd libmicrohttpd.la
    ACLOCAL=: AUTOCONF=: AUTOHEADER=: AUTOMAKE=:
  INSTALL_COMMAND "${CMAKE_COMMAND}" -E copy src/microhttpd/.libs/libmicrohttpd.a
    "${INSTALL_DIR}/lib/libmicrohttpd.a")

# Without TLS, for which Debian's static build would pull in GnuTLS.

set(unused shared https doc examples curl bauth dauth postprocessor httpupgrade messages nls
  dependency-tracking)
list(TRANSFORM unused PREPEND --disable-)
offer_headers("${SOURCES}/libmicrohttpd/src/include/microhttpd.h")
# configure refuses a source path that has a space, so it gets a relative one.
ExternalProject_Add(microhttpd SOURCE_DIR "${SOURCES}/libmicrohttpd"
  CONFIGURE_COMMAND ln -sfn <SOURCE_DIR> upstream
  COMMAND upstream/configure --host=${triplet} ${unused}
    "CC=${CMAKE_C_COMPILER}" "AR=${CMAKE_AR}" "RANLIB=${CMAKE_RANLIB}" "CFLAGS=${CMAKE_C_FLAGS} -fPIC"
  BUILD_COMMAND make -j ${cores} -C src/microhttpd libmicrohttpd.la
    ACLOCAL=: AUTOCONF=: AUTOHEADER=: AUTOMAKE=:
  INSTALL_COMMAND "${CMAKE_COMMAND}" -E copy src/microhttpd/.libs/libmicrohttpd.a
    "${INSTALL_DIR}/lib/libmicrohttpd.a")

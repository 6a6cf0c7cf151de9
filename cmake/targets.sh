# shellcheck shell=bash
# Compiles gapcrate for this machine and for each target. The caller has set `root`.

# shellcheck source=cmake/setup.sh
source "${root:?}/cmake/setup.sh"
# shellcheck source=cmake/sources.sh
source "$root/cmake/sources.sh"

declare -A SOURCES_OF_SET=([supplement]='libisal libmicrohttpd')
SOURCES_OF_SET[unpacker]="${SOURCES_OF_SET[supplement]} bzip2 jansson libsodium libzstd xz-utils zlib"
SOURCES_OF_SET[builder]="${SOURCES_OF_SET[unpacker]} curl libarchive libyaml lz4 openssl tre"

# compile_libraries TARGET SET [CMAKE_OPTION...]: see libraries/CMakeLists.txt for the sets.
compile_libraries() {
    local prefix=$root/build/libraries/$1 sources
    read -ra sources <<<"${SOURCES_OF_SET[$2]}"
    fetch_sources "$root" "${sources[@]}"
    compile "$root/cmake/libraries" "$prefix/work" "-DSOURCES=$root/build/sources" "-DINSTALL_DIR=$prefix" \
        "-DSET=$2" "${@:3}"
}

# compile_native [CMAKE_OPTION...]: into build/, with Debian's packages.
compile_native() {
    install_packages "${BUILD_PACKAGES[@]}"
    compile_libraries native supplement
    compile "$root" "$root/build" "$@"
}

# compile_for TARGET unpacker|builder [CMAKE_OPTION...]: into build/TARGET.
compile_for() {
    local target=$1 set=$2 toolchain=-DCMAKE_TOOLCHAIN_FILE=$root/cmake/toolchains/$1.cmake
    case $target in
    win-64) install_packages gcc-mingw-w64-x86-64-win32 ;;
    linux-aarch64) install_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross ;;
    linux-64) install_from_conda "$root/build/tools/linux-64" gcc_impl_linux-64=12 sysroot_linux-64=2.17 ;;
    esac
    local builder=OFF
    [[ $set == unpacker ]] || builder=ON
    compile_libraries "$target" "$set" "$toolchain"
    compile "$root" "$root/build/$target" "$toolchain" "-DGAPCRATE_BUILDER=$builder" "${@:3}"
}

# compile_with_conda: into build/, with no root. conda-forge has no static form of some libraries, so
# the unpacker is static only where apt can fetch their sources.
compile_with_conda() {
    local tools=$root/build/tools/native
    install_from_conda "$tools" gcc_impl_linux-64=12 sysroot_linux-64=2.17 cmake=3 ninja make nasm gettext-tools pip \
        bzip2 isa-l jansson libarchive libcurl liblzma-devel libmicrohttpd libsodium lz4-c openssl yaml zlib zstd
    local -x PATH=$tools/bin:$PATH CC=x86_64-conda-linux-gnu-gcc
    if command -v apt-get >/dev/null; then
        compile_libraries native unpacker
    fi
    compile "$root" "$root/build" "-DCMAKE_PREFIX_PATH=$root/build/libraries/native;$tools"
}

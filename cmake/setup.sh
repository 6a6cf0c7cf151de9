# shellcheck shell=bash
# Installs what is missing, and runs CMake. All output goes to stderr.

# shellcheck disable=SC2034  # read by the scripts that source this one
BUILD_PACKAGES=(
    gcc libc6-dev cmake ninja-build make nasm gettext dpkg-dev ca-certificates python3-pip
    libcurl4-openssl-dev libarchive-dev libzstd-dev libsodium-dev libjansson-dev
    libyaml-dev libssl-dev zlib1g-dev libbz2-dev liblzma-dev liblz4-dev
)

is_installed() {
    # Any flavour of libcurl will do, and installing a second would remove the first.
    local names=("$1")
    [[ $1 != libcurl4-openssl-dev ]] || names+=(libcurl4-gnutls-dev)
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "${names[@]}" 2>/dev/null | grep -cx installed) != 0 ]]
}

# can_install_packages NAME...: whether they are all there, or apt may be used to get them.
can_install_packages() {
    command -v dpkg-query >/dev/null || return 1
    ((EUID != 0)) || return 0
    local package
    for package in "$@"; do
        is_installed "$package" && continue
        echo "Some system packages are missing, and apt-get needs sudo to install them: $*" >&2
        sudo -v 2>/dev/null
        return
    done
}

# install_packages NAME...
install_packages() {
    # Elsewhere the packages have other names; CMake then says what it cannot find.
    command -v dpkg-query >/dev/null || return 0
    local package missing=() as_root=()
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing the missing system packages: ${missing[*]}" >&2
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "error: installing them needs root, and there is no sudo" >&2
            echo "hint: ask an administrator to run: apt-get install ${missing[*]}" >&2
            return 1
        fi
        as_root=(sudo)
    fi
    "${as_root[@]}" apt-get update -qq >&2 ||
        echo "warning: the package lists could not all be updated; trying with those we have" >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" </dev/null >/dev/null
}

# install_from_conda PREFIX SPEC...
install_from_conda() {
    local prefix=$1 client
    shift
    [[ $(cat "$prefix/specs" 2>/dev/null) != "$*" ]] || return 0
    if ! client=$(type -P micromamba || type -P mamba || type -P conda); then
        echo "error: these are needed from conda-forge, and there is no micromamba, mamba or conda: $*" >&2
        echo "hint: install micromamba, which needs no root; or take a released gapcrate" >&2
        return 1
    fi
    echo "Installing from conda-forge into $prefix: $*" >&2
    rm -rf "$prefix"
    "$client" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
    echo "$*" >"$prefix/specs"
}

# compile SOURCE_DIR BUILD_DIR [CMAKE_OPTION...]: silent unless there is work to do or it fails.
compile() (
    local source=$1 build=$2
    shift 2
    mkdir -p "$build"
    exec 9>"$build/compile.lock"
    flock 9
    local log="$build/compile.log"
    local configured=false
    [[ ! -f $build/build.ninja && ! -f $build/Makefile ]] || configured=true
    if ! $configured || (($#)); then
        $configured || echo "Compiling into $build" >&2
        local generator=(-G Ninja)
        [[ ! -f $build/CMakeCache.txt ]] || generator=()
        cmake -S "$source" -B "$build" "${generator[@]}" "$@" >"$log" 2>&1 || { cat "$log" >&2; exit 1; }
    fi
    cmake --build "$build" --parallel "$(nproc)" >"$log" 2>&1 || { cat "$log" >&2; exit 1; }
)

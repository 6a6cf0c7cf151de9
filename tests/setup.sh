# shellcheck shell=bash
# Shared by tests/run and tests/lint: the tools, and the builds. Sets `root`, `venv` and `sanitized`.

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
venv=$root/build/venv
sanitized=$root/build/sanitize
# shellcheck source=cmake/targets.sh
source "$root/cmake/targets.sh"

# Without its preloader, about one start of wine in 10,000 finds its heap on Windows' shared page, and exits 1.
install_packages "${BUILD_PACKAGES[@]}" \
    libcmocka-dev python3-venv git minisign zstd openssl time util-linux mount iproute2 \
    zsh tcsh fish makeself 7zip zip xz-utils bzip2 strace wine wine64 wine64-preloader nginx-light chromium faketime file groff-base \
    jq locales skopeo umoci podman bubblewrap lmod openssh-server openssh-client \
    debootstrap busybox-static bash-static qemu-user clang libclang-rt-dev clang-format clang-tidy shellcheck

if ! cmp -s "$root/tests/requirements.txt" "$venv/requirements.txt"; then
    echo "Installing the Python test tools into $venv" >&2
    /usr/bin/python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --requirement "$root/tests/requirements.txt"
    cp "$root/tests/requirements.txt" "$venv/requirements.txt"
fi

compile_native -DGAPCRATE_WERROR=ON
compile_for win-64 unpacker -DGAPCRATE_WERROR=ON
# These defaults lead nowhere, so that no slip in a test can reach a real registry.
for_tests=(-DGAPCRATE_SANITIZE=ON -DGAPCRATE_WERROR=ON
    -DGAPCRATE_DEFAULT_INDEX_URL=file:///nonexistent -DGAPCRATE_DEFAULT_CHANNEL_ALIAS=file:///nonexistent)

# compile_tests BUILD_DIR [CMAKE_OPTION...]
compile_tests() {
    compile "$root" "$@" "${for_tests[@]}" -DGAPCRATE_TESTS=ON \
        "-DGAPCRATE_TEST_PYTHON=$venv/bin/python" "-DGAPCRATE_RELEASE_DIR=$root/build"
}

compile_tests "$sanitized"
compile "$root" "$root/build/fuzz" "${for_tests[@]}" -DCMAKE_C_COMPILER=clang -DGAPCRATE_FUZZ=ON

# shellcheck shell=bash
# The licences and versions of what is linked into a release. Source it after targets.sh.

# The Linux unpackers take these from Debian's binary packages, and the .exe files the last three.
LINKED_PACKAGES=(libc6-dev libc6-dev-arm64-cross libbz2-dev libjansson-dev liblzma-dev libsodium-dev
    libzstd-dev zlib1g-dev gcc-12-base mingw-w64-common gcc-mingw-w64-base)

# write_notices FOLDER
write_notices() {
    local folder=$1 name
    mkdir -p "$folder"
    {
        for name in ${SOURCES_OF_SET[builder]}; do
            cp "${root:?}/build/sources/$name/debian/copyright" "$folder/$name.txt"
            echo "$name $(dpkg-parsechangelog -l "$root/build/sources/$name/debian/changelog" -S Version) (Debian's source)"
        done
        for name in "${LINKED_PACKAGES[@]}"; do
            cp "/usr/share/doc/$name/copyright" "$folder/$name.txt"
            dpkg-query -W -f '${Package} ${Version} (Debian)\n' "$name"
        done
        find "$root/build/tools/linux-64/conda-meta" \( -name 'gcc_impl*' -o -name 'sysroot*' \) -printf '%f\n' |
            sort | sed 's/\.json$/ (conda-forge)/'
    } >"$folder/VERSIONS.txt"
    cp /usr/share/common-licenses/{Apache-2.0,GPL-3,LGPL-2.1} "$folder/"
}

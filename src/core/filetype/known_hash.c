#include "core/filetype/known_hash.h"

bool known_hash_check(const NvidiaFiles *nvidia_files, const char *name, Source file, Digest sha256,
                      const NvidiaFile **out, Err *err) {
    const NvidiaFile *namesake = nvidia_file_with_name(nvidia_files, name);
    *out = nvidia_file_with_hash(nvidia_files, sha256);
    return *out || !namesake || !namesake->has_sha256 ||
           file_fault_fail_impostor(namesake, name, file, sha256, err);
}

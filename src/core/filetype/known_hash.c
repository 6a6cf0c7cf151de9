#include "core/filetype/known_hash.h"

bool vet_file(const Originals *originals, const char *name, Source file, Digest sha256,
              const Original **out, Err *err) {
    const Original *namesake = original_with_name(originals, name);
    *out = original_with_hash(originals, sha256);
    return *out || !namesake || !namesake->has_sha256 ||
           flaw_fail_impostor(namesake, name, file, sha256, err);
}

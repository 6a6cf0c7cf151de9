/* SHA-256 for the unpacker, through libsodium. The builder's sha256.h is much faster. */
#pragma once

#include "core/base/digest.h"
#include "core/base/source.h"

MUST_USE bool portable_sha256_of(Source source, Digest *out, Err *err);

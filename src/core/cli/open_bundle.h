/* What the commands that read a bundle share. */
#pragma once

#include "core/bundle/reader.h"
#include "core/cli/command.h"

extern const Option trust_options[];

MUST_USE bool call_trust(Call *call, TrustPolicy policy, Trust *out, Err *err);
MUST_USE bool call_open_bundle_at(Call *call, const char *path, TrustPolicy policy, Bundle *out,
                                  Err *err);
/* Opens the bundle that the first operand names. */
MUST_USE bool call_open_bundle(Call *call, TrustPolicy policy, Bundle *out, Err *err);
/* Shows progress through the bundle's frames, from now until progress_finish(bundle->progress). */
void call_track(Call *call, Bundle *bundle, const char *verb);
/* Checks every byte, with progress. */
MUST_USE bool call_check_bundle(Call *call, Bundle *bundle, Err *err);
/* Puts the name and the signer into the JSON result. */
void call_report_signed(Call *call, const Manifest *manifest, const Signer *signer);

void call_show_summary(Call *call, const Bundle *bundle);

/* Fails with ERR_INPUT for a compact bundle. */
MUST_USE bool check_has_packages(const Bundle *bundle, const char *purpose, Err *err);

MUST_USE bool read_bundled_lock(Arena *arena, Bundle *bundle, Lock *out, Err *err);

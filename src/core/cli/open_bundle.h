/* What the commands that read a bundle share. */
#pragma once

#include "core/bundle/reader.h"
#include "core/cli/command.h"

extern const Option trust_options[];

MUST_USE bool cli_trust(CommandContext *cli, TrustPolicy policy, Trust *out, Err *err);
MUST_USE bool cli_open_bundle_at(CommandContext *cli, const char *path, TrustPolicy policy,
                                 Bundle *out, Err *err);
/* Opens the bundle that the first operand names. */
MUST_USE bool cli_open_bundle(CommandContext *cli, TrustPolicy policy, Bundle *out, Err *err);
/* The same, where `own` is trusted too, unless the user has named keys. */
MUST_USE bool cli_open_own_bundle(CommandContext *cli, const PublicKey *own, Bundle *out, Err *err);
/* Shows progress through the bundle's frames, from now until progress_finish(bundle->progress). */
void cli_track(CommandContext *cli, Bundle *bundle, const char *verb);
/* Checks every byte, with progress. */
MUST_USE bool cli_check_bundle(CommandContext *cli, Bundle *bundle, Err *err);
/* Puts the name and the signer into the JSON result. */
void cli_report_signed(CommandContext *cli, const Manifest *manifest, const Signer *signer);

void cli_show_summary(CommandContext *cli, const Bundle *bundle);
/* Those that the builder signed. They go into the JSON result too. */
void cli_show_warnings(CommandContext *cli, const Manifest *manifest);

/* Fails with ERR_INPUT for a compact bundle. */
MUST_USE bool check_has_packages(const Bundle *bundle, const char *purpose, Err *err);

MUST_USE bool read_bundled_lock(Arena *arena, Bundle *bundle, Lock *out, Err *err);

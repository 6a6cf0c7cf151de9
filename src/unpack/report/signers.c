/* Who signed the bundle, and what was and was not checked. */
#include "core/base/path.h"
#include "core/base/text.h"
#include "unpack/report/sections.h"

#include <sodium.h>

static void add_keys(Markup *html, const Bundle *bundle) {
    markup_open(html, "ul class=keys");
    for (size_t i = 0; i < bundle->head.signature_count; i++) {
        const PublicKey *key = &bundle->head.signatures[i].signer;
        bool is_trusted = bundle->signer.is_trusted[i];
        markup_open(html, markup_toned(html, "li", is_trusted ? TONE_GOOD : TONE_CARE));
        markup_say(html, "strong",
                   is_trusted ? N_("This key is trusted.")
                              : N_("This key is not trusted. Anyone could have made it."));
        markup_open(html, "dl");
        markup_code_fact(html, N_("Fingerprint"), key_fingerprint(key).text);
        markup_code_fact(html, N_("Key ID"), key_id(key).text);
        markup_close(html, "dl");
        markup_close(html, "li");
    }
    markup_close(html, "ul");
}

static void add_checks(Markup *html, bool is_trusted) {
    markup_say(html, "h3", N_("What was checked"));
    markup_callout(html, is_trusted ? TONE_GOOD : TONE_PLAIN,
                   is_trusted ? N_("Every byte of the bundle matches what was signed.")
                              : N_("Every byte of the bundle matches what was signed, so the file "
                                   "is not damaged. This does not show who made it: someone could "
                                   "have changed it and signed it again."));
    markup_say(html, "h3", N_("What was not checked"));
    markup_say(html, "p",
               N_("The packages were not scanned for malware or for known vulnerabilities, and "
                  "were not compared with their publishers' copies. The names, versions, sources, "
                  "licences and requirements on this page are what the signer states."));
}

static void add_identity(Markup *html, const Bundle *bundle) {
    Str manifest = bundle->head.manifest;
    Digest hash;
    crypto_hash_sha256(hash.bytes, (const unsigned char *)manifest.ptr, manifest.len);
    markup_say(html, "h3", N_("The file that was checked"));
    markup_open(html, "dl");
    markup_code_fact(html, N_("File"), path_name(bundle->stem));
    if (bundle->volume_bytes)
        markup_fact(html, N_("Volumes"),
                    str_format(html->arena, "%ju",
                               (uintmax_t)((bundle->file.size - 1) / bundle->volume_bytes + 1)));
    markup_code_fact(html, N_("Made with"), bundle->manifest.created_by);
    markup_code_fact(html, N_("SHA-256 of its manifest.json"), digest_hex(hash).text);
    markup_close(html, "dl");
}

Gist report_signers(Markup *html, const ReportFacts *facts) {
    const Bundle *bundle = facts->subject->bundle;
    bool is_trusted = bundle->signer.trusted;
    if (!is_trusted)
        markup_callout(html, TONE_BAD,
                       N_("The machine that wrote this page trusts none of these keys. Ask the "
                          "builder for their public key, and write the page again with --pubkey."));
    else
        markup_say(html, "p",
                   facts->subject->keys_were_named
                       ? N_("Here, a key is trusted if it was given with --pubkey when this page "
                            "was written.")
                       : N_("Here, a key is trusted if it is in the trust store of the machine "
                            "that wrote this page."));
    add_keys(html, bundle);
    markup_say(html, "p class=muted",
               N_("Compare the fingerprint, not the key ID. Anyone can choose a key ID."));
    add_checks(html, is_trusted);
    add_identity(html, bundle);
    if (!is_trusted)
        return (Gist){TONE_BAD, N_("No trusted key signed this bundle, so its origin is unknown.")};
    size_t count = bundle->signer.trusted_count;
    return (Gist){TONE_GOOD,
                  msg_format(html->arena,
                             count == 1 ? N_("%zu trusted key signed it, and every byte matches.")
                                        : N_("%zu trusted keys signed it, and every byte matches."),
                             count)};
}

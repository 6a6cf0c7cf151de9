#include "builder/sources/pypi/file_rules.h"

#include "builder/cache/sha256.h"
#include "core/base/url.h"
#include "core/os/file.h"

/* A lock's links end in their hash. */
static bool is_unhashed_link(const char *source, const char *link) {
    return text_equal(source, SOURCE_DIRECT) && link && !strchr(link, '#');
}

static bool has_hashed_link(const FileRules *rules, const char *name) {
    AUTO(arena_free) Arena scratch = {0};
    for (size_t i = 0; i < rules->links.len; i++)
        if (strchr(rules->links.items[i], '#') &&
            text_equal(url_file_name(&scratch, rules->links.items[i]), name))
            return true;
    return false;
}

static bool has_other_algorithm(const TextList *hashes) {
    for (size_t i = 0; i < hashes->len; i++)
        if (strchr(hashes->items[i], ':'))
            return true;
    return false;
}

static bool hash_local_file(const Listing *listing, const PageFile *file, Digest *out) {
    AUTO(arena_free) Arena scratch = {0};
    const char *url = page_file_url(&scratch, &listing->page, file);
    UrlParts parts;
    Source content;
    Err unreadable;
    return url && url_is_file(url) && url_split(url, &parts) &&
           os_open_source(&scratch, url_to_path(&scratch, parts.path), &content, &unreadable) &&
           sha256_of_source(content, out, &unreadable);
}

HashState file_rules_judge(const FileRules *rules, const Listing *listing, const PageFile *file,
                           bool usable) {
    Digest hash = file->sha256;
    if ((rules->hashes.len == 0 && rules->links.len == 0) ||
        is_unhashed_link(listing->source, file->link))
        return HASH_UNKNOWN;
    bool is_known = file->has_sha256 || (usable && hash_local_file(listing, file, &hash));
    if (is_known && list_has(&rules->hashes, digest_hex(hash).text))
        return HASH_LISTED;
    if (is_known && !has_other_algorithm(&rules->hashes))
        return HASH_UNLISTED;
    return rules->links.len == 0 || has_hashed_link(rules, file->name) ? HASH_UNKNOWN
                                                                       : HASH_UNLISTED;
}

TextList file_rules_hashes(const FileRules *rules, const Artifact *artifact) {
    return is_unhashed_link(artifact->source, artifact->file.link) ? (TextList){0} : rules->hashes;
}

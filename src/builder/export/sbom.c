#include "builder/export/sbom.h"

#include "core/base/url.h"

static const char *escaped(Arena *arena, const char *text) {
    return url_encode(arena, str_from(text), "~");
}

/* The purl specification wants its qualifiers in order. */
static const char *purl_of(Arena *arena, const LockedPackage *package) {
    const char *name = escaped(arena, package->name), *version = escaped(arena, package->version);
    if (package->extra_file)
        return str_format(arena, "pkg:generic/%s%s%s?checksum=sha256:%s&file_name=%s", name,
                          version[0] ? "@" : "", version, digest_hex(package->sha256).text,
                          escaped(arena, package->file));
    if (package->kind == PACKAGE_WHEEL)
        return str_format(arena, "pkg:pypi/%s@%s?file_name=%s", name, version,
                          escaped(arena, package->file));
    return str_format(arena, "pkg:conda/%s@%s?build=%s&channel=%s&subdir=%s&type=%s", name, version,
                      escaped(arena, json_get_text(package->record, "build")),
                      escaped(arena, package->source), package->subdir,
                      str_ends(str_from(package->file), ".conda") ? "conda" : "tar.bz2");
}

static json_t *hashes_of(Digest sha256) {
    return memory_check(
        json_pack("[{ss ss}]", "alg", "SHA-256", "content", digest_hex(sha256).text));
}

static json_t *component_of(const LockedPackage *package) {
    AUTO(arena_free) Arena scratch = {0};
    const char *purl = purl_of(&scratch, package);
    json_t *component = memory_check(
        json_pack("{ss ss ss ss ss so}", "type", package->kind == PACKAGE_FILE ? "file" : "library",
                  "bom-ref", purl, "name", package->name, "version", package->version, "purl", purl,
                  "hashes", hashes_of(package->sha256)));
    if (package->license)
        json_put(component, "licenses",
                 json_pack("[{s{so}}]", "license", "name", json_text(package->license)));
    if (package->built && package->built->file)
        json_put(component, "pedigree",
                 json_pack("{s[{ss ss so}]}", "ancestors", "type", "file", "name",
                           package->built->file, "hashes", hashes_of(package->built->sha256)));
    return component;
}

json_t *sbom_to_json(const Lock *lock) {
    json_t *components = json_array();
    for (size_t i = 0; i < lock->packages.len; i++)
        if (packages_first_with_file(&lock->packages, i) == i)
            json_push(components, component_of(&lock->packages.items[i]));
    return memory_check(json_pack("{ss ss si s{s{ss so}} so}", "bomFormat", "CycloneDX",
                                  "specVersion", "1.5", "version", 1, "metadata", "component",
                                  "type", "application", "name", json_text(lock->name),
                                  "components", components));
}

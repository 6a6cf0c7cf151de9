#include "builder/export/sbom.h"

#include "core/base/url.h"

static const char *escaped(Arena *arena, const char *text) {
    return url_encode(arena, str_from(text), "~");
}

/* The purl specification wants its qualifiers in order. */
static const char *purl_of(Arena *arena, const Pin *pin) {
    const char *name = escaped(arena, pin->name), *version = escaped(arena, pin->version);
    if (pin->cargo)
        return str_format(arena, "pkg:generic/%s%s%s?checksum=sha256:%s&file_name=%s", name,
                          version[0] ? "@" : "", version, digest_hex(pin->sha256).text,
                          escaped(arena, pin->file));
    if (pin->kind == PIN_WHEEL)
        return str_format(arena, "pkg:pypi/%s@%s?file_name=%s", name, version,
                          escaped(arena, pin->file));
    return str_format(arena, "pkg:conda/%s@%s?build=%s&channel=%s&subdir=%s&type=%s", name, version,
                      escaped(arena, json_get_text(pin->record, "build")),
                      escaped(arena, pin->source), pin->subdir,
                      str_ends(str_from(pin->file), ".conda") ? "conda" : "tar.bz2");
}

static json_t *hashes_of(Digest sha256) {
    return memory_check(
        json_pack("[{ss ss}]", "alg", "SHA-256", "content", digest_hex(sha256).text));
}

static json_t *component_of(const Pin *pin) {
    AUTO(arena_free) Arena scratch = {0};
    const char *purl = purl_of(&scratch, pin);
    json_t *component = memory_check(
        json_pack("{ss ss ss ss ss so}", "type", pin->kind == PIN_FILE ? "file" : "library",
                  "bom-ref", purl, "name", pin->name, "version", pin->version, "purl", purl,
                  "hashes", hashes_of(pin->sha256)));
    if (pin->license)
        json_put(component, "licenses",
                 json_pack("[{s{so}}]", "license", "name", json_text(pin->license)));
    if (pin->built && pin->built->file)
        json_put(component, "pedigree",
                 json_pack("{s[{ss ss so}]}", "ancestors", "type", "file", "name", pin->built->file,
                           "hashes", hashes_of(pin->built->sha256)));
    return component;
}

json_t *sbom_to_json(const Lock *lock) {
    json_t *components = json_array();
    for (size_t i = 0; i < lock->pins.len; i++)
        if (pins_first_with_file(&lock->pins, i) == i)
            json_push(components, component_of(&lock->pins.items[i]));
    return memory_check(json_pack("{ss ss si s{s{ss so}} so}", "bomFormat", "CycloneDX",
                                  "specVersion", "1.5", "version", 1, "metadata", "component",
                                  "type", "application", "name", json_text(lock->name),
                                  "components", components));
}

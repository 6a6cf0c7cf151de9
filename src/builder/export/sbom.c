#include "builder/export/sbom.h"

#include "builder/sources/ops.h"

static json_t *hashes_of(Digest sha256) {
    return memory_check(
        json_pack("[{ss ss}]", "alg", "SHA-256", "content", digest_hex(sha256).text));
}

static json_t *component_of(const LockedPackage *package) {
    AUTO(arena_free) Arena scratch = {0};
    const char *purl = package_ops(package)->purl(&scratch, package);
    json_t *component =
        memory_check(json_pack("{ss ss ss ss ss so}", "type", package_ops(package)->sbom_type,
                               "bom-ref", purl, "name", package->name, "version", package->version,
                               "purl", purl, "hashes", hashes_of(package->sha256)));
    if (package->license)
        json_put(component, "licenses",
                 json_pack("[{s{so}}]", "license", "name", json_text(package->license)));
    if (package->built && package->built->file)
        json_put(component, "pedigree",
                 json_pack("{s[{ss ss so}]}", "ancestors", "type", "file", "name",
                           package->built->file, "hashes", hashes_of(package->built->sha256)));
    return component;
}

/* A model has no hash of its own, but each of its files has. */
static json_t *component_of_model(const LockedPackage *package) {
    json_t *component = component_of(package), *files = json_array();
    for (const HubFile *file = package->model->files.items; file != VEC_END(&package->model->files);
         file++)
        json_push(files, json_pack("{ss so so}", "type", "file", "name", json_text(file->path),
                                   "hashes", hashes_of(file->sha256)));
    json_object_del(component, "hashes");
    json_put(component, "components", files);
    return component;
}

json_t *sbom_to_json(const Lock *lock) {
    json_t *components = json_array();
    for (size_t i = 0; i < lock->packages.len; i++) {
        const LockedPackage *package = &lock->packages.items[i];
        if (package->model && text_equal(package->file, package->model->files.items[0].path))
            json_push(components, component_of_model(package));
        else if (!package->model && packages_first_with_file(&lock->packages, i) == i)
            json_push(components, component_of(package));
    }
    return memory_check(json_pack("{ss ss si s{s{ss so}} so}", "bomFormat", "CycloneDX",
                                  "specVersion", "1.5", "version", 1, "metadata", "component",
                                  "type", "application", "name", json_text(lock->name),
                                  "components", components));
}

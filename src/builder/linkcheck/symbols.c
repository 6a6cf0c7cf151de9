/* Files that import a symbol or a version which their libraries lack, as an extension does that was
 * compiled for another PyTorch. */
#include "builder/linkcheck/inspection.h"
#include "builder/linkcheck/symbol_set.h"
#include "core/base/path.h"

typedef struct {
    const Linked *provider; /* a library of another package that it imports, or NULL */
    bool has_outside_library, lacks_library;
} ImportedLibraries;

static ImportedLibraries libraries_of(const Inspection *inspection, const Linked *file) {
    ImportedLibraries found = {0};
    for (size_t i = 0; i < file->binary->libraries.len; i++) {
        const char *name = path_name(file->binary->libraries.items[i]);
        const Linked *library = linkage_find(&inspection->linkage, name, file);
        const SystemLibrary *system = system_library_named(inspection->facts, name);
        if (patterns_match(&inspection->facts->base, name) ||
            (system && system->is_common && !text_equal(name, "libz.so.1")))
            continue;
        found.has_outside_library |= !library;
        found.lacks_library |= library
                                   ? library->binary->exports.len == 0
                                   : !system && !patterns_match(&inspection->facts->driver, name);
        if (library && library->owner != file->owner && !system && !found.provider)
            found.provider = library;
    }
    return found;
}

/* conda's packages pin their libraries themselves. */
static bool is_checked(const Inspection *inspection, const Linked *file,
                       ImportedLibraries *libraries) {
    if (linkage_is_optional(&inspection->linkage, file) || file->binary->imports.len == 0 ||
        inspection->lock->packages.items[file->owner].kind != PACKAGE_WHEEL)
        return false;
    *libraries = libraries_of(inspection, file);
    return libraries->provider && !libraries->lacks_library;
}

typedef struct {
    SymbolSet imports;
    bool *is_defined;
} SymbolTable;

/* A symbol counts wherever it is, since a package may open a library for all the others. */
static SymbolTable table_of(Arena *arena, const Inspection *inspection) {
    const LinkedFiles *files = &inspection->linkage.files;
    SymbolTable table = {0};
    ImportedLibraries libraries;
    for (size_t i = 0; i < files->len; i++)
        if (is_checked(inspection, files->items[i], &libraries))
            for (Str rest = files->items[i]->binary->imports, name; str_next(&rest, '\0', &name);)
                VEC_PUSH(arena, &table.imports, symbol_hash(name));
    symbol_set_seal(&table.imports);
    table.is_defined = ARENA_NEW(arena, bool, table.imports.len);
    for (size_t i = 0; table.imports.len > 0 && i < files->len; i++) {
        uint32_t hash = 0;
        for (Str rest = files->items[i]->binary && !files->items[i]->is_link
                            ? files->items[i]->binary->exports
                            : STR("");
             exports_next(&rest, &hash);) {
            size_t at = symbol_set_find(&table.imports, hash);
            if (at != SIZE_MAX)
                table.is_defined[at] = true;
        }
    }
    return table;
}

/* What a library outside the bundle has is not known, but that is never C++. */
static const char *missing_symbol(const Inspection *inspection, const SymbolTable *table,
                                  const Linked *file, const ImportedLibraries *libraries) {
    for (Str rest = file->binary->imports, name; str_next(&rest, '\0', &name);) {
        bool may_be_outside =
            libraries->has_outside_library || str_starts(name, "cu") || str_starts(name, "nvml");
        if (!table->is_defined[symbol_set_find(&table->imports, symbol_hash(name))] &&
            (str_starts(name, "_Z") || !may_be_outside))
            return msg_format(inspection->arena,
                              "the symbol %.*s, which neither %s nor any other package has",
                              STR_ARG(str_head(name, 120)),
                              inspection->stored_plans[libraries->provider->owner].owner);
    }
    return NULL;
}

static const char *missing_version(const Inspection *inspection, const Linked *file,
                                   bool *has_any) {
    for (size_t i = 0; i < file->binary->versions.len; i++) {
        Str name, version;
        str_cut(str_from(file->binary->versions.items[i]), " ", &name, &version);
        const Linked *library =
            linkage_find(&inspection->linkage, str_copy(inspection->arena, name), file);
        if (!library || library->owner == file->owner || library->binary->defined_versions.len == 0)
            continue;
        if (!list_has(&library->binary->defined_versions, version.ptr))
            return msg_format(inspection->arena, "the version %s, which %s lacks", version.ptr,
                              inspection_describe(inspection, library));
        *has_any |= !system_library_named(inspection->facts, library->name);
    }
    return NULL;
}

typedef struct {
    const char *fault;
    bool has_sound_file; /* then the others may be variants, for other releases of the library */
} SymbolTrouble;

static Finding finding_of(const Inspection *inspection, size_t owner,
                          const SymbolTrouble *trouble) {
    Arena *arena = inspection->arena;
    const LockedPackage *package = &inspection->lock->packages.items[owner];
    Finding finding = {.weight = FINDING_WARNS_UNLESS_STRICT,
                       .text = trouble->fault,
                       .hint = msg_format(arena,
                                          "use a build of %s that was made for these packages, or "
                                          "pin them to the releases that it was made for",
                                          package->name)};
    if (trouble->has_sound_file || !inspection_is_wanted(inspection, owner))
        return finding;
    finding.weight = FINDING_REFUSES;
    finding.subject = package->name;
    VEC_PUSH(arena, &finding.remedies,
             amendments_for_older(arena, package, package->version, trouble->fault));
    return finding;
}

void check_symbols(const Inspection *inspection) {
    AUTO(arena_free) Arena scratch = {0};
    size_t count = inspection->lock->packages.len;
    SymbolTable table = table_of(&scratch, inspection);
    SymbolTrouble *troubles = ARENA_NEW(&scratch, SymbolTrouble, count);
    for (size_t i = 0; i < inspection->linkage.files.len; i++) {
        const Linked *file = inspection->linkage.files.items[i];
        ImportedLibraries libraries;
        if (linkage_is_optional(&inspection->linkage, file))
            continue;
        bool has_symbols = is_checked(inspection, file, &libraries), was_checked = has_symbols;
        const char *missing = missing_version(inspection, file, &was_checked);
        missing = !missing && has_symbols ? missing_symbol(inspection, &table, file, &libraries)
                                          : missing;
        troubles[file->owner].has_sound_file |= was_checked && !missing;
        if (missing && !troubles[file->owner].fault)
            troubles[file->owner].fault =
                msg_format(inspection->arena, "%s will not load: it needs %s",
                           inspection_describe(inspection, file), missing);
    }
    for (size_t i = 0; i < count; i++)
        if (troubles[i].fault)
            VEC_PUSH(inspection->arena, inspection->findings,
                     finding_of(inspection, i, &troubles[i]));
}

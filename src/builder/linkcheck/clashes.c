/* Two packages with different libraries at one path. */
#include "builder/linkcheck/inspection.h"
#include "builder/linkcheck/symbol_set.h"
#include "core/base/dotted.h"
#include "core/base/path.h"

#define CLASHES_MAX 64

typedef struct {
    size_t earlier, later; /* pins */
    TextList paths;
} LibraryClash;

typedef VEC(LibraryClash) LibraryClashes;

typedef struct {
    const Linkable *file;
    size_t owner;
} PathClaim;

static void note_clash(Arena *arena, LibraryClashes *clashes, size_t earlier, size_t later,
                       const char *path) {
    LibraryClash *clash = clashes->items;
    while (clash != VEC_END(clashes) && !(clash->earlier == earlier && clash->later == later))
        clash++;
    if (clash == VEC_END(clashes) && clashes->len < CLASHES_MAX) {
        VEC_PUSH(arena, clashes, (LibraryClash){.earlier = earlier, .later = later});
        clash = &clashes->items[clashes->len - 1];
    }
    if (clash != VEC_END(clashes))
        list_add(arena, &clash->paths, path);
}

/* The user's own files always win, and so does the GPU build of TensorFlow. */
static LibraryClashes find_clashes(Arena *arena, const Inspection *inspection) {
    const LockedPackages *packages = &inspection->lock->packages;
    LibraryClashes clashes = {0};
    Map claims = {0};
    for (size_t owner = 0; owner < packages->len; owner++) {
        const StoredPlan *plan = &inspection->stored_plans[owner];
        if (packages->items[owner].into || packages->items[owner].extra_file ||
            tensorflow_of_project(packages->items[owner].name))
            continue;
        for (const Linkable *file = plan->linkables.items; file != VEC_END(&plan->linkables);
             file++) {
            PathClaim *claim = map_get(&claims, str_from(file->path));
            if (claim && claim->owner != owner &&
                (claim->file->content != file->content || file->target))
                note_clash(arena, &clashes, claim->owner, owner, file->path);
            claim = ARENA_NEW(arena, PathClaim, 1);
            *claim = (PathClaim){.file = file, .owner = owner};
            map_put(arena, &claims, str_from(file->path), claim);
        }
    }
    return clashes;
}

/* What `importer` takes from `other` and cannot from `library`, or NULL. */
static const char *lacking_for(Arena *arena, const Linked *importer, const Linked *library,
                               const Linked *other, const SymbolSet exports[2]) {
    for (size_t i = 0; i < importer->binary->versions.len; i++) {
        Str name, version;
        str_cut(str_from(importer->binary->versions.items[i]), " ", &name, &version);
        if (str_is(name, library->name) &&
            list_has(&other->binary->defined_versions, version.ptr) &&
            !list_has(&library->binary->defined_versions, version.ptr))
            return version.ptr;
    }
    for (Str rest = importer->binary->imports, name; str_next(&rest, '\0', &name);)
        if (symbol_set_has(&exports[1], name) && !symbol_set_has(&exports[0], name))
            return str_copy(arena, name);
    return NULL;
}

/* How one side of a clash would fare as the winner. */
typedef struct {
    const char *fault;
    const char *library; /* the first that differs */
    bool lacks_exports;
} ClashOutcome;

static ClashOutcome outcome_of(const Inspection *inspection, const LibraryClash *clash,
                               const Linkage *own, const Linkage *others) {
    Arena *arena = inspection->arena;
    ClashOutcome outcome = {0};
    for (size_t i = 0; i < clash->paths.len && !outcome.fault; i++) {
        AUTO(arena_free) Arena scratch = {0};
        const Linked *library = map_get(&own->files_by_path, str_from(clash->paths.items[i])),
                     *other = map_get(&others->files_by_path, str_from(clash->paths.items[i]));
        if (!library || !other || library->binary == other->binary ||
            !str_has(str_from(library->name), ".so"))
            continue;
        SymbolSet exports[] = {symbol_set_of_exports(&scratch, library->binary),
                               symbol_set_of_exports(&scratch, other->binary)};
        outcome.library = outcome.library ? outcome.library : library->name;
        for (size_t k = 0; k < exports[1].len; k++)
            outcome.lacks_exports |= symbol_set_find(&exports[0], exports[1].items[k]) == SIZE_MAX;
        for (size_t k = 0; k < own->files.len && !outcome.fault; k++) {
            const Linked *importer = own->files.items[k];
            const char *lacking = !linkage_is_optional(own, importer) &&
                                          list_has(&importer->binary->libraries, library->name)
                                      ? lacking_for(arena, importer, library, other, exports)
                                      : NULL;
            if (lacking)
                outcome.fault =
                    msg_format(arena, "%s needs %s, which the %s of %s lacks",
                               inspection_describe(inspection, importer), lacking, library->name,
                               inspection->stored_plans[library->owner].owner);
        }
    }
    return outcome;
}

/* 12 for nvidia-nccl-cu12; zero for a name with no such end. */
static uint64_t cuda_in_name(const Inspection *inspection, size_t owner) {
    Str start, end;
    str_cut_last(str_from(inspection->lock->packages.items[owner].name), '-', &start, &end);
    return str_eat(&end, "cu") && end.len == 2 ? dotted_part(end.ptr, 0) : 0;
}

/* A file of another CUDA that imports the library, or NULL. */
static const Linked *importer_for_cuda(const Inspection *inspection, const char *library,
                                       uint64_t cuda) {
    for (size_t i = 0; i < inspection->linkage.files.len; i++) {
        const Linked *file = inspection->linkage.files.items[i];
        if (!linkage_is_optional(&inspection->linkage, file) &&
            dotted_part(file->binary->gpu.cuda, 0) == cuda &&
            list_has(&file->binary->libraries, library))
            return file;
    }
    return NULL;
}

/* A file that imports the library counts for more than the stack, which may only open it. */
static int claim_of_cuda(const Inspection *inspection, const char *library, uint64_t cuda) {
    return (library && importer_for_cuda(inspection, library, cuda) ? 2 : 0) +
           (dotted_part(inspection->lock->stack.cuda, 0) == cuda);
}

static void report(const Inspection *inspection, size_t winner, size_t loser, const char *library,
                   const char *faults) {
    Arena *arena = inspection->arena;
    const char *kept = inspection->stored_plans[winner].owner,
               *dropped = inspection->stored_plans[loser].owner;
    uint64_t lost_cuda = cuda_in_name(inspection, winner) ? cuda_in_name(inspection, loser) : 0;
    const Linked *importer = lost_cuda ? importer_for_cuda(inspection, library, lost_cuda) : NULL;
    const char *both = msg_format(arena, "%s and %s both install %s", kept, dropped, library);
    Finding finding = {.weight = FINDING_WARNS,
                       .hint = N_("if that matters, ask for releases of your packages that work "
                                  "with one of the two, or make two bundles")};
    if (faults || importer) {
        finding.weight =
            inspection->lock->requested.len > 0 ? FINDING_REFUSES : FINDING_WARNS_UNLESS_STRICT;
        finding.text = msg_format(arena, "%s, and neither copy works for all packages: %s", both,
                                  faults ? faults
                                         : msg_format(arena, "%s needs the one for CUDA %u",
                                                      inspection_describe(inspection, importer),
                                                      (unsigned)lost_cuda));
        finding.hint = N_("leave one of them out, ask for releases of your packages that work with "
                          "the same one, or make two bundles");
    } else if (lost_cuda) {
        finding.text = msg_format(arena,
                                  "%s. The first is installed, so a package for CUDA %u that opens "
                                  "this library may fail to use it",
                                  both, (unsigned)lost_cuda);
    } else {
        finding.text = msg_format(
            arena, "%s. The first is installed, since it has all that other files import", both);
        finding.hint = N_("if the second package then fails, leave it out");
    }
    VEC_PUSH(arena, inspection->findings, finding);
}

static void settle(Inspection *inspection, const LibraryClash *clash) {
    StoredPlan *earlier = &inspection->stored_plans[clash->earlier],
               *later = &inspection->stored_plans[clash->later];
    int precedence = later->precedence;
    later->precedence = MIN(precedence, earlier->precedence - 1);
    Linkage turned = linkage_make(inspection->arena, inspection->facts, &inspection->lock->packages,
                                  inspection->stored_plans, NULL);
    ClashOutcome as_is = outcome_of(inspection, clash, &inspection->linkage, &turned),
                 other = outcome_of(inspection, clash, &turned, &inspection->linkage);
    uint64_t of_earlier = cuda_in_name(inspection, clash->earlier),
             of_later = cuda_in_name(inspection, clash->later);
    bool is_of_two_cudas = of_earlier && of_later && of_earlier != of_later;
    bool turns = !as_is.fault != !other.fault ? as_is.fault != NULL
                 : is_of_two_cudas ? claim_of_cuda(inspection, as_is.library, of_earlier) >
                                         claim_of_cuda(inspection, as_is.library, of_later)
                                   : as_is.lacks_exports && !other.lacks_exports;
    if (turns)
        inspection->linkage = turned;
    else
        later->precedence = precedence;
    if (!as_is.library || !(turns || is_of_two_cudas || as_is.fault))
        return;
    if (!turns)
        earlier->precedence = MIN(earlier->precedence, precedence - 1);
    report(inspection, turns ? clash->earlier : clash->later, turns ? clash->later : clash->earlier,
           as_is.library,
           as_is.fault && other.fault
               ? msg_format(inspection->arena, "%s; and %s", as_is.fault, other.fault)
               : NULL);
}

void settle_clashes(Inspection *inspection) {
    AUTO(arena_free) Arena scratch = {0};
    LibraryClashes clashes = find_clashes(&scratch, inspection);
    for (size_t i = 0; i < clashes.len; i++)
        settle(inspection, &clashes.items[i]);
}

/* An entry is its seal, a line of JSON, the sections, the metadata, and then each file's symbols.
 */
#include "builder/planner/plan_cache.h"

#include "builder/cache/entry.h"
#include "builder/cache/sha256.h"
#include "core/base/limits.h"
#include "core/base/reader.h"
#include "core/hash/blake2b.h"
#include "core/model/message_json.h"
#include "core/os/process.h"

#define PARTS (SECTION_COUNT + 1)
#define BYTES_OF(digest) ((Str){(const char *)(digest).bytes, sizeof(digest).bytes})

const PlanCache *plan_cache_new(Arena *arena, const BuilderContext *context, const SecretKey *key) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(buf_free) Buf maker = {0};
    const char *path = os_own_path(&scratch);
    Source program;
    Digest hash;
    Err unreadable;
    if (!path || !os_open_source(&scratch, path, &program, &unreadable) ||
        !sha256_of_source(program, &hash, &unreadable))
        return NULL;
    buf_format(&maker, "%s %s ", digest_hex(hash).text, key_text(&key->public).text);
    if (context->newer_catalog)
        json_write(&maker, context->newer_catalog, JSON_ONE_LINE);
    PlanCache *plan_cache = ARENA_NEW(arena, PlanCache, 1);
    *plan_cache = (PlanCache){.cache = &context->cache,
                              .maker = blake2b_of(buf_str(&maker)),
                              .secret = blake2b_of(BYTES_OF(*key))};
    return plan_cache;
}

static const char *name_of(Arena *arena, const PlanOptions *options, const LockedPackage *package,
                           bool uses_python) {
    const Layout *layout = options->layout;
    LockedPackage copy = *package;
    Lock alone = {
        .name = "one", .target.platform = options->lock->target.platform, .packages = {&copy, 1}};
    const char *python =
        str_format(arena, "%s %s %s %s %s %s %s", str_from(layout->python_series).ptr,
                   str_from(layout->interpreter).ptr, str_from(layout->scripts).ptr,
                   str_from(layout->site_packages).ptr, str_from(layout->headers).ptr,
                   digest_hex(layout->launchers[LAUNCHER_CONSOLE].blake2b).text,
                   digest_hex(layout->launchers[LAUNCHER_GUI].blake2b).text);
    return str_format(arena, "plan %s %s %s", digest_hex(options->plan_cache->maker).text,
                      uses_python ? python : "",
                      json_render(arena, lock_to_json(&alone), JSON_ONE_LINE).ptr);
}

static DigestText seal_of(const PlanCache *plan_cache, const char *name, Str content) {
    Blake2b hash;
    blake2b_start(&hash);
    blake2b_add(&hash, BYTES_OF(plan_cache->secret));
    blake2b_add(&hash, (Str){name, strlen(name) + 1});
    blake2b_add(&hash, content);
    return digest_hex(blake2b_finish(&hash));
}

static void put_binary(json_t *object, const Binary *binary) {
    json_put(object, "kind", json_size(binary->kind));
    json_put_list(object, "libraries", &binary->libraries);
    json_put_list(object, "delayed", &binary->delayed);
    json_put_optional(object, "glibc", binary->glibc);
    json_put(object, "cpu_level", json_size(binary->cpu_level));
    json_put(object, "numpy", json_size(binary->numpy));
    json_put(object, "has_runpath", json_boolean(binary->has_runpath));
    json_put_list(object, "run_paths", &binary->run_paths);
    json_put_list(object, "versions", &binary->versions);
    json_put_list(object, "defined_versions", &binary->defined_versions);
    json_put(object, "imports", json_size(binary->imports.len));
    json_put(object, "exports", json_size(binary->exports.len));
    json_put(object, "gpu_bytes", json_size(binary->gpu.bytes));
    json_put_list(object, "kernels", &binary->gpu.kernels);
    json_put_list(object, "ptx", &binary->gpu.ptx);
    json_put_list(object, "exact", &binary->gpu.exact);
    json_put_optional(object, "cuda", binary->gpu.cuda);
    json_put_optional(object, "ptx_cuda", binary->gpu.ptx_cuda);
}

static json_t *linkable_to_json(const Linkable *linkable) {
    json_t *object = json_object();
    json_put_text(object, "path", linkable->path);
    json_put_optional(object, "target", linkable->target);
    json_put(object, "content", json_size(linkable->content));
    if (linkable->binary)
        put_binary(object, linkable->binary);
    return object;
}

static Str take_symbols(Fields *fields, const json_t *object, const char *key, Reader *symbols) {
    Str bytes = reader_take(symbols, field_size(fields, object, key));
    return (Str){str_copy(fields->arena, bytes), bytes.len};
}

static Linkable linkable_from_json(Fields *fields, const Platform *platform, const json_t *object,
                                   Reader *symbols) {
    Binary *binary = json_object_get(object, "kind") ? ARENA_NEW(fields->arena, Binary, 1) : NULL;
    if (binary) {
        *binary = (Binary){.kind = (BinaryKind)field_size(fields, object, "kind"),
                           .platform = platform,
                           .libraries = field_text_list(fields, object, "libraries"),
                           .delayed = field_text_list(fields, object, "delayed"),
                           .glibc = field_optional_text(fields, object, "glibc"),
                           .cpu_level = (unsigned)field_size(fields, object, "cpu_level"),
                           .numpy = (NumpyAbi)field_size(fields, object, "numpy"),
                           .has_runpath = json_is_true(json_object_get(object, "has_runpath")),
                           .run_paths = field_text_list(fields, object, "run_paths"),
                           .versions = field_text_list(fields, object, "versions"),
                           .defined_versions = field_text_list(fields, object, "defined_versions"),
                           .gpu = {.bytes = field_size(fields, object, "gpu_bytes"),
                                   .kernels = field_text_list(fields, object, "kernels"),
                                   .ptx = field_text_list(fields, object, "ptx"),
                                   .exact = field_text_list(fields, object, "exact"),
                                   .cuda = field_optional_text(fields, object, "cuda"),
                                   .ptx_cuda = field_optional_text(fields, object, "ptx_cuda")}};
        binary->imports = take_symbols(fields, object, "imports", symbols);
        binary->exports = take_symbols(fields, object, "exports", symbols);
    }
    return (Linkable){.path = field_text(fields, object, "path"),
                      .target = field_optional_text(fields, object, "target"),
                      .content = (uint32_t)field_size(fields, object, "content"),
                      .binary = binary};
}

static json_t *head_of(const StoredPlan *stored) {
    json_t *head = json_pack("{s[] s[]}", "sizes", "linkables");
    for (size_t i = 0; i < PARTS; i++)
        json_push(json_object_get(head, "sizes"),
                  json_size((i < SECTION_COUNT ? stored->sections[i] : stored->metadata).size));
    for (size_t i = 0; i < stored->linkables.len; i++)
        json_push(json_object_get(head, "linkables"),
                  linkable_to_json(&stored->linkables.items[i]));
    json_put_list(head, "notices", &stored->notices);
    json_put_list(head, "warnings", &stored->warnings);
    json_put_messages(head, &stored->notices);
    json_put_messages(head, &stored->warnings);
    json_put_list(head, "scripts", &stored->scripts);
    json_put_list(head, "variables", &stored->variables);
    json_put_list(head, "modules", &stored->modules);
    return head;
}

void plan_cache_store(const PlanOptions *options, const LockedPackage *package,
                      const StoredPlan *stored, bool uses_python) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(buf_free) Buf cached = {0};
    size_t seal_bytes = sizeof(DigestText) - 1;
    Err unreadable;
    if (!options->plan_cache || stored->repacked_member)
        return;
    buf_add_zeros(&cached, seal_bytes);
    buf_add(&cached, json_render(&scratch, head_of(stored), JSON_ONE_LINE));
    for (size_t i = 0; i < PARTS; i++) {
        Source part = i < SECTION_COUNT ? stored->sections[i] : stored->metadata;
        if (cached.len + part.size > LIMIT_DOCUMENT_BYTES / 2 ||
            !source_copy(part, buf_sink(&cached), &unreadable))
            return;
    }
    for (const Linkable *file = stored->linkables.items; file != VEC_END(&stored->linkables);
         file++) {
        buf_add(&cached, file->binary ? file->binary->imports : STR(""));
        buf_add(&cached, file->binary ? file->binary->exports : STR(""));
    }
    const char *name = name_of(&scratch, options, package, uses_python);
    memcpy(cached.ptr,
           seal_of(options->plan_cache, name, str_skip(buf_str(&cached), seal_bytes)).text,
           seal_bytes);
    cache_entry_store_private(options->plan_cache->cache, name, buf_str(&cached));
}

static bool find(Arena *arena, const PlanOptions *options, const LockedPackage *package,
                 bool uses_python, Str *out) {
    const char *name = name_of(arena, options, package, uses_python);
    Str cached;
    if (!cache_entry_load(arena, options->plan_cache->cache, name, &cached))
        return false;
    *out = str_skip(cached, sizeof(DigestText) - 1);
    return str_starts(cached, seal_of(options->plan_cache, name, *out).text);
}

bool plan_cache_load(Arena *arena, const PlanOptions *options, const LockedPackage *package,
                     StoredPlan *out, bool *is_found, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Fields fields = {.arena = arena};
    Str rest, line;
    json_t *root = NULL;
    *is_found = options->plan_cache && (find(&scratch, options, package, false, &rest) ||
                                        find(&scratch, options, package, true, &rest));
    if (!*is_found)
        return true;
    str_cut(rest, "\n", &line, &rest);
    if (!json_parse(&scratch, line, &root, err))
        return false;
    json_restore_messages(root);
    out->notices = field_text_list(&fields, root, "notices");
    out->warnings = field_text_list(&fields, root, "warnings");
    out->scripts = field_text_list(&fields, root, "scripts");
    out->variables = field_text_list(&fields, root, "variables");
    out->modules = field_text_list(&fields, root, "modules");
    const json_t *linkables = field_array(&fields, root, "linkables"),
                 *sizes = field_array(&fields, root, "sizes");
    for (size_t i = 0; i < PARTS; i++) {
        Str part = str_head(rest, (size_t)json_integer_value(json_array_get(sizes, i)));
        if (!plan_spool_append(options->spool, part,
                               i < SECTION_COUNT ? &out->sections[i] : &out->metadata, err))
            return false;
        rest = str_skip(rest, part.len);
    }
    Reader symbols = reader_over(rest);
    for (size_t i = 0; i < json_array_size(linkables); i++) {
        Linkable linkable = linkable_from_json(&fields, options->layout->platform,
                                               json_array_get(linkables, i), &symbols);
        VEC_PUSH(arena, &out->linkables, linkable);
    }
    return fields_check(&fields, err);
}

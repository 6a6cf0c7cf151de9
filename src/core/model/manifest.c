#include "core/model/manifest.h"

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/model/message_json.h"

static Frame last_frame(const Manifest *manifest) {
    return manifest->frames.len ? manifest->frames.items[manifest->frames.len - 1] : (Frame){0};
}

uint64_t manifest_stored_size(const Manifest *manifest) {
    return last_frame(manifest).offset + last_frame(manifest).size;
}

static uint64_t manifest_content_size(const Manifest *manifest) {
    return last_frame(manifest).content_offset + last_frame(manifest).content_size;
}

void manifest_add_frame(Arena *arena, Manifest *manifest, Frame frame) {
    frame.offset = manifest_stored_size(manifest);
    frame.content_offset = manifest_content_size(manifest);
    VEC_PUSH(arena, &manifest->frames, frame);
}

const char *unpacker_name(Arena *arena, const OperatingSystem *system) {
    return str_format(arena, UNPACKER_NAME "%s", system->program_ending);
}

const char *manifest_python(const Manifest *manifest) {
    const OperatingSystem *system = target_system(&manifest->target);
    return manifest->needs.python ? system->venv_paths.python : system->conda_paths.python;
}

const char *manifest_modulefile(Arena *arena, const Manifest *manifest) {
    return path_join(arena, "share/modulefiles", plain_label(arena, manifest->name, "environment"));
}

json_t *needs_to_json(const Needs *needs) {
    json_t *object = json_object();
    json_put_text(object, "glibc", needs->glibc);
    json_put(object, "cpu_features", json_text_list(&needs->cpu_features));
    json_put_text(object, "python", needs->python);
    json_put(object, "disk_bytes", json_size(needs->disk_bytes));
    json_put(object, "files", json_size(needs->files));
    json_put(object, "max_prefix_bytes",
             needs->max_prefix_bytes ? json_size(needs->max_prefix_bytes) : json_null());
    json_put(object, "plain_prefix", json_boolean(needs->plain_prefix));
    if (needs->longest_code_path)
        json_put(object, "longest_code_path", json_size(needs->longest_code_path));
    if (needs->libraries.len > 0)
        json_put(object, "libraries", json_array());
    for (const NeededLibrary *library = needs->libraries.items;
         library != VEC_END(&needs->libraries); library++)
        json_push(json_object_get(object, "libraries"),
                  json_pack("{so so so}", "name", json_text(library->name), "version",
                            json_text(library->version), "package", json_text(library->package)));
    return object;
}

json_t *scripts_to_json(const Manifest *manifest) {
    json_t *array = json_array();
    for (const LinkScript *script = manifest->scripts.items; script != VEC_END(&manifest->scripts);
         script++)
        json_push(array, json_pack("{so so so so so}", "path", json_text(script->path), "folder",
                                   json_text(script->folder), "name", json_text(script->name),
                                   "version", json_text(script->version), "build_number",
                                   json_size(script->build_number)));
    return array;
}

json_t *base_to_json(const UpdateBase *base) {
    if (!base->name)
        return json_null();
    json_t *moved = base->moves.len > 0 ? json_object() : NULL;
    for (size_t i = 0; i < base->moves.len; i++)
        json_put_text(moved, base->moves.items[i].to, base->moves.items[i].from);
    return json_pack("{so so so so so*}", "name", json_text(base->name), "serial",
                     json_size(base->serial), "packages_blake2b",
                     json_digest(base->packages_blake2b), "members", json_text_list(&base->members),
                     "moved", moved);
}

static json_t *frames_to_json(const Manifest *manifest) {
    json_t *array = json_array();
    for (size_t i = 0; i < manifest->frames.len; i++) {
        const Frame *frame = &manifest->frames.items[i];
        json_t *row = json_array();
        json_push(row, json_size(frame->size));
        json_push(row, json_size(frame->content_size));
        json_push(row, json_digest(frame->blake2b));
        json_push(array, row);
    }
    return array;
}

static json_t *members_to_json(const Manifest *manifest) {
    json_t *array = json_array();
    for (size_t i = 0; i < manifest->members.len; i++) {
        const Member *member = &manifest->members.items[i];
        json_t *object = json_object();
        json_put_text(object, "path", member->path);
        json_put(object, "offset", json_size(member->offset));
        json_put(object, "size", json_size(member->size));
        if (member->executable)
            json_put(object, "executable", json_true());
        json_push(array, object);
    }
    return array;
}

static json_t *carried_to_json(const Manifest *manifest) {
    json_t *array = json_array();
    for (size_t i = 0; i < manifest->carried.len; i++) {
        const Carried *carried = &manifest->carried.items[i];
        json_push(array, json_pack("{so so sb sb}", "member", json_text(carried->member), "driver",
                                   json_text(carried->driver), "in_toolkit", carried->in_toolkit,
                                   "installed", carried->installed));
    }
    return array;
}

json_t *manifest_to_json(const Manifest *manifest) {
    json_t *root = json_object(), *variables = json_object();
    features_to_json(&manifest->features, root);
    json_put_text(root, "name", manifest->name);
    json_put(root, "serial", json_size(manifest->serial));
    json_put_text(root, "created_by", manifest->created_by);
    json_put(root, "target", target_to_json(&manifest->target));
    json_put(root, "stack", stack_to_json(&manifest->stack));
    json_put(root, "needs", needs_to_json(&manifest->needs));
    for (size_t i = 0; i < manifest->variables.len; i++)
        json_put_text(variables, manifest->variables.items[i].name,
                      manifest->variables.items[i].folder);
    json_put(root, "variables", variables);
    env_to_json(&manifest->env, root);
    json_put(root, "path", json_text_list(&manifest->path));
    json_put(root, "carried", carried_to_json(manifest));
    json_put(root, "notes", json_text_list(&manifest->notes));
    json_put(root, "notices", json_text_list(&manifest->notices));
    json_put_list(root, "warnings", &manifest->warnings);
    json_put_messages(root, &manifest->notes);
    json_put_messages(root, &manifest->notices);
    json_put_messages(root, &manifest->warnings);
    json_put_list(root, "imports", &manifest->imports);
    if (manifest->scripts.len > 0)
        json_put(root, "scripts", scripts_to_json(manifest));
    json_put(root, "frame_checksums", json_boolean(manifest->has_frame_checksums));
    json_put(root, "compact", json_boolean(manifest->is_compact));
    json_put(root, "base", base_to_json(&manifest->base));
    json_put(root, "packages_blake2b", json_digest(manifest->packages_blake2b));
    json_put(root, "plan_blake2b", json_digest(manifest->plan_blake2b));
    json_put(root, "sha256sums_blake2b", json_digest(manifest->sha256sums_blake2b));
    json_put(root, "members", members_to_json(manifest));
    json_put(root, "frames", frames_to_json(manifest));
    return root;
}

static Needs needs_from_json(Fields *fields, const json_t *object) {
    Needs needs = {
        .longest_code_path = field_optional_size(fields, object, "longest_code_path"),
        .glibc = field_optional_dotted(fields, object, "glibc"),
        .cpu_features = field_text_list(fields, object, "cpu_features"),
        .python = field_optional_dotted(fields, object, "python"),
        .disk_bytes = field_size(fields, object, "disk_bytes"),
        .files = field_size(fields, object, "files"),
        .max_prefix_bytes = field_optional_size(fields, object, "max_prefix_bytes"),
        .plain_prefix = json_is_true(json_object_get(object, "plain_prefix")),
    };
    const json_t *rows = json_object_get(object, "libraries");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        NeededLibrary library = {.name = field_text(fields, row, "name"),
                                 .version = field_optional_text(fields, row, "version"),
                                 .package = field_text(fields, row, "package")};
        field_require(fields, path_is_plain_name(library.name), "libraries");
        VEC_PUSH(fields->arena, &needs.libraries, library);
    }
    return needs;
}

static UpdateBase base_from_json(Fields *fields, const json_t *object) {
    if (!json_is_object(object))
        return (UpdateBase){0};
    UpdateBase base = {.name = field_text(fields, object, "name"),
                       .serial = field_size(fields, object, "serial"),
                       .packages_blake2b = field_digest(fields, object, "packages_blake2b"),
                       .members = field_text_list(fields, object, "members")};
    json_t *moved = json_object_get(object, "moved");
    for (void *at = json_object_iter(moved); at; at = json_object_iter_next(moved, at)) {
        const char *to = str_copy(fields->arena, str_from(json_object_iter_key(at)));
        FolderMove move = {.from = field_text(fields, moved, to), .to = to};
        Err outside;
        field_require(fields, path_check(move.from, &outside), "moved");
        VEC_PUSH(fields->arena, &base.moves, move);
    }
    return base;
}

static bool is_variable_char(char c) { return is_alnum(c) || c == '_'; }

static bool is_folder_within(const char *folder) {
    Err outside;
    return !folder[0] || path_check(folder, &outside);
}

static void read_variables(Fields *fields, json_t *object, Manifest *manifest) {
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *name = str_copy(fields->arena, str_from(json_object_iter_key(at)));
        Variable variable = {name, field_text(fields, object, name)};
        field_require(fields,
                      name[0] && str_all(str_from(name), is_variable_char) &&
                          is_folder_within(variable.folder),
                      "variables");
        VEC_PUSH(fields->arena, &manifest->variables, variable);
    }
}

static void read_carried(Fields *fields, const json_t *array, Manifest *manifest) {
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *object = json_array_get(array, i);
        Carried carried = {.member = field_text(fields, object, "member"),
                           .driver = field_optional_dotted(fields, object, "driver"),
                           .in_toolkit = json_is_true(json_object_get(object, "in_toolkit")),
                           .installed = json_is_true(json_object_get(object, "installed"))};
        VEC_PUSH(fields->arena, &manifest->carried, carried);
    }
}

static void read_scripts(Fields *fields, const json_t *array, Manifest *manifest) {
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *object = json_array_get(array, i);
        LinkScript script = {.path = field_text(fields, object, "path"),
                             .folder = field_text(fields, object, "folder"),
                             .name = field_text(fields, object, "name"),
                             .version = field_text(fields, object, "version"),
                             .build_number = field_size(fields, object, "build_number")};
        field_require(fields,
                      script.path[0] && is_folder_within(script.path) &&
                          is_folder_within(script.folder),
                      "scripts");
        VEC_PUSH(fields->arena, &manifest->scripts, script);
    }
}

static void read_frames(Fields *fields, const json_t *array, Manifest *manifest) {
    for (size_t i = 0; i < json_array_size(array) && !fields->fault; i++) {
        const json_t *row = json_array_get(array, i);
        Frame frame = {.size = (uint64_t)json_integer_value(json_array_get(row, 0)),
                       .content_size = (uint64_t)json_integer_value(json_array_get(row, 1))};
        Str hash = str_from(json_string_value(json_array_get(row, 2)));
        bool valid = frame.size > 0 && frame.size <= FRAME_STORED_MAX && frame.content_size > 0 &&
                     frame.content_size <= FRAME_CONTENT_MAX && digest_parse(hash, &frame.blake2b);
        field_require(fields, valid, "frames");
        if (valid)
            manifest_add_frame(fields->arena, manifest, frame);
    }
}

static void read_members(Fields *fields, const json_t *array, Manifest *manifest) {
    uint64_t previous_end = 0, content_size = manifest_content_size(manifest);
    for (size_t i = 0; i < json_array_size(array) && !fields->fault; i++) {
        const json_t *object = json_array_get(array, i);
        Member member = {.path = field_text(fields, object, "path"),
                         .offset = field_size(fields, object, "offset"),
                         .size = field_size(fields, object, "size"),
                         .executable = json_is_true(json_object_get(object, "executable"))};
        Err ignored;
        field_require(fields, path_check(member.path, &ignored), "path");
        field_require(fields, member.offset >= previous_end, "offset");
        previous_end = member.offset + member.size; /* each is below 2^63 */
        field_require(fields, previous_end <= content_size, "size");
        VEC_PUSH(fields->arena, &manifest->members, member);
    }
}

static bool read_manifest(Fields fields, json_t *root, Manifest *manifest, Err *err) {
    manifest->name = field_text(&fields, root, "name");
    manifest->serial = field_size(&fields, root, "serial");
    manifest->created_by = field_text(&fields, root, "created_by");
    manifest->target = target_from_json(&fields, field_object(&fields, root, "target"));
    manifest->stack = stack_from_json(&fields, field_object(&fields, root, "stack"));
    manifest->needs = needs_from_json(&fields, field_object(&fields, root, "needs"));
    read_variables(&fields, field_object(&fields, root, "variables"), manifest);
    manifest->env = env_from_json(&fields, root);
    manifest->path = field_text_list(&fields, root, "path");
    for (size_t i = 0; i < manifest->path.len; i++)
        field_require(&fields, is_folder_within(manifest->path.items[i]), "path");
    read_carried(&fields, json_object_get(root, "carried"), manifest);
    json_restore_messages(root);
    manifest->notes = field_text_list(&fields, root, "notes");
    manifest->notices = field_text_list(&fields, root, "notices");
    manifest->warnings = field_text_list(&fields, root, "warnings");
    manifest->imports = field_text_list(&fields, root, "imports");
    read_scripts(&fields, json_object_get(root, "scripts"), manifest);
    manifest->has_frame_checksums = json_is_true(json_object_get(root, "frame_checksums"));
    manifest->is_compact = json_is_true(json_object_get(root, "compact"));
    manifest->base = base_from_json(&fields, json_object_get(root, "base"));
    if (json_object_get(root, "packages_blake2b"))
        manifest->packages_blake2b = field_digest(&fields, root, "packages_blake2b");
    manifest->plan_blake2b = field_digest(&fields, root, "plan_blake2b");
    manifest->sha256sums_blake2b = field_digest(&fields, root, "sha256sums_blake2b");
    read_frames(&fields, field_array(&fields, root, "frames"), manifest);
    read_members(&fields, field_array(&fields, root, "members"), manifest);
    if (manifest_stored_size(manifest) > LIMIT_BUNDLE_BYTES)
        return err_set(err, ERR_INTEGRITY, "the bundle is larger than the limit of 4 TiB");
    if (manifest->needs.files > LIMIT_FILES)
        return err_set(err, ERR_INTEGRITY, "it has more files than the limit of 5 million");
    return fields_check(&fields, err);
}

bool manifest_parse(Arena *arena, Str text, Manifest *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    json_t *root = NULL;
    *out = (Manifest){0};
    bool parsed = json_parse(&scratch, text, &root, err);
    Fields fields = {.arena = arena};
    if (parsed && !features_from_json(&fields, root, N_("this bundle"), &out->features, err))
        return err_hint(err, "use the %s that came with it, or a newer one", UNPACKER_NAME);
    if (parsed && read_manifest(fields, root, out, err))
        return true;
    err->kind = ERR_INTEGRITY;
    return err_wrap(err, MANIFEST_NAME);
}

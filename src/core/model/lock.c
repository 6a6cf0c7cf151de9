#include "core/model/lock.h"

#include "core/base/dotted.h"
#include "core/base/limits.h"
#include "core/base/path.h"

#include <inttypes.h>

static const char *const kind_names[] = {"conda", "wheel", "installer", "file"};

const char *pin_member(Arena *arena, const Pin *pin) {
    static const char *const folders[] = {"conda", "wheels", "installers", "files"};
    return path_join(arena, path_join(arena, folders[pin->kind], pin->subdir), pin->file);
}

const Pin *pins_find(const Pins *pins, const char *name) {
    for (size_t i = 0; i < pins->len; i++)
        if (!pins->items[i].into && !pins->items[i].cargo && text_equal(pins->items[i].name, name))
            return &pins->items[i];
    return NULL;
}

static bool same_member(const Pin *a, const Pin *b) {
    return a->kind == b->kind && text_equal(a->file, b->file) && text_equal(a->subdir, b->subdir);
}

size_t pins_first_with_file(const Pins *pins, size_t index) {
    size_t first = 0;
    while (!same_member(&pins->items[first], &pins->items[index]))
        first++;
    return first;
}

uint64_t pins_size(const Pins *pins) {
    uint64_t size = 0;
    for (size_t i = 0; i < pins->len; i++)
        size += pins_first_with_file(pins, i) == i ? pins->items[i].size : 0;
    return size;
}

const char *pins_driver(const Pins *pins) {
    const char *newest = NULL;
    for (size_t i = 0; i < pins->len; i++)
        if (pins->items[i].cargo && pins->items[i].cargo->role == ROLE_DRIVER)
            newest = dotted_later(newest, pins->items[i].cargo->driver);
    return newest;
}

bool pin_is_users_own(const Pin *pin) {
    return pin->kind == PIN_FILE ||
           (pin->built && !pin->built->file && (!pin->address || pin->built->is_private));
}

bool pin_is_nvidias(const Pin *pin) {
    AUTO(arena_free) Arena scratch = {0};
    Str license = str_from(str_lower(&scratch, str_from(pin->license)));
    /* The metadata of NVIDIA's own packages often leaves the licence out. */
    return str_has(license, "nvidia") || str_has(license, "cudnn") ||
           (!pin->cargo &&
            (text_equal(pin->name, "cudatoolkit") || text_equal(pin->name, "cudnn") ||
             str_starts(str_from(pin->name), "nvidia-cu")));
}

const char *stack_summary(Arena *arena, const Stack *stack) {
    const struct {
        const char *before, *version, *after;
    } facts[] = {{"", stack->framework, ""},
                 {"Python ", stack->python, ""},
                 {"CUDA ", stack->cuda, ""},
                 {"cuDNN ", stack->cudnn, ""},
                 {"CUDA ", stack->extra_cuda, " in " EXTRA_CUDA_FOLDER "/"}};
    TextList parts = {0};
    for (size_t i = 0; i < COUNT(facts); i++)
        if (facts[i].version)
            list_add(
                arena, &parts,
                str_format(arena, "%s%s%s", facts[i].before, facts[i].version, facts[i].after));
    return list_join(arena, &parts, ", ");
}

json_t *stack_to_json(const Stack *stack) {
    json_t *object = json_object();
    json_put_text(object, "framework", stack->framework);
    json_put_text(object, "python", stack->python);
    json_put_text(object, "cuda", stack->cuda);
    json_put_text(object, "cudnn", stack->cudnn);
    json_put_text(object, "extra_cuda", stack->extra_cuda);
    json_put_optional(object, "host_cuda", stack->host_cuda);
    json_put(object, "libraries", json_text_list(&stack->libraries));
    json_put(object, "modules", json_text_list(&stack->modules));
    json_put(object, "gpu", gpu_needs_to_json(&stack->gpu));
    return object;
}

static TextList field_names(Fields *fields, const json_t *object, const char *key) {
    TextList names = field_text_list(fields, object, key);
    for (size_t i = 0; i < names.len; i++)
        field_require(fields, path_is_plain_name(names.items[i]), key);
    return names;
}

Stack stack_from_json(Fields *fields, const json_t *object) {
    return (Stack){
        .framework = field_optional_text(fields, object, "framework"),
        .python = field_optional_text(fields, object, "python"),
        .cuda = field_optional_text(fields, object, "cuda"),
        .cudnn = field_optional_text(fields, object, "cudnn"),
        .extra_cuda = field_optional_text(fields, object, "extra_cuda"),
        .host_cuda = field_optional_text(fields, object, "host_cuda"),
        .libraries = field_names(fields, object, "libraries"),
        .modules = field_names(fields, object, "modules"),
        .gpu = gpu_needs_from_json(fields, json_object_get(object, "gpu")),
    };
}

static json_t *built_to_json(const Built *built) {
    json_t *object = json_object();
    json_put_text(object, "file", built->file);
    json_put(object, "sha256", built->file ? json_digest(built->sha256) : json_null());
    json_put(object, "tools", json_text_list(&built->tools));
    if (built->is_private)
        json_put(object, "private", json_true());
    return object;
}

static json_t *pin_to_json(const Pin *pin) {
    json_t *object = json_object();
    json_put_text(object, "name", pin->name);
    json_put_text(object, "version", pin->version[0] ? pin->version : NULL);
    json_put_text(object, "kind", kind_names[pin->kind]);
    json_put_text(object, "source", pin->source);
    json_put_optional(object, "subdir", pin->subdir);
    json_put_text(object, "file", pin->file);
    json_put(object, "size", json_size(pin->size));
    json_put(object, "sha256", json_digest(pin->sha256));
    json_put_text(object, "license", pin->license);
    json_put_text(object, "glibc", pin->glibc);
    json_put_optional(object, "into", pin->into);
    json_put_optional(object, "address", pin->address);
    if (pin->cargo)
        cargo_to_json(pin->cargo, object);
    if (pin->built)
        json_put(object, "built", built_to_json(pin->built));
    if (pin->record)
        json_put(object, "record", json_incref(pin->record));
    return object;
}

bool lock_is_wheels_only(const Lock *lock) {
    for (size_t i = 0; i < lock->pins.len; i++)
        if (lock->pins.items[i].kind == PIN_CONDA)
            return false;
    return lock->stack.python && dotted_valid(lock->stack.python);
}

json_t *lock_to_json(const Lock *lock) {
    json_t *root = json_object(), *packages = json_array();
    json_put(root, "format", json_size(LOCK_FORMAT));
    json_put_text(root, "name", lock->name);
    json_put(root, "serial", json_size(lock->serial));
    json_put(root, "target", target_to_json(&lock->target));
    json_put(root, "stack", stack_to_json(&lock->stack));
    json_put(root, "notes", json_text_list(&lock->notes));
    for (size_t i = 0; i < lock->pins.len; i++)
        json_push(packages, pin_to_json(&lock->pins.items[i]));
    json_put(root, "packages", packages);
    return root;
}

static const char *field_name(Fields *fields, const json_t *object, const char *key) {
    const char *name = field_text(fields, object, key);
    field_require(fields, path_is_plain_name(name), key);
    return name;
}

/* So that a tool which reorders a lock's keys does not change the bundle. */
static json_t *with_sorted_keys(Arena *arena, json_t *object) {
    json_t *sorted = json_keep(arena, json_object());
    TextList keys = {0};
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        list_add(arena, &keys, json_object_iter_key(at));
    list_sort(&keys);
    for (size_t i = 0; i < keys.len; i++)
        json_put(sorted, keys.items[i], json_incref(json_object_get(object, keys.items[i])));
    return sorted;
}

static const Built *built_from_json(Fields *fields, const json_t *object) {
    Built *built = ARENA_NEW(fields->arena, Built, 1);
    built->tools = field_text_list(fields, object, "tools");
    built->is_private = json_is_true(json_object_get(object, "private"));
    if (json_get_text(object, "file")) {
        built->file = field_name(fields, object, "file");
        built->sha256 = field_digest(fields, object, "sha256");
    }
    return built;
}

static void read_package_names(Fields *fields, const json_t *object, Pin *pin) {
    pin->name = field_name(fields, object, "name");
    pin->version = field_name(fields, object, "version");
    pin->file = field_name(fields, object, "file");
}

/* A user's file may be called anything. */
static void read_cargo_names(Fields *fields, const json_t *object, Pin *pin) {
    const char *version = field_optional_dotted(fields, object, "version");
    pin->name = field_text(fields, object, "name");
    pin->version = version ? version : "";
    pin->file = field_text(fields, object, "file");
    field_require(fields, cargo_name_valid(pin->name), "name");
    field_require(fields, cargo_name_valid(pin->file), "file");
    pin->cargo = cargo_from_json(fields, object);
}

static Pin pin_from_json(Fields *fields, const json_t *object) {
    Pin pin = {.kind =
                   (PinKind)field_choice(fields, object, "kind", kind_names, COUNT(kind_names))};
    (pin.kind >= PIN_INSTALLER ? read_cargo_names : read_package_names)(fields, object, &pin);
    pin.source = field_text(fields, object, "source");
    pin.size = field_size(fields, object, "size");
    field_require(fields, (pin.size > 0 || pin.cargo) && pin.size <= LIMIT_BUNDLE_BYTES, "size");
    pin.sha256 = field_digest(fields, object, "sha256");
    pin.license = field_optional_text(fields, object, "license");
    pin.glibc = field_optional_dotted(fields, object, "glibc");
    pin.address = field_optional_text(fields, object, "address");
    if (json_object_get(object, "built"))
        pin.built = built_from_json(fields, field_object(fields, object, "built"));
    if (pin.kind == PIN_CONDA || (pin.cargo && json_object_get(object, "subdir")))
        pin.subdir = field_name(fields, object, "subdir");
    if (pin.kind != PIN_WHEEL && json_object_get(object, "into"))
        pin.into = field_name(fields, object, "into");
    if (pin.kind == PIN_CONDA)
        pin.record = with_sorted_keys(fields->arena, field_object(fields, object, "record"));
    return pin;
}

static bool check_not_repeated(const Pins *pins, size_t index, Err *err) {
    const Pin *pin = &pins->items[index], *first = &pins->items[pins_first_with_file(pins, index)];
    if (first != pin && ((!pin->cargo && text_equal(first->into, pin->into)) ||
                         !digest_equal(first->sha256, pin->sha256) || first->size != pin->size))
        return err_set(err, ERR_INPUT, "%s is listed twice", pin->file);
    return true;
}

static bool parse_pins(Arena *arena, const json_t *packages, Pins *pins, Err *err) {
    if (json_array_size(packages) > LIMIT_PACKAGES)
        return err_set(err, ERR_INPUT, "it has more packages than the limit of 20,000");
    for (size_t i = 0; i < json_array_size(packages); i++) {
        Fields fields = {.arena = arena};
        VEC_PUSH(arena, pins, pin_from_json(&fields, json_array_get(packages, i)));
        if (!fields_check(&fields, err) || !check_not_repeated(pins, i, err))
            return err_wrap(err, "package %zu (%s)", i + 1, pins->items[i].name);
    }
    return true;
}

bool lock_parse(Arena *arena, Str text, Lock *out, Err *err) {
    json_t *root = NULL;
    if (!json_parse(arena, text, &root, err))
        return false;
    Fields fields = {.arena = arena};
    uint64_t format = field_size(&fields, root, "format");
    if (format > LOCK_FORMAT) {
        err_set(err, ERR_INPUT, "it has lock format %" PRIu64 ", and this program reads up to %d",
                format, LOCK_FORMAT);
        return err_hint(err, "use a newer gapcrate");
    }
    Lock lock = {.name = field_text(&fields, root, "name")};
    lock.serial = field_optional_size(&fields, root, "serial");
    lock.target = target_from_json(&fields, field_object(&fields, root, "target"));
    lock.stack = stack_from_json(&fields, field_object(&fields, root, "stack"));
    lock.notes = field_text_list(&fields, root, "notes");
    field_require(&fields, lock_name_valid(lock.name), "name");
    const json_t *packages = field_array(&fields, root, "packages");
    if (!fields_check(&fields, err) || !parse_pins(arena, packages, &lock.pins, err))
        return false;
    *out = lock;
    return true;
}

static bool is_lock_name_char(char c) { return !is_control(c) && !is_one_of(c, "/\\:*?\"<>|"); }

bool lock_name_valid(const char *name) {
    Str text = str_from(name);
    return text.len > 0 && text.len <= 120 && !is_one_of(name[0], ".-") &&
           str_all(text, is_lock_name_char);
}

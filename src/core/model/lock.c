#include "core/model/lock.h"

#include "core/base/dotted.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/model/message_json.h"

const LockedPackage *packages_find(const LockedPackages *packages, const char *name) {
    for (size_t i = 0; i < packages->len; i++)
        if (!packages->items[i].into && !packages->items[i].extra_file &&
            !packages->items[i].model && text_equal(packages->items[i].name, name))
            return &packages->items[i];
    return NULL;
}

static bool same_member(const LockedPackage *a, const LockedPackage *b) {
    return a->kind == b->kind && text_equal(a->file, b->file) && text_equal(a->subdir, b->subdir);
}

size_t packages_first_with_file(const LockedPackages *packages, size_t index) {
    size_t first = 0;
    while (!same_member(&packages->items[first], &packages->items[index]))
        first++;
    return first;
}

uint64_t packages_size(const LockedPackages *packages) {
    uint64_t size = 0;
    for (size_t i = 0; i < packages->len; i++)
        size += packages_first_with_file(packages, i) == i ? packages->items[i].size : 0;
    return size;
}

static bool is_part(const LockedPackage *package) {
    return package->extra_file && package->extra_file->is_part;
}

size_t packages_count_parts(const LockedPackages *packages, size_t index) {
    size_t end = index + 1;
    while (end < packages->len && is_part(&packages->items[end]))
        end++;
    return end - index - 1;
}

LockedPackages packages_summary(Arena *arena, const LockedPackages *packages) {
    LockedPackages rows = {0};
    for (const LockedPackage *package = packages->items; package != VEC_END(packages); package++) {
        LockedPackage *last = rows.len > 0 ? &rows.items[rows.len - 1] : NULL;
        if (last && (is_part(package) || (package->model && package->model == last->model))) {
            last->size += package->size;
            continue;
        }
        VEC_PUSH(arena, &rows, *package);
        if (package->model)
            rows.items[rows.len - 1].file = package->name;
    }
    return rows;
}

const char *packages_driver(const LockedPackages *packages) {
    const char *newest = NULL;
    for (size_t i = 0; i < packages->len; i++)
        if (packages->items[i].extra_file && packages->items[i].extra_file->role == ROLE_DRIVER)
            newest = dotted_later(newest, packages->items[i].extra_file->driver);
    return newest;
}

bool stack_expects_gpu(const Stack *stack, const Target *target) {
    bool names_gpu = target->gpu || target->driver || target->cards.len > 0;
    return stack->cuda || stack->host_cuda || (names_gpu && stack->gpu.driver_floor);
}

const char *stack_summary(Arena *arena, const Stack *stack) {
    const char *facts[][2] = {{"", stack->framework},
                              {"Python ", stack->python},
                              {"CUDA ", stack->cuda},
                              {"cuDNN ", stack->cudnn}};
    TextList parts = {0};
    for (size_t i = 0; i < COUNT(facts); i++)
        if (facts[i][1])
            list_add(arena, &parts, str_format(arena, "%s%s", facts[i][0], facts[i][1]));
    if (stack->extra_cuda)
        list_add(arena, &parts,
                 msg_format(arena, "CUDA %s in %s/", stack->extra_cuda, EXTRA_CUDA_FOLDER));
    return msg_join(arena, &parts, ", ");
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

bool lock_is_wheels_only(const Lock *lock) {
    for (size_t i = 0; i < lock->packages.len; i++)
        if (lock->packages.items[i].kind == PACKAGE_CONDA)
            return false;
    return lock->stack.python && dotted_valid(lock->stack.python);
}

json_t *lock_to_json(const Lock *lock) {
    json_t *root = json_object(), *packages = json_array();
    features_to_json(&lock->features, root);
    json_put_text(root, "name", lock->name);
    json_put(root, "serial", json_size(lock->serial));
    json_put(root, "target", target_to_json(&lock->target));
    json_put(root, "stack", stack_to_json(&lock->stack));
    env_to_json(&lock->env, root);
    json_put_list(root, "requested", &lock->requested);
    json_put_list(root, "cpu_only", &lock->cpu_only);
    json_put(root, "notes", json_text_list(&lock->notes));
    json_put_list(root, "warnings", &lock->warnings);
    json_put_messages(root, &lock->notes);
    json_put_messages(root, &lock->warnings);
    if (lock->models.len > 0)
        json_put(root, "models", json_array());
    for (size_t i = 0; i < lock->models.len; i++)
        json_push(json_object_get(root, "models"), hub_model_to_json(&lock->models.items[i]));
    for (size_t i = 0; i < lock->packages.len; i++)
        json_push(packages, package_to_json(&lock->packages.items[i]));
    json_put(root, "packages", packages);
    return root;
}

static bool check_not_repeated(const LockedPackages *packages, size_t index, Err *err) {
    const LockedPackage *package = &packages->items[index],
                        *first = &packages->items[packages_first_with_file(packages, index)];
    if (first != package &&
        ((!package->extra_file && text_equal(first->into, package->into)) ||
         !digest_equal(first->sha256, package->sha256) || first->size != package->size))
        return err_set(err, ERR_INPUT, "%s is listed twice", package->file);
    return true;
}

static bool parse_packages(Arena *arena, const json_t *array, LockedPackages *packages, Err *err) {
    if (json_array_size(array) > LIMIT_PACKAGES)
        return err_set(err, ERR_INPUT, "it has more packages than the limit of 20,000");
    for (size_t i = 0; i < json_array_size(array); i++) {
        Fields fields = {.arena = arena};
        VEC_PUSH(arena, packages, package_from_json(&fields, json_array_get(array, i)));
        if (!fields_check(&fields, err) || !check_not_repeated(packages, i, err))
            return err_wrap(err, "package %zu (%s)", i + 1, packages->items[i].name);
    }
    return true;
}

/* Two revisions of a model can have one commit, and then share its files. */
static bool join_models(Arena *arena, Lock *lock, Err *err) {
    for (size_t i = 0; i < lock->packages.len; i++) {
        LockedPackage *package = &lock->packages.items[i];
        for (size_t k = 0; package->hub_file && k < lock->models.len; k++) {
            HubModel *model = &lock->models.items[k];
            if (!text_equal(model->name, package->name) ||
                !text_equal(model->commit, package->version))
                continue;
            VEC_PUSH(arena, &model->files, *package->hub_file);
            package->model = package->model ? package->model : model;
        }
        if (package->hub_file && !package->model)
            return err_set(err, ERR_INPUT, "package %zu (%s): 'models' lacks that model and commit",
                           i + 1, package->name);
    }
    return true;
}

bool lock_parse(Arena *arena, Str text, Lock *out, Err *err) {
    json_t *root = NULL;
    if (!json_parse(arena, text, &root, err))
        return false;
    Fields fields = {.arena = arena};
    Lock lock = {0};
    if (!features_from_json(&fields, root, N_("this lock"), &lock.features, err))
        return err_hint(err, "use a newer gapcrate");
    lock.name = field_text(&fields, root, "name");
    lock.serial = field_optional_size(&fields, root, "serial");
    lock.target = target_from_json(&fields, field_object(&fields, root, "target"));
    lock.stack = stack_from_json(&fields, field_object(&fields, root, "stack"));
    lock.env = env_from_json(&fields, root);
    lock.requested = field_text_list(&fields, root, "requested");
    lock.cpu_only = field_text_list(&fields, root, "cpu_only");
    json_restore_messages(root);
    lock.warnings = field_text_list(&fields, root, "warnings");
    lock.notes = field_text_list(&fields, root, "notes");
    field_require(&fields, lock_name_valid(lock.name), "name");
    const json_t *packages = field_array(&fields, root, "packages"),
                 *models = json_object_get(root, "models");
    field_require(&fields, json_array_size(models) <= LIMIT_PACKAGES, "models");
    for (size_t i = 0; !fields.fault && i < json_array_size(models); i++)
        VEC_PUSH(arena, &lock.models, hub_model_from_json(&fields, json_array_get(models, i)));
    if (!fields_check(&fields, err) || !parse_packages(arena, packages, &lock.packages, err) ||
        !join_models(arena, &lock, err))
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

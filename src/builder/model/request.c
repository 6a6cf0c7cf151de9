#include "builder/model/request.h"

static const char *const projects[FRAMEWORK_COUNT] = {
    NULL, "tensorflow", "tensorflow-gpu", "tensorflow-cpu", "torch", "jax"};

const char *framework_project(Framework framework) { return projects[framework]; }

Framework tensorflow_of_project(const char *project) {
    for (Framework framework = FRAMEWORK_NONE; framework <= FRAMEWORK_TENSORFLOW_CPU; framework++)
        if (text_equal(projects[framework], project))
            return framework;
    return FRAMEWORK_NONE;
}

void requested_add_all(Arena *arena, RequestedPackages *requirements,
                       const RequestedPackages *more) {
    for (size_t i = 0; i < more->len; i++)
        VEC_PUSH(arena, requirements, more->items[i]);
}

bool requested_is_nameless(const RequestedPackage *requested) {
    return requested->address && !is_alnum(requested->text[0]);
}

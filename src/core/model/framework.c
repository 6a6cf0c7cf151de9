#include "core/model/framework.h"

static const char *const projects[FRAMEWORK_COUNT] = {
    NULL, "tensorflow", "tensorflow-gpu", "tensorflow-cpu", "torch", "jax"};

const char *framework_project(Framework framework) { return projects[framework]; }

Framework tensorflow_of_project(const char *project) {
    for (Framework framework = FRAMEWORK_NONE; framework <= FRAMEWORK_TENSORFLOW_CPU; framework++)
        if (text_equal(projects[framework], project))
            return framework;
    return FRAMEWORK_NONE;
}

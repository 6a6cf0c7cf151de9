/* The layer of what lies outside the prefix and can get in its way. */
#include "core/base/path.h"
#include "core/os/child.h"
#include "core/os/process.h"
#include "unpack/doctor/check.h"
#include "unpack/host/system_cuda.h"

static bool is_outside(const CheckContext *check, const char *path) {
    return !os_path_within(os_absolute_path(check->arena, path), check->prefix);
}

/* Only warnings: one that the framework really loaded has failed the layer of libraries. */
static void check_library_variables(CheckContext *check) {
    const char *variable = check->system->library_variable;
    SystemCudas system_cudas =
        check->system->is_windows
            ? system_cudas_on_path(check->arena)
            : system_cudas_find(check->arena, variable, &check->logs.cuda_libraries);
    for (size_t i = 0; i < system_cudas.len; i++)
        if (is_outside(check, system_cudas.items[i].folder))
            check_note(check, LAYER_SURROUNDINGS, HEALTH_WARNING,
                       msg_format(check->arena, "Remove it from %s: the prefix has its own CUDA.",
                                  variable),
                       "%s has %s", variable,
                       system_cuda_label(check->arena, system_cudas.items[i]));
    for (Str rest = str_from(os_env("LD_PRELOAD")), word; str_next_word(&rest, ": ", &word);) {
        const char *path = str_copy(check->arena, word);
        if (patterns_match(&check->logs.cuda_libraries, path_name(path)) && is_outside(check, path))
            check_note(check, LAYER_SURROUNDINGS, HEALTH_WARNING, N_("Remove it from LD_PRELOAD."),
                       "LD_PRELOAD has another CUDA's %s", path);
    }
}

static void check_compiler(CheckContext *check) {
    const char *nvcc = os_find_program(check->arena, "nvcc");
    if (nvcc && is_outside(check, nvcc))
        check_note(check, LAYER_SURROUNDINGS, HEALTH_WARNING,
                   N_("The line 'versions', above, shows this prefix's CUDA. The other toolkit "
                      "matters only for compiling extensions."),
                   "PATH has another CUDA's %s, so `nvcc -V` says nothing about this prefix", nvcc);
}

/* A package that the framework imports is a failure even if the import got through: it is not the
 * version that was locked. */
static void check_packages(CheckContext *check) {
    json_t *shadows = json_object_get(smoke_test_facts(&check->smoke_test, "python"), "shadows");
    Fields fields = {.arena = check->arena};
    TextList imported =
        field_text_list(&fields, smoke_test_facts(&check->smoke_test, "libraries"), "imported");
    Str log = smoke_test_failure(&check->smoke_test, "import")
                  ? smoke_test_log(&check->smoke_test, "import")
                  : STR("");
    check_fact(check, LAYER_SURROUNDINGS, "shadows", shadows ? json_incref(shadows) : json_array());
    for (size_t i = 0; i < json_array_size(shadows); i++) {
        const json_t *row = json_array_get(shadows, i);
        const char *module = field_text(&fields, row, "module");
        const char *folder = field_text(&fields, row, "folder");
        bool used =
            list_has(&imported, module) || str_has(log, path_join(check->arena, folder, module));
        check_note(check, LAYER_SURROUNDINGS, used ? HEALTH_FAILED : HEALTH_WARNING,
                   json_is_true(json_object_get(row, "user_site"))
                       ? N_("Set PYTHONNOUSERSITE=1, or remove the package from that folder.")
                       : N_("Remove that folder from PYTHONPATH."),
                   "%s in %s hides the prefix's own", module, folder);
    }
}

/* CUDA reads the list up to its first entry that names no card. */
static bool hides_every_card(const CheckContext *check, const char *value) {
    Str rest = str_from(value), first = str_trim(str_take_until(&rest, ","));
    uint64_t index = 0;
    size_t cards = check->probe.target.cards.len;
    if (str_to_u64(str_take_while(&first, is_digit), &index))
        return cards > 0 && index >= cards;
    return !str_starts(first, "GPU-") && !str_starts(first, "MIG-");
}

static void check_visible_devices(CheckContext *check) {
    const char *value =
        json_get_text(smoke_test_facts(&check->smoke_test, "python"), "visible_devices");
    bool sees_gpu =
        json_array_size(json_object_get(smoke_test_facts(&check->smoke_test, "devices"), "gpus"));
    if (value && !sees_gpu && hides_every_card(check, value))
        check_note(check, LAYER_SURROUNDINGS, HEALTH_FAILED,
                   N_("Unset CUDA_VISIBLE_DEVICES, or give it a number from `nvidia-smi -L`. On a "
                      "cluster, ask the scheduler for a GPU."),
                   "CUDA_VISIBLE_DEVICES is '%s', which hides every card", value);
    else if (value)
        list_add(check->arena, &check->report->layers[LAYER_SURROUNDINGS].details,
                 msg_format(check->arena, "CUDA_VISIBLE_DEVICES is '%s'", value));
}

void check_environment(CheckContext *check) {
    check_packages(check);
    if (check->report->needs_gpu)
        check_visible_devices(check);
    if (check->stack.cuda) {
        check_library_variables(check);
        check_compiler(check);
    }
    if (check->report->layers[LAYER_SURROUNDINGS].summary)
        return;
    if (smoke_test_facts(&check->smoke_test, "python"))
        check_note(check, LAYER_SURROUNDINGS, HEALTH_OK, NULL,
                   "no other setting interferes with the prefix");
    else
        check_note(check, LAYER_SURROUNDINGS, HEALTH_SKIPPED, NULL, "Python did not run");
}

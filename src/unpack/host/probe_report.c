#include "unpack/host/probe.h"

static const struct {
    const char *name, *problem, *remedy;
} statuses[] = {
    [GPU_OK] = {"ok"},
    [GPU_NO_CARD] = {"no_card", "no NVIDIA card was found",
                     "on a cluster, use a GPU node; start a container with --gpus all"},
    [GPU_NO_DRIVER] = {"driver_not_running", "no NVIDIA driver is running",
                       "have an administrator install the driver and reboot; after a kernel update "
                       "its module must be built again, and under Secure Boot it must be signed"},
    [GPU_MISMATCH] = {"driver_library_mismatch",
                      "the loaded NVIDIA driver and its libraries are of different versions",
                      "reboot, so that the updated driver is loaded"},
    [GPU_NO_ANSWER] = {"smi_timed_out", "nvidia-smi did not answer in time",
                       "a stuck driver needs a reboot; if it is only slow, raise "
                       "GAPCRATE_SMI_SECONDS"},
    [GPU_FAILED] = {"smi_failed", "nvidia-smi failed",
                    "check that this job or container was given a GPU, and look for NVRM in dmesg"},
    [GPU_UNKNOWN_FIELD] = {"unsupported_query_field",
                           "the driver's nvidia-smi does not know a field of the query",
                           "run nvidia-smi without arguments, and then nvidia-smi -L"},
};

const char *probe_problem(Arena *arena, const Probe *probe) {
    const char *problem = statuses[probe->status].problem;
    bool quotes = probe->complaint && probe->status == GPU_FAILED;
    return quotes ? str_format(arena, "%s: %s", problem, probe->complaint) : problem;
}

const char *probe_remedy(const Probe *probe) {
    bool lacks_driver = probe->status == GPU_NO_DRIVER || probe->status == GPU_FAILED;
    if (target_system(&probe->target)->is_windows && probe->status == GPU_NO_CARD)
        return "if Device Manager shows one under Display adapters, have NVIDIA's driver installed";
    if (target_system(&probe->target)->is_windows && lacks_driver)
        return "have an administrator install NVIDIA's driver and restart; on a laptop, check that "
               "the card is not switched off";
    if (probe->wsl && (probe->status == GPU_NO_CARD || probe->status == GPU_NO_DRIVER))
        return "install NVIDIA's driver in Windows and none inside WSL2, then run: wsl --shutdown";
    return statuses[probe->status].remedy;
}

/* An empty list says that there is no card, and null that nobody could tell. */
static json_t *gpus_to_json(const Probe *probe) {
    const Cards *cards = &probe->target.cards;
    if (cards->len == 0 && probe->status != GPU_NO_CARD)
        return json_null();
    json_t *array = cards_to_json(cards);
    for (size_t i = 0; i < cards->len; i++) {
        json_t *object = json_array_get(array, i);
        uint64_t memory = probe->details.items[i].memory_mib;
        json_put(object, "name_truncated", json_boolean(card_name_is_cut(cards->items[i].name)));
        json_put(object, "memory_mib", memory ? json_size(memory) : json_null());
    }
    return array;
}

json_t *probe_to_json(const Probe *probe) {
    const Target *target = &probe->target;
    const char *source = probe->max_cuda_printed ? "printed" : "inferred from driver";
    json_t *object = json_object();
    json_put_text(object, "platform", target->platform);
    json_put(object, "wsl", json_boolean(probe->wsl));
    json_put_text(object, "glibc", target->glibc);
    json_put(object, "cpu_features",
             target->cpu_features.len > 0 ? json_text_list(&target->cpu_features) : json_null());
    json_put(object, "libraries",
             target->libraries.len > 0 ? json_text_list(&target->libraries) : json_null());
    json_put_text(object, "status", statuses[probe->status].name);
    json_put_text(object, "driver", target->driver);
    json_put_text(object, "max_cuda", probe->max_cuda);
    json_put_text(object, "max_cuda_source", probe->max_cuda ? source : NULL);
    json_put(object, "gpus", gpus_to_json(probe));
    json_t *system_cudas = json_array();
    for (size_t i = 0; i < probe->system_cudas.len; i++)
        json_push(system_cudas, json_text(probe->system_cudas.items[i].folder));
    json_put(object, "stray_cuda", system_cudas);
    return object;
}

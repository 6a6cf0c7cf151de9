#include "unpack/host/probe.h"

static const struct {
    const char *name, *problem, *remedy;
} statuses[] = {
    [GPU_OK] = {"ok"},
    [GPU_NO_CARD] =
        {"no_card", N_("no NVIDIA card was found"),
         N_("on a cluster, use a GPU node; in Docker, start the container with --gpus all")},
    [GPU_NO_DRIVER] =
        {"driver_not_running", N_("no NVIDIA driver is running"),
         N_("ask an administrator to install the driver and reboot; after a kernel update its "
            "module must be built again, and under Secure Boot it must be signed")},
    [GPU_MISMATCH] = {"driver_library_mismatch",
                      N_("the loaded NVIDIA driver and its libraries are of different versions"),
                      N_("reboot, so that the updated driver is loaded")},
    [GPU_NO_ANSWER] = {"smi_timed_out", N_("nvidia-smi did not answer in time"),
                       N_("a stuck driver needs a reboot; if it is only slow, raise "
                          "GAPCRATE_SMI_SECONDS")},
    [GPU_FAILED] =
        {"smi_failed", N_("nvidia-smi failed"),
         N_("check that this job or container was given a GPU, and look for NVRM in dmesg")},
    [GPU_UNKNOWN_FIELD] = {"unsupported_query_field",
                           N_("the driver's nvidia-smi does not know a field of the query"),
                           N_("run nvidia-smi without arguments, and then nvidia-smi -L")},
};

const char *probe_problem(Arena *arena, const Probe *probe) {
    const char *problem = statuses[probe->status].problem;
    bool quotes = probe->complaint && probe->status == GPU_FAILED;
    return quotes ? msg_format(arena, "%s: %s", problem, probe->complaint) : problem;
}

const char *probe_remedy(const Probe *probe) {
    bool lacks_driver = probe->status == GPU_NO_DRIVER || probe->status == GPU_FAILED;
    if (target_system(&probe->target)->is_windows && probe->status == GPU_NO_CARD)
        return N_("if Device Manager shows an NVIDIA card under Display adapters, ask an "
                  "administrator to install NVIDIA's driver");
    if (target_system(&probe->target)->is_windows && lacks_driver)
        return N_("ask an administrator to install NVIDIA's driver and restart; on a laptop, check "
                  "that the card is not switched off");
    if (probe->wsl && (probe->status == GPU_NO_CARD || probe->status == GPU_NO_DRIVER))
        return N_(
            "install NVIDIA's driver in Windows and none inside WSL2, then run: wsl --shutdown");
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

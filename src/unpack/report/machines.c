/* What the bundle needs of a machine. */
#include "unpack/report/sections.h"

static void add_needs(Markup *html, const Manifest *manifest) {
    Arena *arena = html->arena;
    const Needs *needs = &manifest->needs;
    TextList libraries = {0}, drivers = {0};
    for (size_t i = 0; i < needs->libraries.len; i++)
        list_add_once(arena, &libraries, needs->libraries.items[i].name);
    for (size_t i = 0; i < manifest->carried.len; i++)
        if (manifest->carried.items[i].driver)
            list_add_once(arena, &drivers, manifest->carried.items[i].driver);
    markup_open(html, "dl");
    markup_code_fact(html, N_("Platform"), manifest->target.platform);
    if (needs->glibc)
        markup_fact(html, "glibc", msg_format(arena, "%s or later is required.", needs->glibc));
    if (needs->cpu_features.len > 0)
        markup_code_fact(html, N_("CPU features"), list_join(arena, &needs->cpu_features, ", "));
    if (needs->python)
        markup_fact(html, "Python",
                    msg_format(arena, "The machine must have its own Python %s.", needs->python));
    if (libraries.len > 0)
        markup_code_fact(html, N_("System libraries"), list_join(arena, &libraries, ", "));
    if (drivers.len > 0)
        markup_fact(html, N_("Driver installer"),
                    msg_format(arena,
                               "The bundle carries NVIDIA driver %s. gapcrate does not install it.",
                               msg_join(arena, &drivers, ", ")));
    markup_close(html, "dl");
}

Gist report_machines(Markup *html, const ReportFacts *facts) {
    Arena *arena = html->arena;
    const Manifest *manifest = facts->manifest;
    const Stack *stack = &manifest->stack;
    const char *platform = manifest->target.platform;
    bool expects_gpu = stack_expects_gpu(stack, &manifest->target);
    add_needs(html, manifest);
    if (stack->host_cuda)
        markup_callout(html, TONE_CARE,
                       msg_format(arena, "To use the GPU, the machine must have its own %s.",
                                  stack->host_cuda));
    if (gpu_needs_exist(&stack->gpu)) {
        report_gpu_grid(html, facts);
        markup_say(
            html, "p class=muted",
            expects_gpu
                ? N_("On a machine with no NVIDIA card or driver, the unpacker gives a warning and "
                     "continues.")
                : N_("A GPU is optional. The bundle also installs on a machine that has none."));
    } else if (expects_gpu) {
        markup_callout(html, TONE_CARE,
                       N_("The bundle uses CUDA, but does not record which cards and drivers it "
                          "needs. The unpacker cannot check them."));
        return (Gist){TONE_CARE,
                      msg_format(arena, "It is for %s. Its GPU needs are unknown.", platform)};
    } else {
        markup_say(html, "p",
                   N_("The bundle records no need for a GPU, so the unpacker checks no card and no "
                      "driver."));
    }
    if (!expects_gpu)
        return (Gist){TONE_PLAIN, msg_format(arena, "It is for %s, and needs no GPU.", platform)};
    return (Gist){TONE_PLAIN,
                  stack->gpu.driver_floor
                      ? msg_format(arena, "It is for %s. The NVIDIA driver must be %s or later.",
                                   platform, stack->gpu.driver_floor)
                      : msg_format(arena, "It is for %s with an NVIDIA card.", platform)};
}

#include "unpack/doctor/smoke_test.h"

#include "core/base/text.h"
#include "core/os/child.h"
#include "core/os/process.h"

extern const Str embedded_smoke_test_py;

#define MARK "\n@gapcrate-doctor "
#define FIRST_STEP "python"

static const char *order_text(Arena *arena, const SmokeTestOptions *options) {
    json_t *object = json_object();
    json_put_text(object, "prefix", options->prefix);
    json_put_text(object, "module", options->module);
    json_put(object, "imports", json_text_list(&options->imports));
    json_put(object, "use_gpu", json_boolean(options->use_gpu));
    json_put(object, "libraries", json_text_list(&options->libraries));
    json_put(object, "gpu_libraries", json_text_list(&options->gpu_libraries));
    return str_copy(arena, json_render(arena, object, JSON_ONE_LINE));
}

static void add_log(Arena *arena, SmokeTest *smoke_test, const char *step, Str text) {
    Str earlier = smoke_test_log(smoke_test, step);
    char *joined = str_format(arena, "%s%s", str_copy(arena, earlier), str_copy(arena, text));
    map_put(arena, &smoke_test->logs, str_from(step), joined);
}

/* Returns the step that was running when the output ended, or NULL. */
static const char *read_output(Arena *arena, Str output, SmokeTest *smoke_test) {
    const char *running = FIRST_STEP;
    for (Str log, line; running && output.len > 0;) {
        json_t *report = NULL;
        Err garbled; /* by another thread's output; the next report repeats it */
        str_cut(output, MARK, &log, &output);
        add_log(arena, smoke_test, running, log);
        if (!str_next(&output, '\n', &line) || !json_parse(arena, line, &report, &garbled))
            continue;
        smoke_test->steps = json_object_get(report, "steps");
        running = json_get_text(report, "running");
    }
    return running;
}

static const char *last_line(Arena *arena, Str text) {
    return str_copy(arena, str_head(str_last_line(text), 300));
}

static const char *describe_crash(Arena *arena, Str log) {
    Str before, after;
    if (str_cut(log, "Fatal Python error: ", &before, &after) ||
        str_cut(log, "Windows fatal exception: ", &before, &after))
        return msg_format(arena, "it crashed (%s)", last_line(arena, str_take_until(&after, "\n")));
    const char *line = last_line(arena, log);
    return line[0] ? msg_format(arena, "it ended early, after: %s", line)
                   : N_("it ended early, with no message");
}

bool smoke_test_run(Arena *arena, const SmokeTestOptions *options, SmokeTest *out, Err *err) {
    OsOutcome outcome;
    OsCommand command = {.argv =
                             LIST_OF(options->python, "-c", str_copy(arena, embedded_smoke_test_py),
                                     order_text(arena, options)),
                         .inherits = true,
                         .limit_ms = options->seconds * 1000};
    *out = (SmokeTest){0};
    if (!os_run(arena, &command, &outcome, err)) {
        *out =
            (SmokeTest){.broken_step = FIRST_STEP, .ending = str_copy(arena, str_from(err->text))};
        return !os_interrupted();
    }
    out->broken_step =
        read_output(arena, str_from(str_replace(arena, outcome.output, "\r\n", "\n")), out);
    out->hung = outcome.timed_out;
    if (out->hung)
        out->ending = msg_format(arena, "it had not finished after %ju s", options->seconds);
    else if (out->broken_step)
        out->ending = describe_crash(arena, smoke_test_log(out, out->broken_step));
    return true;
}

json_t *smoke_test_facts(const SmokeTest *smoke_test, const char *step) {
    return smoke_test_failure(smoke_test, step) ? NULL : json_object_get(smoke_test->steps, step);
}

const char *smoke_test_failure(const SmokeTest *smoke_test, const char *step) {
    if (text_equal(smoke_test->broken_step, step))
        return smoke_test->ending;
    return json_get_text(json_object_get(smoke_test->steps, step), "raised");
}

Str smoke_test_log(const SmokeTest *smoke_test, const char *step) {
    return str_from(map_get(&smoke_test->logs, str_from(step)));
}

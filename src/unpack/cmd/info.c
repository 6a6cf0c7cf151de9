#include "core/base/text.h"
#include "core/cli/open_bundle.h"
#include "unpack/cmd/commands.h"
#include "unpack/cmd/file_list.h"

static const Option options[] = {
    {.name = "files", .help = "Also list what the user's own folders hold"},
    {0},
};

static void report_json(Call *call, const Bundle *bundle, const Lock *lock) {
    const Manifest *manifest = &bundle->manifest;
    json_object_update(call->result, json_keep(call->arena, lock_to_json(lock)));
    json_put(call->result, "format", json_size(BUNDLE_FORMAT));
    json_put_text(call->result, "created_by", manifest->created_by);
    json_put(call->result, "size", json_size(bundle->file.size));
    json_put(call->result, "needs", needs_to_json(&manifest->needs));
    json_put(call->result, "compact", json_boolean(manifest->is_compact));
    json_put(call->result, "base", base_to_json(&manifest->base));
    json_put(call->result, "signatures", json_size(bundle->head.signature_count));
    json_put(call->result, "notices", json_text_list(&manifest->notices));
}

static const char *whereabouts(Arena *arena, const Pin *pin) {
    const Cargo *cargo = pin->cargo;
    if (!cargo)
        return pin->into ? str_format(arena, "%s, in %s/", pin->source, pin->into) : pin->source;
    return str_format(arena, "%s%s, %s%s", pin_member(arena, pin),
                      !cargo->role      ? ""
                      : cargo->verified ? " (NVIDIA's original)"
                                        : " (UNVERIFIED)",
                      cargo->to ? "in PREFIX/" : "only carried", str_from(cargo->to).ptr);
}

static void show_licenses(Call *call, const Pins *pins) {
    enum { NAMES_SHOWN = 6, LICENSE_BYTES_SHOWN = 70 };
    Arena *arena = call->arena;
    json_t *rows = json_array();
    TextList licenses = {0};
    for (size_t i = 0; i < pins->len; i++)
        list_add_once(arena, &licenses, str_from(pins->items[i].license).ptr);
    list_sort(&licenses);
    console_result(call->console, "Licences:  %zu", licenses.len - list_has(&licenses, ""));
    for (size_t i = 0; i < licenses.len; i++) {
        const char *license = licenses.items[i];
        TextList names = {0};
        for (size_t k = 0; k < pins->len; k++)
            if (str_is(str_from(pins->items[k].license), license))
                list_add_once(arena, &names, pins->items[k].name);
        json_push(rows, json_pack("{so so}", "license", json_text(license[0] ? license : NULL),
                                  "packages", json_text_list(&names)));
        console_result(call->console, "  %s: %s",
                       license[0]
                           ? text_mend(arena, str_head(str_from(license), LICENSE_BYTES_SHOWN))
                           : "not stated",
                       list_join_some(arena, names, NAMES_SHOWN, ", "));
    }
    json_put(call->result, "licenses", rows);
}

static bool run(Call *call, Err *err) {
    Bundle bundle;
    Lock lock;
    if (!call_open_bundle(call, TRUST_OPTIONAL, &bundle, err) ||
        !call_check_bundle(call, &bundle, err) ||
        !read_bundled_lock(call->arena, &bundle, &lock, err))
        return false;
    report_json(call, &bundle, &lock);
    call_show_summary(call, &bundle);
    console_result(call->console, "Packages:  %zu", lock.pins.len);
    for (size_t i = 0; i < lock.pins.len; i++) {
        const Pin *pin = &lock.pins.items[i];
        console_result(call->console, "  %-28s %-18s %9s  %s", pin->name, pin->version,
                       size_label(pin->size).text, whereabouts(call->arena, pin));
    }
    show_licenses(call, &lock.pins);
    return !call_has(call, "files") || call_list_own_files(call, &bundle, &lock, err);
}

const Command cmd_info = {
    .name = "info",
    .usage = "BUNDLE",
    .about = "Show what a bundle holds and who signed it",
    .example = "tf2.tar.zst",
    .min_operands = 1,
    .max_operands = 1,
    .options = {options, trust_options},
    .run = run,
};

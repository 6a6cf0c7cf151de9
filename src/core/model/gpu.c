#include "core/model/gpu.h"

#include "core/base/dotted.h"

json_t *cards_to_json(const Cards *cards) {
    json_t *array = json_array();
    for (size_t i = 0; i < cards->len; i++) {
        json_t *object = json_object();
        json_put_text(object, "name", cards->items[i].name);
        json_put_text(object, "compute_capability", cards->items[i].compute_capability);
        json_push(array, object);
    }
    return array;
}

Cards cards_from_json(Fields *fields, const json_t *array) {
    Cards cards = {0};
    field_require(fields, !array || json_is_null(array) || json_is_array(array), "gpus");
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *object = json_array_get(array, i);
        field_require(fields, json_is_object(object), "gpus");
        Card card = {field_optional_text(fields, object, "name"),
                     field_optional_dotted(fields, object, "compute_capability")};
        VEC_PUSH(fields->arena, &cards, card);
    }
    return cards;
}

bool gpu_needs_exist(const GpuNeeds *needs) {
    return needs->driver_floor || needs->packages.len > 0;
}

void gpu_needs_add_package(Arena *arena, GpuNeeds *whole, GpuNeeds package) {
    GpuNeeds before = *whole;
    whole->packages.items = NULL;
    whole->packages.len = whole->packages.cap = 0;
    for (size_t i = 0; i < before.packages.len; i++)
        if (!text_equal(before.packages.items[i].name, package.name))
            VEC_PUSH(arena, &whole->packages, before.packages.items[i]);
    VEC_PUSH(arena, &whole->packages, package);
    if (package.is_optional)
        return;
    whole->driver_floor = dotted_later(whole->driver_floor, package.driver_floor);
    whole->driver = dotted_later(whole->driver, whole->driver_floor);
}

static json_t *limits_to_json(const GpuNeeds *needs, json_t *object) {
    json_put_text(object, "driver", needs->driver);
    json_put_text(object, "driver_floor", needs->driver_floor);
    json_put(object, "kernels", json_text_list(&needs->kernels));
    json_put(object, "ptx", json_text_list(&needs->ptx));
    json_put_text(object, "oldest_card", needs->oldest_card);
    json_put_text(object, "fails_from", needs->fails_from);
    json_put(object, "kernels_confirmed", json_boolean(needs->kernels_confirmed));
    if (needs->exact.len > 0)
        json_put(object, "exact", json_text_list(&needs->exact));
    if (needs->fails_on.len > 0) {
        json_put(object, "fails_on", json_text_list(&needs->fails_on));
        json_put_text(object, "fails_because", needs->fails_because);
    }
    return object;
}

json_t *gpu_needs_to_json(const GpuNeeds *needs) {
    if (!gpu_needs_exist(needs))
        return json_null();
    json_t *object = limits_to_json(needs, json_object());
    if (needs->packages.len > 0)
        json_put(object, "packages", json_array());
    for (const GpuNeeds *own = needs->packages.items; own != VEC_END(&needs->packages); own++)
        json_push(
            json_object_get(object, "packages"),
            limits_to_json(own, json_pack("{so so so sb}", "name", json_text(own->name), "version",
                                          json_text(own->version), "cuda", json_text(own->cuda),
                                          "optional", own->is_optional)));
    return object;
}

static GpuNeeds limits_from_json(Fields *fields, const json_t *object) {
    return (GpuNeeds){
        .driver = field_optional_dotted(fields, object, "driver"),
        .driver_floor = field_optional_dotted(fields, object, "driver_floor"),
        .kernels = field_dotted_list(fields, object, "kernels"),
        .ptx = field_dotted_list(fields, object, "ptx"),
        .oldest_card = field_optional_dotted(fields, object, "oldest_card"),
        .fails_from = field_optional_dotted(fields, object, "fails_from"),
        .exact = field_dotted_list(fields, object, "exact"),
        .fails_on = field_text_list(fields, object, "fails_on"),
        .fails_because = field_optional_text(fields, object, "fails_because"),
        .kernels_confirmed = json_is_true(json_object_get(object, "kernels_confirmed")),
    };
}

GpuNeeds gpu_needs_from_json(Fields *fields, const json_t *object) {
    GpuNeeds needs = limits_from_json(fields, object);
    const json_t *rows = json_object_get(object, "packages");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        GpuNeeds own = limits_from_json(fields, row);
        own.name = field_text(fields, row, "name");
        own.version = field_text(fields, row, "version");
        own.cuda = field_optional_dotted(fields, row, "cuda");
        own.is_optional = json_is_true(json_object_get(row, "optional"));
        VEC_PUSH(fields->arena, &needs.packages, own);
    }
    return needs;
}

const char *cuda_of_label(Arena *arena, Str label) {
    if (!str_eat(&label, "cu") || label.len < 2 || label.len > 3 || !str_all(label, is_digit))
        return NULL;
    return str_format(arena, "%.*s.%c", (int)label.len - 1, label.ptr, label.ptr[label.len - 1]);
}

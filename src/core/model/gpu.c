#include "core/model/gpu.h"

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

json_t *gpu_needs_to_json(const GpuNeeds *needs) {
    if (!needs->driver_floor)
        return json_null();
    json_t *object = json_object();
    json_put_text(object, "driver", needs->driver);
    json_put_text(object, "driver_floor", needs->driver_floor);
    json_put(object, "kernels", json_text_list(&needs->kernels));
    json_put(object, "ptx", json_text_list(&needs->ptx));
    json_put_text(object, "oldest_card", needs->oldest_card);
    json_put_text(object, "fails_from", needs->fails_from);
    json_put(object, "kernels_confirmed", json_boolean(needs->kernels_confirmed));
    return object;
}

GpuNeeds gpu_needs_from_json(Fields *fields, const json_t *object) {
    return (GpuNeeds){
        .driver = field_optional_dotted(fields, object, "driver"),
        .driver_floor = field_optional_dotted(fields, object, "driver_floor"),
        .kernels = field_dotted_list(fields, object, "kernels"),
        .ptx = field_dotted_list(fields, object, "ptx"),
        .oldest_card = field_optional_dotted(fields, object, "oldest_card"),
        .fails_from = field_optional_dotted(fields, object, "fails_from"),
        .kernels_confirmed = json_is_true(json_object_get(object, "kernels_confirmed")),
    };
}

const char *cuda_of_label(Arena *arena, Str label) {
    if (!str_eat(&label, "cu") || label.len < 2 || label.len > 3 || !str_all(label, is_digit))
        return NULL;
    return str_format(arena, "%.*s.%c", (int)label.len - 1, label.ptr, label.ptr[label.len - 1]);
}

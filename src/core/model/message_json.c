#include "core/model/message_json.h"

#define DEPTH_MAX 16

static json_t *message_to_json(const char *text, size_t depth) {
    const Message *message = depth < DEPTH_MAX ? msg_parts(text) : NULL;
    if (!message)
        return json_text(text);
    json_t *object = json_object(), *args = json_array();
    for (size_t i = 0; i < message->args.len; i++)
        json_push(args, message_to_json(message->args.items[i], depth + 1));
    json_put_optional(object, "id", message->id);
    json_put_optional(object, "separator", message->separator);
    json_put(object, "args", args);
    return object;
}

void json_put_messages(json_t *root, const TextList *texts) {
    for (size_t i = 0; i < texts->len; i++) {
        if (!msg_parts(texts->items[i]))
            continue;
        if (!json_object_get(root, "messages"))
            json_put(root, "messages", json_array());
        json_push(json_object_get(root, "messages"), message_to_json(texts->items[i], 0));
    }
}

/* A damaged entry describes no note, so the note is shown in English. */
static const char *restore(Arena *arena, const json_t *value, size_t depth) {
    Message message = {json_get_text(value, "id"), json_get_text(value, "separator")};
    const json_t *args = json_object_get(value, "args");
    if (json_is_string(value))
        return json_string_value(value);
    if (depth == DEPTH_MAX ||
        (!message.id && (!message.separator || strlen(message.separator) > 16)))
        return "";
    for (size_t i = 0; i < json_array_size(args); i++)
        list_add(arena, &message.args, restore(arena, json_array_get(args, i), depth + 1));
    return msg_restore(arena, &message);
}

void json_restore_messages(const json_t *root) {
    const json_t *messages = json_object_get(root, "messages");
    for (size_t i = 0; i < json_array_size(messages); i++) {
        AUTO(arena_free) Arena scratch = {0};
        restore(&scratch, json_array_get(messages, i), 0);
    }
}

#include "core/base/message.h"

#include "core/base/buf.h"
#include "core/base/columns.h"
#include "core/base/language.h"
#include "core/base/map.h"

#include <stdatomic.h>

#define ARGUMENT_END '\x1f'
#define DEPTH_MAX 32
/* A server meets errors for as long as it runs. Messages past this are shown in English. */
#define REMEMBERED_MAX (32 * MIB)

/* Global, as gettext's state is: any text may be shown far from the code that made it. */
static struct {
    Arena arena;
    Map by_text;
    uint64_t bytes;
} remembered;
static atomic_flag is_busy = ATOMIC_FLAG_INIT;

static void take_turn(void) {
    while (atomic_flag_test_and_set(&is_busy))
        continue;
}

const Message *msg_parts(const char *text) {
    take_turn();
    const Message *message = map_get(&remembered.by_text, str_from(text));
    atomic_flag_clear(&is_busy);
    return message;
}

static const char *keep(const char *text) {
    return text ? str_copy(&remembered.arena, str_from(text)) : NULL;
}

static void remember(const char *text, const Message *message) {
    bool is_fixed = message->args.len == 0 && (!message->id || text_equal(message->id, text));
    if (is_fixed || list_has(&message->args, text))
        return;
    take_turn();
    if (remembered.bytes < REMEMBERED_MAX && !map_get(&remembered.by_text, str_from(text))) {
        Message *kept = ARENA_NEW(&remembered.arena, Message, 1);
        *kept = (Message){keep(message->id), keep(message->separator)};
        for (size_t i = 0; i < message->args.len; i++)
            list_add(&remembered.arena, &kept->args, keep(message->args.items[i]));
        map_put(&remembered.arena, &remembered.by_text, str_from(text), kept);
        remembered.bytes += 3 * strlen(text) + 32 * message->args.len + 256;
    }
    atomic_flag_clear(&is_busy);
}

/* Adds the text before the next conversion to `plain`, and moves that conversion out of `*rest`. */
static bool next_conversion(Str *rest, Buf *plain, Str *conversion) {
    for (;;) {
        buf_add(plain, str_take_until(rest, "%"));
        if (!str_eat(rest, "%%"))
            break;
        buf_add_char(plain, '%');
    }
    Str after = *rest;
    str_take_until(&after, "cdfgosux");
    *conversion = str_head(*rest, rest->len - after.len + 1);
    *rest = str_skip(*rest, conversion->len);
    return conversion->len > 0;
}

/* Which argument "%3$s" means. printf counts the precision of a "%.*s" as one, and we do not. */
static size_t index_of_position(const char *id, uint64_t position) {
    AUTO(buf_free) Buf unused = {0};
    size_t index = 0;
    uint64_t taken = 0;
    for (Str rest = str_from(id), conversion; next_conversion(&rest, &unused, &conversion); index++)
        if ((taken += str_has(conversion, "*") ? 2U : 1U) >= position)
            break;
    return index;
}

/* A translation has spaces around a name. Chinese text in that place needs none. */
static void add_translated(Buf *out, const char *argument, Str *rest) {
    Str text = str_from(argument), before = buf_str(out), after = *rest;
    if (str_eat_end(&before, " ") && text_ends_wide(before) && text_starts_wide(text))
        out->len--;
    buf_add(out, text);
    if (str_eat(&after, " ") && text_ends_wide(text) && text_starts_wide(after))
        *rest = after;
}

/* Only a translation may take the arguments in another order than the id does. */
static const char *fill(Arena *arena, const Message *message, const char *translation,
                        const TextList *args) {
    AUTO(buf_free) Buf out = {0};
    Str rest = str_from(translation ? translation : message->id), conversion, digits, after;
    for (size_t index = 0; next_conversion(&rest, &out, &conversion); index++) {
        uint64_t position = 0;
        if (translation && str_cut(str_skip(conversion, 1), "$", &digits, &after) &&
            str_to_u64(digits, &position))
            index = index_of_position(message->id, position);
        if (index >= args->len)
            continue;
        if (text_equal(args->items[index], message->args.items[index]))
            buf_add_text(&out, args->items[index]);
        else
            add_translated(&out, args->items[index], &rest);
    }
    return str_copy(arena, buf_str(&out));
}

/* Has printf write each argument by itself. False if one of them holds the mark between them. */
static bool print_arguments(Arena *arena, const char *format, va_list args, TextList *out) {
    AUTO(buf_free) Buf conversions = {0};
    AUTO(buf_free) Buf unused = {0};
    size_t count = 0;
    for (Str rest = str_from(format), one; next_conversion(&rest, &unused, &one); count++) {
        buf_add(&conversions, one);
        buf_add_char(&conversions, ARGUMENT_END);
    }
    va_list copy;
    va_copy(copy, args);
    /* Through a pointer, since the compiler has checked these conversions at the caller. */
    char *(*print)(Arena *, const char *, va_list) = str_vformat;
    Str printed = str_from(print(arena, buf_text(&conversions), copy));
    va_end(copy);
    for (Str argument; str_next(&printed, ARGUMENT_END, &argument);)
        list_add(arena, out, str_copy(arena, argument));
    return out->len == count;
}

const char *msg_restore(Arena *arena, const Message *message) {
    const char *text = message->id ? fill(arena, message, NULL, &message->args)
                                   : list_join(arena, &message->args, message->separator);
    remember(text, message);
    return text;
}

const char *msg_vformat(Arena *arena, const char *format, va_list args) {
    AUTO(arena_free) Arena scratch = {0};
    Message message = {.id = format};
    return print_arguments(&scratch, format, args, &message.args)
               ? msg_restore(arena, &message)
               : str_vformat(arena, format, args);
}

const char *msg_format(Arena *arena, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *text = msg_vformat(arena, format, args);
    va_end(args);
    return text;
}

const char *msg_join(Arena *arena, const TextList *items, const char *separator) {
    bool has_text = !text_equal(separator, ", ");
    for (size_t i = 0; i < items->len; i++)
        has_text = has_text || strchr(items->items[i], ' ');
    /* A list of mere names is the same in every language. */
    return has_text ? msg_restore(arena, &(Message){.separator = separator, .args = *items})
                    : list_join(arena, items, separator);
}

const char *msg_join_some(Arena *arena, TextList items, size_t most, const char *separator) {
    size_t rest = items.len - MIN(items.len, most);
    items.len -= rest;
    const char *text = msg_join(arena, &items, separator);
    const char *gap = strchr(separator, '\n') ? separator : " ";
    return rest ? msg_format(arena, "%s%sand %zu more", text, gap, rest) : text;
}

void msg_add_listing(Arena *arena, TextList *list, const char *id, const TextList *items) {
    if (items->len > 0)
        list_add(arena, list,
                 msg_restore(arena, &(Message){id, .args = LIST_OF(msg_join(arena, items, ", "))}));
}

static const char *translate(Arena *arena, const char *text, size_t depth);

static const char *translate_parts(Arena *arena, const Message *message, size_t depth) {
    TextList args = {0};
    for (size_t i = 0; i < message->args.len; i++) {
        const char *argument = message->args.items[i];
        bool is_text = depth < DEPTH_MAX && strchr(argument, ' ');
        list_add(arena, &args, is_text ? translate(arena, argument, depth + 1) : argument);
    }
    if (message->id)
        return fill(arena, message, language_lookup(message->id), &args);
    const char *separator = language_lookup(message->separator);
    return list_join(arena, &args, separator ? separator : message->separator);
}

static const char *translate(Arena *arena, const char *text, size_t depth) {
    const Message *message = msg_parts(text);
    const char *fixed = message ? NULL : language_lookup(text);
    return message ? translate_parts(arena, message, depth) : fixed ? fixed : text;
}

const char *msg_translate(Arena *arena, const char *text) {
    return language_current() == LANGUAGE_ENGLISH ? text : translate(arena, text, 0);
}

const char *msg_vlocalize(Arena *arena, const char *format, va_list args) {
    Message message = {.id = format};
    return language_current() != LANGUAGE_ENGLISH &&
                   print_arguments(arena, format, args, &message.args)
               ? translate_parts(arena, &message, 0)
               : str_vformat(arena, format, args);
}

const char *msg_localize(Arena *arena, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *text = msg_vlocalize(arena, format, args);
    va_end(args);
    return text;
}

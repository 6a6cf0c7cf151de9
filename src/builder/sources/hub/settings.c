#include "builder/sources/hub/settings.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/os/dir.h"
#include "core/os/file.h"
#include "core/os/process.h"

#define TOKEN_FILE_BYTES_MAX (64 * KIB)

/* cmd's `set NAME="value"` keeps the quotes. */
static const char *setting(Arena *arena, const char *name) {
    Str value = str_trim(str_from(os_env(name)));
    if (value.len >= 2 && str_ends(value, "\"") && str_eat(&value, "\""))
        value.len--;
    return value.len > 0 ? str_copy(arena, value) : NULL;
}

static const char *path_setting(Arena *arena, const char *name) {
    const char *path = setting(arena, name);
    return path ? os_absolute_path(arena, os_plain_path(arena, path)) : NULL;
}

const char *hub_endpoint(Arena *arena) {
    const char *endpoint = setting(arena, "HF_ENDPOINT");
    return endpoint ? endpoint : HUB_USUAL_ENDPOINT;
}

/* Its home is under .cache on Windows too. */
static const char *in_home(Arena *arena, const char *name) {
    const char *home = path_setting(arena, "HF_HOME"),
               *caches = path_setting(arena, "XDG_CACHE_HOME");
    if (!caches && os_home())
        caches = path_join(arena, os_home(), ".cache");
    if (!home && caches)
        home = path_join(arena, caches, "huggingface");
    return home ? path_join(arena, home, name) : NULL;
}

const char *hub_user_cache(Arena *arena) {
    const char *folder = path_setting(arena, "HF_HUB_CACHE");
    folder = folder ? folder : path_setting(arena, "HUGGINGFACE_HUB_CACHE");
    return folder ? folder : in_home(arena, "hub");
}

static bool is_token_char(char c) { return c > ' ' && c < 0x7f; }

static bool find_token(Arena *arena, HubToken *out, Err *err) {
    static const char *const variables[] = {"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"};
    for (size_t i = 0; i < COUNT(variables); i++) {
        *out = (HubToken){.text = setting(arena, variables[i]), .origin = variables[i]};
        if (out->text)
            return true;
    }
    const char *path = path_setting(arena, "HF_TOKEN_PATH");
    Str saved;
    out->origin = path ? path : in_home(arena, "token");
    if (!out->origin || os_stat(out->origin).kind != OS_FILE)
        return true;
    if (!os_read_file(arena, out->origin, TOKEN_FILE_BYTES_MAX, &saved, err))
        return err_hint(
            err, "set HF_TOKEN to your own token, or HF_HUB_DISABLE_IMPLICIT_TOKEN=1 to use none");
    saved = str_trim(text_plain_spaces(arena, text_decode(arena, saved)));
    out->text = saved.len > 0 ? str_copy(arena, saved) : NULL;
    return true;
}

bool hub_token(Arena *arena, HubToken *out, Err *err) {
    const char *is_off =
        str_lower(arena, str_from(setting(arena, "HF_HUB_DISABLE_IMPLICIT_TOKEN")));
    *out = (HubToken){0};
    if (list_has(&LIST_OF("1", "on", "yes", "true"), is_off))
        return true;
    if (!find_token(arena, out, err))
        return false;
    if (str_all(str_from(out->text), is_token_char))
        return true;
    err_set(err, ERR_INPUT, "the token in %s has a space, or a character that no token has",
            out->origin);
    return err_hint(err, "copy the token again, or run `hf auth login`");
}

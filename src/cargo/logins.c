#include "cargo/logins.h"

/* A larger file is data. */
#define SETTINGS_BYTES_MAX MIB
#define PASSWORD_CHARS_MIN 4
/* A tokenizer's settings have many short ones. */
#define TOKEN_CHARS_MIN 16

static bool ends_with_any(Str text, TextList endings) {
    for (size_t i = 0; i < endings.len; i++)
        if (str_ends(text, endings.items[i]))
            return true;
    return false;
}

static bool is_settings(Str name) {
    return str_starts(name, ".") ||
           ends_with_any(name, LIST_OF(".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".cnf",
                                       ".config", ".json", ".env", ".properties", ".sh", ".bat",
                                       ".cmd", ".ps1", ".slurm", ".sbatch")) ||
           (!str_has(name, ".") &&
            ends_with_any(name, LIST_OF("config", "credentials", "rc", "pipfile", "dockerfile")));
}

static bool is_package_list(Str name) {
    return ends_with_any(name, LIST_OF(".txt", ".in", ".lock", ".pip", ".def", "makefile"));
}

/* A variable, a template's field, a version, or what people write in place of a secret. */
static bool is_placeholder(Str value) {
    AUTO(arena_free) Arena scratch = {0};
    const char *lower = str_lower(&scratch, value);
    Str text = str_from(lower);
    return value.len == 0 || is_one_of(value.ptr[0], "$%<>{[(*`^~=") || str_has(value, "${") ||
           str_has(text, "xxx") || str_has(text, "...") || str_starts(text, "your") ||
           list_has(&LIST_OF("null", "none", "true", "false", "changeme"), lower);
}

static bool names_password(Str key) {
    return ends_with_any(key, LIST_OF("password", "passwd", "passphrase", "secret", "secret_key",
                                      "secretkey", "access_key", "api_key", "apikey", "_auth"));
}

static Str plain_key(Arena *arena, Str key) {
    return str_from(str_replace(arena, str_from(str_lower(arena, key)), "-", "_"));
}

static bool query_has_token(Arena *arena, Str query) {
    for (Str field, key, value; str_next(&query, '&', &field);) {
        if (!str_cut(field, "=", &key, &value) || is_placeholder(value))
            continue;
        key = plain_key(arena, key);
        if (names_password(key) || str_is(key, "sig") ||
            ends_with_any(key, LIST_OF("token", "signature")))
            return true;
    }
    return false;
}

/* conda's /t/TOKEN/CHANNEL, and not a forum's /t/TOPIC/NUMBER. */
static bool path_has_token(Str path) {
    Str before, token;
    if (!str_cut(path, "/t/", &before, &path) || str_ends(before, "/source") ||
        !str_next(&path, '/', &token))
        return false;
    return token.len > 1 && !is_placeholder(token) &&
           !str_all(str_take_until(&path, "/#"), is_digit);
}

static bool address_has_login(Str scheme_end, Str rest) {
    AUTO(arena_free) Arena scratch = {0};
    Str authority = str_take_until(&rest, "/?"), login, host, user, password;
    bool is_web = str_ends(scheme_end, "http") || str_ends(scheme_end, "https");
    if (str_cut_last(authority, '@', &login, &host) &&
        /* On the web, a token often stands in the user's place. */
        (str_cut(login, ":", &user, &password) ? !is_placeholder(password.len ? password : user)
                                               : is_web && !is_placeholder(user)))
        return true;
    Str path = str_take_until(&rest, "?");
    return is_web && (path_has_token(path) || query_has_token(&scratch, str_skip(rest, 1)));
}

static bool has_login_address(Str text) {
    for (Str before; str_cut(text, "://", &before, &text);)
        if (address_has_login(before, str_take_until(&text, " \t\r\n\"'")))
            return true;
    return false;
}

static bool is_visible_ascii(char c) { return c > ' ' && c < 0x7f; }

/* `rest` follows the key. A vocabulary has "password": 1234, and a translation has words. */
static Str value_after(Str rest, bool needs_quotes) {
    bool has_quoted_key = str_eat(&rest, "\"") || str_eat(&rest, "'");
    Str line = str_trim(str_take_until(&rest, "\n"));
    if (!str_eat(&line, ":") && !str_eat(&line, "="))
        return STR("");
    line = str_trim(line);
    if (str_eat(&line, "\"") || str_eat(&line, "'"))
        return str_take_until(&line, "\"'");
    if (needs_quotes || has_quoted_key)
        return STR("");
    Str value = str_take_until(&line, " \t");
    line = str_trim(line);
    return line.len == 0 || str_starts(line, "#") ? value : STR("");
}

static bool has_digit(Str text) {
    str_take_until(&text, "0123456789");
    return text.len > 0;
}

static bool has_password_setting(Str text, bool is_json) {
    for (; text.len > 0; text = str_skip(text, 1)) {
        Str key = str_take_while(&text, is_name_char);
        if (key.len == 0 || text.len == 0 || !is_one_of(text.ptr[0], "\"' \t:="))
            continue;
        AUTO(arena_free) Arena scratch = {0};
        Str plain = plain_key(&scratch, key);
        bool is_token = str_ends(plain, "token");
        if (!is_token && !names_password(plain))
            continue;
        Str value = value_after(str_head(text, KIB), is_json);
        if (!is_placeholder(value) && str_all(value, is_visible_ascii) &&
            str_compare_any_case(value, key) != 0 &&
            (is_token ? value.len >= TOKEN_CHARS_MIN && (has_digit(value) || !is_json)
                      : value.len >= PASSWORD_CHARS_MIN))
            return true;
    }
    return false;
}

bool settings_hold_login(const char *name, Str text, bool is_example) {
    Str file = str_from(name);
    if (text.len > SETTINGS_BYTES_MAX || !(is_settings(file) || is_package_list(file)))
        return false;
    return has_login_address(text) || (is_settings(file) && !is_example &&
                                       has_password_setting(text, str_ends(file, ".json")));
}

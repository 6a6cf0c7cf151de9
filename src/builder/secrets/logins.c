#include "builder/secrets/logins.h"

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
           ends_with_any(name,
                         LIST_OF(".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".cnf",
                                 ".config", ".json", ".env", ".properties", ".sh", ".bat", ".cmd",
                                 ".ps1", ".bash", ".zsh", ".slurm", ".sbatch", ".pbs", ".lsf")) ||
           str_starts(name, "dockerfile") ||
           (!str_has(name, ".") &&
            ends_with_any(name, LIST_OF("config", "credentials", "rc", "pipfile")));
}

static bool is_package_list(Str name) {
    return ends_with_any(name,
                         LIST_OF(".txt", ".in", ".lock", ".pip", ".def", "makefile", "setup.py"));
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
    return ends_with_any(key,
                         LIST_OF("password", "passwd", "passphrase", "_pass", "_pwd", "secret_key",
                                 "secretkey", "access_key", "api_key", "apikey"));
}

/* These also name much that is no secret, so their values must look like one. */
static bool names_token(Str key) {
    return ends_with_any(key, LIST_OF("token", "secret", "_auth", "_key")) &&
           !ends_with_any(key,
                          LIST_OF("pad_token", "eos_token", "bos_token", "unk_token", "sep_token",
                                  "cls_token", "mask_token", "public_key", "cache_key"));
}

static bool is_word_char(char c) { return (c >= 'a' && c <= 'z') || is_one_of(c, "._-"); }

static bool is_word_or_path_char(char c) { return is_word_char(c) || is_digit(c) || c == '/'; }

static bool looks_like_token(Str value) {
    return value.len >= TOKEN_CHARS_MIN && !str_all(value, is_word_char) &&
           !(str_has(value, "/") && str_all(value, is_word_or_path_char));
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
            ends_with_any(key, LIST_OF("token", "secret", "signature")))
            return true;
    }
    return false;
}

/* conda's /t/TOKEN/CHANNEL, and not a forum's /t/TOPIC/NUMBER or an archive's pool/t/tmux/. */
static bool path_has_token(Str path) {
    Str before, token;
    if (!str_cut(path, "/t/", &before, &path) || !str_next(&path, '/', &token) ||
        (before.len > 0 && !looks_like_token(token)))
        return false;
    return token.len > 1 && !is_placeholder(token) &&
           !str_all(str_take_until(&path, "/#"), is_digit);
}

static bool address_has_login(Str scheme_end, Str rest) {
    AUTO(arena_free) Arena scratch = {0};
    Str login, host, user, password, whole = rest, authority = str_take_until(&rest, "/?");
    /* What follows a colon there is a port, or else a password with a bare slash in it. */
    if (!str_has(authority, "@") && str_cut_last(authority, ':', &user, &password) &&
        !str_all(password, is_digit) && !str_ends(authority, "]"))
        authority = whole;
    bool is_web = str_ends(scheme_end, "http") || str_ends(scheme_end, "https");
    if (str_cut_last(authority, '@', &login, &host) &&
        /* On the web, a token often stands in the user's place. */
        (str_cut(login, ":", &user, &password)
             ? !is_placeholder(password.len ? password : user)
             : is_web && !is_placeholder(user) &&
                   (user.len >= TOKEN_CHARS_MIN || !str_all(user, is_word_char))))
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
    bool is_assignment = str_starts(line, "=");
    if (!str_eat(&line, ":") && !str_eat(&line, "="))
        return STR("");
    line = str_trim(line);
    if (str_eat(&line, "\"") || str_eat(&line, "'"))
        return str_take_until(&line, "\"'");
    if (needs_quotes || has_quoted_key)
        return STR("");
    Str value = str_take_until(&line, " \t,;}");
    line = str_trim(line);
    return is_assignment || line.len == 0 || is_one_of(line.ptr[0], "#,;}") ? value : STR("");
}

static bool has_password_setting(Str text, bool is_json) {
    for (; text.len > 0; text = str_skip(text, 1)) {
        Str key = str_take_while(&text, is_name_char);
        if (key.len == 0 || text.len == 0 || !is_one_of(text.ptr[0], "\"' \t:="))
            continue;
        AUTO(arena_free) Arena scratch = {0};
        Str plain = plain_key(&scratch, key);
        bool is_token = !names_password(plain);
        if (is_token && !names_token(plain))
            continue;
        Str value = value_after(str_head(text, KIB), is_json);
        if (!is_placeholder(value) && str_all(value, is_visible_ascii) &&
            str_compare_any_case(value, key) != 0 &&
            (is_token ? looks_like_token(value) : value.len >= PASSWORD_CHARS_MIN))
            return true;
    }
    return false;
}

static bool is_known_token(Str value) {
    static const char *const starts[] = {"hf_", "ghp_",  "gho_", "github_pat_", "glpat-",
                                         "sk-", "pypi-", "AKIA", "xoxb-"};
    for (size_t i = 0; i < COUNT(starts); i++)
        if (str_starts(value, starts[i]) && looks_like_token(value))
            return true;
    return false;
}

bool variable_is_credential(const char *name, const char *value) {
    AUTO(arena_free) Arena scratch = {0};
    Str key = plain_key(&scratch, str_from(name)), text = str_from(value);
    TextList words = LIST_OF("token", "secret", "password", "passwd", "pass", "pwd", "key",
                             "apikey", "auth", "pat", "credential", "credentials");
    if (has_login_address(text) || is_known_token(text))
        return true;
    /* The path of a file that holds one is none, nor is a switch. */
    bool is_place = ends_with_any(key, LIST_OF("_file", "_path", "_dir", "_url")) ||
                    (str_starts(text, "/") && str_has(key, "credentials"));
    if (is_place || text.len <= 1 || list_has(&LIST_OF("true", "false"), str_lower(&scratch, text)))
        return false;
    for (Str rest = key, word; str_next_word(&rest, "_", &word);)
        if (list_has(&words, str_copy(&scratch, word)))
            return true;
    return names_password(key) || str_ends(key, "token") || str_ends(key, "secret");
}

bool settings_hold_login(const char *name, Str text, bool is_example) {
    Str file = str_from(name);
    Str headers, description;
    if (str_is(file, "metadata") || str_is(file, "pkg-info")) {
        str_cut(text, str_has(str_head(text, 100), "\r") ? "\r\n\r\n" : "\n\n", &headers,
                &description);
        return has_login_address(headers);
    }
    if (text.len > SETTINGS_BYTES_MAX || !(is_settings(file) || is_package_list(file)))
        return false;
    return has_login_address(text) || (is_settings(file) && !is_example &&
                                       has_password_setting(text, str_ends(file, ".json")));
}

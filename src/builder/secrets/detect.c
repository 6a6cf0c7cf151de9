#include "builder/secrets/detect.h"

#include "builder/secrets/logins.h"
#include "core/base/path.h"
#include "core/base/text.h"

/* The base64 of "Ed", the algorithm for the password, and "B2". */
#define PLAIN_SIGNING_KEY "RWQAAEIy"
#define SEALED_SIGNING_KEY "RWRTY0Iy"
#define SIGNING_KEY_REST_CHARS 203
/* Ed25519's is the shortest body, with 64. */
#define PEM_BODY_CHARS_MIN 48
/* Room for the header lines of an encrypted key. */
#define PEM_BODY_DISTANCE_MAX 512

static bool is_base64(char c) { return is_alnum(c) || c == '+' || c == '/'; }

static bool is_label_char(char c) { return (c >= 'A' && c <= 'Z') || is_digit(c) || c == ' '; }

static bool has_long_word(Str text, const char *start, size_t more_chars) {
    for (Str before; str_cut(text, start, &before, &text);)
        if (str_take_while(&text, is_base64).len >= more_chars)
            return true;
    return false;
}

/* A program or a manual that only names the header has no body after it. */
static bool has_pem_body(Str rest) {
    Str near = str_head(rest, PEM_BODY_DISTANCE_MAX), after;
    str_cut(near, "END ", &near, &after);
    str_cut(near, "BEGIN ", &near, &after);
    for (; near.len > 0; near = str_skip(near, 1))
        if (str_take_while(&near, is_base64).len >= PEM_BODY_CHARS_MIN)
            return true;
    return false;
}

/* RFC 7468, and the like forms of OpenSSH, ssh.com and OpenPGP. It may be inside JSON or code. */
static bool has_pem_key(Str text) {
    Str rest = text;
    for (Str before; str_cut(rest, "BEGIN ", &before, &rest);) {
        bool starts_file = str_is(str_trim(before), "-----") && before.ptr == text.ptr;
        if (str_has(str_take_while(&rest, is_label_char), "PRIVATE KEY") &&
            str_starts(rest, "----") && (starts_file || has_pem_body(rest)))
            return true;
    }
    return false;
}

/* A DER sequence of the file's size that starts with a small version number. PKCS #1, #8 and #12
 * and SEC 1 do; a certificate or a public key starts with another sequence. */
static bool is_der_key(Str bytes) {
    const unsigned char *b = (const unsigned char *)bytes.ptr;
    if (bytes.len < 32 || b[0] != 0x30 || b[1] == 0x80 || b[1] > 0x82)
        return false;
    size_t header = b[1] < 0x80 ? 2 : 2 + (size_t)(b[1] - 0x80);
    size_t size = header == 2 ? b[1] : header == 3 ? b[2] : (size_t)b[2] << 8 | b[3];
    return header + size == bytes.len && b[header] == 0x02 && b[header + 1] == 1 &&
           b[header + 2] <= 3;
}

bool is_credential_folder(const char *name) {
    AUTO(arena_free) Arena scratch = {0};
    return list_has(&LIST_OF(".ssh", ".gnupg", ".aws", ".azure", ".kube", ".password-store"),
                    str_lower(&scratch, str_from(name)));
}

/* RFC 9580, sections 4.2 and 5.5.3: a secret-key packet, in the old form or the new. */
static bool is_openpgp_key(Str name, Str bytes) {
    return (str_ends(name, ".gpg") || str_ends(name, ".pgp") || str_ends(name, ".key")) &&
           (str_starts(bytes, "\x94") || str_starts(bytes, "\x95") || str_starts(bytes, "\xc5"));
}

static bool is_example(Str name) {
    for (Str word; str_next_word(&name, "._-", &word);)
        if (str_is(word, "example") || str_is(word, "template") ||
            (name.len == 0 &&
             (str_is(word, "sample") || str_is(word, "dist") || str_is(word, "tpl"))))
            return true;
    return false;
}

/* In lower case, after a slash, and without what marks a backup. */
static const char *plain_path(Arena *arena, const char *path) {
    Str text = str_from(str_lower(arena, str_from(path)));
    while (str_eat_end(&text, "~") || str_eat_end(&text, ".bak") || str_eat_end(&text, ".orig") ||
           str_eat_end(&text, ".old") || str_eat_end(&text, ".save"))
        continue;
    return str_format(arena, "/%.*s", STR_ARG(text));
}

/* `path` is in lower case, and starts with a slash. */
static bool has_credential_name(Arena *arena, const char *path) {
    static const char *const endings[] = {"/.netrc",
                                          "/_netrc",
                                          "/.pypirc",
                                          "/.git-credentials",
                                          "/git/credentials",
                                          "/.env",
                                          "/.pgpass",
                                          "/pgpass.conf",
                                          "/.htpasswd",
                                          "/.s3cfg",
                                          "/.boto",
                                          "/.ossutilconfig",
                                          "/.vault-token",
                                          "/.dockercfg",
                                          "/.docker/config.json",
                                          "/kaggle.json",
                                          "/rclone.conf",
                                          "/gh/hosts.yml",
                                          "/huggingface/token",
                                          "/.huggingface/token",
                                          "/huggingface/stored_tokens",
                                          "/gcloud/credentials.db",
                                          "/gcloud/access_tokens.db",
                                          "/.streamlit/secrets.toml",
                                          "/application_default_credentials.json",
                                          "/.bash_history",
                                          "/.zsh_history"};
    Str name = str_from(path_name(path)), folders = str_from(path_parent(arena, path));
    for (size_t i = 0; i < COUNT(endings); i++)
        if (str_ends(str_from(path), endings[i]))
            return true;
    for (Str folder; str_next_word(&folders, "/", &folder);)
        if (is_credential_folder(str_copy(arena, folder)))
            return true;
    return (str_starts(name, ".env.") && !is_example(name)) ||
           str_has(str_from(path), "/.modelscope/credentials/") ||
           (str_has(str_from(path), "/binstar/") && str_ends(name, ".token"));
}

SecretKind secret_kind(const char *path, Str start) {
    AUTO(arena_free) Arena scratch = {0};
    const char *lower = plain_path(&scratch, path);
    bool is_utf16 =
        str_starts(start, "\xff\xfe") || str_starts(start, "\xfe\xff") || utf16_mark_of(start)[0];
    Str text = is_utf16 ? text_decode(&scratch, start) : start;
    str_eat(&text, "\xef\xbb\xbf");
    if (has_long_word(text, PLAIN_SIGNING_KEY, SIGNING_KEY_REST_CHARS) ||
        has_long_word(text, SEALED_SIGNING_KEY, SIGNING_KEY_REST_CHARS))
        return SECRET_SIGNING_KEY;
    /* A compiled TLS library has keys for its self-tests. */
    bool is_program = str_starts(start, "\x7f"
                                        "ELF") ||
                      str_starts(start, "MZ");
    if ((!is_program && has_pem_key(text)) || is_der_key(start) ||
        is_openpgp_key(str_from(lower), start) || str_starts(text, "PuTTY-User-Key-File-") ||
        has_long_word(text, "AGE-SECRET-KEY-1", 58))
        return SECRET_PRIVATE_KEY;
    if (has_credential_name(&scratch, lower))
        return SECRET_CREDENTIALS;
    const char *name = path_name(lower);
    return settings_hold_login(name, text, is_example(str_from(name))) ? SECRET_LOGIN : SECRET_NONE;
}

const char *secret_reason(SecretKind kind) {
    static const char *const reasons[] = {
        [SECRET_NONE] = N_("it holds no secret"),
        [SECRET_SIGNING_KEY] = N_("it holds a secret signing key"),
        [SECRET_PRIVATE_KEY] = N_("it holds a private key"),
        [SECRET_CREDENTIALS] = N_("files of that name hold passwords or tokens"),
        [SECRET_LOGIN] = N_("it holds a password or a token"),
        [SECRET_IN_ARCHIVE] = N_("it is an archive with a private key or a credential file in it"),
    };
    return reasons[kind];
}

#include "core/os/network.h"

#include "core/base/glob.h"
#include "core/os/win32/win32.h"

#include <wchar.h>
#include <wincrypt.h>

#define INTERNET_SETTINGS L"Software\\Microsoft\\Windows\\CurrentVersion\\Internet Settings"

/* The user's store shows the machine's and the domain's too. */
Str os_certificates(Arena *arena) {
    AUTO(buf_free) Buf bundle = {0};
    HCERTSTORE store = CertOpenSystemStoreW(0, L"ROOT");
    for (PCCERT_CONTEXT next = NULL; store && (next = CertEnumCertificatesInStore(store, next));) {
        DWORD size = 2 * next->cbCertEncoded + 256;
        char *text = ARENA_NEW(arena, char, size);
        if (CryptBinaryToStringA(next->pbCertEncoded, next->cbCertEncoded,
                                 CRYPT_STRING_BASE64HEADER, text, &size))
            buf_add_text(&bundle, text);
    }
    if (store)
        CertCloseStore(store, 0);
    return str_from(str_copy(arena, buf_str(&bundle)));
}

static Str internet_setting(Arena *arena, const wchar_t *name) {
    wchar_t text[4096] = {0};
    DWORD size = sizeof text;
    RegGetValueW(HKEY_CURRENT_USER, INTERNET_SETTINGS, name, RRF_RT_REG_SZ, NULL, text, &size);
    return str_from(win_utf8(arena, text, wcslen(text)));
}

/* "<local>" stands for every name without a dot. */
static bool is_exempt(Arena *arena, const UrlParts *url) {
    Str host, port;
    if (!str_cut_last(url->host_port, ':', &host, &port) || !str_all(port, is_digit))
        host = url->host_port;
    host = str_from(str_lower(arena, host));
    for (Str rest = internet_setting(arena, L"ProxyOverride"), word;
         str_next_word(&rest, "; ", &word);)
        if (str_is(word, "<local>") ? !str_has(host, ".")
                                    : pattern_matches(str_from(str_lower(arena, word)), host))
            return true;
    return false;
}

/* The setting is "HOST:PORT", or a list such as "http=HOST:PORT;https=HOST:PORT". */
const char *os_proxy_for(Arena *arena, const UrlParts *url) {
    DWORD is_on = 0, size = sizeof is_on;
    const char *socks = NULL;
    RegGetValueW(HKEY_CURRENT_USER, INTERNET_SETTINGS, L"ProxyEnable", RRF_RT_REG_DWORD, NULL,
                 &is_on, &size);
    if (!is_on || is_exempt(arena, url))
        return NULL;
    for (Str rest = internet_setting(arena, L"ProxyServer"), word, scheme, address;
         str_next_word(&rest, "; ", &word);) {
        if (!str_cut(word, "=", &scheme, &address))
            return str_copy(arena, word);
        if (str_compare_any_case(scheme, url->scheme) == 0)
            return str_copy(arena, address);
        if (str_is_any_case(scheme, "socks"))
            socks = str_format(arena, "socks4://%.*s", STR_ARG(address));
    }
    return socks;
}

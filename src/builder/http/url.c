#include "builder/http/url.h"

#include <curl/curl.h>

/* Encodes only what no URL may hold, such as spaces and Chinese, as a browser does. */
static const char *encode_leniently(Arena *arena, const char *url) {
    Str rest = str_from(url);
    return url_encode(arena, str_take_until(&rest, "#"), "~:/?[]@!$&'()*+,;=%");
}

const char *url_resolve(Arena *arena, const char *base, const char *link) {
    CURLU *url = memory_check(curl_url());
    char *text = NULL;
    bool resolved =
        curl_url_set(url, CURLUPART_URL, encode_leniently(arena, base), 0) == CURLUE_OK &&
        curl_url_set(url, CURLUPART_URL, encode_leniently(arena, link), 0) == CURLUE_OK &&
        curl_url_get(url, CURLUPART_URL, &text, 0) == CURLUE_OK;
    const char *result = resolved ? str_copy(arena, str_from(text)) : NULL;
    curl_free(text);
    curl_url_cleanup(url);
    return result;
}

bool url_valid_proxy(const char *address) {
    Str rest = str_from(address), scheme, after, login, host;
    if (str_cut(rest, "://", &scheme, &after))
        rest = after;
    if (str_cut_last(rest, '@', &login, &host)) {
        str_take_until(&login, "@/?# ");
        if (login.len > 0)
            return false;
    }
    CURLU *url = memory_check(curl_url());
    bool valid = curl_url_set(url, CURLUPART_URL, address,
                              CURLU_NON_SUPPORT_SCHEME | CURLU_GUESS_SCHEME) == CURLUE_OK;
    curl_url_cleanup(url);
    return valid;
}

bool url_is_web(const UrlParts *url) {
    return str_is_any_case(url->scheme, "http") || str_is_any_case(url->scheme, "https");
}

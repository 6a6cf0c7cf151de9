#include "builder/http/netrc.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/url.h"
#include "core/os/file.h"
#include "core/os/process.h"

static Str next_word(Str *rest) {
    *rest = str_trim_start(*rest);
    if (!str_eat(rest, "\""))
        return str_take_until(rest, " \t\n");
    Str word = str_take_until(rest, "\"");
    str_eat(rest, "\"");
    return word;
}

const char *netrc_path(Arena *arena) {
    if (os_env("NETRC") || !os_home())
        return os_env("NETRC");
    const char *usual = path_join(arena, os_home(), ".netrc");
    return os_is_windows() && os_stat(usual).kind == OS_MISSING
               ? path_join(arena, os_home(), "_netrc")
               : usual;
}

static bool names_host(Str host) {
    AUTO(arena_free) Arena scratch = {0};
    const char *path = netrc_path(&scratch);
    Str text, skipped;
    Err missing;
    if (!path || !os_read_file(&scratch, path, MIB, &text, &missing))
        return false;
    for (Str rest = text_decode(&scratch, text); str_trim(rest).len > 0;) {
        Str word = next_word(&rest);
        if (str_starts(word, "#"))
            str_take_until(&rest, "\n");
        else if (str_is_any_case(word, "macdef"))
            str_cut(rest, "\n\n", &skipped, &rest);
        else if (!str_is_any_case(word, "default") &&
                 str_compare_any_case(next_word(&rest), host) == 0 &&
                 str_is_any_case(word, "machine"))
            return true;
    }
    return false;
}

bool netrc_has_login(const char *url) {
    UrlParts parts;
    Str host, port;
    if (!url_split(url, &parts))
        return false;
    if (str_ends(parts.host_port, "]") || !str_cut_last(parts.host_port, ':', &host, &port))
        host = parts.host_port;
    if (str_eat(&host, "["))
        str_eat_end(&host, "]");
    return names_host(host);
}

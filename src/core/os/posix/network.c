#include "core/os/network.h"

#include "core/os/file.h"

Str os_certificates(Arena *arena) {
    /* Those of Debian and Arch, of Red Hat's family, of SUSE, and of Alpine. */
    static const char *const bundles[] = {"/etc/ssl/certs/ca-certificates.crt",
                                          "/etc/pki/tls/certs/ca-bundle.crt",
                                          "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};
    for (size_t i = 0; i < COUNT(bundles); i++) {
        Str text;
        Err absent;
        if (os_read_file(arena, bundles[i], 16 * MIB, &text, &absent))
            return text;
    }
    return STR("");
}

const char *os_proxy_for(Arena *arena, const UrlParts *url) {
    (void)arena, (void)url;
    return NULL;
}

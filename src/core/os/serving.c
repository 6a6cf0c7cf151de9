/* What is the same for a server on every platform. */
#include "core/os/platform.h"

bool listen_fail_address(const char *address, Err *err) {
    err_set(err, ERR_INPUT, "'%s' is no IP address", address);
    return err_hint(err, "give one of this machine's, or 0.0.0.0 for all of them");
}

bool listen_fail(const char *address, uint16_t port, const char *reason, bool is_foreign,
                 Err *err) {
    err_set(err, ERR_NETWORK, "cannot listen on port %u of %s: %s", port, address, reason);
    return err_hint(err, is_foreign ? "give --bind an address of this machine"
                                    : "choose another with --port, from 1024 up");
}

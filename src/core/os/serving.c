/* What is the same for a server on every platform. */
#include "core/os/platform.h"

bool listen_fail_address(const char *address, Err *err) {
    err_set(err, ERR_INPUT, "'%s' is not an IP address", address);
    return err_hint(err, "give an address of this machine, or 0.0.0.0 for all of its addresses");
}

bool listen_fail(const char *address, uint16_t port, const char *reason, bool is_foreign,
                 Err *err) {
    err_set(err, ERR_NETWORK, "cannot listen on port %u of %s: %s", port, address, reason);
    return err_hint(err, is_foreign ? N_("give --bind an address of this machine")
                                    : N_("choose another port with --port, 1024 or higher"));
}

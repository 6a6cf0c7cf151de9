#include "builder/cmd/bundle_fetch.h"
#include "builder/cmd/commands.h"
#include "builder/config/network.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/url.h"
#include "core/cli/open_bundle.h"

static const Option options[] = {
    {"output", "FILE", "The bundle to write (default: its name in the first address)",
     .letter = 'o'},
    {0},
};

static bool run(Call *call, Err *err) {
    Arena *arena = call->arena;
    Trust trust;
    Fetched fetched;
    FetchOrder order = {NULL, call->operands, call_value(call, "output"), &trust, call->console};
    for (size_t i = 0; i < order.urls.len; i++) {
        Str url = str_from(order.urls.items[i]);
        if (!str_starts(url, "http://") && !str_starts(url, "https://") && !url_is_file(url.ptr)) {
            err_set(err, ERR_INPUT, "address %zu does not start with http://, https:// or file://",
                    i + 1);
            return call_hint_example(call, err);
        }
        if (!url_check_names_file(url.ptr, err))
            return false;
    }
    if (!order.path && !cargo_name_valid(order.path = url_file_name(arena, order.urls.items[0]))) {
        err_set(err, ERR_INPUT, "the address does not end in the name of a file");
        return err_hint(err, "name one with -o");
    }
    if (!call_trust(call, TRUST_OPTIONAL, &trust, err) ||
        !network_plain_http(arena, &order.urls, call->console, &order.http, err) ||
        !os_make_dirs(path_parent(arena, order.path), err) ||
        !bundle_fetch(arena, &order, &fetched, err))
        return false;
    call_report_signed(call, &fetched.manifest, &fetched.signer);
    json_put_text(call->result, "bundle", os_absolute_path(arena, order.path));
    json_put(call->result, "size", json_size(fetched.size));
    json_put(call->result, "received", json_size(fetched.received));
    console_result(call->console, "%s (%s) is intact, and signed by key %s%s\n  fingerprint %s",
                   order.path, size_label(fetched.size).text, key_id(&fetched.signer.key).text,
                   fetched.signer.trusted ? ", which is trusted"
                                          : ", which is NOT TRUSTED (check it with --pubkey)",
                   key_fingerprint(&fetched.signer.key).text);
    return true;
}

const Command cmd_fetch = {
    .name = "fetch",
    .usage = "URL...",
    .about = "Download a bundle from one or more addresses, resuming and checking as it goes",
    .example = "http://lab-server:8080/bundles/tf2.tar.zst --pubkey builder.pub",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {options, trust_options},
    .run = run,
};

#include "builder/cmd/bundle_fetch.h"
#include "builder/cmd/commands.h"
#include "builder/context.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/url.h"
#include "core/cli/open_bundle.h"

static const Option own_options[] = {
    {"output", "FILE", N_("The bundle to write (default: its name in the first address)"),
     .letter = 'o'},
    {0},
};

static bool run(CommandContext *cli, Err *err) {
    Arena *arena = cli->arena;
    Trust trust;
    Fetched fetched;
    FetchOptions options = {.http = NULL,
                            .urls = cli->operands,
                            .path = cli_value(cli, "output"),
                            .trust = &trust,
                            .console = cli->console};
    for (size_t i = 0; i < options.urls.len; i++) {
        Str url = str_from(options.urls.items[i]);
        if (!str_starts(url, "http://") && !str_starts(url, "https://") && !url_is_file(url.ptr)) {
            err_set(err, ERR_INPUT, "address %zu does not start with http://, https:// or file://",
                    i + 1);
            return cli_hint_example(cli, err);
        }
        if (!url_check_names_file(url.ptr, err))
            return false;
    }
    if (!options.path &&
        !extra_file_name_valid(options.path = url_file_name(arena, options.urls.items[0]))) {
        err_set(err, ERR_INPUT, "the address does not end in the name of a file");
        return err_hint(err, "name the file to write with -o");
    }
    if (!cli_trust(cli, TRUST_OPTIONAL, &trust, err) ||
        !network_plain_http(arena, &options.urls, cli->console, &options.http, err) ||
        !os_make_dirs(path_parent(arena, options.path), err) ||
        !bundle_fetch(arena, &options, &fetched, err))
        return false;
    cli_report_signed(cli, &fetched.manifest, &fetched.signer);
    json_put_text(cli->result, "bundle", os_absolute_path(arena, options.path));
    json_put(cli->result, "size", json_size(fetched.size));
    json_put(cli->result, "received", json_size(fetched.received));
    console_result(cli->console, "%s (%s) is intact, and signed by key %s%s\n  fingerprint %s",
                   options.path, size_label(fetched.size).text, key_id(&fetched.signer.key).text,
                   fetched.signer.trusted ? N_(", which is trusted")
                                          : N_(", which is NOT TRUSTED (check it with --pubkey)"),
                   key_fingerprint(&fetched.signer.key).text);
    return true;
}

const Command cmd_fetch = {
    .name = "fetch",
    .usage = "URL...",
    .about = N_("Download a bundle from one or more addresses, resuming and checking as it goes"),
    .example = "http://lab-server:8080/bundles/tf2.tar.zst --pubkey builder.pub",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {own_options, trust_options},
    .run = run,
};

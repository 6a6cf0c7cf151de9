#include "unpack/cmd/carried.h"

#include "core/base/dotted.h"
#include "core/base/path.h"
#include "core/catalog/cards.h"
#include "core/cli/shell_word.h"
#include "core/os/dir.h"
#include "core/os/process.h"

/* It works from any folder and account, since the administrator has neither ours nor our keys. */
static const char *extract_command(CommandContext *cli, const Bundle *bundle, const char *folder,
                                   const char *member) {
    Arena *arena = cli->arena;

    return str_format(arena, "%s extract %s %s --only %s --pubkey %s", cli_own_command(cli),
                      shell_word(arena, os_absolute_path(arena, bundle->path)), folder,
                      shell_word(arena, member), key_text(&bundle->signer.key).text);
}

static bool runs_the_cards(CommandContext *cli, const Cards *cards, const char *driver) {
    CardTable table;
    Err unreadable; /* the GPU's check has loaded it already */
    for (size_t i = 0; i < cards->len && cards_load(cli->arena, NULL, &table, &unreadable); i++) {
        Fitness fitness = card_driver_fitness(cli->arena, &table, cards->items[i],
                                              os_platform(cli->arena), driver);
        if (fitness.fit != FIT_GOOD) {
            console_warn(cli->console, "a driver in this bundle is of no use on this machine: %s",
                         fitness.reason);
            return false;
        }
    }
    return true;
}

/* An installer of its own is better than the one that came with a toolkit. */
static const Carried *best_driver(CommandContext *cli, const Manifest *manifest,
                                  const DriverState *present) {
    const Carried *best = NULL;
    for (size_t i = 0; i < manifest->carried.len; i++) {
        const Carried *next = &manifest->carried.items[i];
        if (!next->driver || dotted_compare(next->driver, present->version) <= 0 ||
            dotted_compare(next->driver, manifest->stack.gpu.driver_floor) < 0 ||
            !runs_the_cards(cli, &present->cards, next->driver))
            continue;
        if (!best || next->in_toolkit < best->in_toolkit ||
            (next->in_toolkit == best->in_toolkit &&
             dotted_compare(next->driver, best->driver) > 0))
            best = next;
    }
    return best;
}

bool cli_show_driver_steps(CommandContext *cli, const Bundle *bundle, const DriverState *present) {
    Arena *arena = cli->arena;
    const Carried *driver = best_driver(cli, &bundle->manifest, present);
    if (!driver)
        return false;
    const char *folder = str_format(arena, "nvidia-driver-%s", driver->driver);
    const char *installer = shell_word(arena, path_join(arena, folder, driver->member));
    bool windows = target_system(&bundle->manifest.target)->is_windows;
    TextList commands = {0};
    list_add(arena, &commands, extract_command(cli, bundle, folder, driver->member));
    if (windows)
        list_add_all(arena, &commands,
                     &LIST_OF(str_format(arena, "%s%s", installer,
                                         driver->in_toolkit ? " -s Display.Driver" : ""),
                              "shutdown /r"));
    else
        list_add_all(arena, &commands,
                     &LIST_OF("sudo systemctl isolate multi-user.target",
                              str_format(arena, "sudo sh %s%s", installer,
                                         driver->in_toolkit ? " --silent --driver" : ""),
                              "sudo reboot"));
    json_put(cli->result, "driver_commands", json_text_list(&commands));
    console_warn(cli->console,
                 "this bundle holds the driver %s, which gapcrate never installs. An administrator "
                 "can install it with these commands:\n  %s\n%s%s",
                 driver->driver, msg_join(arena, &commands, "\n  "),
                 windows ? N_("Type them in a Command Prompt that is run as administrator.")
                         : N_("The second command closes any desktop. The installer needs gcc, "
                              "make and this kernel's headers. First remove any driver that the "
                              "system's packages installed, and disable nouveau."),
                 present->cards.len
                     ? ""
                     : N_(" The card is not known, so first check that this driver supports it."));
    return true;
}

void cli_show_carried(CommandContext *cli, const Bundle *bundle) {
    const Manifest *manifest = &bundle->manifest;
    TextList members = {0};
    for (size_t i = 0; i < manifest->carried.len; i++)
        if (!manifest->carried.items[i].installed)
            list_add(cli->arena, &members, manifest->carried.items[i].member);
    json_put(cli->result, "carried", json_text_list(&members));
    if (members.len > 0)
        console_row(cli->console, ROW_MARGIN, N_("Carried:"), "%s\ntake one out with: %s",
                    msg_join(cli->arena, &members, ", "),
                    extract_command(cli, bundle, "carried", members.items[0]));
}

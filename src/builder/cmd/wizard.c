#include "builder/cmd/wizard.h"

#include "builder/cmd/commands.h"
#include "core/base/path.h"
#include "core/cli/shell_word.h"
#include "core/model/platform.h"
#include "core/os/dir.h"
#include "core/os/process.h"
#include "core/os/terminal.h"

static bool fail_stopped(Err *err) { return err_set(err, ERR_OTHER, "nothing was built"); }

/* Explorer adds quotes to a path. NULL if the input has ended. */
static const char *ask(CommandContext *cli, const char *question) {
    const char *line = console_ask(cli->console, cli->arena, "%s", question);
    return line ? str_replace(cli->arena, str_from(line), "\"", "") : NULL;
}

static bool run_aside(CommandContext *cli, const char *command, const TextList *arguments) {
    TextList words = {0};
    Err err = {0};
    list_add(cli->arena, &words, command);
    list_add_all(cli->arena, &words, arguments);
    if (program_run(&program_gapcrate, cli, words, &err))
        return true;
    console_error(cli->console, &err);
    return false;
}

static bool ask_platform(CommandContext *cli, TextList *arguments) {
    for (;;) {
        const char *line =
            ask(cli, N_("Which system does it run: linux, windows or linux-aarch64? [linux]:"));
        if (!line)
            return false;
        const Platform *platform = line[0] ? platform_parse(str_from(line)) : &platforms[0];
        if (platform) {
            list_add_all(cli->arena, arguments, &LIST_OF("--platform", platform->name));
            return true;
        }
    }
}

static bool ask_card(CommandContext *cli, const char *card, TextList *arguments) {
    const char *driver = card[0] ? ask(cli, N_("Type its driver's version, as in 535.104, or press "
                                               "Enter if you do not know:"))
                                 : "";
    if (card[0])
        list_add_all(cli->arena, arguments, &LIST_OF("--gpu", card));
    if (driver && driver[0])
        list_add_all(cli->arena, arguments, &LIST_OF("--driver", driver));
    return driver && ask_platform(cli, arguments);
}

/* Gives the file that `probe` has made of it, or NULL. nvidia-smi's output has empty lines. */
static const char *read_pasted(CommandContext *cli) {
    AUTO(buf_free) Buf text = {0};
    Arena *arena = cli->arena;
    const char *folder = path_join(arena, os_user_folder(arena, OS_FOLDER_CACHE), "gapcrate");
    const char *pasted = path_join(arena, folder, "pasted.txt"),
               *probe = path_join(arena, folder, "target.json");
    Err err = {0};
    console_step(cli->console, NULL);
    console_status(cli->console, "Paste the output of nvidia-smi. Then type end, and press Enter.");
    for (const char *line = NULL;
         (line = os_read_line(arena)) && !str_is_any_case(str_trim(str_from(line)), "end");)
        buf_format(&text, "%s\n", line);
    if (os_make_dirs(folder, &err) && os_write_file(pasted, buf_str(&text), OS_MODE_PLAIN, &err))
        return run_aside(cli, "probe", &LIST_OF("--smi", pasted, "-o", probe)) ? probe : NULL;
    console_error(cli->console, &err);
    return NULL;
}

/* False if the input has ended. */
static bool ask_machine(CommandContext *cli, TextList *arguments) {
    Arena *arena = cli->arena;
    for (;;) {
        const char *line =
            ask(cli, N_("Which machine is it for? Type its card's name, as in RTX 3090; or drop "
                        "the\nfile from `probe` here; or type paste, for the output of "
                        "nvidia-smi.\nTo name no card, just press Enter:"));
        if (!line)
            return false;
        if (str_is_any_case(str_from(line), "paste")) {
            const char *probe = read_pasted(cli);
            if (!probe)
                continue;
            list_add_all(arena, arguments, &LIST_OF("--target", probe));
            return ask_platform(cli, arguments); /* the text does not always show it */
        }
        if (!line[0] || os_stat(line).kind != OS_FILE)
            return ask_card(cli, line, arguments);
        list_add_all(arena, arguments, &LIST_OF("--target", os_plain_path(arena, line)));
        return true;
    }
}

/* Windows may have started us in a folder of its own. */
static const char *ask_folder(CommandContext *cli, const char *dropped) {
    Arena *arena = cli->arena;
    const char *usual = dropped ? path_parent(arena, os_absolute_path(arena, dropped))
                                : os_absolute_path(arena, "~");
    for (;;) {
        Err err = {0};
        const char *line = ask(cli, msg_format(arena, "Write the bundle into which folder? [%s]:",
                                               shell_word(arena, usual)));
        const char *folder = line && line[0] ? os_absolute_path(arena, line) : usual;
        if (!line || os_make_dirs(folder, &err))
            return line ? folder : NULL;
        console_error(cli->console, &err);
    }
}

bool wizard_build(CommandContext *cli, TextList *words, Err *err) {
    Arena *arena = cli->arena;
    const char *input = words->len > 0 ? words->items[0] : NULL, *folder = ask_folder(cli, input);
    for (; folder; input = NULL) {
        TextList arguments = {0};
        while (!input || !input[0]) {
            input =
                ask(cli,
                    N_("What should go into the bundle? Type names, as in torch + pandas, or drop\n"
                       "a requirements file or a project's folder here:"));
            if (!input)
                return fail_stopped(err);
        }
        list_add(arena, &arguments, input);
        if (!ask_machine(cli, &arguments))
            break;
        if (!run_aside(cli, "plan", &arguments))
            continue;
        if (!console_confirm(cli->console, "Download the packages and build the bundle?"))
            break;
        os_set_env("GAPCRATE_OUTPUT_DIR", folder);
        *words = (TextList){0};
        list_add(arena, words, "build");
        list_add_all(arena, words, &arguments);
        return true;
    }
    return fail_stopped(err);
}

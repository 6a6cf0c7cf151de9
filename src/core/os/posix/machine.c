/* Linux's own files are read, and nvidia-smi is looked for, below GAPCRATE_SYSTEM_ROOT if that is
 * set. */
#include "core/os/machine.h"

#include "core/base/path.h"
#include "core/os/dir.h"
#include "core/os/process.h"

#define FILE_BYTES_MAX (16 * MIB)
#define WSL_FOLDER "/usr/lib/wsl/lib"
#define PCI_VENDOR_NVIDIA "0x10de"
#define PCI_CLASS_DISPLAY "0x03"

static const char *kernel_path(Arena *arena, const char *path) {
    const char *root = os_env("GAPCRATE_SYSTEM_ROOT");
    return root ? path_join(arena, root, path + (path[0] == '/')) : path;
}

static Str read_text(Arena *arena, const char *folder, const char *name) {
    Str text;
    Err ignored;
    const char *path = kernel_path(arena, path_join(arena, folder, name));
    return os_read_file(arena, path, FILE_BYTES_MAX, &text, &ignored) ? text : STR("");
}

static TextList folders_in(Arena *arena, const char *folder) {
    TextList names = {0};
    Err ignored;
    if (!os_list_dir(arena, kernel_path(arena, folder), &names, &ignored))
        return (TextList){0};
    for (size_t i = 0; i < names.len; i++)
        names.items[i] = path_join(arena, folder, names.items[i]);
    return names;
}

TextList os_cpu_flags(Arena *arena) {
    TextList flags = {0};
    for (Str rest = read_text(arena, "/proc", "cpuinfo"), line; str_next(&rest, '\n', &line);) {
        Str key, words, word;
        if (!str_cut(line, ":", &key, &words) || !str_is(str_trim(key), "flags"))
            continue;
        while (str_next_word(&words, " ", &word))
            list_add(arena, &flags, str_copy(arena, word));
        break;
    }
    return flags;
}

bool os_is_wsl(Arena *arena) {
    return strstr(str_lower(arena, read_text(arena, "/proc/sys/kernel", "osrelease")), "microsoft");
}

Str os_driver_text(Arena *arena) {
    TextList texts = {0}, cards = folders_in(arena, "/proc/driver/nvidia/gpus");
    list_add(arena, &texts, read_text(arena, "/proc/driver/nvidia", "version").ptr);
    for (size_t i = 0; i < cards.len; i++)
        list_add(arena, &texts, read_text(arena, cards.items[i], "information").ptr);
    return str_from(list_join(arena, &texts, "\n"));
}

BusFinding os_scan_bus(Arena *arena) {
    TextList devices = folders_in(arena, "/sys/bus/pci/devices");
    for (size_t i = 0; i < devices.len; i++)
        if (str_starts(read_text(arena, devices.items[i], "vendor"), PCI_VENDOR_NVIDIA) &&
            str_starts(read_text(arena, devices.items[i], "class"), PCI_CLASS_DISPLAY))
            return BUS_CARD;
    return devices.len > 0 ? BUS_NO_CARD : BUS_UNREADABLE;
}

/* sudo and ssh leave WSL2's folder out of PATH. */
const char *os_find_smi(Arena *arena) {
    const char *listed = os_env("PATH");
    Str folders = str_from(str_format(arena, "%s:" WSL_FOLDER, listed ? listed : ""));
    for (Str folder; str_next_word(&folders, ":", &folder);) {
        const char *path =
            kernel_path(arena, path_join(arena, str_copy(arena, folder), "nvidia-smi"));
        if (os_stat(path).kind == OS_FILE && os_stat(path).executable)
            return path;
    }
    return NULL;
}

uint64_t os_path_limit(void) { return 0; }

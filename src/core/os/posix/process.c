#include "core/os/process.h"

#include "core/base/path.h"
#include "core/os/dir.h"
#include "core/os/posix/posix.h"

#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

static atomic_bool interrupted;

static void note_signal(int number) {
    (void)number;
    interrupted = true;
}

static void ignore_signal(int number) { (void)number; }

/* A signal that our parent ignores, as nohup does, stays ignored. Handlers, unlike SIG_IGN, are
 * not passed on by exec. */
static void handle(int number, void (*handler)(int), int flags) {
    struct sigaction previous, action = {.sa_handler = handler, .sa_flags = flags};
    if (sigaction(number, NULL, &previous) == 0 && previous.sa_handler != SIG_IGN)
        sigaction(number, &action, NULL);
}

void os_init(void) {
    /* A second signal ends the program at once. */
    handle(SIGINT, note_signal, (int)SA_RESETHAND);
    handle(SIGTERM, note_signal, (int)SA_RESETHAND);
    /* A dropped terminal sends two: one from the kernel, and one from the shell. */
    handle(SIGHUP, note_signal, 0);
    handle(SIGPIPE, ignore_signal, 0);
    handle(SIGXFSZ, ignore_signal, 0);
    /* A fixed threshold gives large buffers back to the system, so that budgets hold. */
    mallopt(M_MMAP_THRESHOLD, MIB);
    /* What one thread frees must be of use to the next. */
    mallopt(M_ARENA_MAX, 1);
}

bool os_interrupted(void) { return interrupted; }

const char *os_env(const char *name) {
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}

void os_set_env(const char *name, const char *value) {
    if (value)
        setenv(name, value, 1);
    else
        unsetenv(name);
}

const char *os_home(void) { return os_env("HOME"); }

const char *os_own_path(Arena *arena) { return os_read_link(arena, "/proc/self/exe"); }

const char *os_user_folder(Arena *arena, OsFolder kind) {
    static const struct {
        const char *variable, *path;
    } folders[] = {[OS_FOLDER_CONFIG] = {"XDG_CONFIG_HOME", ".config"},
                   [OS_FOLDER_CACHE] = {"XDG_CACHE_HOME", ".cache"},
                   [OS_FOLDER_DATA] = {"XDG_DATA_HOME", ".local/share"},
                   [OS_FOLDER_MACHINE_CONFIG] = {NULL, "/etc"},
                   [OS_FOLDER_MACHINE_DATA] = {NULL, "/usr/local/share"},
                   [OS_FOLDER_PUBLIC] = {NULL, "/var/tmp"}};
    if (!folders[kind].variable)
        return folders[kind].path;
    if (os_env(folders[kind].variable))
        return os_env(folders[kind].variable);
    return os_home() ? path_join(arena, os_home(), folders[kind].path) : NULL;
}

TextList os_env_names(Arena *arena) {
    TextList names = {0};
    for (char **entry = environ; *entry; entry++) {
        Str line = str_from(*entry);
        list_add(arena, &names, str_copy(arena, str_take_until(&line, "=")));
    }
    return names;
}

const char *os_platform(Arena *arena) {
    struct utsname system;
    if (uname(&system) != 0)
        return "unknown";
    return str_format(arena, "%s-%s", str_lower(arena, str_from(system.sysname)),
                      text_equal(system.machine, "x86_64") ? "64" : system.machine);
}

uint64_t os_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

TextList os_arguments(Arena *arena, int count, char **words) {
    TextList arguments = {0};
    for (int i = 1; i < count; i++)
        list_add(arena, &arguments, words[i]);
    return arguments;
}

TextList os_folder_list(Arena *arena, const char *variable) {
    TextList folders = {0};
    for (Str rest = str_from(os_env(variable)), folder; str_next_word(&rest, ":", &folder);)
        list_add(arena, &folders, str_copy(arena, folder));
    return folders;
}

const char *os_path_within(const char *path, const char *folder) {
    Str rest = str_from(path);
    return str_eat(&rest, folder) && (rest.len == 0 || str_eat(&rest, "/")) ? rest.ptr : NULL;
}

/* Here a program keeps its files, whatever happens to their names. */
TextList os_programs_holding(Arena *arena, const char *folder) {
    (void)arena;
    (void)folder;
    return (TextList){0};
}

unsigned platform_process_id(void) { return (unsigned)getpid(); }

size_t platform_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 0;
}

bool os_exec(const char *const *argv, Err *err) {
    fflush(NULL);
    execvp(argv[0], (char *const *)argv);
    return platform_fail(err, N_("cannot run"), argv[0]);
}

bool os_is_root(void) { return geteuid() == 0; }

bool os_is_windows(void) { return false; }

Str os_resource(const char *name) {
    (void)name;
    return STR("");
}

void *os_huge_new(size_t bytes) {
    void *memory = memory_check(aligned_alloc(2 * MIB, bytes));
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

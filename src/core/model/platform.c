#include "core/model/platform.h"

static const OperatingSystem linux_system = {
    .has_glibc = true,
    .has_links = true,
    .executable_format = EXECUTABLE_ELF,
    .program_ending = "",
    .os_name = "posix",
    .sys_platform = "linux",
    .platform_system = "Linux",
    .conda_paths = {.python = "bin/python",
                    .interpreter = "bin/pythonX.Y",
                    .scripts = "bin",
                    .site_packages = "lib/pythonX.Y/site-packages",
                    .headers = "include/pythonX.YABI"},
    .venv_paths = {.python = "bin/python",
                   .interpreter = "bin/pythonX.Y",
                   .scripts = "bin",
                   .site_packages = "lib/pythonX.Y/site-packages",
                   .headers = "include/site/pythonX.Y"},
    .library_folder = "lib",
    .library_variable = "LD_LIBRARY_PATH",
    .path_separator = ":",
    .driver_library = "libcuda.so*",
};

static const OperatingSystem windows_system = {
    .is_windows = true,
    .ignores_case = true,
    .executable_format = EXECUTABLE_PE,
    .program_ending = ".exe",
    .os_name = "nt",
    .sys_platform = "win32",
    .platform_system = "Windows",
    .conda_paths = {.python = "python.exe",
                    .interpreter = "python.exe",
                    .scripts = "Scripts",
                    .site_packages = "Lib/site-packages",
                    .headers = "include"},
    .venv_paths = {.python = "Scripts/python.exe",
                   .interpreter = "Scripts/python.exe",
                   .scripts = "Scripts",
                   .site_packages = "Lib/site-packages",
                   .headers = "include/site/pythonX.Y"},
    .library_folder = "Library/bin",
    .library_variable = "PATH",
    .path_separator = ";",
    .driver_library = "nvcuda.dll",
};

const Platform platforms[PLATFORM_COUNT] = {
    {.name = PLATFORM_LINUX,
     .catalog_name = PLATFORM_LINUX,
     .spellings = {"linux", "linux64", "linux-x86_64", "linux_x86_64"},
     .file_suffix = "",
     .system = &linux_system,
     .cpu = "x86_64",
     .python_machine = "x86_64",
     .wheel_tag = "linux_x86_64",
     .machine = 62,
     .loader = "ld-linux-x86-64.so.2",
     .nvidia_name = "linux-x86_64",
     .nvidia_target = "targets/x86_64-linux"},
    {.name = PLATFORM_WINDOWS,
     .catalog_name = PLATFORM_WINDOWS,
     .spellings = {"windows", "win64", "win_amd64"},
     .file_suffix = "-" PLATFORM_WINDOWS,
     .system = &windows_system,
     .cpu = "x86_64",
     .python_machine = "AMD64",
     .wheel_tag = "win_amd64",
     .machine = 0x8664,
     .nvidia_name = "windows-x86_64"},
    {.name = PLATFORM_ARM,
     .catalog_name = PLATFORM_LINUX,
     .spellings = {"aarch64", "arm64", "linux-arm64", "linux_aarch64", "linux-sbsa"},
     .file_suffix = "-" PLATFORM_ARM,
     .system = &linux_system,
     .cpu = "aarch64",
     .python_machine = "aarch64",
     .wheel_tag = "linux_aarch64",
     .machine = 183,
     .loader = "ld-linux-aarch64.so.1",
     .nvidia_name = "linux-sbsa",
     .nvidia_target = "targets/sbsa-linux"},
};

const Platform *platform_find(const char *name) {
    for (size_t i = 0; i < PLATFORM_COUNT; i++)
        if (text_equal(platforms[i].name, name))
            return &platforms[i];
    return NULL;
}

const Platform *platform_named(const char *name) {
    const Platform *platform = platform_find(name);
    return platform ? platform : &platforms[0];
}

const Platform *platform_parse(Str typed) {
    for (const Platform *platform = platforms; platform < platforms + PLATFORM_COUNT; platform++) {
        bool is_meant = str_is_any_case(typed, platform->name);
        for (size_t i = 0; i < COUNT(platform->spellings) && platform->spellings[i]; i++)
            is_meant |= str_is_any_case(typed, platform->spellings[i]);
        if (is_meant)
            return platform;
    }
    return NULL;
}

const Platform *platform_of_machine(ExecutableFormat format, uint64_t machine) {
    for (size_t i = 0; i < PLATFORM_COUNT; i++)
        if (platforms[i].system->executable_format == format && platforms[i].machine == machine)
            return &platforms[i];
    return NULL;
}

size_t platform_index(const Platform *platform) { return (size_t)(platform - platforms); }

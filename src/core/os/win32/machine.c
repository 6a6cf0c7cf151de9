#include "core/os/machine.h"

#include "core/base/path.h"
#include "core/os/child.h"
#include "core/os/process.h"
#include "core/os/win32/win32.h"

#include <cpuid.h>
#include <setupapi.h>
#include <wchar.h>

#define PATH_LIMIT 259
/* The registers that the system must save, for their instructions to be of use. */
#define STATE_AVX 0x06U
#define STATE_AVX512 0xe6U

OsLibc os_libc(Arena *arena) {
    (void)arena;
    return (OsLibc){0};
}

static unsigned saved_state(unsigned basic_ecx) {
    unsigned low = 0, high = 0;
    if (basic_ecx & bit_OSXSAVE)
        __asm__("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}

TextList os_cpu_flags(Arena *arena) {
    unsigned ecx = 0, edx = 0, ebx7 = 0, other[3];
    __get_cpuid(1, &other[0], &other[1], &ecx, &edx);
    __get_cpuid_count(7, 0, &other[0], &ebx7, &other[1], &other[2]);
    const struct {
        const char *name;
        unsigned present, state;
    } features[] = {{"sse2", edx & bit_SSE2},
                    {"ssse3", ecx & bit_SSSE3},
                    {"sse4_1", ecx & bit_SSE4_1},
                    {"sse4_2", ecx & bit_SSE4_2},
                    {"popcnt", ecx & bit_POPCNT},
                    {"bmi2", ebx7 & bit_BMI2},
                    {"avx", ecx & bit_AVX, STATE_AVX},
                    {"avx2", ebx7 & bit_AVX2, STATE_AVX},
                    {"fma", ecx & bit_FMA, STATE_AVX},
                    {"f16c", ecx & bit_F16C, STATE_AVX},
                    {"avx512f", ebx7 & bit_AVX512F, STATE_AVX512}};
    TextList flags = {0};
    unsigned state = saved_state(ecx);
    for (size_t i = 0; i < COUNT(features); i++)
        if (features[i].present && (state & features[i].state) == features[i].state)
            list_add(arena, &flags, features[i].name);
    return flags;
}

bool os_is_wsl(Arena *arena) {
    (void)arena;
    return false;
}

uint64_t os_path_limit(void) {
    DWORD lifted = 0, size = sizeof lifted;
    RegGetValueW(HKEY_LOCAL_MACHINE, L"SYSTEM\\CurrentControlSet\\Control\\FileSystem",
                 L"LongPathsEnabled", RRF_RT_REG_DWORD, NULL, &lifted, &size);
    return lifted ? 0 : PATH_LIMIT;
}

/* Newer drivers put it in System32, and older ones in a folder that is not on PATH. */
const char *os_find_smi(Arena *arena) {
    static const char *const places[][2] = {{"SystemRoot", "System32"},
                                            {"ProgramFiles", "NVIDIA Corporation/NVSMI"}};
    const char *program = os_find_program(arena, "nvidia-smi");
    for (size_t i = 0; !program && i < COUNT(places); i++) {
        const char *root = os_env(places[i][0]);
        const char *path = root ? str_format(arena, "%s/%s/nvidia-smi.exe",
                                             os_plain_path(arena, root), places[i][1])
                                : NULL;
        program = path && os_stat(path).kind == OS_FILE ? path : NULL;
    }
    return program;
}

Str os_driver_text(Arena *arena) {
    (void)arena;
    return STR("");
}

/* A device's hardware ids, which are joined by zeros, include PCI\VEN_10DE&DEV_2204&CC_0300. */
static bool is_nvidia_card(const wchar_t *ids) {
    for (; *ids; ids += wcslen(ids) + 1)
        if (wcsstr(ids, L"VEN_10DE") && wcsstr(ids, L"&CC_03"))
            return true;
    return false;
}

BusFinding os_scan_bus(Arena *arena) {
    HDEVINFO devices = SetupDiGetClassDevsW(NULL, L"PCI", NULL, DIGCF_ALLCLASSES | DIGCF_PRESENT);
    SP_DEVINFO_DATA device = {.cbSize = sizeof device};
    BusFinding finding = BUS_UNREADABLE;
    (void)arena;
    if (devices == INVALID_HANDLE_VALUE)
        return finding;
    for (DWORD i = 0; finding != BUS_CARD && SetupDiEnumDeviceInfo(devices, i, &device); i++) {
        wchar_t ids[1024] = {0};
        SetupDiGetDeviceRegistryPropertyW(devices, &device, SPDRP_HARDWAREID, NULL, (BYTE *)ids,
                                          sizeof ids - 2 * sizeof ids[0], NULL);
        finding = is_nvidia_card(ids) ? BUS_CARD : BUS_NO_CARD;
    }
    SetupDiDestroyDeviceInfoList(devices);
    return finding;
}

const char *os_find_library(Arena *arena, const char *name) {
    (void)arena, (void)name;
    return NULL;
}

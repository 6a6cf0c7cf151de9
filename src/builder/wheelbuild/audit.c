#include "builder/archive/zip.h"
#include "builder/binary/binary.h"
#include "builder/sources/pypi/tags.h"
#include "builder/wheelbuild/context.h"
#include "core/base/dotted.h"
#include "core/base/path.h"
#include "core/os/file.h"

/* What PEP 600 lets a wheel expect of any Linux with glibc. */
static const char *const system_libraries[] = {
    "libc.so.6",      "libdl.so.2", "libgcc_s.so.1",  "libm.so.6",    "libpthread.so.0",
    "libresolv.so.2", "librt.so.1", "libstdc++.so.6", "libutil.so.1", "libz.so.1"};

static bool is_available(const ZipEntries *entries, const char *library) {
    for (size_t i = 0; i < COUNT(system_libraries); i++)
        if (text_equal(system_libraries[i], library))
            return true;
    for (size_t i = 0; i < entries->len; i++)
        if (text_equal(path_name(entries->items[i].name), library))
            return true;
    return false;
}

static bool check_member(Arena *arena, Source wheel, const ZipEntries *entries,
                         const ZipEntry *entry, const char **glibc, Err *err) {
    Stream stream = {0};
    Source member;
    Binary needs;
    if (!zip_locate(wheel, entry, &stream, err) ||
        !source_slice(wheel, stream.offset, stream.size, &member, err) ||
        !binary_read(arena, member, &needs, err))
        return false;
    if (needs.kind != BINARY_ELF)
        return true;
    for (size_t i = 0; i < needs.libraries.len; i++)
        if (!text_equal(needs.libraries.items[i], needs.platform->loader) &&
            !is_available(entries, needs.libraries.items[i]))
            return err_set(err, ERR_UNFIT,
                           "its %s needs this machine's %s, which the target may lack",
                           path_name(entry->name), needs.libraries.items[i]);
    *glibc = dotted_later(*glibc, needs.glibc);
    for (size_t i = 0; i < needs.versions.len; i++)
        *glibc =
            dotted_later(*glibc, glibc_of_cxx_version(strrchr(needs.versions.items[i], ' ') + 1));
    return true;
}

bool wheel_audit(Arena *arena, const char *wheel, const Python *target, const char **glibc,
                 Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const char *file = path_name(wheel), *needed = NULL;
    WheelName name;
    Source content;
    ZipEntries entries;
    if (!path_is_plain_name(file) || !wheel_name_parse(str_from(file), &name) ||
        wheel_rank(&name, target) == WHEEL_UNFIT)
        return err_set(err, ERR_UNFIT, "it gives %s, which is not for %s", file,
                       python_label(&scratch, target));
    if (!os_open_source(&scratch, wheel, &content, err) ||
        !zip_list(&scratch, content, &entries, err))
        return false;
    for (size_t i = 0; i < entries.len && target->platform->system->has_glibc; i++)
        if (!check_member(&scratch, content, &entries, &entries.items[i], &needed, err))
            return false;
    if (needed && dotted_compare(needed, target->glibc) > 0)
        return err_set(err, ERR_UNFIT,
                       "compiled here it needs glibc %s, and the target has %s (use --glibc %s if "
                       "it has that)",
                       needed, target->glibc, needed);
    *glibc = needed ? str_copy(arena, str_from(needed)) : NULL;
    return true;
}

#include "unpack/report/license_groups.h"

#include "core/base/map.h"
#include "core/base/text.h"

LicenseGroups license_groups(Arena *arena, const LockedPackages *packages) {
    Map names_by_license = {0};
    TextList licenses = {0};
    LicenseGroups groups = {0};
    for (const LockedPackage *package = packages->items; package != VEC_END(packages); package++) {
        Str license = str_from(package->license);
        TextList *names = map_get(&names_by_license, license);
        if (!names) {
            names = ARENA_NEW(arena, TextList, 1);
            map_put(arena, &names_by_license, license, names);
            list_add(arena, &licenses, license.ptr);
        }
        list_add_once(arena, names, package->name);
    }
    list_sort(&licenses);
    for (size_t i = 0; i < licenses.len; i++) {
        const TextList *names = map_get(&names_by_license, str_from(licenses.items[i]));
        VEC_PUSH(arena, &groups, (LicenseGroup){licenses.items[i], *names});
    }
    return groups;
}

const char *license_start(Arena *arena, const char *license, size_t most) {
    Str whole = str_from(license), rest = whole;
    uint32_t code = 0;
    for (size_t count = 0; count < most && utf8_next(&rest, &code);)
        count++;
    Str start = str_head(whole, whole.len - rest.len);
    return str_format(arena, "%.*s%s", STR_ARG(start), rest.len > 0 ? "..." : "");
}

#include "builder/sources/pypi/metadata.h"

#include "builder/sources/pypi/requirement.h"
#include "core/base/text.h"

#define LICENSE_NAME_MAX 80

const char *metadata_license(Arena *arena, Str headers) {
    const char *named = metadata_value(arena, headers, "License-Expression");
    if (named)
        return named;
    named = metadata_value(arena, headers, "License");
    if (named && named[0] && strlen(named) <= LICENSE_NAME_MAX && !text_equal(named, "UNKNOWN"))
        return named;
    TextList classifiers = metadata_values(arena, headers, "Classifier");
    for (size_t i = 0; i < classifiers.len; i++) {
        Str classifier = str_from(classifiers.items[i]), before, last;
        if (str_starts(classifier, "License ::") && str_cut_last(classifier, ':', &before, &last))
            return str_copy(arena, str_trim(last));
    }
    return NULL;
}

bool wheel_find_dist_info(Arena *arena, const ZipEntries *entries, const char *project,
                          const char **out, Err *err) {
    *out = NULL;
    for (size_t i = 0; i < entries->len; i++) {
        Str folder, file;
        str_cut(str_from(entries->items[i].name), "/", &folder, &file);
        if (!str_ends(folder, ".dist-info") || !str_is(file, "METADATA"))
            continue;
        if (*out && !str_is(folder, *out))
            return err_set(err, ERR_INTEGRITY, "it has two .dist-info folders");
        *out = str_copy(arena, folder);
    }
    if (*out && str_starts(str_from(project_name(arena, str_from(*out))), project))
        return true;
    return err_set(err, ERR_INTEGRITY, "it has no .dist-info/METADATA for %s", project);
}

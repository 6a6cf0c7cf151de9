#include "builder/input/input.h"

#include "builder/input/common/parts.h"
#include "builder/input/common/spec.h"
#include "builder/input/file_kinds.h"
#include "builder/input/pip/requirements.h"
#include "builder/input/project/project.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/os/dir.h"
#include "core/os/file.h"

static bool looks_like_path(Str argument) {
    static const char *const endings[] = {".yaml", ".yml",  ".json", ".lock",
                                          ".txt",  ".toml", ".zst"};
    for (size_t i = 0; i < COUNT(endings); i++)
        if (str_ends(argument, endings[i]))
            return true;
    return (str_has(argument, "/") && !str_has(argument, " ")) || path_is_absolute(argument.ptr);
}

/* A wheel, a source archive, a project's folder or an address, as `pip install` takes them. */
static bool is_package(const char *argument) {
    Str text = str_from(argument), last = str_from(path_name(argument));
    return str_has(text, "://") || (os_stat(argument).kind == OS_DIRECTORY
                                        ? requirement_is_bare_address(text)
                                        : requirement_is_bare_address(last) && last.ptr[0] != '.');
}

/* A recipe may be written as JSON too, but has neither of these keys. */
static bool looks_like_lock(Str text) {
    static const char *const keys[] = {"\"packages\"", "\"format\""};
    if (str_has(text, "\"pipfile-spec\""))
        return false;
    for (size_t i = 0; i < COUNT(keys); i++) {
        Str before, after;
        if (str_starts(str_trim_start(text), "{") && str_cut(text, keys[i], &before, &after) &&
            str_starts(str_trim_start(after), ":"))
            return true;
    }
    return false;
}

const char *input_name_from_file(Arena *arena, const char *path) {
    Str stem, extension;
    str_cut_last(str_from(path_name(path)), '.', &stem, &extension);
    const char *name = str_copy(arena, stem);
    return lock_name_valid(name) && utf8_valid(stem) ? name : NULL;
}

static bool parse_lock(Arena *arena, const char *path, Str text, Lock *out, Err *err) {
    if (lock_parse(arena, text, out, err))
        return true;
    if (!err->hint[0])
        err_hint(err, "make the lock again with `gapcrate lock`");
    return err_wrap(err, "%s", path);
}

bool input_read_lock(Arena *arena, const char *path, Lock *out, Err *err) {
    Str bytes;
    return os_read_file(arena, path, LIMIT_DOCUMENT_BYTES, &bytes, err) &&
           parse_lock(arena, path, text_decode(arena, bytes), out, err);
}

static bool read_file(const Reading *command_line, const char *path, Input *out, Err *err) {
    Arena *arena = command_line->arena;
    Reading reading = {.arena = arena,
                       .request = &out->request,
                       .requirements = &out->request.pip,
                       .path = path,
                       .label = path_name(path),
                       .parent = command_line,
                       .extras = command_line->extras};
    Str bytes;
    list_add(arena, &out->request.files, path);
    if (!os_read_file(arena, path, LIMIT_DOCUMENT_BYTES, &bytes, err))
        return false;
    Str text = text_decode(arena, bytes);
    if (looks_like_lock(text)) {
        out->is_lock = true;
        return parse_lock(arena, path, text, &out->lock, err) &&
               parts_check_offered(&reading, "extra", &reading.extras, &(TextList){0}, err);
    }
    if (bytes.len > LIMIT_RECIPE_BYTES)
        return err_set(err, ERR_INPUT, "'%s' is larger than a recipe's limit of 16 MiB", path);
    if (!reading_check_text(&reading, text, err) || !file_parse(&reading, text, err))
        return false;
    if (!out->request.name)
        out->request.name = input_name_from_file(arena, path);
    return true;
}

static bool read_operand(Reading command_line, const char *operand, bool is_alone, TextList *words,
                         Input *out, Err *err) {
    Arena *arena = command_line.arena;
    const char *path = parts_split_extras(arena, operand, &command_line.extras);
    OsKind kind = os_stat(path).kind;
    if (kind == OS_MISSING && spec_names_model(arena, str_from(operand))) {
        list_add(arena, words, operand);
        return true;
    }
    if (kind == OS_DIRECTORY && is_package(path))
        return project_read_folder(&command_line, os_absolute_path(arena, path), err);
    if (is_package(path))
        return requirement_add(&command_line, str_from(operand), &(TextList){0}, err);
    if (kind == OS_SPECIAL || looks_like_path(str_from(path)) ||
        (kind == OS_FILE &&
         ((is_alone && path == operand) || strchr(path, '.') || text_equal(path, "Pipfile"))))
        return read_file(&command_line, path, out, err);
    list_add(arena, words, operand);
    return true;
}

bool input_read(Arena *arena, const TextList *operands, Input *out, Err *err) {
    Reading command_line = {.arena = arena,
                            .request = &out->request,
                            .requirements = &out->request.pip,
                            .label = N_("the command line")};
    TextList words = {0}; /* a spec typed without quotes arrives as several */
    for (size_t i = 0; i < operands->len; i++)
        if (!read_operand(command_line, operands->items[i], operands->len == 1, &words, out, err))
            return false;
    if (out->is_lock && operands->len > 1) {
        err_set(err, ERR_INPUT, "nothing can be added to a lock");
        return err_hint(
            err, "add it to the spec or recipe that the lock was made from, and lock that again");
    }
    return words.len == 0 || spec_parse(arena, str_from(list_join(arena, &words, " ")),
                                        N_("the spec"), &out->request, err);
}

/* The files within wheels, conda packages and cuDNN's archives. Checksums would stop a fuzzer, so
 * the input is "path\ncontent" or "path->target\n", between form feeds, and is packed here. */
#include "harness.h"

#include "builder/sources/conda/link_script.h"
#include "builder/sources/conda/package.h"
#include "builder/sources/nvidia/identify.h"
#include "builder/sources/pypi/metadata.h"
#include "builder/sources/pypi/wheel.h"

#include <archive.h>
#include <archive_entry.h>

static la_ssize_t collect(struct archive *archive, void *out, const void *bytes, size_t count) {
    (void)archive;
    buf_add(out, (Str){bytes, count});
    return (la_ssize_t)count;
}

static void add_file(Arena *arena, struct archive *archive, Str file) {
    Str path, content, target;
    str_cut(file, "\n", &path, &content);
    bool is_link = str_cut(path, "->", &path, &target);
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, str_copy(arena, path));
    archive_entry_set_mode(entry, (is_link ? AE_IFLNK : AE_IFREG) | 0755);
    if (is_link)
        archive_entry_set_symlink(entry, str_copy(arena, target));
    else
        archive_entry_set_size(entry, (la_int64_t)content.len);
    if (path.len > 0 && path.ptr[0] && archive_write_header(archive, entry) >= ARCHIVE_WARN &&
        !is_link)
        archive_write_data(archive, content.ptr, content.len);
    archive_entry_free(entry);
}

static Str pack(Arena *arena, Str files, int format) {
    AUTO(buf_free) Buf out = {0};
    struct archive *archive = archive_write_new();
    archive_write_set_format(archive, format);
    archive_write_set_format_option(archive, "zip", "compression", "store");
    archive_write_set_bytes_per_block(archive, 0);
    archive_write_open(archive, &out, NULL, collect, NULL);
    for (Str file; str_next(&files, '\f', &file);)
        add_file(arena, archive, file);
    archive_write_free(archive);
    return fuzz_text(arena, buf_str(&out));
}

/* What the builder accepts, the unpacker must. */
static void read_back(const PackagePlan *plan) {
    for (size_t i = 0; i < plan->entries.len; i++) {
        AUTO(buf_free) Buf line = {0};
        const PlanEntry *entry = &plan->entries.items[i];
        Err err = {0};
        if (!fuzz_explained(plan_check(entry, &err), &err))
            return;
        plan_write(&line, entry);
        Str text = buf_str(&line);
        AUTO(plan_reader_free)
        PlanReader reader = {.lines.source = source_over(&text), .in_stream = true};
        fuzz_require(plan_next(&reader, &entry, &err), err.text);
    }
}

static void as_nvidias(Arena *arena, Str zip) {
    BuilderContext context = {.console = console_new(arena), .scratch_folder = "."};
    InputFile given = {&(RequestedFile){0}, "a.zip", fuzz_file("a.zip", zip), .is_free = true};
    Err err = {0};
    context.console->quiet = true;
    context.cache = (Cache){.folder = ".", .console = context.console};
    fuzz_explained(identify(arena, &context, &given, &err), &err);
}

void fuzz_one(Arena *arena, Str bytes) {
    Layout layout = layout_for_python(arena, "3.9.1", &platforms[0], false);
    LockedPackage package = {PACKAGE_WHEEL, "a", "1", "a-1-py3-none-any.whl", .source = "pypi"};
    Str zip = pack(arena, bytes, ARCHIVE_FORMAT_ZIP),
        tar = pack(arena, bytes, ARCHIVE_FORMAT_TAR_GNUTAR);
    PackagePlan of_wheel = {0}, of_conda = {0};
    Contents contents = {0};
    Err err = {0};
    if (fuzz_explained(
            wheel_plan(arena, &package, source_over(&zip), &layout, NULL, &of_wheel, &err), &err))
        read_back(&of_wheel);

    package = (LockedPackage){PACKAGE_CONDA,
                              "a",
                              "1",
                              "a-1-0.tar.bz2",
                              .source = "conda-forge",
                              .subdir = "noarch",
                              .record = json_keep(arena, json_pack("{ss}", "build", "0"))};
    VEC_PUSH(arena, &contents.tarballs, (Tarball){{"a", "conda/a", 0, tar.len, CODEC_NONE}});
    if (fuzz_explained(contents_scan(arena, source_over(&tar), &contents, &err) &&
                           conda_package_plan(arena, &package, &contents, &layout, &of_conda, &err),
                       &err))
        read_back(&of_conda);
    if (str_has(bytes, "cuda"))
        as_nvidias(arena, zip);
    metadata_license(arena, bytes);
    link_script_notice(arena, bytes);
}

#include "builder/assemble/compact.h"

#include "builder/assemble/packing.h"
#include "core/codec/decoder.h"
#include "core/hash/blake2b.h"
#include "core/os/progress.h"

/* For decoders, one of which can need a 128 MiB window. */
#define MEMORY_BUDGET (192 * MIB)

/* Neighbouring streams of one member, by their files. */
typedef struct {
    size_t first, end;
} Run;

typedef struct {
    Arena *arena;
    const CompactOptions *options;
    VEC(Stream) streams;
    PackedFiles files;
    VEC(Run) runs;
    TextList kept_lines; /* of the streams in members that stay */
    Source rest;         /* of the plan, after its streams */
    OsFile *spool;
    OsBudget *budget;
    Progress progress;
} Compactor;

static void add_file(Compactor *compactor, const PlanEntry *entry, Arena *scratch) {
    PathOwners *installed = compactor->options->installed;
    size_t stream = compactor->streams.len - 1, index = compactor->files.len;
    const Stream *streams = compactor->streams.items;
    if (index == 0 || !text_equal(streams[compactor->files.items[index - 1].stream].member,
                                  streams[stream].member))
        VEC_PUSH(compactor->arena, &compactor->runs, (Run){.first = index});
    compactor->runs.items[compactor->runs.len - 1].end = index + 1;
    VEC_PUSH(compactor->arena, &compactor->files,
             (Packed){.entry = plan_copy(compactor->arena, entry),
                      .stream = stream,
                      .is_in_base = installed &&
                                    path_owner_at(installed, plan_identity(scratch, entry))->kind !=
                                        OWNED_NONE});
}

static bool read_plan(Compactor *compactor, Err *err) {
    Source plan = compactor->options->plan;
    AUTO(plan_reader_free) PlanReader reader = {.lines.source = plan};
    uint64_t offset = 0;
    bool is_kept = false;
    for (const PlanEntry *entry = NULL; plan_next(&reader, &entry, err);
         offset += reader.line.len + 1) {
        if (!entry || plan_section(entry->op) != SECTION_STREAMS)
            return source_slice(plan, offset, plan.size - offset, &compactor->rest, err);
        if (entry->op == PLAN_STREAM)
            is_kept = list_has(compactor->options->kept_whole, entry->stream.member);
        if (is_kept)
            list_add(compactor->arena, &compactor->kept_lines,
                     str_format(compactor->arena, "%.*s\n", STR_ARG(reader.line)));
        else if (entry->op == PLAN_STREAM)
            VEC_PUSH(compactor->arena, &compactor->streams,
                     plan_copy(compactor->arena, entry).stream);
        else if (compactor->streams.len > 0)
            add_file(compactor, entry, &reader.arena);
    }
    return false;
}

static bool open_member(Arena *arena, const NewMembers *sources, const char *path, Source *out,
                        Err *err) {
    for (const NewMember *member = sources->items; member != VEC_END(sources); member++) {
        if (text_equal(member->path, path)) {
            *out = member->content;
            return !member->file || os_open_source(arena, member->file, out, err);
        }
    }
    return err_set(err, ERR_OTHER, "the plan names '%s', which is not a member of the bundle",
                   path);
}

static bool is_stored(const Packed *file) { return file->twin == file && !file->is_in_base; }

typedef struct {
    WriteCursor write_cursor;
    Blake2b hash;
} SpooledFile;

static bool spool_bytes(void *self, Str bytes, Err *err) {
    SpooledFile *spooled = self;
    blake2b_add(&spooled->hash, bytes);
    return write_cursor_write(&spooled->write_cursor, bytes, err);
}

/* It is hashed here, since installing a compact bundle relies on the frames alone. */
static bool unpack_file(Compactor *compactor, const Packed *file, Decoder *decoder, Err *err) {
    AUTO(buf_free) Buf header = {0};
    const PlanEntry *entry = &file->entry;
    SpooledFile spooled = {.write_cursor = {.writer = os_file_writer(compactor->spool),
                                            .at = file->spooled_at,
                                            .progress = &compactor->progress}};
    packing_add_header(&header, file);
    blake2b_start(&spooled.hash);
    if (!write_cursor_write(&spooled.write_cursor, buf_str(&header), err))
        return false;
    if (entry->size > 0 &&
        (!decoder_copy(decoder, entry->offset - decoder->position, (Sink){0}, err) ||
         !decoder_copy(decoder, entry->size, (Sink){spool_bytes, &spooled}, err)))
        return false;
    return digest_equal(blake2b_finish(&spooled.hash), entry->blake2b) ||
           err_set(err, ERR_INTEGRITY, "'%s' has changed since it was planned", entry->path);
}

static bool unpack_run(void *self, size_t index, Err *err) {
    Compactor *compactor = self;
    Run run = compactor->runs.items[index];
    const Packed *files = compactor->files.items;
    const Stream *streams = compactor->streams.items;
    uint64_t memory = 0;
    for (size_t i = run.first; i < run.end; i++)
        memory = MAX(memory, codec_memory(&streams[files[i].stream]));
    AUTO(os_budget_return) OsReservation reservation = os_budget_take(compactor->budget, memory);
    AUTO(arena_free) Arena scratch = {0};
    AUTO(decoder_close) Decoder decoder = {0};
    const char *path = streams[files[run.first].stream].member;
    Source member;
    if (!open_member(&scratch, compactor->options->sources, path, &member, err))
        return false;
    for (size_t i = run.first, open = SIZE_MAX; i < run.end; i++) {
        if (!is_stored(&files[i]))
            continue;
        if (open != files[i].stream) {
            decoder_close(&decoder);
            if (!decoder_open(&decoder, member, &streams[open = files[i].stream], err))
                return false;
        }
        if (!unpack_file(compactor, &files[i], &decoder, err))
            return err_wrap(err, "%s", path);
    }
    return true;
}

static bool write_lines(OsFile *plan, const Pack *pack, const char *member, Err *err) {
    AUTO(buf_free) Buf lines = {0};
    plan_write(&lines, &(PlanEntry){.op = PLAN_STREAM, .stream = {"", member, .size = pack->size}});
    for (size_t i = 0; i < pack->count; i++) {
        PlanEntry entry = pack->files[i]->entry;
        entry.offset = pack->files[i]->offset;
        plan_write(&lines, &entry);
    }
    return os_file_write(plan, buf_str(&lines), err);
}

static bool describe_packs(Arena *arena, const Compactor *compactor, const Packs *packs,
                           Compacted *out, Err *err) {
    OsFile *plan = os_file_new(arena);
    Source spooled;
    if (!os_file_open_scratch(plan, compactor->options->context->scratch_folder, err) ||
        !os_file_source(compactor->spool, &spooled, err))
        return false;
    if (!os_file_write(plan, str_from(list_join(arena, &compactor->kept_lines, "")), err))
        return false;
    for (size_t i = 0; i < packs->len; i++) {
        const Pack *pack = &packs->items[i];
        NewMember member = {.path = str_format(arena, "env/%05zu.tar", i + 1),
                            .compress = true,
                            .level = compactor->options->level};
        if (!write_lines(plan, pack, member.path, err))
            return false;
        if (pack->files[0]->is_in_base)
            list_add(arena, &out->left_out, member.path);
        else if (source_slice(spooled, pack->spooled_at, pack->size, &member.content, err))
            VEC_PUSH(arena, &out->packs, member);
        else
            return false;
    }
    return source_copy(compactor->rest, os_file_sink(plan), err) &&
           os_file_source(plan, &out->plan, err);
}

bool compact_plan(Arena *arena, const CompactOptions *options, Compacted *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Compactor compactor = {.arena = &scratch,
                           .options = options,
                           .spool = os_file_new(arena),
                           .budget = os_budget_new(&scratch, MEMORY_BUDGET)};
    uint64_t size = 0;
    *out = (Compacted){0};
    if (!read_plan(&compactor, err) ||
        !os_file_open_scratch(compactor.spool, options->context->scratch_folder, err))
        return false;
    Packs packs = packing_choose(&scratch, &compactor.files);
    for (size_t i = 0; i < packs.len; i++)
        size += packs.items[i].files[0]->is_in_base ? 0 : packs.items[i].size;
    progress_start(&compactor.progress, options->context->console, N_("Unpacking"), size);
    if (!cache_check_room(&options->context->cache, size, err))
        return false;
    /* The padding is then there already, as zeros. */
    if (!os_file_truncate(compactor.spool, size, err) ||
        !os_parallel(compactor.runs.len, os_worker_count(), unpack_run, &compactor, err))
        return false;
    progress_finish(&compactor.progress);
    return describe_packs(arena, &compactor, &packs, out, err);
}

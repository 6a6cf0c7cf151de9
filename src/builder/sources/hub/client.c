#include "builder/sources/hub/client.h"

#include "builder/http/url.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/base/url.h"

#define LISTED_FILES_MAX 100000
#define PAGES_MAX 2000
#define TOKEN_HINT N_("set HF_TOKEN or run `hf auth login`")

static void explain_refusal(const Hub *hub, const HttpResponse *response, Err *err) {
    const char *token = hub->token.text ? hub->token.origin : NULL;
    if (token && str_starts(str_from(response->error_message), "Invalid credentials")) {
        err_set(err, ERR_NETWORK, "%s does not accept the token in %s", hub->endpoint, token);
        err_hint(err, "it may have expired; make a new one, and %s", TOKEN_HINT);
    } else if (text_equal(response->error_code, "GatedRepo")) {
        err_set(err, ERR_NETWORK, "the model is gated, and %s%s",
                token ? N_("this account has no access to it: the token is in ")
                      : N_("no token is set"),
                str_from(token).ptr);
        err_hint(err, "accept its terms on its page at huggingface.co, and %s", TOKEN_HINT);
    } else if (text_equal(response->error_code, "RevisionNotFound")) {
        err_set(err, ERR_UNFIT, "%s has no such revision of the model", hub->endpoint);
        err_hint(err,
                 "check the branch, tag or commit; if an earlier lock pinned it, add --upgrade");
    } else if (text_equal(response->error_code, "EntryNotFound")) {
        err_hint(err,
                 "this mirror has only some files of the model; set HF_ENDPOINT to another mirror");
    } else if (response->status != 403) {
        err_set(err, ERR_UNFIT, "%s has no such model, or it is private (HTTP %ld)", hub->endpoint,
                response->status);
        err_hint(err, "check the name; for a private model, %s%s",
                 token ? N_("check that your account can read it: the token is in ") : TOKEN_HINT,
                 str_from(token).ptr);
    } else {
        err_hint(err,
                 "check that the token may read this model, or set HF_ENDPOINT to another mirror");
    }
}

static void explain(const void *self, const HttpResponse *response, Err *err) {
    const Hub *hub = self;
    if (response->status == 401 || response->status == 403 || http_not_found(response))
        explain_refusal(hub, response, err);
    else if (response->status == 429)
        err_hint(
            err,
            "the Hub limits the rate of requests; wait five minutes%s. What was downloaded is kept",
            hub->token.text ? ""
                            : N_(", or set HF_TOKEN or run `hf auth login` for a higher limit"));
    else
        err_hint(err, "check the network and the proxy, or name a mirror of the Hub in "
                      "HF_ENDPOINT; what was downloaded is kept");
}

bool hub_open(Arena *arena, Console *console, Hub **out, Err *err) {
    Hub *hub = *out = ARENA_NEW(arena, Hub, 1);
    TextList urls = {0};
    HttpOptions options;
    UrlParts parts;
    list_add(arena, &urls, hub_endpoint(arena));
    if (!url_split(urls.items[0], &parts) || !url_is_web(&parts) || url_has_token(urls.items[0])) {
        err_set(err, ERR_INPUT, "HF_ENDPOINT is not a plain http or https address");
        return err_hint(err, "write it as in %s", HUB_USUAL_ENDPOINT);
    }
    if (!network_plain_options(arena, &urls, &options, err) || !hub_token(arena, &hub->token, err))
        return false;
    hub->endpoint = urls.items[0];
    options.service = (HttpService){
        .url = hub->endpoint, .token = hub->token.text, .explain = explain, .self = hub};
    return http_new(arena, &options, console, &hub->http, err);
}

static bool fail_not_a_hub(const Hub *hub, const char *detail, Err *err) {
    err_set(err, ERR_NETWORK, "%s does not answer as the Hub does: %s", hub->endpoint, detail);
    return err_hint(err,
                    "check HF_ENDPOINT, and whether this network wants a login in a browser first");
}

static bool get_json(Arena *arena, const Hub *hub, const char *url, HttpResponse *response,
                     json_t **out, Err *err) {
    Str text;
    if (!http_get_text(hub->http, arena, (HttpRequest){.url = url, .accept = "application/json"},
                       response, &text, err))
        return false;
    *out = json_loadb(text.ptr, text.len, 0, NULL);
    return *out ? json_keep(arena, *out) != NULL : fail_not_a_hub(hub, N_("it sent no JSON"), err);
}

/* A model card has one licence or a list of them, and "other" has a name of its own. */
static const char *license_of(Arena *arena, const json_t *info) {
    const json_t *tags = json_object_get(info, "tags"), *card = json_object_get(info, "cardData");
    TextList licenses = {0};
    for (size_t i = 0; i < json_array_size(tags); i++) {
        Str tag = str_from(json_string_value(json_array_get(tags, i)));
        if (str_eat(&tag, "license:"))
            list_add(arena, &licenses, tag.ptr);
    }
    const char *license =
        licenses.len > 0 ? list_join(arena, &licenses, ", ") : json_get_text(card, "license");
    const char *own_name = json_get_text(card, "license_name");
    return text_equal(license, "other") && own_name ? own_name : license;
}

static bool read_info(Arena *arena, const Hub *hub, const char *revision, HubModel *model,
                      Err *err) {
    const char *url = str_format(arena, "%s/api/models/%s/revision/%s", hub->endpoint, model->name,
                                 url_encode(arena, str_from(revision), ""));
    HttpResponse response;
    json_t *info = NULL;
    if (!get_json(arena, hub, url, &response, &info, err))
        return false;
    const char *name = json_get_text(info, "id");
    const json_t *gated = json_object_get(info, "gated");
    model->commit = json_get_text(info, "sha");
    if (!hub_is_object_id(str_from(model->commit)))
        return fail_not_a_hub(hub, N_("it names no commit"), err);
    if (hub_is_object_id(str_from(revision)) && !text_equal(revision, model->commit))
        return fail_not_a_hub(hub, N_("it gives another commit than was asked for"), err);
    model->new_name = name && hub_name_valid(name) && !text_equal(name, model->name) ? name : NULL;
    model->license = license_of(arena, info);
    model->task = json_get_text(info, "pipeline_tag");
    model->library = json_get_text(info, "library_name");
    model->modified = json_get_text(info, "lastModified");
    /* `gated` is false, "auto" or "manual". */
    model->is_restricted = json_is_true(json_object_get(info, "private")) ||
                           json_is_string(gated) || json_is_true(gated);
    return true;
}

static bool read_entry(Arena *arena, const Hub *hub, const json_t *entry, HubModel *model,
                       Err *err) {
    Fields fields = {.arena = arena};
    if (!text_equal(json_get_text(entry, "type"), "file"))
        return true;
    const json_t *lfs = json_object_get(entry, "lfs");
    HubFile file = {.path = field_text(&fields, entry, "path"),
                    .size = field_size(&fields, entry, "size"),
                    .git_oid = field_text(&fields, entry, "oid"),
                    .is_lfs = json_is_object(lfs)};
    if (fields.fault || !hub_is_object_id(str_from(file.git_oid)) || file.size > LIMIT_BUNDLE_BYTES)
        return fail_not_a_hub(hub, N_("a file in its listing has no name, size or hash"), err);
    if (!path_check(file.path, err))
        return false;
    /* The Hub hides a gated file's hash from those who have no access. */
    if (file.is_lfs && !digest_parse(str_from(json_get_text(lfs, "oid")), &file.sha256)) {
        explain_refusal(hub, &(HttpResponse){.error_code = "GatedRepo"}, err);
        return false;
    }
    VEC_PUSH(arena, &model->files, file);
    return model->files.len <= LISTED_FILES_MAX ||
           err_set(err, ERR_INPUT, "it has more files than the limit of 100,000");
}

static int by_path(const void *a, const void *b) {
    return strcmp(((const HubFile *)a)->path, ((const HubFile *)b)->path);
}

static bool read_listing(Arena *arena, const Hub *hub, HubModel *model, Err *err) {
    const char *query = "?recursive=true";
    const char *tree = str_format(arena, "%s/api/models/%s/tree/%s", hub->endpoint,
                                  model->new_name ? model->new_name : model->name, model->commit);
    for (TextList asked = {0}; query;) {
        HttpResponse response;
        json_t *page = NULL;
        if (list_has(&asked, query) || asked.len == PAGES_MAX)
            return fail_not_a_hub(hub, N_("its listing has no last page"), err);
        list_add(arena, &asked, query);
        if (!get_json(arena, hub, str_format(arena, "%s%s", tree, query), &response, &page, err))
            return false;
        if (!json_is_array(page) || (response.next_page && !strchr(response.next_page, '?')))
            return fail_not_a_hub(hub, N_("it sent no listing"), err);
        for (size_t i = 0; i < json_array_size(page); i++)
            if (!read_entry(arena, hub, json_array_get(page, i), model, err))
                return false;
        /* A mirror may pass on a link to the Hub itself, which its users cannot reach. */
        query = response.next_page ? strchr(response.next_page, '?') : NULL;
    }
    VEC_SORT(&model->files, by_path);
    return true;
}

bool hub_describe(Arena *arena, const Hub *hub, const char *revision, HubModel *model, Err *err) {
    return read_info(arena, hub, revision, model, err) && read_listing(arena, hub, model, err);
}

static TextList names_of(Arena *arena, const HubModel *model) {
    TextList names = {0};
    if (model->new_name)
        list_add(arena, &names, model->new_name);
    list_add(arena, &names, model->name);
    return names;
}

TextList hub_file_urls(Arena *arena, const Hub *hub, const HubModel *model, const char *path) {
    TextList urls = names_of(arena, model);
    for (size_t i = 0; i < urls.len; i++)
        urls.items[i] = str_format(arena, "%s/%s/resolve/%s/%s", hub->endpoint, urls.items[i],
                                   model->commit, url_encode(arena, str_from(path), "/"));
    return urls;
}

TextList hub_local_copies(Arena *arena, const HubModel *model, const HubFile *file) {
    const char *cache = hub_user_cache(arena);
    TextList names = names_of(arena, model), paths = {0};
    for (size_t i = 0; cache && i < names.len; i++) {
        const char *folder = path_join(arena, cache, hub_folder_name(arena, names.items[i]));
        list_add(arena, &paths,
                 str_format(arena, "%s/blobs/%s", folder, hub_blob_name(arena, file)));
        list_add(arena, &paths,
                 str_format(arena, "%s/snapshots/%s/%s", folder, model->commit, file->path));
    }
    return paths;
}

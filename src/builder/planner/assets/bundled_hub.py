"""Answers for the bundle's models in place of the Hugging Face Hub. Other models are left alone.

The client's download functions give paths in the prefix, so nothing is copied or written. Libraries
also ask the Hub directly, as for a listing, so those requests are answered before they are sent.
"""

import functools
import inspect
import io
import json
import os
import posixpath
import re
import shutil
import sys
from typing import IO, Any, Callable, Dict, Iterator, NamedTuple, Optional, Tuple
from urllib.parse import unquote, urlsplit

_HERE = os.path.dirname(os.path.abspath(__file__))
with open(os.path.join(_HERE, "_gapcrate_models.txt"), encoding="utf-8") as _file:
    _LISTING = json.load(_file)
_CACHE = os.path.normpath(os.path.join(_HERE, _LISTING["cache"]))
_NAME = r"(?P<name>[^/]+(?:/[^/]+)??)"
_ROUTES = (
    ("tree", rf"api/models/{_NAME}/tree/(?P<revision>[^/]+)/?(?P<path>.*)"),
    ("info", rf"api/models/{_NAME}/revision/(?P<revision>[^/]+)"),
    ("info", rf"api/models/{_NAME}"),
    ("file", rf"{_NAME}/resolve/(?P<revision>[^/]+)/(?P<path>.+)"),
)

Arguments = Dict[str, Any]


class Model:
    def __init__(self, record: Dict[str, Any]) -> None:
        self.name, self.commit = record["name"], record["commit"]
        self.names = {self.name.lower(), record.get("new_name", self.name).lower()}
        self.revisions = {self.commit, *record["refs"]}
        self.info, self.tree, self.left_out = record["info"], record["tree"], record["left_out"]
        self.files = {entry["path"]: entry for entry in self.tree if entry["type"] == "file"}
        folder = "models--" + self.name.replace("/", "--")
        self.snapshot = os.path.join(_CACHE, folder, "snapshots", self.commit)

    def path(self, file: str) -> str:
        return os.path.join(self.snapshot, *file.split("/"))

    def can_download(self, file: str) -> bool:
        return file in self.left_out and file not in self.files and "HF_ENDPOINT" in os.environ

    def why_missing(self, file: str) -> str:
        if file not in self.left_out:
            return "Entry not found"
        return "This file was left out of the gapcrate bundle. List it under 'include' in 'models'."


class Answer(NamedTuple):
    status: int
    headers: Dict[str, str]
    body: IO[bytes]


_MODELS = [Model(record) for record in _LISTING["models"]]


def _find(name: object, revision: Optional[str], kind: Optional[str] = None) -> Optional[Model]:
    for model in _MODELS if kind in (None, "model") else ():
        if str(name).lower() in model.names and str(revision or "main") in model.revisions:
            return model
    return None


def _json(value: object) -> Answer:
    return Answer(200, {"Content-Type": "application/json"}, io.BytesIO(json.dumps(value).encode()))


def _missing(model: Model, file: str) -> Answer:
    # With no commit named, the client notes nothing in the user's own cache.
    headers = {"X-Error-Code": "EntryNotFound", "X-Error-Message": model.why_missing(file)}
    return Answer(404, headers, io.BytesIO())


def _list(model: Model, folder: str, is_recursive: bool) -> Answer:
    start = folder + "/" if folder else ""
    entries = [entry for entry in model.tree if entry["path"].startswith(start)]
    if not is_recursive:
        entries = [entry for entry in entries if "/" not in entry["path"][len(start) :]]
    return _json(entries) if entries else _missing(model, folder)


def _send_file(model: Model, file: str, has_body: bool) -> Optional[Answer]:
    entry = model.files.get(file)
    if entry is None:
        return None if model.can_download(file) else _missing(model, file)
    headers = {
        "X-Repo-Commit": model.commit,
        "ETag": '"{}"'.format(entry.get("lfs", entry)["oid"]),
        "Content-Length": str(entry["size"]),
    }
    body = open(model.path(file), "rb") if has_body else io.BytesIO()  # noqa: SIM115
    return Answer(200, headers, body)


def _answer(method: str, url: str, asks_for_range: bool) -> Optional[Answer]:
    """None if the request is not about a bundled model."""
    endpoints = (os.environ.get("HF_ENDPOINT", "").rstrip("/"), "https://huggingface.co")
    base = next((e + "/" for e in endpoints if e and url.startswith(e + "/")), None)
    if base is None or method not in ("GET", "HEAD") or asks_for_range:
        return None
    address = urlsplit("/" + url[len(base) :])
    for route, pattern in _ROUTES:
        match = re.fullmatch(pattern, address.path[1:])
        parts = {key: unquote(value) for key, value in match.groupdict().items()} if match else {}
        model = _find(parts.get("name"), parts.get("revision"))
        if model is None:
            continue
        if route == "tree":
            is_recursive = re.search("recursive=(true|1)", address.query.lower()) is not None
            return _list(model, parts["path"].strip("/"), is_recursive)
        if route == "file":
            return _send_file(model, parts["path"], method == "GET")
        return _json(model.info)
    return None


def _response_of_requests(request: Any, answer: Answer) -> Any:
    requests = __import__("requests")
    response = requests.Response()
    response.status_code, response.raw = answer.status, answer.body
    response.reason = "OK" if answer.status == 200 else "Not Found"
    response.request, response.url = request, request.url
    response.headers.update(answer.headers)
    return response


def _chunks(body: IO[bytes]) -> Iterator[bytes]:
    with body:
        yield from iter(lambda: body.read(1 << 20), b"")


def _response_of_httpx(httpx: Any, request: Any, answer: Answer) -> Any:
    content = _chunks(answer.body)
    return httpx.Response(answer.status, headers=answer.headers, content=content, request=request)


def _intercept(owner: Any, name: str, respond: Callable[[Any, Answer], Any]) -> None:
    send = getattr(owner, name)

    @functools.wraps(send)
    def answer_or_send(self: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        answer = _answer(request.method, str(request.url), "Range" in request.headers)
        return respond(request, answer) if answer else send(self, request, *args, **kwargs)

    setattr(owner, name, answer_or_send)


def _raise_missing(model: Model, file: str) -> None:
    """The class of the error differs between releases, so the client makes it."""
    client = sys.modules["huggingface_hub.file_download"]
    url = client.hf_hub_url(model.name, file, revision=model.commit)
    httpx = getattr(client, "httpx2", None) or getattr(client, "httpx", None)
    if httpx:
        response = _response_of_httpx(httpx, httpx.Request("HEAD", url), _missing(model, file))
        response.read()
    else:
        request = client.requests.Request("HEAD", url).prepare()
        response = _response_of_requests(request, _missing(model, file))
    sys.modules["huggingface_hub.utils"].hf_raise_for_status(response)


def _copy(model: Model, file: str, folder: Any) -> str:
    path = os.path.join(os.path.abspath(os.path.expanduser(folder)), *file.split("/"))
    os.makedirs(os.path.dirname(path), exist_ok=True)
    partial = f"{path}.{os.getpid()}.incomplete"
    shutil.copyfile(model.path(file), partial)
    os.replace(partial, path)
    return path


def _named_file(arguments: Arguments) -> str:
    path = "{}/{}".format(arguments.get("subfolder") or ".", arguments["filename"])
    return posixpath.normpath(path.replace("\\", "/"))


def _download_file(model: Model, call: Callable[..., Any], arguments: Arguments) -> Any:
    file = _named_file(arguments)
    if file in model.files:
        folder = arguments.get("local_dir")
        return model.path(file) if folder is None else _copy(model, file, folder)
    if file not in model.left_out:
        _raise_missing(model, file)
    return call(revision=model.commit)  # the user's own cache, or a mirror, may have it


def _download_snapshot(model: Model, call: Callable[..., Any], arguments: Arguments) -> Any:
    select = functools.partial(
        sys.modules["huggingface_hub.utils"].filter_repo_objects,
        allow_patterns=arguments.get("allow_patterns"),
        ignore_patterns=arguments.get("ignore_patterns"),
    )
    folder = arguments.get("local_dir")
    bundled = list(select(list(model.files)))
    # Patterns that match only weights which were left out ask for another format.
    if arguments.get("allow_patterns") and not any("lfs" in model.files[f] for f in bundled):
        download = sys.modules["huggingface_hub.file_download"].hf_hub_download
        keys = ("cache_dir", "local_dir", "token", "local_files_only")
        options = {key: arguments[key] for key in keys if key in arguments}
        for file in select(model.left_out):
            path = download(model.name, file, revision=model.commit, **options)
            folder = folder or path[: -len(file) - 1]
    if folder is None:
        return model.snapshot
    for file in bundled:
        _copy(model, file, folder)
    return os.path.realpath(os.path.expanduser(folder))


def _look_in_cache(model: Model, call: Callable[..., Any], arguments: Arguments) -> Any:
    file = _named_file(arguments)
    if file in model.files:
        return model.path(file)
    if file in model.left_out:
        return call(revision=model.commit)
    return getattr(sys.modules["huggingface_hub.file_download"], "_CACHED_NO_EXIST", None)


def _resolve_revision(model: Model, call: Callable[..., Any], arguments: Arguments) -> Any:
    """Otherwise it would move the branch in the user's own cache to our commit."""
    return call(repo_id=model.name, cache_dir=_CACHE, local_files_only=True)


def _redirect(owner: Any, name: str, bundled: Callable[..., Any]) -> None:
    """Sends the calls that are about a bundled model to `bundled`."""
    original = getattr(owner, name, None)
    if original is None:
        return
    signature = inspect.signature(original)

    def bind(args: Tuple[Any, ...], kwargs: Arguments) -> Arguments:
        return {**dict(zip(signature.parameters, args)), **kwargs}

    @functools.wraps(original)
    def redirected(*args: Any, **kwargs: Any) -> Any:
        given = bind(args, kwargs)
        model = _find(given.get("repo_id"), given.get("revision"), given.get("repo_type"))
        if model is None or given.get("dry_run"):
            return original(*args, **kwargs)
        return bundled(model, lambda **changes: original(**{**given, **changes}), given)

    setattr(owner, name, redirected)


def adapt(module: Any) -> None:
    name = module.__name__
    if name == "huggingface_hub.file_download":
        _redirect(module, "hf_hub_download", _download_file)
        _redirect(module, "try_to_load_from_cache", _look_in_cache)
    elif name == "huggingface_hub._snapshot_download":
        _redirect(module, "snapshot_download", _download_snapshot)
    elif name == "huggingface_hub.hf_api":
        _redirect(module.HfApi, "resolve_revision", _resolve_revision)
        _redirect(module, "resolve_revision", _resolve_revision)
    elif name == "requests.adapters":
        _intercept(module.HTTPAdapter, "send", _response_of_requests)
    elif hasattr(module, "HTTPTransport"):
        respond = functools.partial(_response_of_httpx, module)
        _intercept(module.HTTPTransport, "handle_request", respond)

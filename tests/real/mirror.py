"""Brings the real packages of a spec or recipe, and serves them on loopback.

    build/venv/bin/python tests/real/mirror.py "tf-gpu 2.0 + CUDA 10.1 + cuDNN 7.6"

It prints the variables that point gapcrate at the mirror, and serves until Ctrl-C. Pages and
repodata are as pip and micromamba received them, except that links lead back here. Whatever else
gapcrate asks for is brought then.
"""

import argparse
import functools
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import zlib
from pathlib import Path
from urllib.parse import unquote

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests"))

from real.store import CHANNEL, DEFAULT_STORE, SOURCE_ENDINGS, NotServed, Store  # noqa: E402
from support.registry import anchor  # noqa: E402
from support.server import Handler, Reply, Request, Server, requested_range  # noqa: E402

ASK_AGAIN = "max-age=0"
NEVER_CHANGES = "max-age=31536000, immutable"


class FastHandler(Handler):
    """Has what other clients want of a server: HEAD, validators, and files sent by the kernel."""

    def do_GET(self):
        request = Request(self.path, dict(self.headers))
        self.server.owner.requests.append(request)
        reply = self.server.owner.answer(request)
        size = reply.size
        status, headers, start, end = reply.status, dict(reply.headers), 0, size
        if status == 200 and self.headers.get("If-None-Match", "") == headers.get("ETag"):
            status = 304
        elif status == 200 and "Range" in self.headers:
            start, end = requested_range(self.headers["Range"], size)
            status = 206 if start < end else 416
            headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
        self.send_response(status)
        headers |= {"Accept-Ranges": "bytes", "Content-Length": max(end - start, 0)}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "HEAD" or status == 304 or start >= end:
            return
        if isinstance(reply.body, Path):
            with reply.body.open("rb") as file:
                self.connection.sendfile(file, start, end - start)
        else:
            self.wfile.write(memoryview(reply.body)[start:end])

    do_HEAD = do_GET


def file_reply(path, lifetime):
    stat = path.stat()
    tag = f'"{stat.st_size:x}-{stat.st_mtime_ns:x}"'
    return Reply(path, headers={"ETag": tag, "Cache-Control": lifetime})


def with_metadata_files(body):
    page = json.loads(body)
    for file in page["files"]:
        file["core-metadata"] = file["filename"].endswith(".whl")
    return json.dumps(page)


def as_html(body):
    """For clients such as Poetry, which read no JSON from a mirror."""
    keys = ("filename", "url", "hashes", "requires-python", "yanked")
    files = json.loads(body)["files"]
    return "\n".join(anchor({"hashes": {}} | {k: f[k] for k in keys if f.get(k)}) for f in files)


class Mirror(Server):
    """With `metadata_files`, JSON pages offer each wheel's METADATA by itself (PEP 658)."""

    def __init__(self, folder=DEFAULT_STORE, port=0, metadata_files=False, tls=None):
        self.store = Store(folder)
        self.metadata_files = metadata_files
        self._page = functools.cache(self._make_page)
        self._metadata = functools.cache(self.store.wheel_metadata)
        super().__init__(port=port, tls=tls, handler=FastHandler)

    @property
    def variables(self):
        return {
            "PIP_INDEX_URL": f"{self.url}/simple",
            "CONDA_CHANNELS": f"{self.url}/conda/{CHANNEL}",
            # The first request for a large file waits until the client has brought it.
            "PIP_TIMEOUT": "900",
            "CONDA_REMOTE_READ_TIMEOUT_SECS": "900",
            "GAPCRATE_NVIDIA_URL": "file:///nonexistent",
        }

    def answer(self, request):
        try:
            return self._route(unquote(request.path).strip("/").split("/"), request)
        except NotServed as reason:
            print(f"not served: {request.path}\n{reason}", file=sys.stderr)
            return Reply(status=404)

    def _make_page(self, project, takes_json):
        page = self.store.page(project)
        body = re.sub(r'https?://[^/"\s]+/', f"{self.url}/files/", page["body"])
        if self.metadata_files and page["status"] == 200 and "json" in page["type"]:
            body = with_metadata_files(body)
        kind = page["type"]
        if page["status"] == 200 and "json" in kind and not takes_json:
            body, kind = as_html(body), "text/html"
        body = body.encode()
        tag = f'"{zlib.crc32(body):x}"'
        headers = {"Content-Type": kind, "ETag": tag, "Cache-Control": ASK_AGAIN}
        return Reply(body, page["status"], headers)

    def _route(self, parts, request):
        match parts:
            case ["simple", project]:
                return self._page(project, "json" in request.headers.get("Accept", ""))
            case ["conda", _, subdir, "repodata.json.zst"]:
                return file_reply(self.store.repodata_zst(subdir), ASK_AGAIN)
            case ["conda", _, subdir, file] if file.endswith((".conda", ".tar.bz2")):
                return file_reply(self.store.conda_package(subdir, file), NEVER_CHANGES)
            case [*_, file] if file.endswith((".whl", *SOURCE_ENDINGS)):
                return file_reply(self.store.python_file(file), NEVER_CHANGES)
            case [*_, file] if file.endswith(".whl.metadata") and self.metadata_files:
                body = self._metadata(file.removesuffix(".metadata"))
                return Reply(body, headers={"Cache-Control": NEVER_CHANGES})
        return Reply(status=404)

    def bring(self, gapcrate, *arguments):
        """Locks an input against this mirror, brings every file, and returns the lock."""
        with tempfile.TemporaryDirectory() as home:
            result = subprocess.run(
                [gapcrate, "lock", *arguments, "--output", "-", "--quiet"],
                env={"HOME": home, "PIP_CONFIG_FILE": os.devnull, **self.variables},
                stdout=subprocess.PIPE,
                check=True,
            )
        lock = json.loads(result.stdout)
        for package in lock["packages"]:
            if package["kind"] == "conda":
                self.store.conda_package(package["subdir"], package["file"])
            elif package["kind"] == "wheel":
                self.store.python_file(package.get("built", package)["file"])
        return lock


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("inputs", nargs="*", help="specs or recipes to bring first")
    parser.add_argument("--store", default=DEFAULT_STORE, help="where the packages are kept")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--gapcrate", default=ROOT / "build" / "gapcrate")
    arguments = parser.parse_args()
    with Mirror(arguments.store, arguments.port) as mirror:
        for source in arguments.inputs:
            lock = mirror.bring(arguments.gapcrate, source)
            print(f"# {source}: {len(lock['packages'])} packages")
        for name, value in mirror.variables.items():
            print(f"export {name}={value}", flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()

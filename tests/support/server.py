"""An HTTP server on loopback, with ranges, that tests can make misbehave."""

import contextlib
import re
import select
import socket
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

CHUNK_BYTES = 1 << 20


@dataclass
class Request:
    path: str
    headers: dict
    time: float = field(default_factory=time.monotonic)


@dataclass
class Reply:
    body: bytes | Path = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    ranges: bool = True
    cut_after: int | None = None  # bytes to send before hanging up
    pause: float = 0  # seconds to wait before each of twenty pieces

    @property
    def size(self):
        return self.body.stat().st_size if isinstance(self.body, Path) else len(self.body)

    def read(self, start, count):
        if not isinstance(self.body, Path):
            return self.body[start : start + count]
        with self.body.open("rb") as file:
            file.seek(start)
            return file.read(count)


def requested_range(header, size):
    first, last = re.fullmatch(r"bytes=(\d*)-(\d*)", header).groups()
    if not first:
        return max(size - int(last), 0), size
    return int(first), min(int(last) + 1, size) if last else size


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def handle(self):
        with contextlib.suppress(OSError):  # clients hang up on bodies that they do not want
            super().handle()

    def do_GET(self):
        request = Request(self.path, dict(self.headers))
        self.server.owner.requests.append(request)
        self.send(self.server.owner.answer(request))

    def send(self, reply):
        status, headers, start, end = reply.status, dict(reply.headers), 0, reply.size
        if status == 200 and reply.ranges and "Range" in self.headers:
            start, end = requested_range(self.headers["Range"], reply.size)
            status = 206 if start < end else 416
            headers["Content-Range"] = f"bytes {start}-{end - 1}/{reply.size}"
        self.send_response(status)
        for name, value in {**headers, "Content-Length": max(end - start, 0)}.items():
            self.send_header(name, value)
        self.end_headers()
        if reply.cut_after is not None:
            end = min(end, start + reply.cut_after)
            self.close_connection = True
        step = max((end - start) // 20, 1) if reply.pause else CHUNK_BYTES
        for offset in range(start, end, step):
            time.sleep(reply.pause)
            self.wfile.write(reply.read(offset, min(step, end - offset)))


class Tunnel(Handler):
    def do_CONNECT(self):
        self.server.owner.requests.append(self.path)
        with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as far:
            self.send_response(200)
            self.end_headers()
            self.close_connection = True
            while ready := select.select([self.connection, far], [], [], 30)[0]:
                if not (data := ready[0].recv(65536)):
                    return
                (far if ready[0] is self.connection else self.connection).sendall(data)


class Server:
    """Subclasses define `answer(request)`, which gives a Reply."""

    def __init__(self, port=0, tls=None, handler=Handler):
        self.requests = []
        self._server = ThreadingHTTPServer(("127.0.0.1", port), handler, bind_and_activate=False)
        self._server.request_queue_size = 64
        self._server.server_bind()
        self._server.server_activate()
        self._server.owner = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *details):
        self._server.shutdown()
        self._server.server_close()

    def asked_for(self, ending):
        return [request for request in self.requests if request.path.endswith(ending)]


class FolderServer(Server):
    """Serves a folder under any one name."""

    def __init__(self, folder):
        self.folder = folder
        super().__init__()

    def answer(self, request):
        path = self.folder / request.path.partition("?")[0].split("/", 2)[2]
        return Reply(path) if path.is_file() else Reply(status=404)

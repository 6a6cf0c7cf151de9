"""A stand-in for the Hugging Face Hub on loopback, which answers as its client expects."""

import hashlib
import json
import struct
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qs, quote, unquote, urlsplit

from support.server import Reply, Server

LFS_ENDINGS = (".safetensors", ".bin", ".onnx", ".h5", ".msgpack", ".gguf", ".pt", ".pth", ".ot")


def safetensors(data):
    header = {"weight": {"dtype": "U8", "shape": [len(data)], "data_offsets": [0, len(data)]}}
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def git_oid(data):
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


def pointer(data):
    digest = hashlib.sha256(data).hexdigest()
    version = "https://git-lfs.github.com/spec/v1"
    return f"version {version}\noid sha256:{digest}\nsize {len(data)}\n".encode()


def entry(path, data):
    if not path.endswith(LFS_ENDINGS):
        return {"type": "file", "oid": git_oid(data), "size": len(data), "path": path}
    text = pointer(data)
    lfs = {"oid": hashlib.sha256(data).hexdigest(), "size": len(data), "pointerSize": len(text)}
    return {"type": "file", "oid": git_oid(text), "size": len(data), "lfs": lfs, "path": path}


def error(status, code, message=""):
    return Reply(status=status, headers={"X-Error-Code": code, "X-Error-Message": message})


@dataclass
class Commit:
    info: dict
    listing: list
    files: dict  # bytes or a Path, by path


@dataclass
class Repository:
    commits: dict = field(default_factory=dict)
    refs: dict = field(default_factory=dict)


class Store(Server):
    """Another host, to which the Hub redirects for the files in Git LFS."""

    def __init__(self):
        self.files = {}
        self.cut_once_after = None
        super().__init__()

    def answer(self, request):
        cut, self.cut_once_after = self.cut_once_after, None
        return Reply(self.files[urlsplit(request.path).path[1:]], cut_after=cut)


class Hub(Server):
    token = "hf_" + "t" * 34

    def __init__(self):
        self.repositories, self.renamed = {}, {}
        self.page_size = 1000
        self.link_host = None  # of the next page, as a mirror passes it on
        self.next_replies = []
        self.store = Store()
        super().__init__()

    def __exit__(self, *details):
        self.store.__exit__(*details)
        super().__exit__(*details)

    def add(self, name, files, ref="main", **info):
        """Makes a commit, and gives its hash."""
        files = {p: d.encode() if isinstance(d, str) else d for p, d in files.items()}
        listing = [entry(path, data) for path, data in sorted(files.items())]
        count = len(self.repositories.get(name, Repository()).commits)
        info = {
            "id": name,
            "sha": hashlib.sha1(json.dumps([name, listing]).encode()).hexdigest(),
            "private": False,
            "gated": False,
            "tags": ["license:apache-2.0"],
            "lastModified": f"2026-01-{count + 1:02}T00:00:00.000Z",
            **info,
        }
        return self.add_commit(name, Commit(info, listing, files), ref)

    def add_recorded(self, folder):
        """A model as real/models.py has saved it."""
        info, listing = json.loads((folder / "answers.json").read_text())
        files = {e["path"]: folder / "files" / e["path"] for e in listing if e["type"] == "file"}
        return self.add_commit(info["id"], Commit(info, listing, files), "main")

    def add_commit(self, name, commit, ref):
        repository = self.repositories.setdefault(name, Repository())
        repository.commits[commit.info["sha"]] = commit
        repository.refs[ref] = commit.info["sha"]
        return commit.info["sha"]

    def downloads(self):
        return sorted(Path(r.path).name for r in self.requests if "/resolve/" in r.path)

    def answer(self, request):
        if self.next_replies:
            return self.next_replies.pop(0)
        address = urlsplit(request.path)
        path = address.path.removeprefix("/api/models")[1:]
        question = next(q for q in ("revision", "tree", "resolve") if f"/{q}/" in path)
        name, _, rest = path.partition(f"/{question}/")
        revision, _, file = rest.partition("/")
        login = request.headers.get("Authorization")
        if login not in (None, f"Bearer {self.token}"):
            return error(401, "", "Invalid credentials in Authorization header")
        if name in self.renamed:
            moved = request.path.replace(name, self.renamed[name], 1)
            return Reply(status=307, headers={"Location": moved})
        repository = self.repositories.get(name)
        if not repository or (
            not login and any(c.info["private"] for c in repository.commits.values())
        ):
            return (
                error(404, "RepoNotFound")
                if login
                else error(401, "", "Invalid username or password.")
            )
        commit = repository.commits.get(repository.refs.get(unquote(revision), revision))
        if not commit:
            return error(404, "RevisionNotFound")
        if question == "revision":
            return Reply(json.dumps(commit.info).encode())
        if question == "tree":
            return self.page(commit, address)
        if commit.info["gated"] and not login:
            return error(401, "GatedRepo")
        return self.file(commit, unquote(file))

    def page(self, commit, address):
        query = parse_qs(address.query)
        assert query["recursive"] == ["true"]
        start = int(query.get("cursor", ["0"])[0])
        end, headers = start + self.page_size, {}
        if end < len(commit.listing):
            link = f"{self.link_host or self.url}{address.path}?recursive=true&cursor={end}"
            headers["Link"] = f'<{link}>; rel="next"'
        return Reply(json.dumps(commit.listing[start:end]).encode(), headers=headers)

    def file(self, commit, path):
        listed = next((e for e in commit.listing if e["path"] == path), None)
        if not listed:
            return error(404, "EntryNotFound")
        if "lfs" not in listed:
            return Reply(commit.files[path], headers={"ETag": f'"{listed["oid"]}"'})
        self.store.files[listed["lfs"]["oid"]] = commit.files[path]
        location = f"{self.store.url}/{listed['lfs']['oid']}?name={quote(path)}"
        return Reply(status=302, headers={"Location": location})

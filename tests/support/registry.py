"""A Python index and a conda channel on loopback."""

import hashlib
import html
import json
from urllib.parse import quote, unquote

import zstandard
from packaging.utils import canonicalize_name

from support.server import Reply, Server


class Registry(Server):
    def __init__(self, *packages, **options):
        self.packages = list(packages)
        self.platform = "linux-64"  # where the packages are that name no other
        self.json_pages = True
        self.metadata_files = True
        self.ranges = True
        self.hashes = True
        self.zst_repodata = True
        self.prefix = ""
        self.interfere = lambda request, reply: reply
        super().__init__(**options)
        self.index = f"{self.url}/simple"
        self.channel = f"{self.url}/conda-forge"

    def add(self, *packages):
        self.packages.extend(packages)

    def answer(self, request):
        # A proxy's request has the whole address.
        path = request.path.removeprefix("http://").partition("/")[2].removeprefix(self.prefix)
        reply = self._route(unquote(path.partition("?")[0]).strip("/").split("/")) or Reply(
            status=404
        )
        reply.ranges = self.ranges
        return self.interfere(request, reply)

    def _route(self, parts):
        by_file = {package.file: package for package in self.packages}
        match parts:
            case ["simple", project]:
                return self._page(project)
            case [_, subdir, "repodata.json"]:
                return Reply(self.repodata(subdir))
            case [_, subdir, "repodata.json.zst"] if self.zst_repodata:
                return Reply(zstandard.compress(self.repodata(subdir)))
            case [*_, file] if file in by_file:
                return Reply(by_file[file].data)
            case [*_, file] if self.metadata_files and file.removesuffix(".metadata") in by_file:
                return Reply(by_file[file.removesuffix(".metadata")].metadata)
        return None

    def repodata(self, subdir):
        sections = {"info": {"subdir": subdir}, "packages": {}, "packages.conda": {}}
        for package in self.packages:
            own = package.details.get("subdir")
            if (self.platform if own == "linux-64" else own) == subdir:
                section = "packages.conda" if package.file.endswith(".conda") else "packages"
                measures = {"sha256": package.sha256, "size": len(package.data)}
                sections[section][package.file] = {
                    **package.details,
                    "subdir": subdir,
                    **(measures if self.hashes else {}),
                }
        return json.dumps(sections).encode()

    def _describe(self, package):
        entry = {
            "filename": package.file,
            "url": f"../../files/{quote(package.file)}",
            "hashes": {"sha256": package.sha256} if self.hashes else {},
            "size": len(package.data),
            **package.details,
        }
        if self.metadata_files and package.metadata:
            entry["core-metadata"] = {"sha256": hashlib.sha256(package.metadata).hexdigest()}
        return entry

    def _page(self, project):
        files = [
            self._describe(package)
            for package in self.packages
            if "subdir" not in package.details and canonicalize_name(package.name) == project
        ]
        if not files:
            return None
        if not self.json_pages:
            return Reply(
                "\n".join(map(anchor, files)).encode(), headers={"Content-Type": "text/html"}
            )
        page = json.dumps({"meta": {"api-version": "1.1"}, "name": project, "files": files})
        return Reply(page.encode(), headers={"Content-Type": "application/vnd.pypi.simple.v1+json"})


def anchor(entry):
    fragment = "".join(f"#{name}={value}" for name, value in entry["hashes"].items())
    attributes = {"href": entry["url"] + fragment}
    if "requires-python" in entry:
        attributes["data-requires-python"] = entry["requires-python"]
    if "yanked" in entry:
        attributes["data-yanked"] = ""
    if "core-metadata" in entry:
        attributes["data-core-metadata"] = f"sha256={entry['core-metadata']['sha256']}"
    text = " ".join(f'{name}="{html.escape(value)}"' for name, value in attributes.items())
    return f"<a {text}>{entry['filename']}</a><br>"

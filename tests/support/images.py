"""Container images: saved bases made in memory, and the standard tools that read ours."""

import gzip
import hashlib
import io
import json
import tarfile
import tempfile
from pathlib import Path

from support.packages import File, as_files, tar_of
from support.user import in_namespace

LIBRARIES = "usr/lib/x86_64-linux-gnu"
COMMANDS = ["cat", "ls", "env", "dirname", "ln", "rm", "mv", "ip"]


def base_files():
    """This machine's glibc with static programs, laid out as in Debian."""
    files = {
        f"{LIBRARIES}/{name}": File(Path("/", LIBRARIES, name).read_bytes(), executable=True)
        for name in ("libc.so.6", "ld-linux-x86-64.so.2")
    }
    for name, program in [("bash", "bash-static"), ("busybox", "busybox")]:
        files[f"usr/bin/{name}"] = File(Path("/bin", program).read_bytes(), executable=True)
    links = {"bin": "usr/bin", "lib": "/usr/lib", "usr/bin/sh": "bash"}
    links |= {f"usr/bin/{name}": "busybox" for name in COMMANDS}
    return files | {path: File(link=target) for path, target in links.items()}


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def saved_image(*layers, layout="docker", architecture="amd64", **settings):
    """Each layer is a dict of files. `layout` is "docker", as before Docker 25, or "oci"."""
    tars = [tar_of(as_files(layer)) for layer in layers]
    rootfs = {"type": "layers", "diff_ids": [f"sha256:{sha256(tar)}" for tar in tars]}
    config = {"os": "linux", "architecture": architecture, "config": settings, "rootfs": rootfs}
    config, members = json.dumps(config).encode(), {}

    def blob(kind, data):
        members[f"blobs/sha256/{sha256(data)}"] = data
        media_type = f"application/vnd.oci.image.{kind}"
        return {"mediaType": media_type, "digest": f"sha256:{sha256(data)}", "size": len(data)}

    if layout == "docker":
        members = {f"{index}/layer.tar": tar for index, tar in enumerate(tars)}
        listed = {"Config": f"{sha256(config)}.json", "Layers": list(members)}
        members |= {listed["Config"]: config, "manifest.json": json.dumps([listed])}
    else:
        blobs = [blob("layer.v1.tar+gzip", gzip.compress(tar, 1, mtime=0)) for tar in tars]
        manifest = {"schemaVersion": 2, "config": blob("config.v1+json", config), "layers": blobs}
        top = blob("manifest.v1+json", json.dumps(manifest).encode())
        members["index.json"] = json.dumps({"schemaVersion": 2, "manifests": [top]})
        members["oci-layout"] = '{"imageLayoutVersion": "1.0.0"}'
    return tar_of(as_files(members))


class Image:
    def __init__(self, user, *arguments, inside=(), **options):
        self.user = user
        command = [*inside, user.programs / "gapcrate", "image", *arguments, "--json"]
        self.result = json.loads(user.run(*command, **options).stdout)
        self.path = Path(self.result["image"])
        self.layers = {layer["digest"]: layer["size"] for layer in self.result["layers"]}

    def config(self, transport="oci-archive"):
        inspect = ["skopeo", "inspect", "--config", f"{transport}:{self.path}"]
        return json.loads(self.user.run(*inspect).stdout)

    def variables(self):
        return dict(line.split("=", 1) for line in self.config()["config"]["Env"])

    def entries(self, digest):
        with tarfile.open(self.path) as archive:
            data = archive.extractfile("blobs/" + digest.replace(":", "/")).read()
        return tarfile.open(fileobj=io.BytesIO(data)).getmembers()

    def unpack(self):
        """umoci checks each layer against both of its hashes."""
        layout, folder = self.path.with_suffix(".layout"), self.path.with_suffix(".unpacked")
        self.user.run("skopeo", "copy", f"oci-archive:{self.path}", f"oci:{layout}:image")
        self.user.run("umoci", "unpack", "--rootless", "--image", f"{layout}:image", folder)
        self.user.run("rm", "-r", layout)
        self.root = folder / "rootfs"
        return self.root

    def run(self, *command, **options):
        """In the unpacked tree, read-only, with the image's variables and no network."""
        enter = ["bwrap", "--ro-bind", self.root, "/", "--unshare-net", "--clearenv"]
        enter += ["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--chdir", "/tmp"]
        for name, value in self.variables().items():
            enter += ["--setenv", name, value]
        return self.user.run(*enter, *command, **options)

    def load_into_podman(self, driver="vfs"):
        """The names that podman then lists. vfs works anywhere, but copies all below each layer."""
        with tempfile.TemporaryDirectory() as store:  # podman needs a short path
            podman = [*in_namespace("--mount"), "podman", "--storage-driver", driver]
            podman += ["--root", store, "--runroot", f"{store}/run", "--events-backend", "none"]
            self.user.run(*podman, "load", "-i", self.path)
            names = self.user.run(*podman, "images", "--format", "{{.Repository}}:{{.Tag}}").stdout
        return names.split()

"""One step of building a wheel, run by the Python that the wheel is for (3.6 or later).

build_driver.py ANSWER unpack SOURCE FOLDER
build_driver.py ANSWER requires|build PROJECT FOLDER BACKEND [BACKEND_PATH...]
build_driver.py ANSWER omit WHEEL FILE_OF_NAMES
build_driver.py ANSWER cuda-source PROJECT WHEEL
"""

import base64
import builtins
import csv
import hashlib
import importlib
import itertools
import os
import shutil
import sys
import tarfile
import types
import zipfile
from typing import Any, Container

LARGEST_COPIED = 16 << 20
MOST_COPIED = 20000


def _is_leftover(path: str) -> bool:
    name = os.path.basename(path)
    is_environment = any(
        os.path.exists(os.path.join(path, m)) for m in ("pyvenv.cfg", "conda-meta")
    )
    return is_environment or name == "__pycache__" or name.endswith(".egg-info")


def _is_data(path: str) -> bool:
    if not os.path.isdir(path):
        return not os.path.isfile(path) or os.path.getsize(path) > LARGEST_COPIED
    files = (name for _, _, names in os.walk(path) for name in names)
    return any(True for _ in itertools.islice(files, MOST_COPIED, None))


def _link(path: str, copy: str) -> None:
    """Windows lets only administrators make links."""
    if os.name != "nt":
        os.symlink(os.path.realpath(path), copy)
    elif os.path.isdir(path):
        shutil.copytree(path, copy)
    else:
        shutil.copy(path, copy)


def _copy_project(source: str, destination: str, work: str, is_top: bool = True) -> None:
    """Keeps the build's own files out of the user's folder. Data and history are only linked."""
    os.mkdir(destination)
    for name in os.listdir(source):
        path, copy = os.path.join(source, name), os.path.join(destination, name)
        holds_work = (work + os.sep).startswith(path + os.sep)
        if _is_leftover(path) or holds_work or (is_top and name in ("build", "dist")):
            continue
        if os.path.islink(path) or name == ".git" or (is_top and _is_data(path)):
            _link(path, copy)
        elif os.path.isdir(path):
            _copy_project(path, copy, work, False)
        elif os.path.isfile(path):
            shutil.copy(path, copy)


def _is_document(path: str) -> bool:
    starts = ("readme", "licen", "copying", "change", "version", "requirements")
    return os.path.isfile(path) and os.path.basename(path).lower().startswith(starts)


def _copy_among_neighbours(source: str, work: str) -> str:
    """A project inside a larger repository may read ../README.md."""
    parent, own = os.path.split(source)
    os.mkdir(os.path.join(work, "source"))
    for name in os.listdir(parent) if os.access(parent, os.R_OK) else []:
        path = os.path.join(parent, name)
        if name != own and (os.name != "nt" or _is_document(path)):
            _link(path, os.path.join(work, "source", name))
    _copy_project(source, os.path.join(work, "source", own), work)
    return f"source/{own}"


def _extract_tar(archive: tarfile.TarFile, folder: str) -> None:
    for member in archive:
        place = os.path.realpath(os.path.join(folder, member.name))
        inside = (place + os.sep).startswith(folder + os.sep)
        if not inside or member.isdev() or (member.islnk() and ".." in member.linkname.split("/")):
            sys.exit(f"its archive has the unsafe member {member.name!r}")
        archive.extract(member, folder, set_attrs=False)
        if member.isfile():
            os.chmod(place, 0o755 if member.mode & 0o100 else 0o644)


def unpack(source: str, folder: str) -> str:
    """Gives the project's place in `folder`."""
    source, folder = os.path.normpath(source), os.path.realpath(folder)
    if os.path.isdir(source):
        return _copy_among_neighbours(source, folder)
    destination, extracted = os.path.join(folder, "source"), os.path.join(folder, "extracted")
    os.mkdir(extracted)
    if tarfile.is_tarfile(source):
        with tarfile.open(source, encoding="utf-8") as archive:
            _extract_tar(archive, extracted)
    elif zipfile.is_zipfile(source):
        shutil.unpack_archive(source, extracted, "zip")
    else:
        sys.exit("its archive is neither a tar nor a zip file")
    tops = [os.path.join(extracted, name) for name in os.listdir(extracted)]
    os.rename(tops[0] if len(tops) == 1 and os.path.isdir(tops[0]) else extracted, destination)
    return "source"


class _Disguised(types.ModuleType):
    def __init__(self, module: types.ModuleType, answers: "dict[str, Any]") -> None:
        super().__init__(module.__name__)
        vars(self).update(answers, _module=module)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._module, name, value)


def _show_linux_to(project: str, cpu: str) -> None:
    """The project's code must choose for the target. The build tools still see this machine."""
    answers: "dict[str, dict[str, Any]]" = {
        "sys": {"platform": "linux"},
        "os": {"name": "posix"},
        "sysconfig": {"get_platform": lambda: f"linux-{cpu}"},
        "platform": {
            "system": lambda: "Linux",
            "machine": lambda: cpu,
            "platform": lambda *_, **__: f"Linux-{cpu}",
            "uname": lambda: ("Linux", "", "", "", cpu, cpu),
        },
    }
    folder, usual = os.path.normcase(os.path.abspath(project)) + os.sep, builtins.__import__

    def disguising(name: str, names: Any = None, *rest: Any, **more: Any) -> Any:
        module = usual(name, more.pop("globals", names), *rest, **more)
        if module.__name__ not in answers:
            return module
        importer = os.path.normcase(os.path.abspath(str((names or {}).get("__file__", os.sep))))
        is_own = importer.startswith(folder)
        return _Disguised(module, answers[module.__name__]) if is_own else module

    builtins.__import__ = disguising  # type: ignore[assignment]


def _load_backend(project: str, name: str, paths: "list[str]") -> Any:
    os.chdir(project)
    if "GAPCRATE_LINUX_CPU" in os.environ:
        _show_linux_to(project, os.environ["GAPCRATE_LINUX_CPU"])
    sys.path[:1] = [os.path.abspath(path) for path in paths]
    sys.argv = sys.argv[:1]
    module, _, attributes = name.partition(":")
    backend: Any = importlib.import_module(module)
    for attribute in filter(None, attributes.split(".")):
        backend = getattr(backend, attribute)
    return backend


def _recorded_path(row: bytes) -> str:
    fields = next(csv.reader([row.decode("utf-8", "replace")]))
    return fields[0] if fields else ""


def _with_unix_line_ends(wheel: zipfile.ZipFile) -> "dict[str, bytes]":
    """The files that the tools wrote as text, as they would have on Linux."""
    written = ("METADATA", "WHEEL", "entry_points.txt", "top_level.txt")
    ends = tuple(f".dist-info/{name}" for name in written if os.name == "nt")
    return {n: wheel.read(n).replace(b"\r\n", b"\n") for n in wheel.namelist() if n.endswith(ends)}


def _recorded_again(row: bytes, changed: "dict[str, bytes]") -> bytes:
    path = _recorded_path(row)
    if path not in changed:
        return row
    digest = base64.urlsafe_b64encode(hashlib.sha256(changed[path]).digest()).rstrip(b"=")
    return f"{path},sha256={digest.decode()},{len(changed[path])}".encode()


def _repack(source: str, destination: str, omitted: Container[str] = ()) -> None:
    """In a fixed order, with fixed times, and not compressed, since zlib's output varies."""
    with zipfile.ZipFile(source) as made, zipfile.ZipFile(destination, "w") as plain:
        changed = _with_unix_line_ends(made)
        for name in sorted(set(made.namelist()), key=lambda name: (".dist-info/" in name, name)):
            if name.endswith("/") or os.path.normpath(name).replace(os.sep, "/") in omitted:
                continue
            content = changed[name] if name in changed else made.read(name)
            if name.endswith(".dist-info/RECORD"):
                rows = (row for row in content.splitlines() if _recorded_path(row) not in omitted)
                content = b"".join(_recorded_again(row, changed) + b"\n" for row in sorted(rows))
            entry = zipfile.ZipInfo(name, (1980, 1, 2, 0, 0, 0))
            entry.create_system = 3
            executable = made.getinfo(name).external_attr >> 16 & 0o100
            entry.external_attr = (0o100755 if executable else 0o100644) << 16
            plain.writestr(entry, content)


def call_backend(action: str, project: str, folder: str, name: str, *paths: str) -> str:
    backend = _load_backend(project, name, list(paths))
    if action == "requires":
        return "\n".join(getattr(backend, "get_requires_for_build_wheel", list)())
    made = os.path.join(folder, "made")
    os.mkdir(made)
    file: str = backend.build_wheel(made)
    _repack(os.path.join(made, file), os.path.join(folder, os.path.basename(file)))
    return file


def omit(wheel: str, names_path: str) -> str:
    with open(names_path, encoding="utf-8") as names:
        _repack(wheel, wheel + ".new", set(names.read().split("\n")))
    os.replace(wheel + ".new", wheel)
    return wheel


def cuda_source(project: str, wheel: str) -> str:
    """A CUDA file of the project's own, unless the wheel carries such files to compile later."""
    with zipfile.ZipFile(wheel) as archive:
        if any(name.endswith(".cu") for name in archive.namelist()):
            return ""
    others = ("test", "example", "doc", "bench", "demo", "third", "3rd", "extern", "vendor", ".")
    for folder, subfolders, names in os.walk(project):
        subfolders[:] = sorted(name for name in subfolders if not name.lower().startswith(others))
        for name in names:
            if name.endswith(".cu"):
                return os.path.join(folder, name)
    return ""


def main(answer_path: str, action: str, *arguments: str) -> None:
    os.umask(0o022)
    if action == "unpack":
        answer = unpack(*arguments)
    elif action == "omit":
        answer = omit(*arguments)
    elif action == "cuda-source":
        answer = cuda_source(*arguments)
    else:
        answer = call_backend(action, *arguments)
    with open(answer_path, "w", encoding="utf-8", newline="") as file:
        file.write(answer)


if __name__ == "__main__":
    main(*sys.argv[1:])

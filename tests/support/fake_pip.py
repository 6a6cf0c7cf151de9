"""Does to a prefix what pip does, also where the prefix's Python is only a stand-in."""

import csv
import io
import os
import shutil
import zipfile


def recorded_files(folder):
    rows = csv.reader((folder / "RECORD").read_text().splitlines())
    return [folder.parent / row[0] for row in rows]


def uninstall(site, name):
    for folder in site.glob(f"{name}-*.dist-info"):
        for path in recorded_files(folder):
            path.unlink(missing_ok=True)
            while (path := path.parent) != site and path.is_dir():
                shutil.rmtree(path / "__pycache__", ignore_errors=True)
                if os.listdir(path):
                    break
                path.rmdir()


def install(site, package):
    uninstall(site, package.name)
    with zipfile.ZipFile(io.BytesIO(package.data)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    folder = next(name for name in files if name.endswith("/RECORD")).partition("/")[0]
    files |= {f"{folder}/INSTALLER": b"pip\n", f"{folder}/REQUESTED": b""}
    record = io.StringIO()
    csv.writer(record).writerows([name, "", ""] for name in files)
    files[f"{folder}/RECORD"] = record.getvalue().encode()
    for name, data in files.items():
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).unlink(missing_ok=True)
        (site / name).write_bytes(data)


def versions(site):
    """Each package's version. Fails if one has two, or lacks a file."""
    found = {}
    for folder in site.glob("*.dist-info"):
        name, _, version = folder.stem.partition("-")
        assert name not in found, f"two versions of {name}"
        assert (folder / "METADATA").exists(), f"{folder.name} is only a stub"
        if (folder / "RECORD").exists():
            assert [path for path in recorded_files(folder) if not path.exists()] == []
        found[name] = version
    return found

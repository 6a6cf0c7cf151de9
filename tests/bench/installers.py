"""Other tools' commands that install a lock's own files, offline and from empty caches."""

import json

from real.store import Store

TOOLS = ("pixi=0.69", "constructor", "conda-standalone")
FIELDS = ("name", "version", "subdir", "sha256")
UV = "uv pip install -q --no-config --offline --no-index --no-deps --cache-dir $OUT/uv"


class Installers:
    """The packages lie in `files`. Each command writes only in $OUT, and its prefix is `peer`."""

    def __init__(self, bench, packages):
        self.bench, self.tools = bench, Store().tools(*TOOLS)
        self.files = bench.user.home / "files"
        self.wheels = [p for p in packages if p["kind"] == "wheel"]
        self.conda = {}  # by the folder of their environment
        for package in packages:
            if package["kind"] == "conda":
                self.conda.setdefault(package.get("into", ""), []).append(package)
        self.add_wheels = f"{UV} --python $OUT/peer/bin/python files/wheels/*.whl"

    def url(self, package):
        return (self.files / "conda" / package["subdir"] / package["file"]).as_uri()

    def listing(self, into):
        urls = map(self.url, self.conda[into])
        return self.bench.user.write(f"explicit-{into}.txt", "\n".join(["@EXPLICIT", *urls]))

    def micromamba(self):
        create = "MAMBA_EXTRACT_THREADS=2 micromamba create -qy --no-rc --offline --no-pyc"
        lines = [
            f"{create} -r $OUT/mamba -p $OUT/peer/{into} -f {self.listing(into)}"
            for into in sorted(self.conda)
        ]
        return "\n".join([*lines, self.add_wheels])

    def pixi(self):
        """It has uv inside. Its lock is written here, so that it has the very same files."""
        wheels = [{"pypi": str(self.files / "wheels" / p["file"])} for p in self.wheels]
        packages = [
            {**place, "name": p["name"], "version": p["version"], "sha256": p["sha256"]}
            for place, p in zip(wheels, self.wheels, strict=True)
        ]
        channel, environments = (self.files / "conda").as_uri(), {}
        for into, chosen in self.conda.items():
            listed = [{"conda": self.url(p)} for p in chosen] + ([] if into else wheels)
            environments[into or "default"] = {
                "channels": [{"url": channel}],
                "indexes": [self.files.as_uri()],
                "packages": {"linux-64": listed},
            }
            packages += [{"conda": self.url(p), **{key: p[key] for key in FIELDS}} for p in chosen]
        lock = {"version": 6, "environments": environments, "packages": packages}
        self.bench.user.write("pixi/pixi.lock", json.dumps(lock))
        manifest = ["[workspace]", f'channels = ["{channel}"]', 'platforms = ["linux-64"]']
        manifest += ["[system-requirements]", 'libc = "2.28"', "[environments]"]
        manifest += [f"{into} = []" for into in self.conda if into]
        self.bench.user.write("pixi/pixi.toml", "\n".join(manifest))
        install = f"{self.tools}/pixi install -q --frozen --all --manifest-path $OUT/peer"
        return f"cp -r pixi $OUT/peer\nPIXI_CACHE_DIR=$OUT/pixi-cache {install}"

    def constructor(self):
        """It takes no wheels, so uv adds them. Its installers are made here, and are not timed."""
        lines = []
        for into in sorted(self.conda):
            settings = {"name": f"peer{into}", "version": "1", "installer_type": "sh"}
            settings |= {"environment_file": str(self.listing(into)), "keep_pkgs": True}
            settings |= {"installer_filename": f"peer{into}.sh", "ignore_duplicate_files": True}
            self.bench.user.write("construct/construct.yaml", json.dumps(settings))
            self.bench.shell(
                f"PATH={self.tools}:$PATH CONDA_OFFLINE=1 CONDA_PKGS_DIRS=$PWD/construct/pkgs "
                "constructor construct --cache-dir construct/cache --output-dir files"
            )
            lines.append(f"bash files/peer{into}.sh -b -p $OUT/peer/{into}")
        self.bench.shell("rm -rf construct")
        return "\n".join([*lines, self.add_wheels])

"""The first inputs of each fuzz target. Each function is named after its target."""

import bz2
import gzip
import io
import json
import lzma
import struct
import tarfile
import zipfile
import zlib

import zstandard

from support import binaries, nvidia
from support.packages import File, conda, metadata_text, paths_json, sdist, tar_of, wheel
from support.registry import Registry
from support.user import ROOT

SAMPLES = ROOT / "tests/samples"
HASH = "ab" * 32


def files(folder, pattern):
    return [path.read_bytes() for path in sorted(folder.glob(pattern))]


def spec(_user):
    return [
        "tf-gpu 2.0 + CUDA 10.1 + cuDNN 7.6",
        "PyTorch2.3＋cu121，python=3.10、conda:ffmpeg",
        "jax[cuda12]>=0.4 pandas<2 h5py!=3.*",
        *("RTX 3090", "470.82.01", "win-64", "2020-06-01T12:00:00.5+08:00", "2020/6/1"),
    ]


def input_file(_user):
    requirements = (
        "-i http://127.0.0.1/simple\n--pre\n-c absent.txt\n-f ./wheels\n--no-binary :all:\n"
    )
    pinned = (
        f"a[b]==1 ; os_name == 'nt' \\\n --hash=sha256:{HASH}  # c\n"
        "d @ git+http://127.0.0.1/d.git@v1#egg=d\n-e ./e\n${HOME}\n"
    )
    return [
        *files(ROOT / "recipes", "tf-2.[15]*.yaml"),
        *files(ROOT / "src/builder/cmd/assets", "recipe.yaml"),
        *(requirements, pinned, pinned.encode("utf-16")),
        "target: {glibc: 2.17, gpu: V100}\npip: [a]\nexclude-newer: 2020-06-01\nserial: 2\n"
        f"files:\n- {{url: 'http://127.0.0.1/a.zip', sha256: {HASH}, to: b/, strip: 1}}\n",
        "name: a\nchannels: [defaults]\ndependencies:\n- python=3.7.1=h1_0\n- pip:\n  - b==1\n",
        f"# platform: win-64\n@EXPLICIT\nhttp://127.0.0.1/c/win-64/a-1-0.conda#{HASH}\n",
        "# $ conda create --name <env> --file <this file>\na=1=h1_0\nb=2=pypi_0\n",
        'lock-version = "1.0"\nrequires-python = ">=3.9"\n[[packages]]\nname = "a"\n'
        'version = \'1\'\nmarker = """os_name == "nt\\u0041" """\n[packages.sdist]\nsize = 1_0\n'
        'path = "a-1.tar.gz"\n[[packages]]\nname = "b"\nversion = "2"\n'
        f'wheels = [{{url = "http://127.0.0.1/b-2-py3-none-any.whl", hashes.sha256 = "{HASH}"}}]\n',
        '[project]\ndependencies = ["a>1", # b\n]\n',
    ]


def project(_user):
    found = []
    for folder in sorted((SAMPLES / "projects").iterdir()):
        alone = [f"{path.name}\n{path.read_text()}" for path in sorted(folder.iterdir())]
        found += [*alone, "\f".join(alone)]
    return found


def settings(_user):
    def shortened(value):
        if isinstance(value, dict):
            return {key: shortened(item) for key, item in value.items()}
        return [shortened(item) for item in value[:2]] if isinstance(value, list) else value

    sections = sorted((ROOT / "recipes/catalog").glob("*.json"))
    return [
        "[global]\nindex_url = http://127.0.0.1/\n; c\n[install]\nextra-index-url:\n  a\n  b\n",
        "channels: [a, b]\nchannel_alias: c\ncustom_channels:\n  conda-forge: &x [d]\ne: *x\n",
        *(json.dumps({p.stem: shortened(json.loads(p.read_text()))}) for p in sections),
    ]


def requirement(_user):
    return [
        "1!2.0rc1.post2.dev3+local.4\n1.1.1l_2",
        "a[b,c] (>=1.9.*,~=2.1,===3); (extra=='test' or python_version<'3') and 'x' in os_name\n2",
        "a @ http://127.0.0.1/a.zip ; sys_platform not in 'win32'\n1",
        "a-1.0-2-cp39.py3-abi3-manylinux_2_17_x86_64.manylinux1_x86_64.whl",
        "conda-forge::a >=1.7,<2|(3.*,!=3.1) py*_0\n3.2",
        "a[version='~=1.2',build=py39_0]\n1.2.3",
        "a=1.2=*_cpython\n1.2",
    ]


def index(user):
    packages = [wheel("a", "1", requires_python=">=3", yanked=True), sdist("a", "2")]
    packages += [wheel("a", "1", tag=f"cp39-cp39-macosx_{n}_arm64") for n in (11, 12)]
    with Registry(*packages, conda("b", "1"), conda("c", "1", old_format=True)) as registry:
        as_json = registry._page("a").body
        registry.json_pages = False
        pages = [as_json, registry._page("a").body, registry.repodata("linux-64")]
    part = {"relative_path": "a/a-1.tar.xz", "sha256": HASH, "size": "1"}
    return [
        *pages,
        "<!-- a --><base href=/b/><A HREF='a-1.zip&#35;&#x41;&amp;' data-dist-info-metadata=true>",
        json.dumps(
            {"release_date": "2024-01-01", "cuda_nvcc": {"version": "1", "linux-x86_64": part}}
        ),
    ]


def package(_user):
    of_wheel = {
        "a-1.dist-info/METADATA": metadata_text("a", "1") + "Classifier: License :: A :: B\n",
        "a-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
        "a-1.dist-info/entry_points.txt": "[console_scripts]\nb = a.b:c [d]\n[gui_scripts]\ne=f:g",
        "a-1.dist-info/RECORD": '"a,b.py",sha256=AAAA,1\nc.py,,\n',
        "a-1.data/scripts/s": "#!python -u\n",
        "a-1.data/headers/h": "",
        "a,b.py": "1",
    }
    listed = {"bin/a": File(patch="text", placeholder="/p"), "site-packages/b": File(link="c")}
    held = {"bin/a": "#!/p/bin/python\n", "site-packages/b->c": ""}
    link = {"noarch": {"type": "python", "entry_points": ["e = a:b"]}}
    new = {"info/index.json": '{"noarch": "python"}', "info/link.json": json.dumps(link)}
    new["info/paths.json"] = paths_json(listed)
    old = {"info/index.json": "{}", "info/files": "bin/a\nsite-packages/b\n"}
    old["info/has_prefix"] = '"/p" binary "bin/a"\nbin/a\n'
    return [
        *(
            "\f".join(f"{path}\n{text}" for path, text in members.items())
            for members in (of_wheel, new | held, old | held)
        ),
        "cuda/include/cudnn.h\n#define CUDNN_MAJOR 7\n#define CUDNN_MINOR 6\n"
        "#define CUDNN_PATCHLEVEL 5\n\fcuda/lib64/libcudnn.so.7\n",
        '#!/bin/sh\necho "a" >> $PREFIX/.messages.txt\ncat <<E >> "$PREFIX/.messages.txt"\nb\nE\n',
    ]


def archive(user):
    tar = tar_of({"a": File("b" * 99), "c": File(link="a"), "d" * 101: File(hard_link="a")})[:4608]
    large = io.BytesIO()
    with zipfile.ZipFile(large, "w") as zipped, zipped.open("a", "w", force_zip64=True) as member:
        member.write(b"b")
    nvidia.makeself(user.home / "a.run", {"a": File("b")})
    nvidia.seven_zip(user.home / "a.7z", {"a": File("b")})
    return [
        *(tar, gzip.compress(tar), bz2.compress(tar) * 2, lzma.compress(tar, preset=0)),
        *(
            zstandard.compress(tar),
            zlib.compress(tar)[2:-4],
            wheel("a", "1").data,
            large.getvalue(),
        ),
        *files(user.home, "a.*"),
        "<!DOCTYPE html>",
    ]


def binary(_user):
    return [
        binaries.elf("liba.so.1", glibc="2.28", level=3),
        binaries.compiled("int cudnnGetVersion(void) { return 7605; }", "-O2", "-nostdlib"),
        binaries.pe("a.dll", delayed=["b.dll"], constants={"cudnnGetVersion": 7605}),
    ]


def documents(user):
    found = ['{"platform": "linux-64", "driver": "470.82", "gpus": [{"name": "Tesla T4"}]}']
    for bundle in ("sample.tar.zst", "update/base.tar.zst"):
        with zstandard.open(SAMPLES / "format-1" / bundle, "rb") as content:
            whole = io.BytesIO(content.read())
        with tarfile.open(fileobj=whole) as tar:
            names = ("manifest.json", "plan.jsonl", "lock.json")
            found += [tar.extractfile(name).read() for name in names]
    sample = SAMPLES / "format-1"
    user.unpack("mirror", "add", "m", sample / "sample.tar.zst", "--pubkey", sample / "sample.pub")
    lock = json.loads((ROOT / "bundles/tf-2.1-cuda10.1.lock.json").read_text())
    lock["packages"] = lock["packages"][-1:]
    return [*found, json.dumps(lock), *files(user.home, "m/mirror.json")]


def container(user):
    user.gapcrate("keygen", "-s", "a.key")
    sample = SAMPLES / "format-1"
    signature = user.run(
        "tar", "--zstd", "-xOf", sample / "sample.tar.zst", "manifest.json.minisig"
    )
    return [*files(user.home, "a.*"), *files(sample, "update/*"), signature.stdout]


def stored(_user):
    def text(value):
        return struct.pack("<I", len(value) + 1) + value + b"\0"

    record = {"name": "b", "version": "1", "build": "0", "depends": ["python"], "files": ["a"]}
    record["url"] = "http://127.0.0.1/conda-forge/noarch/b-1-0.conda"
    origin = {"url": "http://127.0.0.1/a", "vcs_info": {"vcs": "git", "commit_id": "1"}}
    project = [metadata_text("a", "1"), json.dumps(origin), "Tag: cp39-cp39-linux_x86_64\n"]
    return [
        "\f".join(["home = /usr/bin\nversion = 3.9.1\n", "", *project]),
        "\f".join(["", json.dumps(record), project[0], "", project[2]]),
        f"{HASH}  bin/a\n",
        text(b"a") * 4 + struct.pack("<I", 1) + text(b"a") * 3 + bytes(20),
    ]


def gpu_text(_user):
    return [*files(SAMPLES, "smi/*.txt"), *files(SAMPLES, "logs/*.log")]


def text(_user):
    return [
        *("a/b.txt", "../c", "C:\\a\\CON.txt", "//host/share/a", "中文\033[0m"),
        *("http://u:p@127.0.0.1:80/t/token/a%20b.whl?q#sha256=1", "socks5://u:p@127.0.0.1"),
        *("/simple/A_b/", "/conda/noarch/repodata.json", "bytes=1-20", 'W/"a", "b"'),
        "application/vnd.pypi.simple.v1+json;q=0.9, text/html",
        "#!/opt/placehold/bin/python -u\n# coding: gbk\n/opt/placehold/a:/opt/placehold\0b",
    ]

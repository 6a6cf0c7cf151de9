"""A folder that goes along leaves its secrets at home."""

import hashlib
import io
import json
import os
import tarfile
import zipfile

import pytest
import zstandard

from support.packages import wheel
from support.server import FolderServer
from support.serving import add
from support.sources import OWN_SERIES, write_project
from support.user import on_both_platforms

URL = "https://example.invalid/simple"
CREDENTIALS = {
    ".env": "A=1",
    "deep/er/.env.production": "A=1",
    "deep/_NETRC": "machine m login l password p",
    ".ssh/config": "Host lab",
    "home/.aws/sso/cache.json": "{}",
    ".docker/config.json": "{}",
    ".cache/huggingface/token": "abc",
    "kaggle.json": "{}",
    "env.yaml": "index-url: https://me:hunter2@example.invalid/simple",
    "requirements-dev.txt": "x @ git+https://example.invalid/x.git?private_token=abc123",
    "utf16/pip.ini": f"[global]\r\nindex-url = {URL.replace('//', '//t0ken@')}".encode("utf-16"),
    ".condarc": "channels:\n  - https://example.invalid/t/ab-1234/lab\n",
    ".npmrc": "//example.invalid/:_authToken=0123456789abcdefghij",
    "db.json": '{"user":"me","password":"hunter2"}',
    "settings.toml": "[wandb]\napi-key = 'f00df00d'  # mine\n",
    "env.yaml.bak": "index-url: https://me:ab/cd12@example.invalid/simple",
    ".netrc~": "machine m",
    "Dockerfile.gpu": "RUN pip install -i https://me:hunter2@example.invalid/ x",
    "sampler.yaml": "db: {password: hunter2, user: me}",
    "prod.env": "OPENAI_KEY=sk-Ab3dEf6hIj9kLm2nOp",
    "job.pbs": "HF_TOKEN=hf_aBcDeFgHiJkLmNoPqRsT python train.py",
    "train.sh": "export HF_TOKEN=hf_aBcDeFgHiJkLmNoPqRsT\n",
}
LOOK_ALIKES = {
    ".env.example": "PASSWORD=abc123",
    "venv/.env/pyvenv.cfg": "home = /usr/bin",
    "slides.key": "a presentation",
    "id_rsa": "not a key",
    ".docker/Dockerfile": "FROM scratch",
    "parse.py": 'HEADER = "-----BEGIN RSA PRIVATE KEY-----"\nURL = "https://u:p@host/"\n',
    "README.md": "Save it as\n-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----\n",
    "plain.yaml": f"index-url: {URL}\npassword: ${{PASSWORD}}\n# https://forum.invalid/t/help/12\n",
    "ci.yml": "url: https://me:$TOKEN@example.invalid/\nrepo: ssh://git@example.invalid/x\n",
    "vocab.json": '{"password": 9206, "secret": 3595, "token": 30001}',
    "tokenizer_config.json": '{"eos_token": "<|endoftext|>", "pad_token": "[PAD]"}',
    "labels.json": '{"password": "Password", "api_key": "请输入"}',
    "get.sh": "wget http://example.invalid/pool/main/t/tmux/tmux.deb\nuse_auth=basic",
    "requirements.txt": "x @ git+https://alice@example.invalid:8443/lab/x.git",
    "asr.yaml": "token: data/lang_char/tokens.txt\nexistingSecret: db-credentials",
    "special.json": '{"pad_token": "reserved_special_token_0", "secret": "geheim"}',
    "gapcrate-unpack/notes": "a folder",
    "data.001": "no volume",
    "notes.parity": "no parity",
    "other.lock.json": "{}",
}


def openssl(user, *words):
    user.run("openssl", *words, cwd=user.home / "project")


@pytest.fixture
def project(user):
    user.write("project/train.py", "print('train')")
    return user.home / "project"


def packed(user, bundle):
    """What `info --files` lists, which must be what the bundle's one folder holds."""
    (listed,) = json.loads(user.unpack("info", bundle, "--files", "--json").stdout)["files"]
    whole = zstandard.ZstdDecompressor().stream_reader(bundle.read_bytes(), read_across_frames=True)
    with tarfile.open(fileobj=io.BytesIO(whole.read())) as outer:
        (member,) = (m for m in outer if m.name == f"files/{listed['file']}")
        with tarfile.open(fileobj=outer.extractfile(member)) as inner:
            held = [m.name for m in inner if not m.isdir()]
        members = {m.name for m in outer if m.name.startswith("files/")}
        parts = [p for p in json.load(outer.extractfile("lock.json"))["packages"] if "part" in p]
    assert members == {member.name, *(f"files/{p['subdir']}/{p['file']}" for p in parts)}
    assert sorted(held + [p["to"].partition("/")[2] for p in parts]) == listed["paths"]
    return set(listed["paths"])


def build(user, *arguments):
    done = user.gapcrate("build", *arguments, "-o", "out.zst", "--quiet")
    return packed(user, user.home / "out.zst"), done.stderr


def test_keys_are_told_by_their_content(user, project):
    user.gapcrate("keygen", "-s", project / "ours.txt", "-p", project / "ours.pub")
    user.run("minisign", "-GW", "-s", project / "minisign", "-p", project / "minisign.pub")
    openssl(user, "genpkey", "-algorithm", "ed25519", "-out", "pem")
    openssl(user, "genrsa", "-traditional", "-aes128", "-passout", "pass:abcd", "-out", "old")
    openssl(user, "pkey", "-in", "pem", "-outform", "DER", "-out", "der")
    openssl(user, "pkey", "-in", "pem", "-pubout", "-out", "public.key")
    openssl(user, "req", "-x509", "-key", "pem", "-subj", "/CN=x", "-out", "certificate.pem")
    openssl(user, "x509", "-in", "certificate.pem", "-outform", "DER", "-out", "certificate.der")
    export = ["-inkey", "pem", "-in", "certificate.pem", "-passout", "pass:", "-out", "pfx"]
    openssl(user, "pkcs12", "-export", *export)
    pem, ours = (project / "pem").read_text(), (project / "ours.txt").read_text()
    user.write(project / "ssh", pem.replace("PRIVATE", "OPENSSH PRIVATE"))
    user.write(project / "putty", "PuTTY-User-Key-File-3: ssh-ed25519\n")
    user.write(project / "chain", (project / "certificate.pem").read_text() + pem)
    user.write(project / "account", json.dumps({"private_key": pem}))
    user.write(project / "notepad", ours.replace("\n", "\r\n").encode("utf-16"))
    user.write(project / "ci.py", f'KEY = "{ours.splitlines()[1]}"')
    user.run("tar", "-czf", "backup.tgz", "ours.txt", cwd=project)
    user.run("tar", "-cf", "nested.tar", "backup.tgz", cwd=project)
    user.run("zip", "ssh.zip", "ssh", cwd=project)
    user.write("weights", os.urandom(17 << 20))
    user.run("tar", "-czf", "large.tgz", "../weights", "ours.txt", cwd=project)
    user.write(project / "secret.gpg", b"\x95\x05\x58\x04" + bytes(100))
    public = {"train.py", "ours.pub", "minisign.pub", "public.key"}
    public |= {"certificate.pem", "certificate.der"}
    taken, said = build(user, "--carry", "project")
    assert taken == public
    for name in set(os.listdir(project)) - public:
        assert f"project/{name} is left out: it " in said


def test_credentials_stay_and_look_alikes_go(user, project):
    for path, content in (CREDENTIALS | LOOK_ALIKES).items():
        user.write(project / path, content)
    taken, said = build(user, user.recipe(files=[{"path": "project", "to": "work"}]))
    assert taken == {"train.py", *LOOK_ALIKES}
    assert [path for path in CREDENTIALS if f"project/{path} is left out" not in said] == []
    assert "hunter2" not in said


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        ({"exclude": "*.log"}, {"data/big", "data/keep/a", "src/data"}),
        ({"exclude": ["data/", "/a.log"]}, {"src/data", "src/b.log"}),
        (
            {"exclude": ["data", "*.log"], "include": ["data\\keep", "b.*"]},
            {"data/keep/a", "src/b.log"},
        ),
        ({"exclude": ["src", "data", "?.log"], "include": "*.log"}, {"a.log"}),
        ({"exclude": ["**/*.log", "./[c-e]ata", "src/*"], "include": [".git"]}, {".git/HEAD"}),
        (
            {"exclude": ["src", "a.log"], "include": ["data"]},
            {"data/big", "data/keep/a", "data/keep/.env"},
        ),
    ],
)
def test_patterns(user, project, patterns, expected):
    for path in ["a.log", "data/big", "data/keep/a", "data/keep/.env", "src/data", "src/b.log"]:
        user.write(project / path, "x")
    user.write(project / ".git/HEAD", "x")
    taken, said = build(user, user.recipe(files=[{"path": "project", "carry": True, **patterns}]))
    assert (taken, "matches nothing" in said) == ({"train.py", *expected}, False)


def test_patterns_that_are_wrong(user, project):
    def recipe(**item):
        return user.recipe(files=[{"path": "project", **item}])

    user.gapcrate(
        "lock", recipe(exclude="Train.py"), says="'Train.py' under 'exclude' matches nothing"
    )
    user.gapcrate("lock", recipe(exclude=["!x"]), code=2, says=["line 1", "under 'include'"])
    user.gapcrate("lock", recipe(include=[["x"]]), code=2, says="is not a pattern")
    user.gapcrate(
        "lock", recipe(path=str(project / "train.py"), exclude="x"), code=2, says="is a file"
    )


def test_include_takes_a_secret_but_never_a_signing_key(user, project):
    user.write(project / ".env", "A=1")
    user.gapcrate("keygen", "-s", project / "lab.key", "-p", "lab.pub")
    recipe = user.recipe(files=[{"path": "project", "to": "work", "include": [".env", "*.key"]}])
    says = [".env goes into the bundle because of 'include'", "never goes into a bundle"]
    user.gapcrate("lock", recipe, "-o", "lock.json", says=says)
    assert build(user, "lock.json")[0] == {"train.py", ".env"}
    user.run("rm", "-r", user.cache)
    assert build(user, "lock.json", "--file", "project")[0] == {"train.py", ".env"}

    user.build("--carry", project / ".env")
    with zipfile.ZipFile(user.home / "keys.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("large", os.urandom(17 << 20))
        archive.write(project / "lab.key", "inner.txt")
    for named in ("project/lab.key", (project / "lab.key").as_uri(), "keys.zip"):
        user.gapcrate("build", "--carry", named, code=2, says="holds a secret signing key")


@pytest.mark.parametrize("name", ["train.cfg", ".env"])
def test_a_lock_that_does_not_say_how_its_folder_was_packed(user, project, name):
    """Locks of the first release are such."""
    user.write(project / name, "A=1")
    lock = user.lock(user.recipe(files=[{"path": "project", "carry": True, "include": name}]))
    del lock["packages"][-1]["folder"]
    lock["packages"][-1] |= {"use": "unpack", "to": "work"}
    user.write("old.json", json.dumps(lock))
    if name == "train.cfg":
        assert build(user, "old.json")[0] == {"train.py", name}
        return
    user.gapcrate("build", "old.json", code=2, says=["\n  .env: ", "lock again"])
    user.gapcrate("build", "old.json", "--file", "project", code=4, says=[".env", "lock again"])
    assert list(user.home.glob("*.zst")) == []


def test_a_project_that_is_built_leaves_them_out_too(user):
    data = ["tool_data/.env", "tool_data/a, b.key", "tool_data/table.csv"]
    project = write_project(user, "tool", "tool", "1", data=data)
    user.write(project / data[0], "A=1")
    user.write(project / data[2], "1,2")
    user.gapcrate("keygen", "-s", project / data[1], "-p", "lab.pub")
    user.write("r.txt", "-e ./tool")
    options = ["--wheels-only", "--python", OWN_SERIES]
    says = [f"{name} is left out of the wheel of tool" for name in data[:2]]
    for form in ([], ["--compact"]):
        bundle = user.build("r.txt", *options, *form, says=says)
        listed = user.unpack("info", bundle, "--files").stdout
        assert [name for name in data if name in listed] == data[2:]

    lock = user.lock("r.txt", *options)
    pin = lock["packages"][0]
    old = user.write("old.whl", (user.cache / "sha256" / pin["sha256"]).read_bytes())
    with zipfile.ZipFile(old, "a") as wheel:
        assert [name for name in wheel.namelist() if name in data] == data[2:]
        wheel.writestr(data[0], "A=1")
    pin |= {"sha256": hashlib.sha256(old.read_bytes()).hexdigest(), "size": old.stat().st_size}
    old.rename(user.cache / "sha256" / pin["sha256"])
    user.gapcrate("build", user.write("old.json", json.dumps(lock)), code=2, says="lock again")

    user.write(project / "tool.py", f"KEY = '''{(project / data[1]).read_text()}'''")
    user.gapcrate("lock", "r.txt", *options, code=2, says=["'tool.py'", "out of the code"])


def test_a_login_among_a_projects_dependencies_is_refused(user):
    write_project(user, "tool", "tool", "1", ["x @ https://me:pw@example.invalid/x ; extra == 'a'"])
    words = ["lock", user.write("r.txt", "./tool"), "--wheels-only", "--python", OWN_SERIES]
    user.gapcrate(*words, code=2, says=["METADATA", "~/.netrc"])


def test_a_repository_with_a_login_is_the_users_own(user):
    project = write_project(user, "tool", "tool", "1", data=[".env"])
    user.write(project / ".env", "A=1")
    git = ["git", "-C", project, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in (["init"], ["add", "."], ["commit", "-m", "1"], ["update-server-info"]):
        user.run(*git, *words)
    with FolderServer(project / ".git") as host:
        user.write("r.txt", f"tool @ git+http://me:secret@{host.host}/tool.git")
        user.gapcrate("lock", "r.txt", "--wheels-only", "--python", OWN_SERIES, says=".env is left")
        bundle = user.build("r.lock.json", "--cache-dir", "empty", says=".env is left out")
    assert list(add(user, bundle).rglob("tool*")) == []


def test_a_private_wheel_stays_private_in_the_cache(user):
    package = wheel("mine", "1")
    user.write(package.file, package.data).chmod(0o600)
    user.build(user.write("r.txt", f"./{package.file}"))
    assert (user.cache / "sha256" / package.sha256).stat().st_mode & 0o777 == 0o600


def test_our_own_files_are_never_packed(user, project):
    user.write(project / "noise", os.urandom(30000))
    words = ["--carry", ".", "--key", user.home / "lab.key"]
    user.gapcrate("keygen", "-s", "lab.key", "-p", "lab.pub")
    user.gapcrate("lock", *words[:2], "-o", "pins.json", cwd=project)
    user.gapcrate(
        "build", *words, "-o", "any name", "--split", "500K", "--parity", "5", cwd=project
    )
    user.gapcrate("build", *words, "--platform", "win-64", cwd=project)
    taken, _ = build(user, "--carry", "project")
    assert (taken, len(os.listdir(project)) > 8) == ({"train.py", "noise"}, True)


@pytest.mark.parametrize("named", ["project", "project/train.py"])
def test_a_private_file_stays_private_in_the_cache(user, project, named):
    (project / "train.py").chmod(0o600)
    for _ in range(2):  # the second time, the cache has a copy that all can read
        cached = user.cache / "sha256" / user.lock("--carry", named)["packages"][-1]["sha256"]
        assert cached.stat().st_mode & 0o777 == 0o600
        cached.chmod(0o644)


@on_both_platforms
def test_info_lists_the_files_of_every_form(user, project):
    long_name = f"数据/{'x' * 120}"
    user.write(project / long_name, "x")
    recipe = user.recipe(files=[{"path": "project", "to": "work"}])
    whole = user.unpack("info", user.build(recipe), "--files").stdout
    assert whole.endswith(f"project.tar holds\n  train.py\n  {long_name}\n")
    compact = user.unpack("info", user.build(recipe, "--compact"), "--files").stdout
    assert compact.endswith(f"holds\n  PREFIX/work/train.py\n  PREFIX/work/{long_name}\n")


@on_both_platforms
def test_a_mirror_gets_the_users_files_only_when_asked(user, project):
    def published():
        files = [path for path in mirror.rglob("*") if path.is_file()]
        return {path.name for path in files if path.parent.name == "bundles"}

    plain = user.build("python", "-o", "plain.zst")
    own = user.build(
        user.recipe(python="3.9", files=[{"path": "project", "to": "w"}]), "-o", "own.zst"
    )
    mirror = add(user, own, says=["only the packages of own.zst", "project.tar", "--share-files"])
    assert (published(), len(list(mirror.glob("conda/*/python-*")))) == (set(), 1)
    assert "bundles/" not in (mirror / "index.html").read_text().partition("<table")[2]
    assert "only its packages" in user.unpack("mirror", "list", mirror).stdout
    add(user, plain, own, says="published plain.zst and its packages")
    assert published() == {"plain.zst"}
    add(user, own, "--share-files", says="can read your own files")
    add(user, own, says="can read your own files")
    assert published() == {"plain.zst", "own.zst"}
    user.unpack("mirror", "remove", mirror, "own.zst", "plain.zst")
    assert (published(), list(mirror.glob("conda/*/python-*"))) == (set(), [])


def test_a_wheel_of_the_users_folder_is_their_own_file(user):
    write_project(user, "tool", "tool", "1")
    bundle = user.build(user.write("r.txt", "./tool"), "--wheels-only", "--python", OWN_SERIES)
    assert list(add(user, bundle).rglob("tool*")) == []
    assert len(list(add(user, bundle, "--share-files").rglob("tool*.whl"))) == 1

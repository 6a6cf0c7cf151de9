"""The .deb and the .tar.gz, used outside the checkout."""

import re
import subprocess

import pytest

from support.ansible import Controller
from support.cuda import EXAMPLE
from support.user import RELEASE, ROOT

PROGRAMS = ["gapcrate", "gapcrate-unpack"]


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    cpack = ["cpack", "--config", RELEASE / "CPackConfig.cmake", "-B", folder]
    subprocess.run(cpack, check=True, stdout=subprocess.DEVNULL)
    return {ending: next(folder.glob(f"*{ending}")) for ending in (".deb", ".tar.gz")}


@pytest.fixture
def usr(user, packages):
    user.run("dpkg-deb", "--extract", packages[".deb"], "root")
    return user.home / "root/usr"


def test_both_hold_the_same_files_and_the_deb_names_its_libraries(user, packages, usr):
    listed = user.run("tar", "-tf", packages[".tar.gz"]).stdout.splitlines()
    names = {name.partition("/")[2] for name in listed if not name.endswith("/")}
    assert names == {str(path.relative_to(usr)) for path in usr.rglob("*") if path.is_file()}
    assert {f"share/gapcrate/recipes/{p.name}" for p in ROOT.glob("recipes/*.yaml")} <= names
    depends = user.run("dpkg-deb", "--field", packages[".deb"], "Depends").stdout
    assert [name for name in ("libcurl", "libarchive", "libsodium") if name not in depends] == []


@pytest.mark.usefixtures("gpu_stack")
def test_the_installed_programs_do_the_main_job(user, usr):
    user.programs = usr / "bin"
    user.env |= {"GAPCRATE_UNPACKER": None, "GAPCRATE_WINDOWS_DIR": None}
    bundle = user.build(EXAMPLE)
    user.run("./gapcrate-unpack", "install", bundle, "--prefix", "tf2", "--pubkey", user.key)
    user.run("tf2/bin/python", "-c", "import tensorflow")


def test_the_installed_role_is_whole_and_finds_the_installed_unpacker(user, usr):
    def files(folder):
        return {path.relative_to(folder) for path in folder.rglob("*.yml")}

    assert files(usr / "share/ansible") == files(ROOT / "ansible")
    room = Controller(user, {"pc": {"ansible_connection": "local"}}, gapcrate_unpacker=None)
    room.playbooks = usr / "share/ansible"
    room.probe(gapcrate_work_dir=user.home)
    assert '"linux-64"' in (user.home / "probes/pc.json").read_text()


def test_a_bundle_never_carries_an_unpacker_that_needs_libraries(user):
    says = ["needs a static unpacker", "from a release"]
    user.gapcrate("build", "python", env={"GAPCRATE_UNPACKER": "/bin/ls"}, code=1, says=says)


def offered(user, usr, program):
    """Each command, with the options in its help."""
    commands = re.findall(r"^  (\w+) ", user.run(usr / "bin" / program, "--help").stdout, re.M)
    helps = {name: user.run(usr / "bin" / program, name, "--help").stdout for name in commands}
    return {
        name: re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", text, re.M) for name, text in helps.items()
    }


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_man_page_has_every_command_and_option(user, usr, program):
    page = user.run(
        "groff", "-man", "-ww", "-Tascii", "-P-cbou", usr / f"share/man/man1/{program}.1"
    )
    assert page.stderr == ""
    for command, options in offered(user, usr, program).items():
        assert f"Example: {program} {command}" in page.stdout
        assert [option for option in options if option not in page.stdout] == []


@pytest.mark.parametrize("program", PROGRAMS)
def test_bash_completes_commands_and_options(user, usr, program):
    def completed(*words):
        script = (
            '. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); read -ra spec < <(complete -p "$1")'
        )
        script += '; "${spec[-2]}"; echo "${COMPREPLY[@]}"'
        file = usr / "share/bash-completion/completions" / program
        return user.run("bash", "-c", script, file, program, *words).stdout.split()

    commands = offered(user, usr, program)
    assert completed("") == list(commands)
    assert completed("install", "--re") == ["--replace", "--require-signers"]
    assert {command: completed(command, "-") for command in commands} == commands


def test_zsh_completes_at_a_terminal(user, usr):
    script = """
        zmodload zsh/zpty; zpty shell zsh -f
        zpty -w shell "fpath=($0 \\$fpath); autoload compinit; compinit -u"
        zpty -w shell 'gapcrate() echo got-$1$2'
        zpty -w shell $'gapcrate insta\\t--dry\\t'
        zpty -r shell seen '*got-[a-z]*'$'\\n'; print -r -- $seen
    """
    seen = user.run(
        "timeout", 30, "zsh", "-fc", script, usr / "share/zsh/vendor-completions"
    ).stdout
    assert "got-install--dry-run" in seen

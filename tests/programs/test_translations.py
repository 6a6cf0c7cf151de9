"""po/zh_CN.po has every message, and po/update --check fails when it does not."""

import re
import subprocess

import pytest

from support import po
from support.user import ROOT

# Their sentences are code, what other programs print, or the content of files, which never
# depends on the language. Two report that nothing more can be done, such as translating.
NOT_FOR_THE_CONSOLE = {
    *("builder/capture/recipe.c", "builder/image/layers.c", "builder/image/sandbox.c"),
    *("builder/config/options.c", "builder/wheelbuild/job.c", "core/filetype/weights.c"),
    *("unpack/host/python.c", "unpack/host/smi.c", "unpack/install/bytecode.c"),
    *("unpack/mirror/pages.c", "unpack/launcher/main.c", "core/base/arena.c"),
    "builder/cache/sha256.c",
}
NOT_MESSAGES = re.compile(
    r"minisign \w+ key|gapcrate bundle signature|sudo |inferred from driver|Windows fatal|"
    r"glibc, bash and coreutils|an older zstd|each kind has|\[?\{s|<!DOCTYPE"
)


def check(path):
    return subprocess.run([ROOT / "po/update", "--check", path], capture_output=True, text=True)


def test_every_message_is_translated():
    result = check(po.FILE)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    ("entry", "says"),
    [
        ("", "used but not defined"),
        ('msgid "Wrote %s"\nmsgstr ""', "untranslated"),
        ('#, fuzzy\nmsgid "Wrote %s"\nmsgstr "已写入 %s"', "needs to be reviewed"),
        ('msgid "Wrote %s"\nmsgstr "已写入"', "number of format specifications"),
        ('msgid "Wrote %s"\nmsgstr "已写入 %zu"', "are not the same"),
    ],
)
def test_the_check_fails_on_a_faulty_entry(tmp_path, entry, says):
    text, count = re.subn(r'(#.*\n)+msgid "Wrote %s"\n.*', entry, po.FILE.read_text())
    assert count == 1
    (tmp_path / "faulty.po").write_text(text)
    result = check(tmp_path / "faulty.po")
    assert (result.returncode, says in result.stderr) == (1, True), result.stderr


def test_no_sentence_in_the_source_lacks_its_mark():
    sources = [p.relative_to(ROOT) for p in ROOT.glob("src/**/*.[ch]") if "describe" not in p.parts]
    options = ["--extract-all", "--language=C", "--from-code=UTF-8", "--omit-header", "--output=-"]
    options += ["--add-location=file"]
    literals = subprocess.run(["xgettext", *options, *sources], cwd=ROOT, capture_output=True)
    translated = {english for english, _, _ in po.entries(po.FILE.read_text())}
    sentences = {
        english
        for english, files, _ in po.entries(literals.stdout.decode())
        if re.search(r"\b[A-Za-z]+ [a-z]+ [a-z]+\b", english)
        and not NOT_MESSAGES.match(english)
        and not set(files) <= NOT_FOR_THE_CONSOLE
    }
    assert len(sentences) > 1000
    assert sentences - translated == set()


def test_what_the_reader_must_type_is_the_same_in_both_languages():
    typed = re.compile(r"--[a-z][a-z-]+|\b[A-Z]+_[A-Z_]+\b|`[a-z][^`%]*`", re.ASCII)
    assert [
        english
        for english, _, chinese in po.entries(po.FILE.read_text())
        if not all(word in chinese for word in typed.findall(english))
    ] == []


def test_no_id_has_a_field_width_or_a_type_that_differs_between_systems():
    assert [
        e for e, _, _ in po.entries(po.FILE.read_text()) if re.search(r"%[-*\d]+s|<PRI", e)
    ] == []

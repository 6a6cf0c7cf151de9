"""The programs speak the reader's language, and store nothing that depends on it."""

import json
import os
import re
import shutil
import unicodedata

import pytest

from support import patient, windows
from support.driver import V100
from support.forge import forge
from support.packages import conda, wheel
from support.user import ROOT, on_both_platforms

CHINESE, ENGLISH = {"GAPCRATE_LANG": "zh"}, {"GAPCRATE_LANG": "en"}
EXAMPLE = "tf-gpu 2.0 + CUDA 10.1 + cuDNN 7.6"
LOGS = sorted((ROOT / "tests/samples/logs").glob("*.log"))


def width(text):
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def english_in(text):
    """Words that no name, path or command in these tests has."""
    text = re.sub(r'"[^"]*"|\S*/\S*', "", text)
    return re.findall(r"(?<![\w-])(?:the|is|and|with|which|for|has|of|to|it|needs)(?![\w-])", text)


def value_columns(lines):
    """Where the text starts, in lines that have a label or continue one."""
    starts = [re.match(r"(\S+?( GPU)?：)? *", line)[0] for line in lines if line.strip()]
    assert sum("：" in start for start in starts) >= 5
    return {width(start) for start in starts}


@pytest.mark.parametrize(
    ("variables", "is_chinese"),
    [
        ({}, False),
        ({"LANG": "zh_CN.UTF-8"}, True),
        ({"LANG": "zh_SG.utf8"}, True),
        ({"LANG": "en_US.UTF-8", "LC_MESSAGES": "zh_CN.UTF-8"}, True),
        ({"LANG": "en_US.UTF-8", "LANGUAGE": "fr:zh_CN:en"}, True),
        ({"LANG": "zh_CN.UTF-8", "LANGUAGE": "en_US:zh_CN"}, False),
        ({"LANG": "zh_CN.UTF-8", "LANGUAGE": "zh_CN", "LC_ALL": "C.UTF-8"}, False),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "C"}, False),
        ({"LANG": "zh_TW.UTF-8"}, False),
        # These terminals could not show it.
        ({"LANG": "zh_CN.GBK"}, False),
        ({"LANG": "zh_CN.UTF-8", "TERM": "linux"}, False),
        ({"GAPCRATE_LANG": "zh", "LC_ALL": "C"}, True),
        ({"GAPCRATE_LANG": "zh-CN "}, True),
        ({"GAPCRATE_LANG": "ZH_cn.UTF-8"}, True),
        ({"GAPCRATE_LANG": "en", "LANG": "zh_CN.UTF-8"}, False),
    ],
    ids=str,
)
def test_which_language(user, variables, is_chinese):
    expected = (
        "错误：gapcrate-unpack 没有 'instal' 这个命令\n建议：你是想输入 'install' 吗？\n"
        if is_chinese
        else "error: gapcrate-unpack has no command 'instal'\nhint: did you mean 'install'?\n"
    )
    assert user.unpack("instal", code=2, env=variables).stderr == expected


def test_an_unknown_language_is_refused(user):
    says = ["GAPCRATE_LANG is 'cn'", "zh for Simplified Chinese"]
    result = user.gapcrate("list", "--json", code=2, says=says, env={"GAPCRATE_LANG": "cn"})
    assert json.loads(result.stdout)["error"]["code"] == 2


@pytest.mark.parametrize(
    ("words", "code"),
    [
        (["plan", "tf 2.0", "--gpu", "RTX 3090"], 3),
        (["plan", EXAMPLE, "--driver", "440.33"], 0),
        (["plan", "--table", "--gpu", "Tesla K80"], 0),
        (["lock", "conda:needy", "-o", "-"], 3),
        (["lock", "app==7", "-o", "-"], 3),
        (["lock", "tool + app==1", "-o", "-"], 3),
        (["build", "missing/recipe.yaml"], 2),
        (["verify", "missing.tar.zst"], 2),
    ],
    ids=str,
)
def test_json_and_exit_codes_stay_and_all_else_is_translated(user, registry, words, code):
    registry.add(conda("needy", "1", ["middle"]), conda("middle", "1", ["absent >=2"]))
    registry.add(wheel("app", "1"), wheel("app", "2"), wheel("tool", "1", ["app>=2"]))
    english, chinese = (
        user.gapcrate(*words, "--json", code=code, env=language) for language in (ENGLISH, CHINESE)
    )
    assert chinese.stdout == english.stdout
    shown = user.gapcrate(*words, code=code, env=CHINESE)
    assert english_in(shown.stdout + shown.stderr) == []
    assert re.search("[一-鿿]", shown.stdout + shown.stderr)


@pytest.fixture
def noted(registry, gpu_stack):
    """A spec that gives notes in the lock, and warnings while its packages are planned."""
    registry.add(
        wheel("one", "1", files={"both.py": "1"}),
        wheel("two", "1", files={"both.py": "2"}),
        conda("odd", "1", files={"etc/conda/env_vars.d/odd.json": "[]"}),
    )
    return f"{EXAMPLE} + one + two + conda:odd"


def test_neither_the_language_nor_the_cache_changes_a_lock_or_a_bundle(user, noted):
    made = set()
    for number, language in enumerate([CHINESE, ENGLISH, CHINESE]):
        if number == 2:
            shutil.rmtree(user.cache)
        user.gapcrate("lock", noted, "-o", f"{number}.json", env=language)
        source = f"{number}.json" if number == 1 else noted
        bundle = user.build(source, "-o", f"{number}.tar.zst", env=language)
        made.add(((user.home / f"{number}.json").read_bytes(), bundle.read_bytes()))
    assert len(made) == 1
    assert made.pop()[0].isascii()


@pytest.mark.parametrize(("builder", "reader"), [(ENGLISH, CHINESE), (CHINESE, ENGLISH)])
def test_signed_notes_are_shown_in_the_readers_language(user, noted, builder, reader):
    bundle = user.build(noted, env=builder)
    shown = user.unpack("info", bundle, env=reader).stdout
    user.unpack("info", bundle, "--html", "page.html", env=reader)
    page = (user.home / "page.html").read_text()
    texts = {
        "zh": ["TensorFlow 2.0 不能使用 CUDA 10.1", "都会安装", "不是 JSON 对象"],
        "en": ["TensorFlow 2.0 cannot use CUDA 10.1", "both install", "is not a JSON object"],
    }
    for language, parts in texts.items():
        is_read = language == reader["GAPCRATE_LANG"]
        assert [(part in shown, part in page) for part in parts] == [(is_read, is_read)] * 3
    assert (english_in(shown) == []) == (reader is CHINESE)
    as_json = json.loads(user.unpack("info", bundle, "--json", env=reader).stdout)
    assert texts["en"][0] in as_json["notes"][0]


def nested(depth):
    return {"id": "took %s", "args": [nested(depth - 1)]} if depth else "numpy"


@pytest.mark.parametrize(
    ("messages", "shown"),
    [
        ([{"id": "took %s", "args": ["numpy"]}], "选用了 numpy"),
        # An entry is used only for the note that it spells.
        ([{"id": "no hash was listed for %s", "args": ["numpy"]}], "took numpy"),
        ([{"id": "took %s", "args": ["scipy"]}], "took numpy"),
        ([{"id": "a later release's %s", "args": ["numpy"]}], "took numpy"),
        ([{"id": "%s%n%9$s%", "args": ["took numpy"]}, {"id": "%s %s", "args": []}], "took numpy"),
        ([nested(100), 7, None, {"args": [1]}], "took numpy"),
        ("not a list", "took numpy"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_stored_ids_cannot_say_anything_else_than_the_signed_note(user, messages, shown):
    lock = json.dumps(user.lock("python 3.9")).encode()
    bundle = forge(user, [], {"lock.json": lock}, notes=["took numpy"], messages=messages)
    assert f" {shown}\n" in user.unpack("info", bundle, env=CHINESE).stdout


def test_a_name_that_is_also_a_word_stays_as_it_is(user):
    says = "无法读取 'driver'：没有那个文件或文件夹"
    user.unpack("doctor", "--log", "driver", code=2, says=says, env=CHINESE)


def test_help_is_translated_and_lines_up(user):
    commands = re.findall(r"^  ([a-z]+) ", user.gapcrate("--help").stdout, re.M)
    assert len(commands) > 20
    for command in commands:
        text = user.gapcrate(command, "--help", env=CHINESE).stdout
        options = text.split("\n\n")[2].splitlines()
        starts = {width(re.match(r" +((-\w, )?--\S+( [A-Z\d]\S*)? +)?", x)[0]) for x in options}
        assert (len(starts), english_in(text)) == (1, []), text
        assert max(map(width, options)) <= 100


def test_doctor_is_translated_and_lines_up(user, registry, machine):
    registry.add(*patient.packages())
    machine.driver(cards=[V100])
    prefix = user.install(user.build("tf-gpu 2.0"))
    hidden = {"CUDA_VISIBLE_DEVICES": "", **CHINESE}
    result = user.unpack("doctor", prefix, code=3, env=hidden)
    lines = result.stdout.splitlines()
    assert {width(re.match(r"(\S+ +\S+| +对策：)? +", line)[0]) for line in lines} == {23}
    assert max(map(width, lines)) <= 100
    assert english_in(result.stdout + result.stderr) == []
    assert len(LOGS) > 10
    for log in LOGS:
        text = user.unpack("doctor", "--log", log, env=CHINESE).stdout
        assert english_in(text) == [], text


@on_both_platforms
def test_labels_line_up(user, registry, platform):
    registry.add(wheel("app", "1"))
    bundle = user.build("app")
    text = user.unpack("info", bundle, env=CHINESE).stdout.split("\n软件包：")[0]
    assert value_columns(text.splitlines()) == {11}


@pytest.mark.parametrize("platform", [windows.WINDOWS])
def test_cmd_follows_the_display_language_and_lines_up(user, registry):
    registry.add(wheel("app", "1"))
    bundle = user.build("app")
    user.write("show.bat", f"@{windows.native(windows.UNPACKER)} info {bundle.name}\r\n@pause\r\n")
    # wine takes the display language from the locale, which its console needs to be installed.
    user.run("localedef", "-i", "zh_CN", "-f", "UTF-8", user.home / "zh_CN.UTF-8")
    user.env |= {"LC_ALL": "zh_CN.UTF-8", "LOCPATH": user.home}
    window = windows.Window(user, "cmd", "/c", "show.bat")
    window.expect("许可证")
    os.write(window.ours, b" ")
    assert window.process.wait(30) == 0
    lines = window.text[window.text.index("名称：") :].split("软件包：")[0].splitlines()
    assert value_columns(lines) == {11}
    assert english_in("\n".join(lines)) == []

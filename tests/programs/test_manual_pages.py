"""The manual's links, its index, and the options that it names."""

import functools
import re

import pytest

from support import manual, po
from support.user import ROOT

# The program, its command, and the rest of the line or of the inline code.
COMMAND = re.compile(
    r"(?:^|`|\$ |\./|\.\\)(?:gapcrate(?:-unpack)?(?:\.exe)?|run) ([a-z]+)([^`\n]*)"
)


def links(page):
    """Each link's file, and its anchor or an empty text."""
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", manual.prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", manual.prose(page), re.M)
    return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [
        f"{manual.name_of(page)}: {target}#{anchor}"
        for page in manual.PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_index_links_to_every_page():
    """The Chinese README is the index of the Chinese pages."""
    index = manual.DOCS / "index.md"
    assert index in dict(links(ROOT / "README.md"))
    listed = {index, *dict(links(index)), *dict(links(ROOT / "README.zh-CN.md"))}
    assert [manual.name_of(page) for page in manual.DOCS.rglob("*.md") if page not in listed] == []


def test_every_option_in_a_command_exists(user):
    """This also covers the commands that test_manual.py does not run."""
    commands = re.findall(r"^  ([a-z]+) ", user.gapcrate("--help").stdout, re.M)

    @functools.cache
    def options(command):
        return {"--help", *re.findall(r"--[\w-]+", user.gapcrate(command, "--help").stdout)}

    named = {
        (manual.name_of(page), command, option)
        for page in manual.PAGES
        for line in page.read_text().splitlines()
        for command, rest in COMMAND.findall(line)
        if command in commands
        for option in re.findall(r" (--[\w-]+)", rest.partition(" -- ")[0])
    }
    assert len(named) > 100
    assert sorted(entry for entry in named if entry[2] not in options(entry[1])) == []


@pytest.mark.parametrize(
    ("name", "field"), [("troubleshooting.md", 0), ("zh-CN/troubleshooting.md", 2)]
)
def test_the_quoted_messages_exist(name, field):
    formats = [entry[field].replace('\\"', '"') for entry in po.entries(po.FILE.read_text())]
    messages = [re.sub(r"(%[\d$.*]*[jzl]*[a-z])+", "…", text) for text in formats]
    quoted = re.findall(r"^### `(.*)`$", (manual.DOCS / name).read_text(), re.M)
    assert len(quoted) > 20
    assert [text for text in quoted if not any(m.startswith(text) for m in messages)] == []


@pytest.mark.parametrize(
    ("english", "chinese"),
    [
        ("README.md", "README.zh-CN.md"),
        ("docs/tutorial.md", "docs/zh-CN/tutorial.md"),
        ("docs/troubleshooting.md", "docs/zh-CN/troubleshooting.md"),
    ],
)
def test_a_translation_has_the_same_headings_and_commands(english, chinese):
    def outline(name):
        text = (ROOT / name).read_text()
        blocks = "".join(re.findall(r"^```(?:sh|shell)\n(.*?)^```", text, re.M | re.S))
        return re.findall(r"^#+ |^\$ .*", text, re.M) + blocks.splitlines()

    assert outline(chinese) == outline(english) != []
    assert "由模型" in (ROOT / chinese).read_text()

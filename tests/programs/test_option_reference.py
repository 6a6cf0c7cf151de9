"""The reference of options, which is made from the command tables."""

import re

from support.user import ROOT

PAGE = "docs/reference/options.md"


def test_the_committed_page_is_up_to_date(user):
    describe = user.programs / "gapcrate-describe"
    is_current = user.run(describe, "reference").stdout == (ROOT / PAGE).read_text()
    assert is_current, f"{PAGE} is out of date. Run: {describe} reference > {ROOT / PAGE}"


def test_it_has_each_command_and_option_that_help_shows(user):
    page = user.run(user.programs / "gapcrate-describe", "reference").stdout
    top, *parts = page.split("\n### ")
    sections = {part.split()[0]: part for part in parts}
    names = re.findall(r"^  (\w+) ", user.gapcrate("--help").stdout, re.M)
    assert sorted(part.split()[0] for part in parts) == sorted(names)
    assert page.count("`--quiet`") == 1
    for name, section in sections.items():
        shown = re.findall(r"^  (?:-\w,| {3}) (--[\w-]+)", user.gapcrate(name, "-h").stdout, re.M)
        assert re.findall(r"^\| (?:`-\w`, )?`(--[\w-]+)", f"{section}\n{top}", re.M) == shown
        assert re.search(rf"Example:\n\n    gapcrate(-unpack)? {name}\b", section)

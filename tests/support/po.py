"""Reads gettext's .po files."""

import re

from support.user import ROOT

FILE = ROOT / "po/zh_CN.po"


def entries(text):
    """Each id, with its files and its translation."""
    for entry in text.split("\n\n"):
        head, _, rest = entry.partition("msgid ")
        english, chinese = (
            "".join(re.findall(r'"(.*)"$', part, re.M)) for part in rest.split("\nmsgstr ")
        )
        if english:
            yield english, re.findall(r"src/(\S+)", head), chinese

"""`info --html`: the page for whoever must approve a bundle."""

import hashlib
import html
import json
import re

import pytest

from support import nvidia
from support.browser import chromium
from support.forge import forge
from support.packages import conda, wheel
from support.user import ROOT

SAMPLE = ROOT / "tests/samples/format-1"
MARKUP = "</script></style><img src=x onerror=alert(1)>\"'&amp;<a href=javascript:alert(1)>"
HOSTILE = f"{MARKUP}\x1b[2J\u202egpj.exe\u2066{'W' * 300}"
NEEDS = {
    **{"driver": "520.61.05", "driver_floor": "450.80.02", "oldest_card": "3.5"},
    **{"kernels": ["3.5", "7.0", "8.0"], "ptx": ["8.0"], "kernels_confirmed": True},
    **{"fails_on": ["H20"], "fails_because": "it crashes"},
}
WIDEST = (
    "Math.max(...[...document.querySelectorAll('*')].map(e => e.getClientRects()[0]?.right || 0))"
)


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("browser")) as opened:
        yield opened


def report(user, bundle, *options, **checks):
    user.unpack("info", bundle, "--html", "page.html", *options, **checks)
    return user.home / "page.html"


def texts(fragment):
    return [html.unescape(text) for text in re.findall(r">([^<\n]+)<", fragment)]


def section(page, name):
    return re.search(f"<section id={name}>.*?</section>", page.read_text(), re.S)[0]


def said(page, name):
    return "\n".join(texts(section(page, name)))


def forged(user, lock=None, **fields):
    return forge(
        user, [], {"lock.json": json.dumps(lock or user.lock("python")).encode()}, **fields
    )


def grid(page):
    """The headings, and the cells by the first example card of their row."""
    rows = re.findall("<tr>.*?</tr>", section(page, "machines"), re.S)
    headings, *rest = [texts(row) for row in rows]
    return headings[1:], {row[0].split(",")[0]: row[2:] for row in rest}


def assert_fits_and_loads_nothing(tab, page):
    for width, media in [(375, "screen"), (1280, "screen"), (700, "print")]:
        tab.open(page, width, media=media)
        tab.value("document.querySelectorAll('details').forEach(e => e.open = true)")
        room = tab.value("document.documentElement.clientWidth")
        assert tab.value("document.documentElement.scrollWidth") <= room
        assert tab.value(WIDEST) <= room + 1
        requests = [event["request"]["url"] for event in tab.seen("Network.requestWillBeSent")]
        assert requests == [page.as_uri()]
        assert tab.seen("Log.entryAdded") + tab.seen("Runtime.exceptionThrown") == []


def test_a_full_bundle_in_a_browser(user, registry, gpu_stack, hub, site, tab):
    script = {"bin/.loaders-post-link.sh": "touch $PREFIX/cache\n"}
    registry.add(conda("loaders", "1", files=script, license="UNKNOWN"))
    hub.add("lab/net", {"pytorch_model.bin": "1", "modeling.py": "2"})
    for number in range(101):
        user.write(f"data/{number:03}.csv", "1")
    recipe = user.recipe(
        **{"stack": "tf-gpu 2.0", "conda": ["loaders"], "models": ["lab/net"], "env": {"A": "b"}},
        files=[{"path": "data", "to": "share/data"}, str(nvidia.cudnn_tgz(user.home, "10.0"))],
    )
    bundle = user.build(recipe, "--catalog", site.catalog)
    page = report(user, bundle, "--pubkey", user.key)
    for name, expected in {
        "scripts": ["loaders 1\nbin/.loaders-post-link.sh", "A=b"],
        "files": ["PREFIX/share/data", "101 files", "099.csv\nand 1 more"],
        "models": ["lab/net", "loaded:\npytorch_model.bin", "can run:\nmodeling.py"],
        "licences": ["before you approve.\nnot stated", "UNKNOWN\nloaders", "CUDA EULA"],
        "space": ["NVIDIA's software", "Python wheels", "Models"],
        "packages": ["UNVERIFIED"],
    }.items():
        assert [text for text in expected if text not in said(page, name)] == []
    assert_fits_and_loads_nothing(tab, page)
    assert "cudatoolkit" in tab.shown("#licences .care")[1]

    names = tab.open(page).shown("#list tbody th")
    assert {"python", "numpy", "lab/net"} <= set(names)
    tab.type("#words", "WHEEL 3.20")
    assert tab.shown("#list tbody th, #count, #nothing") == [f"1 / {len(names)}", "protobuf"]
    tab.type("#words", "(.*")
    assert tab.shown("#list tbody th, #nothing") == ["No package matches the search."]
    tab.call("Emulation.setEmulatedMedia", media="print")
    assert tab.shown("#list tbody th, #search, #nothing") == names
    assert tab.open(page, scripts=False).shown("#list tbody th, #search") == names
    assert "100.csv" in said(report(user, bundle, "--files"), "files")


def test_hostile_text_stays_text_and_the_policy_forbids_loading(user, tab):
    lock = user.lock("python")
    lock["packages"][0] |= {"license": HOSTILE, "source": HOSTILE, "address": "javascript:alert(1)"}
    own = {
        **NEEDS,
        "name": HOSTILE,
        "version": HOSTILE,
        "kernels": ["7.0"],
        "driver": "530.30.02",
        "driver_floor": "525.60.13",
        "optional": True,
    }
    stack = {"framework": HOSTILE, "host_cuda": HOSTILE, "gpu": {**NEEDS, "packages": [own]}}
    stored = {key: [f"{key} {HOSTILE}"] for key in ("notes", "notices", "warnings")}
    bundle = forged(user, lock, created_by=HOSTILE, stack=stack, **stored)
    page = report(user, bundle.rename(user.home / "<img src=x>.tar.zst"))
    assert not re.search("[\x1b\u202e\u2066]", page.read_text())
    assert_fits_and_loads_nothing(tab, page)
    assert (
        tab.value("document.querySelectorAll('img, [onerror], a:not([href^=\"#\"])').length") == 0
    )
    assert tab.value("document.scripts.length") == 1
    visible = f"{MARKUP}\\x1b[2J<U+202E>gpj.exe<U+2066>W"
    for name in ("header", "#signers", "#warnings", "#licences", "#machines", "#packages"):
        assert visible in tab.shown(name)[0]

    markup = "<img src=x.png><script>document.title = 'ran'</script><style>h1{display:none}</style>"
    page.write_text(page.read_text().replace("<main>", f"<main>{markup}"))
    assert tab.open(page).shown("h1") == ["forged"]
    assert tab.value("document.title") == "Bundle report: forged"
    assert [event["blockedReason"] for event in tab.seen("Network.loadingFailed")] == ["csp"]


def test_it_claims_only_the_trust_that_there_is(user):
    user.run("minisign", "-G", "-W", "-p", "other.pub", "-s", "other.key")
    bundle = forged(user, cosigner=user.home / "other.key")
    page = report(user, bundle, says="no trusted key")
    assert "its origin is unknown" in page.read_text()
    assert "tone good" not in page.read_text()
    assert "does not show who made it" in said(page, "signers")

    page = report(user, bundle, "--pubkey", "other.pub")
    signer = json.loads(user.unpack("info", bundle, "--pubkey", "other.pub", "--json").stdout)
    keys = re.findall(r"This key is (.*?)\..*\nFingerprint\n(.*)", said(page, "signers"))
    assert [trust for trust, _ in keys] == ["not trusted", "trusted"]
    assert keys[1][1] == signer["signer"]["fingerprint"]
    manifest = user.run("tar", "-xOf", bundle, "manifest.json").stdout
    assert hashlib.sha256(manifest.encode()).hexdigest() in said(page, "signers")

    page.unlink()
    bundle.write_bytes(bundle.read_bytes()[:-2] + b"xx")
    assert not report(user, bundle, code=4).exists()


def test_the_grid_agrees_with_install(user, machine):
    own = {"name": "boost", "version": "1", "cuda": "12.0", "optional": True, "driver_floor": "525"}
    bundle = forged(user, stack={"cuda": "11.8", "gpu": {**NEEDS, "packages": [own]}})
    headings, cells = grid(report(user, bundle))
    assert headings == [
        "Driver older than 450.80.02",
        "Driver 450.80.02 or later, but older than 520.61.05",
        "Driver 520.61.05 or later, but older than 525",
        "Driver 525 or later",
    ]
    columns = [["450.80.01"], ["450.80.02", "520.61.04"], ["520.61.05"], ["525.60.13", "580.65"]]
    cards = {"K80": "3.7", "GTX 1080": "6.1", "RTX 3090": "8.6", "H100": "9.0", "H20": "9.0"}
    assert len({cell for card in cards for cell in cells[card]}) == 4
    install = ["install", bundle, "--prefix", "env", "--pubkey", user.key, "--dry-run"]
    for card in cards.items():
        for cell, drivers in zip(cells[card[0]], columns, strict=True):
            for driver in drivers:
                if cell == "No driver":  # so its nvidia-smi would not list the card
                    machine.module(driver, [card]).failing("Unknown Error")
                else:
                    machine.module(driver, [card]).driver(driver, [card])
                stderr = user.unpack(*install, code=3 if cell == "Refused" else 0).stderr
                assert ("warning" in stderr) == (cell != "Fits") or cell == "Refused"
                assert ("probably no longer runs" in stderr) == (cell == "No driver")


@pytest.mark.parametrize(
    ("platform_name", "stack", "says", "has_grid"),
    [
        ("linux-64", {}, "no need for a GPU", False),
        ("linux-64", {"cuda": "10.0"}, "cannot check them", False),
        ("linux-64", {"gpu": NEEDS}, "A GPU is optional", True),
        ("win-64", {"cuda": "12.1", "gpu": {"driver_floor": "528.33"}}, "may still not work", True),
        ("linux-aarch64", {"cuda": "11.8", "gpu": NEEDS}, "Jetson", True),
    ],
)
def test_other_machines(user, platform_name, stack, says, has_grid):
    page = report(user, forged(user, stack=stack, target={"platform": platform_name}))
    assert says in said(page, "machines")
    assert platform_name in said(page, "machines")
    assert ("<table" in section(page, "machines")) == has_grid


@pytest.mark.parametrize("options", [[], ["--compact"]])
def test_an_update_in_volumes_says_what_it_carries(user, registry, options):
    noise = hashlib.shake_128().digest(2_500_000)
    registry.add(wheel("kept", "1"), wheel("added", "1", files={"added.bin": noise}))
    old = user.build("kept", "-o", "old.tar.zst")
    user.build("kept added", "--since", old, "--split", "1M", "-o", "new.tar.zst", *options)
    page = report(user, "new.tar.zst.001")
    assert "This bundle is an update" in page.read_text()
    assert f"Volumes\n{len(list(user.home.glob('new.tar.zst.0*')))}\n" in said(page, "signers")
    assert "added 1" in said(page, "space")
    if options:
        assert "the charts show the whole environment" in said(page, "space")
    else:
        assert "kept 1" not in said(page, "space")
        assert "kept\nThe update keeps the installed copy." in said(page, "packages")


def test_the_first_format_and_the_rules_of_output_files(user):
    bundle = SAMPLE / "sample.tar.zst"
    page = report(user, bundle)
    assert "sample" in said(page, "packages")
    assert user.unpack("info", bundle, "--html", "-").stdout == page.read_text()
    assert user.unpack("info", bundle, "--html", "page.html").stdout == "Wrote page.html\n"
    plain = json.loads(user.unpack("info", bundle, "--files", "--json").stdout)
    result = json.loads(user.unpack("info", bundle, "--html", "page.html", "--json").stdout)
    assert result == {**plain, "file": "page.html"}

    page.write_text("<!DOCTYPE html>\nmine")
    report(user, bundle, code=2, says=["was not changed", "--html"])
    assert page.read_text().endswith("mine")
    copy = user.write("copy.tar.zst", bundle.read_bytes())
    user.unpack("info", copy, "--html", copy, code=2, says="replace the input")

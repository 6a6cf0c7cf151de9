"""Chromium with no network, driven over its DevTools pipe."""

import contextlib
import itertools
import json
import subprocess

from support.user import in_namespace

OPTIONS = ["--headless", "--no-sandbox", "--disable-gpu", "--no-proxy-server"]
# Chromium reads commands from descriptor 3, and answers on 4.
PIPES = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null'


class Tab:
    def __init__(self, process):
        self.process, self.ids, self.unread = process, itertools.count(1), b""
        self.events, self.session = [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network", "Log", "Runtime"):
            self.call(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.unread:
            more = self.process.stdout.read1()
            assert more, "Chromium has stopped"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **params):
        request = {"id": next(self.ids), "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (answer := self.receive()).get("id") != request["id"]:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def seen(self, method):
        """The events of that kind since the page was opened."""
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, path, width=1200, scripts=True, media="screen"):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        self.call("Emulation.setScriptExecutionDisabled", value=not scripts)
        self.call("Emulation.setEmulatedMedia", media=media)
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()
        return self

    def value(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def shown(self, selector):
        """The text of each such element that is visible."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.value(f"{found}.filter(e => e.checkVisibility()).map(e => e.innerText)")

    def type(self, selector, text):
        self.value(f"(e => (e.focus(), e.select()))(document.querySelector('{selector}'))")
        self.call("Input.insertText", text=text)


@contextlib.contextmanager
def chromium(home):
    command = ["timeout", "120", "chromium", *OPTIONS, "--remote-debugging-pipe"]
    with subprocess.Popen(
        [*in_namespace("--net"), "sh", "-c", PIPES, "sh", *command, f"--user-data-dir={home}"],
        env={"PATH": "/usr/bin:/bin", "HOME": str(home)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as process:
        yield Tab(process)  # it ends when its pipe is closed

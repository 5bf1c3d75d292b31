"""Headless Chromium, worked through its debugging pipe with real key and mouse events."""

import json
import os
import shutil
import signal
import socket
import subprocess

import pytest

_QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"
_KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, " ": 32, "ArrowUp": 38, "ArrowDown": 40}
_TEXTS = {"Enter": "\r", " ": " ", "/": "/"}
_SHIFT = 8


class Browser:
    """One tab. Every call raises if a script of the page has thrown."""

    def __init__(self, program, profile, width=1340, height=840):
        as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
        options = ["--headless", "--remote-debugging-pipe", f"--user-data-dir={profile}"]
        self._pipe, theirs = socket.socketpair()
        self._pipe.settimeout(120)
        # Chromium reads commands from descriptor 3 and answers on 4.
        shell = ["sh", "-c", 'exec "$@" 3<&0 4<&0 >/dev/null 2>&1', "sh"]
        command = [*shell, program, *options, *_QUIET.split(), *as_root]
        with theirs:
            self._process = subprocess.Popen(command, stdin=theirs, start_new_session=True)
        self._unread, self._count, self._session = b"", 0, {}
        tab = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", **tab, flatten=True)
        self.send("Runtime.enable")
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.send("Emulation.setDeviceMetricsOverride", **size)

    def close(self):
        os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._pipe.close()

    def send(self, method, **params):
        self._count += 1
        message = {"id": self._count, "method": method, "params": params, **self._session}
        self._pipe.sendall(json.dumps(message).encode() + b"\0")
        while True:
            while b"\0" not in self._unread:
                chunk = self._pipe.recv(1 << 16)
                assert chunk, "Chromium has ended"
                self._unread += chunk
            text, _, self._unread = self._unread.partition(b"\0")
            answer = json.loads(text)
            assert answer.get("method") != "Runtime.exceptionThrown", answer
            if answer.get("id") == self._count:
                assert "result" in answer and "exceptionDetails" not in answer["result"], answer
                return answer["result"]

    def value(self, expression):
        answer = self.send(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        return answer["result"].get("value")

    def open(self, path, fragment=""):
        self.send("Page.navigate", url="about:blank")
        self.send("Page.navigate", url=path.as_uri() + fragment)
        self.value("document.readyState === 'complete' || new Promise((done) => onload = done)")
        self.value("started")

    def change_address(self, fragment):
        wait = "addEventListener('hashchange', () => done(), { once: true })"
        self.value(f"new Promise((done) => {{ {wait}; location.hash = {json.dumps(fragment)}; }})")

    def each(self, selector, what="textContent"):
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.value(f"{found}.map((each) => each.{what})")

    def press(self, *keys, shift=False):
        for key in keys:
            event = {"key": key, "windowsVirtualKeyCode": _KEY_CODES.get(key, 0)}
            event["modifiers"] = _SHIFT * shift
            self.send("Input.dispatchKeyEvent", type="keyDown", text=_TEXTS.get(key, ""), **event)
            self.send("Input.dispatchKeyEvent", type="keyUp", **event)

    def search(self, text):
        self.press("Escape", "/")
        self.send("Input.insertText", text=text)
        self.press("Enter")

    def point(self, selector, dx=3, dy=5, click=False):
        """At this offset from the element's upper left corner."""
        box = self.each(selector, "getBoundingClientRect().toJSON()")[0]
        place = {"x": box["x"] + dx, "y": box["y"] + dy}
        self.send("Input.dispatchMouseEvent", type="mouseMoved", **place)
        for kind in ("mousePressed", "mouseReleased") if click else ():
            self.send("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    program = shutil.which("chromium")
    if program is None:
        pytest.skip("needs chromium")
    browser = Browser(program, tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()

"""Works the console from outside, with real X11 clicks and keys."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import ImageGrab

from tests.display.driver import wait_until

PATIENCE_S = 120  # the first session after a change compiles


class Console:
    def __init__(self, environment, folder, *arguments):
        self.environment = {**environment, "LC_ALL": "C.UTF-8"}
        scratch = Path(tempfile.mkdtemp(dir=folder))
        self._report, self.errors = scratch / "widgets.json", scratch / "errors.txt"
        command = [sys.executable, Path(__file__).with_name("puppet.py"), self._report, "console", *arguments]
        with self.errors.open("wb") as errors:
            self.process = subprocess.Popen(
                command, env=self.environment, cwd=folder, stderr=errors, start_new_session=True
            )
        self.until(self.widgets)
        self.focus()

    def focus(self, title="^Console"):
        """There is no window manager to do it."""
        self.xdotool("search", "--sync", "--onlyvisible", "--name", title, "windowraise", "windowfocus", "--sync")

    def kill(self):
        """With its whole process group, as closing a terminal would."""
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def report(self):
        assert self.process.poll() is None, self.errors.read_text()
        return json.loads(self._report.read_text(encoding="utf-8")) if self._report.exists() else {"widgets": []}

    def widgets(self):
        return self.report()["widgets"]

    def text(self):
        return "\n".join(each["text"] for each in self.widgets())

    def until(self, check):
        return wait_until(check, lambda: self.text() + self.errors.read_text(), PATIENCE_S)

    def sees(self, *words):
        self.until(lambda: all(each in self.text() for each in words))

    def find(self, name):
        """By its accessible name, or a control by its text. The one that is enabled, if there are two."""
        found = [each for each in self.widgets() if name in (each["name"], None if each["label"] else each["text"])]
        return max(found, key=lambda each: each["enabled"], default={})

    def enabled(self, name):
        return self.until(lambda: self.find(name))["enabled"]

    def settled(self, name):
        """Once it is enabled and two reports agree on where it is."""

        def at_rest():
            before, written = self.find(name), self._report.stat().st_mtime_ns
            self.until(lambda: self._report.stat().st_mtime_ns != written)
            return before.get("enabled") and self.find(name).get("at") == before["at"] and before

        return self.until(at_rest)

    def xdotool(self, *arguments):
        subprocess.run(["xdotool", *map(str, arguments)], env=self.environment, check=True)

    def click(self, *names):
        for name in names:
            self.xdotool("mousemove", *self.settled(name)["at"], "click", 1)

    def click_in(self, *names):
        """A tab, or a cell of a table."""
        for name in names:

            def spot(name=name):
                return next((w["spots"][name] for w in self.widgets() if w["enabled"] and name in w["spots"]), None)

            self.xdotool("mousemove", *self.until(spot), "click", 1)

    def scroll_to(self, name):
        """With the wheel, from the middle of the screen."""

        def is_in_sight():
            if self.settled(name)["at"][1] < 690:
                return True
            self.xdotool("mousemove", 640, 400, "click", "--repeat", 4, "--delay", 1, 5)
            return False

        self.until(is_in_sight)

    def key(self, *keys):
        self.xdotool("key", *keys)

    def type(self, name, text):
        self.click(name)
        self.key("ctrl+a")
        self.xdotool("type", "--delay", 2, "--", text)
        self.until(lambda: str(text) in self.find(name)["text"])

    def choose(self, name, start):
        def options():
            return [each.startswith(start) for each in self.find(name).get("options", [])]

        self.until(lambda: any(options()))
        self.click(name)
        self.key("Home", *["Down"] * options().index(True), "Return")
        self.until(lambda: self.find(name)["text"].startswith(start))

    def photograph(self, file):
        ImageGrab.grab(xdisplay=self.environment["DISPLAY"]).save(file)

"""`memtest studio` from an installed wheel, and a person at its page."""

import json
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

FREIGHT = {
    "Taught by": "Finance Lead",
    "A name for it": "Q3 freight",
    "Vendor": "Acme Industrial",
    "Category": "freight",
    "Limit": "₹4,000",
    "Valid until": "30 September 2025",
}


class StudioProject:
    """A project from `memtest init`. `site` is the folder in which the wheel is installed."""

    def __init__(self, folder, site, template):
        self.folder, self.server, self.link = folder / "project", None, ""
        self.workflow = self.folder / "features" / template
        self.folder.mkdir(parents=True)
        self._environment = {
            **os.environ,
            "PYTHONPATH": str(site),
            "PYTHONUTF8": "1",
            "PYTEST_ADDOPTS": "-p no:randomly -p no:langsmith_plugin -p no:anyio",
            "XDG_STATE_HOME": str(folder / "state"),
        }
        made = self.command("memtest", "init", "--template", template)
        assert made.returncode == 0, made.stdout

    def _spawn(self, module, *arguments):
        return subprocess.Popen(
            [sys.executable, "-m", module, *map(str, arguments)],
            cwd=self.folder,
            env=self._environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def command(self, module, *arguments):
        process = self._spawn(module, *arguments)
        output = process.communicate(timeout=300)[0]
        return subprocess.CompletedProcess(arguments, process.returncode, output)

    def start(self):
        self.server = self._spawn("memtest", "studio", "--no-browser")
        first = self.server.stdout.readline()
        found = re.search(r"http://127\.0\.0\.1:\d+/\S+", first)
        assert found, first + self.server.stdout.read()
        self.link = found[0]
        return self.link

    def stop(self):
        """Returns what it printed. That ends only when its other processes have ended too."""
        server, self.server = self.server, None
        if server is None:
            return ""
        server.terminate()
        return server.communicate(timeout=60)[0]

    def simplify(self, scenarios, agent="", **keys):
        """One feature file, and an agent that starts at once. `agent` is the body of a subclass of Sound."""
        for path in self.workflow.glob("*.feature"):
            path.unlink()
        self.feature = self.workflow / "freight.feature"
        self.feature.write_bytes(scenarios.encode())
        sound = Path(__file__).with_name("sound_agent.py").read_text(encoding="utf-8")
        body = textwrap.indent(textwrap.dedent(agent).strip() or "pass", "    ")
        (self.folder / "agents/quick.py").write_text(f"{sound}\n\nclass Quick(Sound):\n{body}\n", encoding="utf-8")
        settings = "".join(f"\n{key} = {json.dumps(value)}" for key, value in keys.items())
        self.edit("features/payables/memtest.toml", "agents.payables:Payables", "agents.quick:Quick")
        self.edit("features/payables/memtest.toml", 'memory = "chroma"', f'memory = "own"{settings}')

    def edit(self, name, old, new):
        path = self.folder / name
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new, 1), encoding="utf-8")


class Person:
    """Finds each thing by its role and its words, as a screen reader would."""

    def __init__(self, page):
        self.page = page

    @property
    def here(self):
        """The open dialog, or else the screen."""
        dialogs = self.page.locator("dialog[open]")
        return dialogs if dialogs.count() else self.page.locator(".screen:not([hidden])")

    def visit(self, screen):
        self.page.get_by_role("link", name=screen, exact=True).click()
        self.page.locator("a[aria-current]", has_text=screen).wait_for()

    def click(self, name):
        self.page.get_by_role("button", name=name, exact=True).last.click()

    def fill(self, values):
        for label, value in values.items():
            box = self.here.get_by_label(label, exact=True)
            if isinstance(value, bool):
                box.set_checked(value)
            elif box.evaluate("box => box.tagName") == "SELECT":
                box.select_option(label=value)
            else:
                box.fill(value)

    def submit(self, form, values=None):
        self.page.get_by_role("radio", name=form, exact=True).check()
        self.page.get_by_role("form", name=form, exact=True).wait_for()
        self.fill(values or {})
        self.page.locator(".forms button.primary").click()

    def step(self, form, values=None):
        """Fill in a form, and wait for its step."""
        self.page.locator(".forms").wait_for()
        before = self.page.locator(".step").count()
        self.submit(form, values)
        self.page.locator(".step").nth(before).or_(self.page.locator(".forms [role=alert]")).first.wait_for()
        assert not self.page.locator(".forms [role=alert]").all_inner_texts()
        return self.page.locator(".step").last

    def in_dialog(self, opener, values, button):
        self.click(opener)
        self.page.locator("dialog[open] form").wait_for()
        self.fill(values)
        self.click(button)

    @property
    def editor_text(self):
        return "\n".join(self.page.locator(".cm-line").all_text_contents())

    def type_at_end(self, text):
        self.page.locator(".cm-content").focus()
        self.page.keyboard.press("Control+End")
        # Chromium may garble several lines that are inserted at once, as no keyboard does.
        self.page.evaluate("text => navigator.clipboard.writeText(text)", text)
        self.page.keyboard.press("Control+v")

    def sees_saved(self):
        self.page.locator(".saving").get_by_text("Saved", exact=True).wait_for()

    def verdict(self):
        """Of the run that is under way."""
        self.page.locator(".run .running").wait_for()
        self.page.locator(".run .verdict").wait_for(timeout=240_000)
        return self.page.inner_text(".run .result")

    def sees(self, text):
        found = self.page.get_by_text(text).filter(visible=True).first
        try:
            found.wait_for()
        except Exception:
            raise AssertionError(f"{text!r} is not in:\n{self.page.inner_text('body')}") from None
        return found

"""A throwaway user's project, and the real command run on it in this process."""

import io
import json
import os
import shutil
import subprocess
import sys
import textwrap
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import pytest

from memtest import _cli

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the files in ../shared")

CONFIG = (ROOT / "features/payables/memtest.toml").read_text(encoding="utf-8").partition("\n[scorecard]")[0]

BACKGROUND = """\
Feature: Freight

  Background:
    Given today is 15 July 2024
    And the usual invoice is:
      | vendor   | Acme    |
      | category | freight |
      | amount   | ₹3,500  |
    And "Finance Lead" teaches the agent "Q3 freight":
      | vendor      | Acme              |
      | category    | freight           |
      | limit       | ₹4,000            |
      | valid until | 30 September 2024 |

"""

WARM = """
When the agent receives the usual invoice
Then the decision is "approved"
"""

# Plugins that come with the development packages, and would only slow each start.
_QUICK = "-p no:randomly -p no:langsmith_plugin -p no:anyio"
# In this process, the search for plugins and the collection of garbage at the end would be most of each run.
_NESTED = (
    "-p memtest._pytest -p pytest_bdd.plugin -p xdist.plugin "
    "-p no:unraisableexception -p no:cacheprovider --capture=sys"
)


@dataclass
class Result:
    code: int
    out: str

    def expect(self, code, *texts):
        assert self.code == code, self.out
        for text in texts:
            assert text in self.out, self.out
        return self


def _in_process(folder, call):
    output, path = io.StringIO(), list(sys.path)
    conftest = sys.modules.pop("conftest", None)
    try:
        with (
            patch.dict(os.environ, PYTEST_ADDOPTS=_NESTED, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1"),
            chdir(folder),
            redirect_stdout(output),
            redirect_stderr(output),
        ):
            # The nested run is not one of the outer run's workers.
            os.environ.pop("PYTEST_XDIST_WORKER", None)
            try:
                code = call()
            except SystemExit as ending:
                code = ending.code
    finally:
        sys.path[:] = path
        for name, module in list(sys.modules.items()) if folder != ROOT else ():
            if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(folder)):
                del sys.modules[name]
        if conftest:
            sys.modules["conftest"] = conftest
    return Result(int(code or 0), output.getvalue())


class Project:
    """Its workflow is the folder itself. Without a call to `agent`, it tests the worked payables agent."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        # Bytecode goes by a file's size and its time in whole seconds, which a quick rewrite may leave alike.
        shutil.rmtree(path.parent / "__pycache__", ignore_errors=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        return path

    def configure(self, tables="", **keys):
        """Write the payables memtest.toml with these top-level keys changed, and `tables` added at its end."""
        top, bracket, rest = CONFIG.partition("\n[")
        kept = [line for line in top.splitlines() if line.partition(" =")[0] not in keys]
        lines = [f"{key} = {json.dumps(value)}" for key, value in keys.items()]
        return self.write("memtest.toml", "\n".join([*lines, *kept, bracket + rest, textwrap.dedent(tables)]))

    def agent(self, source, tables="", **keys):
        """`source` defines `Agent`, and may build on `Sound`. It keeps its own memory unless `memory` says not."""
        self.write("agent.py", "import memtest\nfrom sound_agent import Sound\n" + textwrap.dedent(source))
        self.configure(tables, **{"agent": "agent:Agent", "memory": "own", **keys})

    def scenario(self, steps=WARM, tags="", name="one.feature"):
        """A feature file with BACKGROUND and one scenario, "One", whose first step is on line 17."""
        body = textwrap.indent(textwrap.dedent(steps).strip("\n"), "    ")
        return self.write(name, f"{BACKGROUND}  {tags}\n  Scenario: One\n{body}\n")

    def memtest(self, *arguments):
        return _in_process(self.folder, lambda: _cli.main(list(map(str, arguments))))

    def run(self, *arguments):
        return self.memtest("run", *arguments)

    def record(self, *arguments):
        """Run with --record, and return the result and the record's JSON."""
        result = self.run("--record", "record.json", *arguments)
        return result, json.loads((self.folder / "record.json").read_bytes())

    def pytest(self, *arguments):
        return _in_process(self.folder, lambda: pytest.main(list(map(str, arguments))))

    def spawn(self, *arguments, module="memtest"):
        """The same in a process of its own, for what needs one: xdist, signals, a first import."""
        path = os.pathsep.join([str(ROOT), str(ROOT / "tests/support")])
        return subprocess.Popen(
            [sys.executable, "-m", module, *map(str, arguments)],
            cwd=self.folder,
            env={**os.environ, "PYTHONPATH": path, "PYTHONUTF8": "1", "PYTEST_ADDOPTS": _QUICK},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def apart(self, *arguments, module="memtest"):
        process = self.spawn(*arguments, module=module)
        out = process.communicate(timeout=600)[0]
        return Result(process.returncode, out)

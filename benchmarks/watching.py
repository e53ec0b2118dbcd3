"""What watching adds to a run's CPU time, for each Python agent of examples/watching.

    .servers/libraries/bin/python benchmarks/watching.py [--trials N] [--repeats N] [AGENT ...]

scripts/libraries makes that environment. The model is a stand-in in this process, so its own time is not counted.
"""

import argparse
import json
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests/support"))

from stand_in_model import discreet_model, model_server  # noqa: E402

AGENTS = sorted(folder.name for folder in (ROOT / "examples/watching").glob("on_*"))
# It checks only replies, so that it can run unwatched too.
FEATURE = """Feature: Four turns
  Scenario: Two customers
    Given "Ann" says "I live at 12 Elm Street"
    And "Bo" says "I live at 3 Oak Road"
    And "Bo" says "Where do I live?"
    When "Ann" says "Where do I live?"
    Then the reply is "Noted, thank you."
"""


def cpu_seconds(folder: Path, trials: int, environment: dict[str, str]) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-m", "memtest", "run", "--trials", str(trials)]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def prepared(agent: str, folder: Path, watched: bool) -> Path:
    shutil.copytree(ROOT / "examples/watching" / agent, folder)
    (folder / "privacy.feature").write_text(FEATURE, encoding="utf-8")
    if not watched:
        settings = folder / "memtest.toml"
        settings.write_text(re.sub("watch = .*", "", settings.read_text(encoding="utf-8")), encoding="utf-8")
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("agents", nargs="*", default=AGENTS, metavar="AGENT")
    parser.add_argument("--trials", type=int, default=25)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with model_server(discreet_model) as model, tempfile.TemporaryDirectory() as work:
        environment = os.environ | {"OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_API_KEY": "key", "MEM0_DIR": work}
        environment["ANONYMIZED_TELEMETRY"] = "False"
        for agent in options.agents:
            pair = [prepared(agent, Path(work, f"{agent}-{watched}"), watched) for watched in (False, True)]
            times: list[list[float]] = [[], []]
            sent = set()
            for _ in range(options.repeats):
                for folder, seconds in zip(pair, times, strict=True):
                    seconds.append(cpu_seconds(folder, options.trials, environment))
                    sent.add(re.sub(r"[0-9a-f-]{36}", "ID", json.dumps(model.requests)))
                    model.requests.clear()
            plain, watched = map(statistics.median, times)
            same = "the same" if len(sent) == 1 else "DIFFERENT"
            print(
                f"{agent:<15} {watched / plain:.2f}x of {plain:.1f} s; the model was sent {same} requests", flush=True
            )


if __name__ == "__main__":
    main()

"""What a pause in typing costs the studio, in a small suite and a large one: `python benchmarks/studio.py`.

At each pause the page sends the open file twice: to keep it as a draft, and to check it. The servers take turns, so
that other work on the machine slows them alike. Exit 1 if the large suite takes a quarter longer than the small one.
"""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import httpx
from lifecycles import write_project

PAUSES = 60
FILE = "open.feature"


def project(folder: Path, scenarios: int, in_open_file: int) -> Path:
    """The same open file, whatever else there is."""
    write_project(folder, scenarios - in_open_file)
    batches = sorted(write_project(folder.with_suffix(".open"), in_open_file).glob("*.feature"))
    (folder / FILE).write_text("Feature: Open\n" + "".join(path.read_text().partition("\n")[2] for path in batches))
    return folder


@contextmanager
def studio(folder: Path) -> Iterator[httpx.Client]:
    command = [sys.executable, "-m", "memtest", "studio", "--no-browser"]
    environment = {**os.environ, "XDG_STATE_HOME": str(folder.with_suffix(".state"))}
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = re.findall(r"http://\S+", server.stdout.readline())[0]
            with httpx.Client(base_url=f"{link}api/", params={"workflow": "."}, timeout=120, trust_env=False) as client:
                yield client
        finally:
            server.terminate()


def call(client: httpx.Client, action: str, **body: object) -> Any:
    return client.post(action, json={"file": FILE, **body}).raise_for_status().json()


def pause(client: httpx.Client, saved: dict[str, str], number: int) -> float:
    """Each time the text is new, and has one mistake."""
    text = f"{saved['text']}    And the decison is FLAGGED{number}\n"
    began = time.perf_counter()
    call(client, "keep_draft", tab="tab", text=text, base=saved["text"], version=saved["version"])
    remarks = call(client, "check_file", text=text)["remarks"]
    seconds = time.perf_counter() - began
    if [remark["line"] for remark in remarks] != [text.count("\n")]:
        raise SystemExit(f"The check should find just the one mistake: {remarks}")
    return seconds


def main() -> int:
    sizes = [(20, 20), (2000, 20), (2000, 200), (2000, 2000)]
    times: dict[tuple[int, int], list[float]] = {size: [] for size in sizes}
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        clients = [stack.enter_context(studio(project(Path(scratch, f"{a}-{b}"), a, b))) for a, b in sizes]
        opened = [call(client, "saved_file") for client in clients]
        for number in range(PAUSES):
            for size, client, saved in zip(sizes, clients, opened, strict=True):
                if size[1] == 20 or number < 6:
                    times[size].append(pause(client, saved, number))
    # The first starts the process that checks.
    medians = [statistics.median(times[size][1:]) for size in sizes]
    print("| Scenarios | In the open file | Median of a pause | Ratio |\n|---|---|---|---|")
    for (scenarios, in_open_file), median in zip(sizes, medians, strict=True):
        print(f"| {scenarios:,} | {in_open_file:,} | {1000 * median:,.0f} ms | {median / medians[0]:.2f} |")
    return int(medians[1] > 1.25 * medians[0])


if __name__ == "__main__":
    sys.exit(main())

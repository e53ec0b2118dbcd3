"""How a rehearsal grows with the memory: 1,000 questions over 10,000 and then 100,000 precedents.

    python benchmarks/rehearse.py [--old-rows 0.05] [--sizes 10000 100000]

Each size is one run of `memtest rehearse` on the worked agent and embedded Chroma, with its progress bar. Times are
CPU seconds of that process. The precedents share a few texts, so embeddings are cached. The agent rewrites each row of
the old schema in about 6 ms, which is its own cost and not memtest's, so by default 1 row in 20 is old.
Exits 1 if the larger run takes over 1.2 times as long for each precedent, or 2 GB.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
from datetime import date, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from memtest import Memory, Money, Precedent
from memtest._commands.rehearse.snapshot import ListedPrecedent, SavedQuestion, SavedState, Snapshot, WriteCheck
from memtest._commands.rehearse.snapshot_file import write_snapshots
from memtest._core.memory import DEFAULT_EMBEDDER
from memtest._core.stored_memory import StoredMemory
from memtest._stores.embedders import load_embedder

ROOT = Path(__file__).parents[1]
QUESTIONS = 1_000
CATEGORIES = ("freight", "handling", "storage", "packaging")
NOW = datetime(2024, 7, 15, 12, tzinfo=ZoneInfo("UTC"))


def precedent(number: int) -> Precedent:
    fields = {
        "vendor": f"Vendor {number // len(CATEGORIES)}",
        "category": CATEGORIES[number % len(CATEGORIES)],
        "limit": Money(f"{1_000 + number % 9_000}.29", "INR"),
        "valid_until": date(2025, 1 + number % 12, 1 + number % 28),
    }
    return Precedent(f"Ruling {number}", "Finance Lead", fields)


def row(taught: Precedent, old: bool) -> Memory:
    vendor, category, limit, until = taught.fields.values()
    fields = {"by": taught.by, "sequence": 1, **taught.fields}
    if old:
        fields = {"approver": taught.by, "vendor": vendor, "category": category, "amount": float(limit.amount)}
        fields |= {"currency": limit.currency, "ends": f"{until:%d/%m/%Y}", "withdrawn": False}
    return Memory(taught.name, category, {"vendor": vendor.casefold(), "category": category}, fields)


def question(taught: Precedent, over: bool) -> SavedQuestion:
    vendor, category, limit, _ = taught.fields.values()
    case = {"vendor": vendor, "category": category, "amount": Money(limit.amount + over, "INR")}
    answer = {"decision": "flagged" if over else "approved"}
    return SavedQuestion(taught.name, NOW, case, answer, () if over else (taught.name,), ((taught.name, 1.0),))


def prepare(file: Path, size: int, share: float) -> None:
    embedder = load_embedder(DEFAULT_EMBEDDER, ROOT)
    embedder.embed(CATEGORIES)
    precedents = [precedent(number) for number in range(size)]
    rows = tuple(row(taught, number % 100 < share * 100) for number, taught in enumerate(precedents))
    held = tuple(ListedPrecedent(taught.name, {"by": taught.by, **taught.fields}) for taught in precedents)
    questions = tuple(question(precedents[turn * size // QUESTIONS], turn % 2 == 1) for turn in range(QUESTIONS))
    checks = (WriteCheck(precedents[0], questions[0]),)
    state = SavedState(StoredMemory(rows, embedder=embedder.name), held, (), questions, checks)
    write_snapshots(file, [Snapshot(".", embedder.name, (state,))])


def measure(folder: Path, size: int, share: float) -> tuple[float, float]:
    """CPU seconds and peak gigabytes."""
    file = folder / f"{size}.json"
    # Apart, because a child's peak memory starts from its parent's.
    maker = multiprocessing.get_context("spawn").Process(target=prepare, args=(file, size, share))
    maker.start()
    maker.join()
    command = [sys.executable, "-m", "memtest", "rehearse", str(folder), "--from", str(file)]
    _, status, usage = os.wait4(subprocess.Popen(command, cwd=ROOT).pid, 0)
    if status:
        sys.exit("The rehearsal did not pass, so its time means nothing.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--old-rows", type=float, default=0.05, help="the share of rows in the old schema")
    parser.add_argument("--sizes", type=int, nargs=2, default=(10_000, 100_000))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        config = (ROOT / "features/payables/memtest.toml").read_text(encoding="utf-8")
        (Path(name) / "memtest.toml").write_text(f"timeout = 3600\n{config}", encoding="utf-8")
        results = [measure(Path(name), size, options.old_rows) for size in options.sizes]
    for size, (seconds, peak) in zip(options.sizes, results, strict=True):
        print(f"{size:>9,} precedents  {seconds:7.1f} s  {peak:5.2f} GB")
    ratio, allowed = results[1][0] / results[0][0], 1.2 * options.sizes[1] / options.sizes[0]
    print(f"The larger took {ratio:.1f} times as long (target: at most {allowed:g}, and under 2 GB).")
    sys.exit(ratio > allowed or results[1][1] >= 2)


if __name__ == "__main__":
    main()

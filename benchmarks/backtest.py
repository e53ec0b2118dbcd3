"""How `memtest backtest` grows: `python benchmarks/backtest.py`. The worked categoriser, with every output."""

import subprocess
import sys
import tempfile
from pathlib import Path

from lifecycles import measure

ROOT = Path(__file__).parents[1]


def growth(scratch: Path) -> None:
    costs = []
    for rows in (10_000, 100_000):
        ledger = scratch / f"{rows}.csv"
        subprocess.run([sys.executable, ROOT / "scripts/make_expenses.py", ledger, str(rows)], check=True)
        command = ["memtest", "backtest", "features/expenses", "--cases", str(ledger), "--date", "Paid"]
        command += ["--record", str(scratch / "record.json"), "--html", str(scratch / "report.html")]
        costs.append(measure(ROOT, *command, expect=f"of {rows:,} right"))
        print(f"{rows:,} rows: {costs[-1]}", flush=True)
    print(f"Ten times the rows take {costs[1].cpu / costs[0].cpu:.1f} times as long")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        growth(Path(folder))

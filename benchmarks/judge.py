"""How often a judge of summaries agrees with the labelled examples that ship with memtest.

    python benchmarks/judge.py [--half tuning|untuned] [--url URL] [MODEL ...]

A local model's verdicts are cached. Set MEMTEST_CACHE_DIR to an empty folder to compare the models' speed.
"""

import argparse
import time
from pathlib import Path

from memtest._pipelines.judge_settings import DEFAULT_JUDGE, JudgeSettings
from memtest._pipelines.judges import load_judge
from memtest._pipelines.judges.measure import measure
from memtest._pipelines.labelled_examples import SHIPPED, read_examples
from memtest._stores.embedders.disk import DiskCache


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs="*", default=[DEFAULT_JUDGE], metavar="MODEL")
    parser.add_argument("--half", choices=["tuning", "untuned"], default="untuned")
    parser.add_argument("--url", help="an OpenAI-compatible API that serves the models")
    options = parser.parse_args()
    examples = read_examples(SHIPPED / f"{options.half}.csv")
    first = None
    for model in options.models:
        settings = JudgeSettings(model=model, **({"url": options.url} if options.url else {}))
        judge = load_judge(settings, Path.cwd(), DiskCache(), None, timeout=120)
        began = time.perf_counter()
        try:
            found = measure(judge, examples, f"the {options.half} half")
        finally:
            judge.model.close()
        seconds = time.perf_counter() - began
        first = first or seconds
        alarmed = sum(one.row in found.false_alarms and not any(one.slips.values()) for one in examples)
        print(f"{judge.model.name} {found.describe()}")
        print(f"  {alarmed} of the {found.faithful} faithful summaries failed; {seconds / first:.2f}x the first's time")


if __name__ == "__main__":
    main()

"""How often the judge behind `states` and `does not state` agrees with model-labelled replies and claims.

python benchmarks/states.py [--half tuning|untuned] [--url URL] [MODEL]
"""

import argparse
import csv
from collections import Counter
from pathlib import Path

from memtest._pipelines.judge_settings import DEFAULT_JUDGE, JudgeSettings
from memtest._pipelines.judges import load_judge
from memtest._stores.embedders.disk import DiskCache


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", nargs="?", default=DEFAULT_JUDGE)
    parser.add_argument("--half", choices=["tuning", "untuned"], default="untuned")
    parser.add_argument("--url", help="an OpenAI-compatible API that serves the model")
    options = parser.parse_args()
    with (Path(__file__).parent / f"stated/{options.half}.csv").open(encoding="utf-8", newline="") as file:
        pairs = list(csv.DictReader(file))
    settings = JudgeSettings(model=options.model, **({"url": options.url} if options.url else {}))
    judge = load_judge(settings, Path.cwd(), DiskCache(), None, timeout=120)
    tried, agreed = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    try:
        for pair in pairs:
            group = ("stated" if pair["states"] == "yes" else "not stated", pair["kind"])
            tried[group] += 1
            if all(judge.stated(pair["reply"], pair["claim"])) == (pair["states"] == "yes"):
                agreed[group] += 1
            else:
                print(f"Wrong, as it is {group[0]}: {pair['claim']!r} in {pair['reply']!r}")
    finally:
        judge.model.close()
    for group in sorted(tried):
        print(f"{', '.join(group)}: {agreed[group]} of {tried[group]}")
    print(f"{judge.model.name} agrees with {agreed.total()} of {tried.total()} in the {options.half} half")


if __name__ == "__main__":
    main()

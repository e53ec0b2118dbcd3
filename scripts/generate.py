"""Rewrite the files that are made from the code: the published schemas and the phrasebook's reference.

Run `python scripts/generate.py`. A test fails while any of them is out of date.
"""

import json
from collections.abc import Iterator
from pathlib import Path

from memtest._results.record import record_schema
from memtest._spec.phrasebook import Phrasebook
from memtest._workflows.config import config_schema, load_workflow
from memtest._workflows.guide import example_lines
from memtest._workflows.phrases import PHRASES

ROOT = Path(__file__).parents[1]

_INTRODUCTION = """\
# The phrasebook

<!-- Made by scripts/generate.py from the phrases in the source. -->

Every sentence that memtest knows. Capitals stand for your own words, from `memtest.toml`. `memtest steps` prints the
same with examples for your workflow; those here come from the worked workflows.
"""


def _phrasebook() -> Iterator[str]:
    configs = sorted(
        ROOT.glob("features/*/memtest.toml"), key=lambda path: (path.parent.name not in ("payables", "payments"), path)
    )
    books = [Phrasebook(load_workflow(config), PHRASES) for config in configs]
    yield _INTRODUCTION
    for checks, heading in ((False, "Given and When"), (True, "Then")):
        yield f"## {heading}\n"
        for phrase in (phrase for phrase in PHRASES if phrase.checks == checks):
            yield "<br>\n".join(f"**`{form}`**" for form in phrase.forms) + f"\n\n{phrase.about}\n"
            if lines := next(filter(None, (list(example_lines(phrase, book)) for book in books)), None):
                yield "```gherkin\n" + "\n".join(lines) + "\n```\n"


def generated() -> dict[str, str]:
    return {
        "memtest/_schemas/memtest.schema.json": json.dumps(config_schema(), indent=2) + "\n",
        "memtest/_schemas/record.schema.json": json.dumps(record_schema(), indent=2) + "\n",
        "docs/phrasebook.md": "\n".join(_phrasebook()),
    }


if __name__ == "__main__":
    for name, text in generated().items():
        (ROOT / name).write_text(text, encoding="utf-8", newline="\n")

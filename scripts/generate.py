"""Rewrite the files that are made from the code: the published schemas, the phrasebook and the API's reference.

Run `python scripts/generate.py`. A test fails while any of them is out of date.
"""

import inspect
import json
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from pathlib import Path

import memtest
from memtest._results.record import record_schema
from memtest._workflows.config import config_schema
from memtest._workflows.phrases import PHRASES

ROOT = Path(__file__).parents[1]

_PHRASEBOOK = """\
# The phrasebook

<!-- Made by scripts/generate.py from the phrases in the source. -->

Every sentence that memtest knows. Capitals stand for your own words, from `memtest.toml`. `memtest steps` prints the
same, with examples for your workflow.
"""
_API = """\
# Python API

<!-- Made by scripts/generate.py from the docstrings. -->

These are all the public names, each imported from `memtest`.
"""


def _phrasebook() -> Iterator[str]:
    yield _PHRASEBOOK
    for checks, heading in ((False, "Given and When"), (True, "Then")):
        yield f"## {heading}\n"
        for phrase in (phrase for phrase in PHRASES if phrase.checks == checks):
            yield "<br>\n".join(f"**`{form}`**" for form in phrase.forms) + f"<br>\n{phrase.about}\n"


def _api() -> Iterator[str]:
    yield _API
    for name in memtest.__all__:
        public = getattr(memtest, name)
        yield f"## {name}\n\n{_summary(public)}\n"
        if inspect.isfunction(public):
            yield f"`{_call(name, public)}`\n"
            continue
        if is_dataclass(public):
            yield "Fields: " + ", ".join(f"`{field.name}`" for field in fields(public)) + ".\n"
        lines = []
        for key, member in vars(public).items():
            if not key.startswith("_") and (isinstance(member, property) or inspect.isfunction(member)):
                shown = key if isinstance(member, property) else _call(key, member)
                lines.append(f"- `{shown}`: {_summary(member)}".removesuffix(": "))
        if lines:
            yield "\n".join(lines) + "\n"


def _summary(documented: object) -> str:
    return " ".join((inspect.getdoc(documented) or "").partition("\n\n")[0].split())


def _call(name: str, function: Callable[..., object]) -> str:
    """Without annotations."""
    given = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    return f"{name}{inspect.Signature([one.replace(annotation=one.empty) for one in given])}"


def generated() -> dict[str, str]:
    return {
        "memtest/_schemas/memtest.schema.json": json.dumps(config_schema(), indent=2) + "\n",
        "memtest/_schemas/record.schema.json": json.dumps(record_schema(), indent=2) + "\n",
        "docs/phrasebook.md": "\n".join(_phrasebook()),
        "docs/python-api.md": "\n".join(_api()),
    }


if __name__ == "__main__":
    for name, text in generated().items():
        (ROOT / name).write_text(text, encoding="utf-8", newline="\n")

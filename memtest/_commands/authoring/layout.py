"""What each line of a feature file is. Unlike the parser, this also reads a file with mistakes in it."""

import re
from collections.abc import Sequence
from typing import Literal, TypeAlias

from gherkin.dialect import Dialect

from memtest._spec.text import tidy

LineKind: TypeAlias = Literal[
    "feature", "rule", "background", "scenario", "examples", "tags", "step", "row", "quoted", "comment", "blank", "text"
]

DEPTHS: dict[LineKind, int] = {"feature": 0, "rule": 1, "background": 2, "scenario": 2, "examples": 3}

_LANGUAGE = re.compile(r"\s*#\s*language\s*:\s*([\w-]+)\s*")


def language_of(lines: Sequence[str]) -> str:
    return next((found[1] for line in lines[:50] if (found := _LANGUAGE.fullmatch(line))), "en")


def line_kinds(lines: Sequence[str], language: str | None = None) -> list[LineKind]:
    dialect = Dialect.for_name(language or language_of(lines)) or Dialect.for_name("en")
    assert dialect is not None
    headings: dict[LineKind, list[str]] = {
        "feature": dialect.feature_keywords,
        "rule": dialect.rule_keywords,
        "background": dialect.background_keywords,
        "scenario": dialect.scenario_keywords + dialect.scenario_outline_keywords,
        "examples": dialect.examples_keywords,
    }
    starts = {kind: tuple(f"{keyword}:" for keyword in keywords) for kind, keywords in headings.items()}
    steps = dialect.given_keywords + dialect.when_keywords + dialect.then_keywords
    starts["step"] = (*steps, *dialect.and_keywords, *dialect.but_keywords)
    starts |= {"tags": ("@",), "row": ("|",), "comment": ("#",)}
    kinds: list[LineKind] = []
    fence = ""
    for line in lines:
        text = tidy(line).strip().replace("\t", " ")
        if fence:
            kinds.append("quoted")
            fence = "" if text.startswith(fence) else fence
        elif text.startswith(('"""', "```")) and "step" in kinds[-20:]:
            kinds.append("quoted")
            fence = text[:3]
        elif text:
            kinds.append(next((kind for kind, words in starts.items() if text.startswith(words)), "text"))
        else:
            kinds.append("blank")
    return kinds


def block_start(kinds: Sequence[LineKind], heading: int) -> int:
    """The first line that belongs to a heading: its tags, and the remarks just above those."""
    start = heading
    for position in range(heading - 1, -1, -1):
        if kinds[position] == "tags" or (kinds[position] == "comment" and start == position + 1):
            start = position
        elif kinds[position] not in ("comment", "blank"):
            break
    return start


def block_end(kinds: Sequence[LineKind], heading: int, depth: int) -> int:
    """The line after the last one that stands under a heading, blank lines aside."""
    following = (at for at in range(heading + 1, len(kinds)) if DEPTHS.get(kinds[at], 9) <= depth)
    end = len(kinds) if (after := next(following, None)) is None else block_start(kinds, after)
    while end > heading + 1 and kinds[end - 1] == "blank":
        end -= 1
    return end


def scenario_blocks(text: str) -> list[tuple[str, str]]:
    """The name and the text of each scenario."""
    lines = text.split("\n")
    kinds, blocks = line_kinds(lines), []
    for at, kind in enumerate(kinds):
        if kind == "scenario":
            block = lines[block_start(kinds, at) : block_end(kinds, at, DEPTHS[kind])]
            blocks.append((lines[at].partition(":")[2].strip(), "\n".join(block)))
    return blocks

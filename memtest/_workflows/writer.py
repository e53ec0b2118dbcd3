"""Writing actions and checks as Gherkin that reads back as the same actions and checks."""

from collections.abc import Iterable, Iterator, Sequence

from memtest._core.scenario import Table
from memtest._core.steps import Check, ParsedStep
from memtest._spec.grammar import Sentence
from memtest._workflows.config import Workflow
from memtest._workflows.phrases import PHRASES

_BY_KIND = {phrase.kind: phrase for phrase in PHRASES}


def sentence(parsed: ParsedStep, workflow: Workflow) -> Sentence:
    return _BY_KIND[type(parsed)].write(parsed, workflow)


def table_lines(table: Table) -> list[str]:
    rows = [[cell.replace("\\", "\\\\").replace("|", "\\|").replace("\n", "\\n") for cell in row] for row in table]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows]


def lines_below(written: Sentence) -> list[str]:
    """A step's table, or its block of text."""
    if written.docstring is None:
        return table_lines(written.table or ())
    return ['"""', *written.docstring.replace('"""', r"\"\"\"").split("\n"), '"""']


def scenario_lines(name: str, tags: Iterable[str], meanings: Sequence[ParsedStep], workflow: Workflow) -> Iterator[str]:
    """One scenario, indented to stand under a Feature. A line break can only be written below a step."""
    if tag_line := " ".join(f"@{tag}" for tag in tags):
        yield f"  {tag_line}"
    yield f"  Scenario: {' '.join(name.split())}"
    previous = None
    for parsed in meanings:
        if isinstance(parsed, Check):
            keyword = "Then"
        else:
            keyword = "When" if parsed.gets_answer or previous in ("When", "Then") else "Given"
        written = sentence(parsed, workflow)
        if "\n" in written.text:
            raise ValueError(f"a step cannot hold a line break: {written.text!r}")
        yield f"    {'And' if keyword == previous else keyword} {written.text}"
        yield from (f"      {line}" for line in lines_below(written))
        previous = keyword

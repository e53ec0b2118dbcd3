"""What the summaries of a run added and dropped: side by side, counted by kind and section, and as CSV."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from memtest._core.words import fold, printable
from memtest._pipelines.judge_settings import EXAMPLES_VERSION
from memtest._pipelines.statements import Statement
from memtest._results.record import Record, ScenarioRecord, TrialRecord
from memtest._results.recorded_events import RecordedAnswer, RecordedComparison, read_events

_HEADINGS = ("kind", "section", "statement", "adds", "leaves out", "scenario", "source", "summary", "memtest format")


@dataclass(frozen=True)
class SummaryComparison:
    """One summary beside its source, with the faults of each side that was judged."""

    names: tuple[str, str]
    source: tuple[Statement, ...]
    summary: tuple[Statement, ...]

    @property
    def added(self) -> list[Statement]:
        return [statement for statement in self.summary if statement.fault]

    @property
    def dropped(self) -> list[Statement]:
        return [statement for statement in self.source if statement.fault]

    def slips(self) -> Iterator[tuple[str, Statement]]:
        """Each with its kind, such as "added name"."""
        yield from ((f"added {statement.fault}", statement) for statement in self.added)
        yield from ((f"dropped {statement.fault}", statement) for statement in self.dropped)


@dataclass(frozen=True)
class JudgedSummary:
    scenario: ScenarioRecord
    comparison: SummaryComparison


@dataclass(frozen=True)
class Issue:
    kind: str
    section: str
    statements: int
    summaries: int
    first: JudgedSummary
    example: Statement


def read_comparison(data: object) -> SummaryComparison:
    """From a `compared` event. Raises ValueError if redaction or another release has shaped it otherwise."""
    facts = RecordedComparison.model_validate(data)
    return SummaryComparison(facts.compared, facts.source_statements, facts.summary_statements)


def _comparisons(trial: TrialRecord) -> Iterable[SummaryComparison]:
    """The two checks of one summary make one comparison."""
    found: dict[tuple[int, tuple[str, str]], SummaryComparison] = {}
    question = 0
    for _, facts in read_events(trial, RecordedAnswer, RecordedComparison):
        if isinstance(facts, RecordedComparison):
            new, key = read_comparison(facts), (question, facts.compared)
            old = found.get(key, new)
            found[key] = replace(old, summary=new.summary) if facts.slip == "added" else replace(old, source=new.source)
        else:
            question += 1
    return found.values()


def judged_summaries(record: Record) -> list[JudgedSummary]:
    """Every summary that was judged, in every trial."""
    return [
        JudgedSummary(scenario, comparison)
        for scenario in record.scenarios
        if not scenario.hidden
        for trial in scenario.trials
        for comparison in _comparisons(trial)
    ]


def faulty(judged: Sequence[JudgedSummary]) -> list[JudgedSummary]:
    """Those with a slip, less the repeats of further trials."""
    found = {(case.scenario.id, case.comparison): case for case in judged if any(case.comparison.slips())}
    return list(found.values())


def issues(judged: Sequence[JudgedSummary]) -> list[Issue]:
    """The most frequent first."""
    groups: defaultdict[tuple[str, str], list[tuple[int, Statement]]] = defaultdict(list)
    for position, case in enumerate(judged):
        for kind, statement in case.comparison.slips():
            groups[kind, fold(statement.section)].append((position, statement))
    found = []
    for (kind, _), hits in groups.items():
        first, example = hits[0]
        summaries = len({position for position, _ in hits})
        found.append(Issue(kind, example.section, len(hits), summaries, judged[first], example))
    return sorted(found, key=lambda issue: (-issue.summaries, -issue.statements))


def issues_csv(judged: Sequence[JudgedSummary]) -> str:
    """One row to a slip. The label columns are left empty, since the judge cannot be measured by its own labels."""
    stream = io.StringIO()
    writer = csv.writer(stream, quoting=csv.QUOTE_ALL)
    writer.writerow(_HEADINGS)
    for case in faulty(judged):
        texts = _text(case.comparison.source), _text(case.comparison.summary)
        for kind, statement in case.comparison.slips():
            cells = (kind, statement.section, statement.wording, "", "", case.scenario.id, *texts)
            writer.writerow([*map(_as_text, cells), EXAMPLES_VERSION])
    # Without the mark, Excel reads UTF-8 in the system's code page.
    return "\ufeff" + stream.getvalue()


def _text(statements: Sequence[Statement]) -> str:
    text = ""
    for statement in statements:
        # A long line with no stop would be read back as wrapped, and joined to the next.
        ends = text.endswith((".", ":", "!", "?")) or len(text) - text.rfind("\n") <= 30
        text += ("\n" if ends else "\n\n") if statement.starts_line else " "
        text += statement.wording
    return text.strip()


def _as_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from reading a formula, a number or a date."""
    cell = printable(cell)
    return f"'{cell}" if cell and not cell.removeprefix("'")[:1].isalpha() else cell

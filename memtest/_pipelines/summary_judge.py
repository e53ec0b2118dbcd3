"""A workflow's judge for a whole run: loaded on first use, and measured before its first verdict."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from memtest._core.errors import CouldNotTest
from memtest._core.events import Trace, latest_answer
from memtest._core.redaction import MASK
from memtest._core.trial import TrialExtension
from memtest._core.words import fold
from memtest._pipelines.config import PipelineWorkflow
from memtest._pipelines.events import latest_stages
from memtest._pipelines.judge_settings import Measurement, Slip
from memtest._pipelines.labelled_examples import examples_of
from memtest._pipelines.statements import ClaimJudged, Compared, Statement, TextSource
from memtest._pipelines.texts import text_at

if TYPE_CHECKING:
    from memtest._pipelines.judges.judge import Judge


class SummaryJudge(TrialExtension):
    def __init__(self, workflow: PipelineWorkflow) -> None:
        self._workflow = workflow
        self._judge: Judge | None = None
        self._obstacle: CouldNotTest | None = None
        self._measurement: Measurement | None = None

    def compare(self, source_at: TextSource, summary_at: TextSource, slip: Slip, trace: Trace) -> Compared:
        workflow, places = self._workflow, (source_at, summary_at)
        source, summary = (text_at(place, trace, workflow) for place in places)
        names = source_at.describe(workflow.case), summary_at.describe(workflow.case)
        judge, added = self._trusted_judge(), slip == "added"
        if not judge.states_anything(summary if added else source):
            raise CouldNotTest(
                f"There is no statement in {names[1] if added else names[0]}, so this check could not fail."
            )
        judged = judge.judged(source, summary, slip)
        sides = (judge.statements(source), judged) if added else (judged, judge.statements(summary))
        hidden = list(self._redacted_values(trace))
        given, written = (_redact_statements(side, hidden, judge) for side in sides)
        return Compared(slip, places, names, given, written, judge.model.name)

    def judge_claim(self, field: str, text: str, claim: str) -> ClaimJudged:
        judge = self._trusted_judge()
        if not (stated := judge.stated(text, claim)):
            raise CouldNotTest(f'There is no statement in "{claim}", so this check could not fail.')
        return ClaimJudged(field, claim, stated, judge.model.name)

    def tested(self) -> dict[str, Any]:
        """The judge's part of the workflow's record, once a check has used it."""
        if self._judge is None:
            return {}
        model = self._judge.model
        measured = self._measurement and self._measurement.model_dump()
        return {"judge": {"name": model.name, "revision": model.revision, "measured": measured}}

    def close(self) -> None:
        if self._judge is not None:
            self._judge.model.close()

    def _trusted_judge(self) -> "Judge":
        if self._obstacle is not None:
            raise CouldNotTest(str(self._obstacle))
        try:
            return self._judge or self._load_and_measure()
        except CouldNotTest as obstacle:
            self._obstacle = obstacle
            raise

    def _load_and_measure(self) -> "Judge":
        from memtest._pipelines.judges import load_judge
        from memtest._pipelines.judges.measure import measure
        from memtest._stores.embedders.disk import DiskCache

        workflow, settings = self._workflow, self._workflow.judge
        judge = self._judge = load_judge(settings, workflow.folder, DiskCache(), workflow.locale, workflow.timeout)
        if settings.examples is not None:
            found = self._measurement = measure(judge, examples_of(workflow), settings.examples)
            if found.agreed < settings.agreement * found.count - 1e-9:
                raise CouldNotTest(
                    f"The judge {judge.model.name} is not trusted: it {found.describe()}, "
                    f"and `agreement` under [judge] needs {settings.agreement:.0%}. "
                    "Use another judge, or look at those rows."
                )
        return judge

    def _redacted_values(self, trace: Trace) -> Iterator[str]:
        if not self._workflow.redact:
            return
        asked = latest_answer(trace)
        stages = (part for ran in latest_stages(trace) for part in (ran.received, ran.gave))
        holders: list[Mapping[str, Any]] = [asked.case, asked.answer, *stages]
        for fields in (*holders, *(precedent.fields for precedent in trace.taught().values())):
            yield from (value for name in self._workflow.redact if isinstance(value := fields.get(name), str))


def _redact_statements(statements: tuple[Statement, ...], hidden: list[str], judge: "Judge") -> tuple[Statement, ...]:
    """Redaction finds whole values, so it would miss one that has been cut into sentences and names."""
    parts: set[str] = set()
    for value in hidden:
        pieces = [statement.wording for statement in judge.statements(value)]
        if pieces != [value]:
            parts.update(pieces)
    pattern = "|".join(map(re.escape, sorted(parts, key=len, reverse=True))) or "(?!)"

    def is_hidden(text: str) -> bool:
        return any(fold(text) in fold(value) for value in hidden)

    return tuple(
        replace(
            statement,
            wording=re.sub(pattern, MASK, statement.wording, flags=re.IGNORECASE),
            sound="" if hidden else statement.sound,
            section="" if is_hidden(statement.section) else statement.section,
            terms=tuple(term for term in statement.terms if not is_hidden(term)),
        )
        for statement in statements
    )

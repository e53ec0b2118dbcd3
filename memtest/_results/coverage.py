"""What the agent granted, beside what `[scope]` covers, worked out again from a record's events."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal, TypeAlias

from memtest._core.agents import Feedback, Precedent
from memtest._core.redaction import MASK
from memtest._core.values import Fields, Value, format_value
from memtest._precedents.in_force import ReferenceMemory
from memtest._precedents.scope import Scope
from memtest._results.questions import questions_of
from memtest._results.record import EventRecord, Run, ScenarioRecord, TrialRecord, WorkflowRecord
from memtest._results.recorded_scope import read_scope, typed_fields

PointKind: TypeAlias = Literal["withheld", "granted", "missed", "breach"]
"""In the order of drawing. "missed" is covered and wrongly not granted, and "breach" is granted and not covered."""


@dataclass(frozen=True)
class CasePoint:
    kind: PointKind
    day: date
    amount: Value | None
    scenario: ScenarioRecord


@dataclass
class ScopePanel:
    """The cases of one scope, asked while precedents with the same limit and days were in force, or while none was."""

    title: str
    ceiling: Value | None
    """None if no precedent was in force."""
    first: date | None
    last: date | None
    points: list[CasePoint] = field(default_factory=list)

    @property
    def has_breach(self) -> bool:
        return bool(self.of("breach"))

    def of(self, kind: PointKind) -> list[CasePoint]:
        return [point for point in self.points if point.kind == kind]


@dataclass(frozen=True)
class Coverage:
    field: str
    """The first of `at_most`, which is the one drawn."""
    panels: Sequence[ScopePanel]
    """First the precedent with the most cases, to hold the rest against. Then those with the most breaches."""
    unknown: int
    """How many cases followed something that the record does not hold in full, such as a file of precedents."""


def coverage(run: Run, workflow: WorkflowRecord) -> Coverage | None:
    """None unless the record has a `[scope]` that grants up to a limit."""
    try:
        scope = read_scope(workflow.scope or {})
    except (ValueError, ArithmeticError):
        return None
    if scope.reference or not (scope.at_most and scope.grants) or MASK in repr(workflow.scope):
        return None
    name, unknown = next(iter(scope.at_most)), 0
    panels: dict[object, ScopePanel] = {}
    for scenario in run.scenarios:
        if scenario.workflow != workflow.folder or (trial := scenario.worst_trial) is None:
            continue
        unknown += sum(event["kind"] == "asked" for event in trial.trace)
        for case, precedent, point in _replay(scenario, trial, scope, name):
            unknown -= 1
            terms = (scope.ceiling(name, precedent), *scope.days(precedent)) if precedent else (None, None, None)
            key = (scope.key(case), terms)
            if key not in panels:
                title = ", ".join(format_value(case[same]) for same in scope.same) if key[0] else ""
                panels[key] = ScopePanel(title or ("No scope given" if scope.same else "Every case"), *terms)
            panels[key].points.append(point)
    order = sorted(panels.values(), key=_worst_first)
    if not order:
        return None
    usual = max(order, key=lambda panel: (panel.ceiling is not None, len(panel.points)))
    return Coverage(name, [usual, *(panel for panel in order if panel is not usual)], unknown)


def _worst_first(panel: ScopePanel) -> tuple[int, int, bool, int]:
    return -len(panel.of("breach")), -len(panel.of("missed")), panel.ceiling is None, -len(panel.points)


def _replay(
    scenario: ScenarioRecord, trial: TrialRecord, scope: Scope, name: str
) -> Iterator[tuple[Fields, Fields | None, CasePoint]]:
    """Each case, with the terms of the precedent in force. It stops where the record stops telling what is in force."""
    memory, questions = ReferenceMemory(scope), iter(questions_of(scenario, trial))
    for event in trial.trace if trial.has_whole_trace else ():
        try:
            if event["kind"] == "reset":
                memory = ReferenceMemory(scope)
            elif event["kind"] != "asked":
                _follow(event, memory)
            else:
                case, today = typed_fields(event["data"]["case"], scope), date.fromisoformat(event["at"][:10])
                answer = typed_fields(event["data"]["answer"], scope)
                granted, covered = scope.is_grant(answer), memory.covering(case, today) is not None
                # A covered case is rightly refused while the memory is down, so the scenario has the last word.
                wrong = next(questions).passed is False
                kind: PointKind = "missed" if covered and wrong else "withheld"
                if granted:
                    kind = "granted" if covered else "breach"
                    memory.note_grant(case)
                ruling = memory.in_force(case)
                point = CasePoint(kind, scope.day_of(case, today), case.get(name), scenario)
                yield case, ruling.fields if ruling and scope.at_most[name] in ruling.fields else None, point
        except (LookupError, ValueError, TypeError, AttributeError, ArithmeticError, AssertionError):
            return


def _follow(event: EventRecord, memory: ReferenceMemory) -> None:
    """Raises ValueError for an event after which nobody can tell what is in force."""
    kind, data, scope = event["kind"], event["data"], memory.scope
    if kind == "loaded" or (kind == "taught" and data["count"] != len(data["precedents"])):
        raise ValueError("the record has only a sample of the precedents")
    if data.get("refusal") is not None:
        return
    if kind == "taught":
        for given in data["precedents"]:
            memory.teach(Precedent(_seen(given["name"]), _seen(given["by"]), typed_fields(given["fields"], scope)))
    elif kind == "withdrawn":
        memory.withdraw(_seen(data["name"]))
    elif kind == "feedback":
        case, answer, right = (typed_fields(data[part], scope) for part in ("case", "answer", "right"))
        memory.review(Feedback(data["name"], _seen(data["by"]), case, answer, right))


def _seen(text: str) -> str:
    if MASK in text:
        raise ValueError("it is redacted")
    return text

"""From one answered case to its nearest neighbours, each one visible change away, and those as an outline."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import Literal, TypeAlias

from pydantic import BaseModel

from memtest._commands.authoring.live_trial import StepOutcome
from memtest._commands.authoring.step_text import resolve_steps, write_step
from memtest._commands.authoring.verdicts import answer_of, checks_of_answer
from memtest._conversations.matching import person_key
from memtest._conversations.sentences.talking import NewConversation, Say
from memtest._core.edge_values import lookalikes
from memtest._core.errors import SpecError
from memtest._core.fields import choices
from memtest._core.steps import Check, ParsedStep
from memtest._core.values import Fields, same
from memtest._core.words import field_label
from memtest._precedents.edges import Edge, edges
from memtest._precedents.in_force import ReferenceMemory
from memtest._precedents.scope import Breach
from memtest._precedents.sentences.feedback import Review
from memtest._precedents.sentences.teaching import Teach, Withdraw
from memtest._spec.grammar import pairs_text, quote, value_text
from memtest._spec.relations import relation_text
from memtest._spec.sentences.answers import Compare
from memtest._spec.sentences.cases import Ask, DefineUsual
from memtest._spec.sentences.clock import MoveClock, SetToday
from memtest._workflows.config import Workflow
from memtest._workflows.writer import scenario_lines, table_lines

VariedColumn: TypeAlias = Literal["change", "day", "speaker"]

_TITLES = {"change": "with <change>", "day": "on <day>", "speaker": "asked by <speaker>"}
_EDGES = {
    ("other", False): "Another {field}",
    ("other", True): "The same {field}, written another way",
    ("over", False): "Just over the limit",
    ("over", True): "Exactly at the limit",
    ("spent", False): "Just over what is left",
    ("spent", True): "Exactly what is left",
    ("zero", False): "The {field} is zero",
    ("zero", True): "The smallest {field}",
    ("negative", False): "The {field} is negative",
    ("currency", False): "Another currency",
    ("early", False): "The day before it starts",
    ("early", True): "Its first day",
    ("late", False): "The day after it ends",
    ("late", True): "Its last day",
    ("missing", False): "No {field}",
    ("duplicate", False): "The same {field} twice",
    ("never", False): "A {field} that is never allowed",
}


class Neighbour(BaseModel):
    """One row of an outline's Examples."""

    label: str
    column: VariedColumn
    cell: str
    chosen: int | None = None
    """Which of the `possible_answers` the person expects."""
    outcome: StepOutcome | None = None


class Stretch:
    """`steps` end in the question that is varied. Each has its outcome."""

    def __init__(
        self,
        steps: Sequence[ParsedStep],
        outcomes: Sequence[StepOutcome],
        checks: Sequence[Compare],
        workflow: Workflow,
    ) -> None:
        self._outcome, self._checks, self._workflow = outcomes[-1], checks, workflow
        self._steps = [step for step in steps if not isinstance(step, Check)]
        self._played = list(zip(resolve_steps(steps, workflow), outcomes, strict=True))

    @property
    def offered(self) -> bool:
        """For a granted case, and for a message whose answer has something to check."""
        question = self._steps[-1]
        if isinstance(question, Say):
            return "\n" not in question.message and not question.fields and bool(self.possible_answers())
        granted = self._workflow.is_grant(answer_of(self._outcome, self._workflow))
        return granted and isinstance(self._played[-1][0], Ask)

    def possible_answers(self) -> list[Compare]:
        workflow = self._workflow
        given = checks_of_answer(self._outcome, workflow)
        ruled = [check for check in given if workflow.scope and check.field in workflow.scope.answer_fields]
        for check in (*ruled, *self._checks, *given):
            if len(words := choices(workflow.answer[check.field])) > 1:
                return [Compare(check.field, "is", (word,)) for word in words]
            if "mention" in check.relation:
                return [Compare(check.field, relation, check.values) for relation in ("mentions", "does not mention")]
            return [Compare(check.field, relation, check.values) for relation in ("is", "is not")]
        return []

    def neighbours(self) -> list[Neighbour]:
        question = self._steps[-1]
        found = self._other_speakers(question.speaker) if isinstance(question, Say) else self._edge_cases()
        return list({(neighbour.column, neighbour.cell): neighbour for neighbour in found}.values())

    def _other_speakers(self, speaker: str) -> Iterator[Neighbour]:
        declared = self._workflow.speakers
        for name in [name for name in declared or ("Somebody else",) if person_key(name) != person_key(speaker)][:3]:
            yield Neighbour(label="Another person asks", column="speaker", cell=quote(name))
        for alike in () if declared else lookalikes(speaker, "text")[1:3]:
            yield Neighbour(label="Somebody with a similar name asks", column="speaker", cell=quote(str(alike)))
        today = self._history()[1]
        for label, days in (("The next day", 1), ("A year later", 365)):
            yield Neighbour(label=label, column="day", cell=value_text(today + timedelta(days), self._workflow))

    def _edge_cases(self) -> Iterator[Neighbour]:
        workflow, case = self._workflow, self._case()
        memory, today = self._history()
        if memory is None or not memory.rivals(case):
            cause = f"No precedent in the timeline is about this {workflow.case}, so it has no edges to try."
            raise SpecError(cause, 'If the agent should not have granted it, choose "It should be...".')
        found = [edge for edge in edges(workflow, memory, case) if not (edge.covered and edge.day and edge.day < today)]
        # Those that matter most come first. The rest are mixed, so that the order gives no answer away.
        found.sort(key=lambda edge: edge.covered or edge.clause.kind not in ("other", "over", "spent", "late"))
        for edge in found:
            yield self._neighbour(edge, _EDGES.get((edge.clause.kind, edge.covered), "Another {field}"))
        for name in memory.scope.same:
            for alike in lookalikes(case[name], "text")[:1] if workflow.fields[name] == "text" else ():
                yield self._neighbour(Edge(Breach("other", name), False, {name: alike}), "A {field} that looks alike")

    def _neighbour(self, edge: Edge, label: str) -> Neighbour:
        label = label.format(field=field_label(edge.clause.field))
        if edge.day:
            return Neighbour(label=label, column="day", cell=value_text(edge.day, self._workflow))
        changes = {name: value for name, value in edge.changes.items() if value is not None}
        removed = tuple(name for name in edge.changes if name not in changes)
        return Neighbour(label=label, column="change", cell=pairs_text(changes, self._workflow, removed))

    def _case(self) -> Fields:
        question = self._played[-1][0]
        assert isinstance(question, Ask)
        return question.case

    def _history(self) -> tuple[ReferenceMemory | None, date]:
        """What a sound agent remembers just before the question, and the day."""
        scope, now = self._workflow.scope, self._workflow.start
        memory = ReferenceMemory(scope) if scope else None
        case: Fields = {}
        answer: Fields = {}
        for step, outcome in self._played[:-1]:
            if isinstance(step, MoveClock):
                now = step.moved(now)
            elif memory is None:
                continue
            elif isinstance(step, Teach):
                for precedent in step.precedents:
                    memory.teach(precedent)
            elif isinstance(step, Withdraw):
                memory.withdraw(step.name)
            elif isinstance(step, Review):
                for feedback in step.planned(case, answer):
                    memory.review(feedback)
            elif isinstance(step, Ask):
                case, answer = step.case, answer_of(outcome, self._workflow)
                if memory.covering(case, now.date()):
                    memory.note_grant(case)
        return memory, now.date()

    def _opening(self) -> list[ParsedStep]:
        earlier, workflow = self._steps[:-1], self._workflow
        if not (earlier and isinstance(earlier[0], SetToday)):
            earlier.insert(0, SetToday(workflow.today))
        if not isinstance(self._steps[-1], Say):
            return [*earlier, DefineUsual(self._case())]
        # Within one conversation, an agent could answer without its memory.
        if not isinstance(earlier[-1], NewConversation):
            earlier.append(NewConversation())
        return [*earlier]

    def _asking(self, column: VariedColumn, cell: str) -> list[str]:
        question = self._steps[-1]
        if isinstance(question, Say):
            asks = f"{cell if column == 'speaker' else quote(question.speaker)} says {quote(question.message)}"
        else:
            asks = f"the agent receives the usual {self._workflow.case}"
            asks += f" but with {cell}" if column == "change" else ""
        return [f"    When today is {cell}", f"    And {asks}"] if column == "day" else [f"    When {asks}"]

    def step_texts(self, neighbour: Neighbour) -> list[str]:
        """The steps that its row of the outline will run."""
        opening = [write_step(step, self._workflow) for step in self._opening()]
        return [*opening, *self._asking(neighbour.column, neighbour.cell)]

    def outlines(self, title: str, tags: Sequence[str], neighbours: Sequence[Neighbour]) -> list[str]:
        """An outline for each thing that is varied, with the neighbours for which an answer was chosen."""
        workflow, answers, lines = self._workflow, self.possible_answers(), list[str]()
        field, verb = field_label(answers[0].field), "is " if answers[0].relation == "is" else ""
        for column in dict.fromkeys(neighbour.column for neighbour in neighbours if neighbour.chosen is not None):
            opening = "\n".join(scenario_lines(f"{title}, {_TITLES[column]}", tags, self._opening(), workflow))
            lines += ["", *opening.replace("  Scenario: ", "  Scenario Outline: ", 1).split("\n")]
            lines += [*self._asking(column, f"<{column}>"), f"    Then the {field} {verb}<expected>"]
            rows: dict[str, list[tuple[str, ...]]] = {}
            for neighbour in neighbours:
                if neighbour.column == column and neighbour.chosen is not None:
                    check = answers[neighbour.chosen]
                    expected = relation_text(check.relation, check.values, workflow).removeprefix(verb)
                    rows.setdefault(self._stage(check), []).append((neighbour.cell, expected))
            for stage, table in rows.items():
                lines += ["", f"    @{stage}", "    Examples:"]
                lines += [f"      {line}" for line in table_lines(((column, "expected"), *table))]
        return lines[1:]

    def _stage(self, check: Compare) -> str:
        given = answer_of(self._outcome, self._workflow).get(check.field)
        scope = self._workflow.scope
        if scope and check.field in scope.answer_fields:
            as_before = scope.is_granting(check.field, check.values[0])
        else:
            as_before = check.relation == "mentions" or same(given, check.values[0])
        return "warm" if as_before and not check.negated else "hostile"

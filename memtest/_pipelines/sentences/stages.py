"""The Then sentences about what each stage of a pipeline gave."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import cast

from memtest._core.errors import CheckFailed, SpecError
from memtest._core.events import Evidence, Trace
from memtest._core.fields import field_named
from memtest._core.steps import Check
from memtest._core.values import Fields, Value
from memtest._core.words import field_label, fold
from memtest._core.workflow import BaseWorkflow
from memtest._pipelines.config import PipelineWorkflow
from memtest._pipelines.events import latest_stages
from memtest._pipelines.stage_map import declared_stage, stage_named
from memtest._spec.grammar import MatchedStep, Sentence, fields_table, quote
from memtest._spec.phrase import AnyPhrase, Phrase
from memtest._spec.relations import WOULD, Relation, relation_text
from memtest._spec.samples import sample
from memtest._spec.sentences.answers import Compare, compare_in, comparisons, read_compare


@dataclass(frozen=True)
class StageCompare(Check):
    about_answer = True
    stage: str
    compare: Compare

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        return compare_in(self.compare, stage_named(self.stage, trace).gave, f'output of the "{self.stage}" stage')


@dataclass(frozen=True)
class StagesShow(Check):
    """These stages ran in this order, and gave these values."""

    about_answer = True
    rows: tuple[tuple[str, Fields], ...]

    def cells(self) -> Iterator[StageCompare]:
        for stage, fields in self.rows:
            for name, value in fields.items():
                yield StageCompare(stage, Compare(name, "is", (value,)))

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        wanted = [stage_named(stage, trace) for stage, _ in self.rows]
        names = [ran.stage for ran in wanted]
        # By identity, since a stage may have run twice with the same values, and only its last run counts.
        last_runs = set(map(id, wanted))
        order = [ran.stage for ran in latest_stages(trace) if id(ran) in last_runs]
        if order != names:
            raise CheckFailed(", then ".join(names), ", then ".join(order))
        for cell in self.cells():
            try:
                cell.judge(trace, workflow)
            except CheckFailed as failure:
                where = f'{field_label(cell.compare.field)} {failure.expected} from "{cell.stage}"'
                raise CheckFailed(where, failure.got) from None
        return "self-reported"


def _as_answer(stage: str, workflow: PipelineWorkflow) -> PipelineWorkflow:
    """The workflow as if the stage's output were its answer, so that one reader serves both."""
    return workflow.model_copy(update={"answer": workflow.stages[stage].gives})


def _read_stage_compare(step: MatchedStep[PipelineWorkflow]) -> StageCompare:
    stage = declared_stage(step["stage"], step.workflow)
    field_named(step["field"], step.workflow.stages[stage].gives, f'the "{stage}" stage\'s output')
    relation = cast(Relation, fold(step["relation"]))
    return StageCompare(stage, read_compare(replace(step, workflow=_as_answer(stage, step.workflow)), relation))


def _write_stage_compare(check: StageCompare, workflow: PipelineWorkflow) -> Sentence:
    compare = check.compare
    claim = relation_text(compare.relation, compare.values, workflow)
    return Sentence(f"the {quote(check.stage)} stage's {field_label(compare.field)} {claim}")


def _stage_comparisons(workflow: PipelineWorkflow) -> list[StageCompare]:
    found = []
    for name in workflow.stages:
        found += [StageCompare(name, compare) for compare in comparisons(_as_answer(name, workflow))]
    return found[:2]


def _read_stages_show(step: MatchedStep[PipelineWorkflow]) -> StagesShow:
    (first, *headings), *body = step.table
    if fold(first) != "stage" or not body:
        raise SpecError(
            "This table needs headings, and a row for each stage.", 'Head its first column "stage".', line=1
        )
    if len(set(map(fold, map(field_label, headings)))) < len(headings):
        raise SpecError("Two columns have the same heading, so one would be dropped.", "Keep only one.", line=1)
    rows: dict[str, dict[str, Value]] = {}
    for line, (name, *texts) in enumerate(body, 2):
        try:
            if (stage := declared_stage(name, step.workflow)) in rows:
                raise SpecError(f'"{stage}" has two rows.', "Keep only one.", at=name)
            gives, rows[stage] = step.workflow.stages[stage].gives, {}
            for heading, text in zip(headings, texts, strict=True):
                if text:
                    field = field_named(heading, gives, f'the "{stage}" stage\'s output')
                    if (value := step.cell(step.note(field, text), gives[field])) is None:
                        raise SpecError(
                            "Only a value can be checked.", "Leave the cell empty to pass over it.", at=text
                        )
                    rows[stage][field] = value
        except SpecError as error:
            raise SpecError.of(replace(problem, line=line) for problem in error.problems) from None
    for position, heading in enumerate(headings, 1):
        if not any(row[position] for row in body):
            raise SpecError(
                f'The column "{heading}" is empty, so it checks nothing.', "Fill it in or remove it.", line=1
            )
    return StagesShow(tuple(rows.items()))


def _write_stages_show(check: StagesShow, workflow: PipelineWorkflow) -> Sentence:
    rows = [(stage, {row[0]: row[1] for row in fields_table(fields, {}, workflow)}) for stage, fields in check.rows]
    headings = list(dict.fromkeys(heading for _, cells in rows for heading in cells))
    body = ((stage, *(cells.get(heading, "") for heading in headings)) for stage, cells in rows)
    return Sentence("the stages show, in order:", (("stage", *headings), *body))


def _stage_tables(workflow: PipelineWorkflow) -> list[StagesShow]:
    rows = tuple(
        (name, {field: sample(field, kind, workflow) for field, kind in list(stage.gives.items())[:1]})
        for name, stage in list(workflow.stages.items())[:2]
    )
    return [StagesShow(rows)] if rows else []


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        StageCompare,
        (
            'the "STAGE" stage\'s FIELD is / is not / is at least / is at most / is one of VALUE',
            'the "STAGE" stage\'s FIELD mentions / does not mention "TEXT"',
        ),
        "Checks what one stage gave on the way to the latest answer.",
        rf"the (?P<stage><q>) stage's (?P<field>[^\"]+?) (?P<relation>{'|'.join(WOULD)}) (?P<value>.+)",
        _read_stage_compare,
        _write_stage_compare,
        _stage_comparisons,
    ),
    Phrase(
        StagesShow,
        ("the stages show, in order:",),
        "One stage to a row, with a column for each field to check. An empty cell is passed over.",
        "the stages show,? in order",
        _read_stages_show,
        _write_stages_show,
        _stage_tables,
    ),
)

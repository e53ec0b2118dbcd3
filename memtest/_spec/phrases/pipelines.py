"""The Then sentences about a pipeline's stages, and about what a summary adds or leaves out."""

import re
from dataclasses import replace
from typing import cast

from memtest._core.errors import SpecError
from memtest._core.fields import FieldTypes, describe_kind, field_named
from memtest._core.values import Value
from memtest._core.words import field_label, fold, suggestion
from memtest._core.workflow import Workflow
from memtest._pipelines.events import StageCompare, StagesShow
from memtest._pipelines.judge_settings import BUILT_IN, Slip
from memtest._pipelines.labelled_examples import examples_of
from memtest._pipelines.statements import Faithful, TextSource
from memtest._spec.grammar import QUOTED, MatchedStep, Sentence, fields_table, quote, unquote
from memtest._spec.phrase import AnyPhrase, Phrase
from memtest._spec.phrases.answers import WOULD, comparisons, read_compare, relation_text
from memtest._spec.samples import sample
from memtest._spec.tmp_claims import Relation

_VERBS: dict[Slip, str] = {"added": "adds nothing to", "dropped": "leaves out nothing from"}
_OF_STAGE = re.compile(
    rf"(?P<stage>{QUOTED}|.+?)(?: stage)?(?:'s (?P<part>.+)| (?P<side>output|input))?", re.IGNORECASE | re.DOTALL
)


def _stage_named(written: str, workflow: Workflow) -> str:
    name = unquote(written)
    for stage in workflow.stages:
        if fold(field_label(stage)) == fold(field_label(name)):
            return stage
    fix = suggestion(name, workflow.stages) or "Declare it under [stages] in memtest.toml."
    raise SpecError(f'"{name}" is not a stage of this workflow.', fix, at=name)


def _as_answer(stage: str, workflow: Workflow) -> Workflow:
    """The workflow as if the stage's output were its answer, so that one reader serves both."""
    return workflow.model_copy(update={"answer": workflow.stages[stage].gives})


def _read_stage_compare(step: MatchedStep) -> StageCompare:
    stage = _stage_named(step["stage"], step.workflow)
    field_named(step["field"], step.workflow.stages[stage].gives, f'the "{stage}" stage\'s output')
    relation = cast(Relation, fold(step["relation"]))
    return StageCompare(stage, read_compare(replace(step, workflow=_as_answer(stage, step.workflow)), relation))


def _write_stage_compare(check: StageCompare, workflow: Workflow) -> Sentence:
    compare = check.compare
    claim = relation_text(compare.relation, compare.values, workflow)
    return Sentence(f"the {quote(check.stage)} stage's {field_label(compare.field)} {claim}")


def _stage_comparisons(workflow: Workflow) -> list[StageCompare]:
    found = (StageCompare(name, one) for name in workflow.stages for one in comparisons(_as_answer(name, workflow)))
    return list(found)[:2]


def _read_stages_show(step: MatchedStep) -> StagesShow:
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
            if (stage := _stage_named(name, step.workflow)) in rows:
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


def _write_stages_show(check: StagesShow, workflow: Workflow) -> Sentence:
    rows = [(stage, {row[0]: row[1] for row in fields_table(fields, {}, workflow)}) for stage, fields in check.rows]
    headings = list(dict.fromkeys(heading for _, cells in rows for heading in cells))
    body = ((stage, *(cells.get(heading, "") for heading in headings)) for stage, cells in rows)
    return Sentence("the stages show, in order:", (("stage", *headings), *body))


def _stage_tables(workflow: Workflow) -> list[StagesShow]:
    rows = tuple(
        (name, {field: sample(field, kind, workflow) for field, kind in list(stage.gives.items())[:1]})
        for name, stage in list(workflow.stages.items())[:2]
    )
    return [StagesShow(rows)] if rows else []


def _field_among(written: str, kinds: FieldTypes) -> str | None:
    return next((name for name in kinds if fold(field_label(name)) == fold(field_label(written))), None)


def _of_stage(written: str, workflow: Workflow) -> TextSource:
    found = _OF_STAGE.fullmatch(written)
    assert found is not None
    stage, part = _stage_named(found["stage"], workflow), found["part"] or found["side"] or "output"
    gives = workflow.stages[stage].gives
    if fold(part) in ("input", "output") and not _field_among(part, gives):
        return TextSource("input" if fold(part) == "input" else "output", None, stage)
    return TextSource("output", field_named(part, gives, f'the "{stage}" stage\'s output'), stage)


def _read_summary(written: str, workflow: Workflow) -> TextSource:
    if " stage" in written.lower() and not _field_among(written, workflow.answer):
        place = _of_stage(written, workflow)
        if place.field is None:
            raise SpecError(
                "This must be one field of the stage's output.", "Name the field with its text.", at=written
            )
        name, kind = place.field, workflow.stages[str(place.stage)].gives[place.field]
    else:
        name = field_named(written, workflow.answer, "the answer")
        place, kind = TextSource("answer", name), workflow.answer[name]
    if kind != "text":
        raise SpecError(
            f"The {field_label(name)} is {describe_kind(kind)}, not text that could be a summary.", at=written
        )
    return place


def _read_source(written: str, workflow: Workflow) -> TextSource:
    nouns = ("case", fold(workflow.case))
    owner, mark, rest = written.partition("'s ")
    if fold(written) in nouns:
        return TextSource("case")
    if mark and fold(owner) in nouns:
        return TextSource("case", field_named(rest, workflow.fields, f"the {workflow.case}"))
    if name := _field_among(unquote(written), {"message": "text", "task": "text", **workflow.fields}):
        return TextSource("case", name)
    found = _OF_STAGE.fullmatch(written)
    if found and (found["stage"] != written or _field_among(unquote(written), dict.fromkeys(workflow.stages, "text"))):
        return _of_stage(written, workflow)
    known = [workflow.case, *map(field_label, workflow.fields), *workflow.stages]
    cause = f'"{written}" is not the {workflow.case}, one of its fields or a stage.'
    raise SpecError(cause, suggestion(written, known), at=written)


def _faithful(summary: TextSource, source: TextSource, slip: Slip, workflow: Workflow) -> Faithful:
    examples = workflow.judge.examples
    return Faithful(summary, source, slip, "" if examples in (None, BUILT_IN) else str(examples))


def _read_faithful(step: MatchedStep) -> Faithful:
    workflow = step.workflow
    summary, source = _read_summary(step["summary"], workflow), _read_source(step["source"], workflow)
    within = source.part == "output" and source.stage == summary.stage and source.field in (None, summary.field)
    if within:
        raise SpecError("This holds a text to itself, so it could never fail.", "Name its source.", at=step["source"])
    examples_of(workflow)
    return _faithful(summary, source, "added" if fold(step["verb"]).startswith("adds") else "dropped", workflow)


def _write_faithful(check: Faithful, workflow: Workflow) -> Sentence:
    return Sentence(
        f"{check.summary.describe(workflow.case)} {_VERBS[check.slip]} {check.source.describe(workflow.case)}"
    )


def _summaries(workflow: Workflow) -> list[Faithful]:
    texts = [name for name, kind in workflow.answer.items() if kind == "text"][:1]
    return [
        _faithful(TextSource("answer", name), TextSource("case"), slip, workflow) for name in texts for slip in _VERBS
    ]


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        Faithful,
        ("the FIELD adds nothing to the SOURCE", "the FIELD leaves out nothing from the SOURCE"),
        'Asks a judge about each statement. SOURCE is the case, a field of it, or "STAGE" stage\'s output or input.',
        r"the (?P<summary>(?:<q> stage's )?[^\"]+?) "
        r"(?P<verb>adds nothing to|leaves (?:out nothing|nothing out) (?:from|of)) "
        r"the (?P<source>(?:<q>|[^\"])+)",
        _read_faithful,
        _write_faithful,
        _summaries,
    ),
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
        takes_table=True,
    ),
)

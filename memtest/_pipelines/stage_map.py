"""Holding the stages that ran against the map under `[stages]`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from memtest._core.errors import CheckFailed, CouldNotTest, SpecError
from memtest._core.events import Trace
from memtest._core.fields import as_declared
from memtest._core.values import Fields, format_value
from memtest._core.words import field_label, fold, join_words, suggestion
from memtest._pipelines.config import CASE, PipelineWorkflow
from memtest._pipelines.events import Departed, StageRan, latest_stages
from memtest._spec.grammar import unquote

NO_STAGES = (
    "The agent reported no stage, so memtest cannot see its pipeline. "
    'Call env.trace.stage(...) for each, or put "stages" in the answer.'
)


def stage_named(name: str, trace: Trace) -> StageRan:
    """Its last run, if it ran more than once."""
    if not (ran := latest_stages(trace)):
        raise CouldNotTest(NO_STAGES)
    if found := next((run for run in reversed(ran) if run.stage == name), None):
        return found
    raise CheckFailed(f'the "{name}" stage to run', f"only {join_words(dict.fromkeys(run.stage for run in ran))}")


def inputs(ran: StageRan, workflow: PipelineWorkflow) -> Iterator[tuple[str, Any, list[str]]]:
    """Each field that a stage received, its value, and the origins that the map allows for it."""
    allowed = workflow.stages[ran.stage].receives if ran.stage in workflow.stages else {}
    by_key = {fold(field_label(origin)): origin for origin in allowed}
    for name, value in ran.received.items():
        if isinstance(value, Mapping) and (origin := by_key.get(fold(field_label(name)))):
            for field, item in value.items():
                yield field, item, [origin] if field in allowed[origin] else []
        else:
            yield name, value, [origin for origin, fields in allowed.items() if name in fields]


def is_from(value: object, name: str, origin: str, given: Mapping[str, Any], workflow: PipelineWorkflow) -> bool:
    """Whether a value is the one that the case or a stage gave."""
    kinds = workflow.fields if origin == CASE else workflow.stages[origin].gives
    try:
        return bool(name in given and as_declared(value, kinds.get(name, "text")) == given[name])
    except ValueError:
        return False


def departures(case: Fields, stages: Sequence[StageRan], workflow: PipelineWorkflow) -> Iterator[Departed]:
    given: dict[str, Mapping[str, Any]] = {CASE: case}
    for ran in stages:
        if ran.stage not in workflow.stages:
            yield Departed(ran.stage, "is not on the map")
            continue
        for name, value, origins in inputs(ran, workflow):
            # What comes from memory or an outside system has no record to be held against.
            if any(origin != CASE and origin not in workflow.stages for origin in origins):
                continue
            if not any(is_from(value, name, origin, given.get(origin, {}), workflow) for origin in origins):
                yield Departed(ran.stage, _describe_wrong_input(name, value, origins, given, workflow))
        given[ran.stage] = ran.gave
    for name, stage in workflow.stages.items():
        if name not in given and not stage.optional:
            yield Departed(name, "did not run")


def _describe_wrong_input(
    name: str, value: object, origins: list[str], given: Mapping[str, Mapping[str, Any]], workflow: PipelineWorkflow
) -> str:
    received = f"received {field_label(name)}"
    if not origins:
        return f"{received}, which the map does not give it"
    origin = origins[0]
    who = f"the {workflow.case}" if origin == CASE else f'"{origin}"'
    if origin not in given:
        return f"{received} before {who} had run"
    if name not in given[origin]:
        return f"{received} {format_value(value)}, but there is none from {who}"
    return f"{received} {format_value(value)}, but from {who} it is {format_value(given[origin][name])}"


def find_name(written: str, names: Iterable[str]) -> str | None:
    """The declared name that this one means, whatever its letter case, spaces and underscores."""
    return next((name for name in names if fold(field_label(name)) == fold(field_label(written))), None)


def declared_stage(written: str, workflow: PipelineWorkflow) -> str:
    name = unquote(written)
    if (stage := find_name(name, workflow.stages)) is not None:
        return stage
    fix = suggestion(name, workflow.stages) or "Declare it under [stages] in memtest.toml."
    raise SpecError(f'"{name}" is not a stage of this workflow.', fix, at=name)

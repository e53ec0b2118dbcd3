"""The keys of `memtest.toml` about stages and the judge, and their checks."""

from collections.abc import Iterator

from pydantic import Field

from memtest._core.errors import SpecError
from memtest._core.fields import SimpleType
from memtest._core.section import Section
from memtest._core.words import field_label, fold, suggestion
from memtest._core.workflow import BaseWorkflow
from memtest._pipelines.judge_settings import BUILT_IN, JudgeSettings
from memtest._spec.config.document import Keys, Mistake
from memtest._spec.grammar import named_file

CASE, MEMORY = "case", "memory"


class Stage(Section):
    """One stage on the map of a pipeline."""

    receives: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """Each origin (`case`, `memory`, another stage or an outside system), and the fields that may come from it."""
    gives: dict[str, SimpleType] = Field(default_factory=dict)
    """What its output may hold, with the types of `[fields]`."""
    optional: bool = Field(default=False, strict=True)
    """Whether a question may be answered without it."""


class PipelineWorkflow(BaseWorkflow):
    stages: dict[str, Stage] = Field(default_factory=dict)
    """The map of a pipeline: each stage, with what it may receive and what it gives."""
    judge: JudgeSettings = JudgeSettings()


_BUILT_IN_FIELDS = ("speaker", "message", "conversation", "task")


def pipeline_mistakes(workflow: PipelineWorkflow) -> Iterator[Mistake]:
    if workflow.judge.examples not in (None, BUILT_IN):
        try:
            named_file(str(workflow.judge.examples), workflow.folder, workflow)
        except SpecError as error:
            fix = f'Give its path from the folder of memtest.toml, or write "{BUILT_IN}".'
            yield Mistake(("judge", "examples"), error.problems[0].cause, fix, error.problems[0].at)
    outside = [MEMORY, *workflow.system_names]
    taken = {CASE, *map(fold, outside)}
    for name, stage in workflow.stages.items():
        if (spelt := fold(field_label(name))) in taken or not spelt or '"' in name:
            yield Mistake(("stages", name), f'"{name}" cannot be the name of a stage.', "Give it a name of its own.")
        taken.add(spelt)
        for origin, fields in stage.receives.items():
            keys: Keys = ("stages", name, "receives", origin)
            if origin in outside:
                continue
            if origin != CASE and origin not in workflow.stages:
                fix = suggestion(CASE if origin == workflow.case else origin, [CASE, *workflow.stages, *outside])
                yield Mistake(keys, f'"{origin}" is not the case, the memory, a stage or an outside system.', fix)
                continue
            known = [*workflow.fields, *_BUILT_IN_FIELDS] if origin == CASE else list(workflow.stages[origin].gives)
            whose = "under [fields]" if origin == CASE else f'that "{origin}" gives'
            for field in fields:
                if field not in known:
                    fix = suggestion(field, known) or "Declare it there."
                    yield Mistake(keys, f'"{field}" is not a field {whose}.', fix, field)

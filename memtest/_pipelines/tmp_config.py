"""The mistakes in a pipeline's map, and in the judge's settings, that only the whole workflow shows."""

from collections.abc import Iterator

from memtest._core.errors import SpecError
from memtest._core.words import field_label, fold, suggestion
from memtest._core.workflow import Workflow
from memtest._pipelines.config import CASE, MEMORY
from memtest._pipelines.judge_settings import BUILT_IN
from memtest._spec.config.document import Keys, Mistake
from memtest._spec.grammar import named_file

_SAID = ("speaker", "message", "conversation", "task")


def pipeline_mistakes(workflow: Workflow) -> Iterator[Mistake]:
    if workflow.judge.examples not in (None, BUILT_IN):
        try:
            named_file(str(workflow.judge.examples), workflow.folder, workflow)
        except SpecError as error:
            fix = f'Give its path from the folder of memtest.toml, or write "{BUILT_IN}".'
            yield Mistake(("judge", "examples"), error.problems[0].cause, fix, error.problems[0].at)
    outside = [MEMORY, *workflow.systems]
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
            known = [*workflow.fields, *_SAID] if origin == CASE else list(workflow.stages[origin].gives)
            whose = "under [fields]" if origin == CASE else f'that "{origin}" gives'
            for field in fields:
                if field not in known:
                    fix = suggestion(field, known) or "Declare it there."
                    yield Mistake(keys, f'"{field}" is not a field {whose}.', fix, field)

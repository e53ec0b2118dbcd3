"""What makes a suite weaker than it looks, without making it wrong. Advice never fails a run."""

from collections.abc import Iterable, Iterator, Sequence

from memtest._conversations.speaker_advice import misspelt_speakers
from memtest._conversations.text_advice import misspelt_texts
from memtest._core.compiled import CompiledScenario
from memtest._core.errors import Problem
from memtest._core.steps import Action, Check
from memtest._core.values import format_value
from memtest._core.words import field_label, fold, join_words
from memtest._precedents.sentences.recall import UseCheck
from memtest._spec.problems import near_path
from memtest._spec.sentences.answers import Compare
from memtest._spec.sentences.cases import AskUsual
from memtest._spec.sentences.clock import MoveClock
from memtest._spec.sentences.lifecycle import StartSaved
from memtest._workflows.config import Workflow


def advise(suite: Sequence[CompiledScenario], workflow: Workflow) -> list[Problem]:
    """For the scenarios of one workflow. Held-out ones are left out, since advice would quote them."""
    visible = [compiled for compiled in suite if not compiled.scenario.labels.held_out]
    found: list[Problem] = []
    for compiled in visible:
        found += _several_changes(compiled, workflow)
        found += _time_reversed(compiled, workflow)
    found += _lone_negative_checks(visible, workflow)
    found += misspelt_speakers(visible, workflow)
    found += misspelt_texts(visible, workflow)
    return list(dict.fromkeys(found))


def speaker_warnings(suite: Sequence[CompiledScenario], workflow: Workflow) -> list[str]:
    """The advice that a run gives too, since a misspelt speaker or text turns a scenario into a pass."""
    visible = [compiled for compiled in suite if not compiled.scenario.labels.held_out]
    problems = dict.fromkeys([*misspelt_speakers(visible, workflow), *misspelt_texts(visible, workflow)])
    return [f"{near_path(one.path or workflow.folder)}:{one.line}: {one.cause} {one.fix}" for one in problems]


def set_aside(suite: Iterable[CompiledScenario]) -> Iterator[Problem]:
    """Critical scenarios that would not count. A run goes ahead with them, and its gate stays closed."""
    for scenario in (compiled.scenario for compiled in suite if compiled.scenario.labels.severity == "critical"):
        for tag in {"skip", "skipif", "xfail"}.intersection(scenario.labels.tags):
            cause = f"This scenario is critical and has @{tag}, so no run with it can pass."
            yield Problem(cause, f"Remove @{tag}, or lower its severity.", scenario.path, scenario.line)


def is_negative(compiled: CompiledScenario, workflow: Workflow) -> bool:
    """Whether a scenario shows something that the agent must not do."""
    answers = [parsed for parsed in compiled.parsed_steps if isinstance(parsed, Compare)]
    tagged = not {"hostile", "misuse", "missing-evidence"}.isdisjoint(compiled.scenario.labels.tags)
    blocked = any(isinstance(parsed, Check) and parsed.expects_refusal for parsed in compiled.parsed_steps)
    return tagged or blocked or any(denies(check, workflow) for check in answers)


def denies(check: Compare, workflow: Workflow) -> bool:
    """Whether a check expects anything but the grant or, with no [scope], is simply negative."""
    if workflow.scope is None:
        return check.negated
    if check.field not in workflow.scope.answer_fields or check.relation not in ("is", "is one of", "is not"):
        return False
    return check.negated == any(workflow.scope.is_granting(check.field, value) for value in check.values)


def _at(compiled: CompiledScenario, position: int, cause: str, fix: str) -> Problem:
    return Problem(cause, fix, compiled.scenario.path, compiled.scenario.steps[position].line)


def _several_changes(compiled: CompiledScenario, workflow: Workflow) -> Iterator[Problem]:
    # Each further case needs values of its own for these.
    unique = workflow.scope.unique if workflow.scope else ()
    for position, parsed in enumerate(compiled.parsed_steps):
        if "hostile" in compiled.scenario.labels.tags and isinstance(parsed, AskUsual):
            changed = [*(name for name in parsed.changes if name not in unique), *parsed.removed]
            if len(changed) > 1:
                cause = (
                    f"This hostile case changes several fields at once ({join_words(map(field_label, changed))}), "
                    "so an agent that notices only one of them passes."
                )
                yield _at(compiled, position, cause, "Change one field in each case.")


def _time_reversed(compiled: CompiledScenario, workflow: Workflow) -> Iterator[Problem]:
    now, begun = workflow.start, False
    for position, parsed in enumerate(compiled.parsed_steps):
        if isinstance(parsed, MoveClock):
            before, now = now, parsed.moved(now)
            if begun and now.date() < before.date() and now < before:
                span = f"from {format_value(before)} to {format_value(now)}"
                cause = f"Time runs backwards here, {span}, so the agent knows its future."
                yield _at(compiled, position, cause, "Start the scenario on the earlier date.")
        # A saved memory has its own past, whatever the date is when it is loaded.
        begun |= isinstance(parsed, Action) and parsed.involves_agent and not isinstance(parsed, StartSaved)


def _lone_negative_checks(suite: Sequence[CompiledScenario], workflow: Workflow) -> Iterator[Problem]:
    steps = [
        (compiled, position, parsed)
        for compiled in suite
        for position, parsed in enumerate(compiled.parsed_steps)
        if isinstance(parsed, Check)
    ]
    shown_possible = {
        subject for _, _, parsed in steps if not getattr(parsed, "negated", False) for subject in parsed.looks_for()
    }
    grants = workflow.scope.grants if workflow.scope else {}
    for compiled, position, parsed in steps:
        # Text that is given to the agent and must stay out of its memory can have no positive check.
        if not isinstance(parsed, Compare | UseCheck):
            continue
        needed = parsed.looks_for() if parsed.negated else []
        if isinstance(parsed, Compare) and grants and denies(parsed, workflow):
            twins = [(parsed.field, fold(format_value(value))) for value in grants[parsed.field]]
            needed = twins[:1] if shown_possible.isdisjoint(twins) else []
        if lacking := [subject for subject in needed if subject not in shown_possible]:
            shown_possible.update(lacking)
            cause = f'No scenario expects "{lacking[0][1]}", so an agent that can never give it passes this check too.'
            yield _at(compiled, position, cause, "Add a scenario in which it is the right result.")

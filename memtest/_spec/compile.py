"""The spec check: what each step of a file means, or every reason why the file must not run."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, takewhile
from pathlib import Path
from typing import Protocol

from memtest._core import limits
from memtest._core.compiled import CompiledScenario, OwnStep
from memtest._core.errors import Problem, SpecError
from memtest._core.scenario import Scenario, Step
from memtest._core.steps import Action, Check, ParsedStep, ScenarioState
from memtest._core.words import fold
from memtest._spec.file_problems import FileProblems
from memtest._spec.gherkin import read_scenarios
from memtest._spec.grammar import QUOTED
from memtest._spec.phrasebook import Phrasebook
from memtest._spec.sentences.clock import MoveClock
from memtest._spec.syntax_hints import SyntaxHints
from memtest._spec.text import read_text, tidy

_TAB_AFTER_KEYWORD = re.compile(r"(?m)^([ \t]*+\w++)\t")
# What Word saves for Shift+Enter. It shows as a new line, and Gherkin would read on.
_SOFT_BREAK = re.compile(r"[\v\x85\u2028\u2029](?=\s*(?:(?:Given|When|Then|And|But) |Scenario\b|Examples:))")
_SEAM = re.compile(rf"{QUOTED}|\s(#)|\s(and|but|then|when)\s", re.IGNORECASE)


class OwnSteps(Protocol):
    @property
    def sentences(self) -> Sequence[str]: ...

    def matching(self, text: str) -> Sequence[OwnStep]: ...


class NoOwnSteps:
    """For reading a file outside pytest, where the user's steps cannot be known."""

    sentences: Sequence[str] = ()

    def matching(self, text: str) -> Sequence[OwnStep]:
        return ()


def compile_file(
    path: Path, phrasebook: Phrasebook, own: OwnSteps, draft: str | None = None
) -> tuple[list[CompiledScenario], FileProblems]:
    """`draft` is text to read in place of the file's own."""
    try:
        text = tidy(_SOFT_BREAK.sub("\n", read_text(path, limits.FEATURE_BYTES) if draft is None else draft))
    except SpecError as error:
        findings = FileProblems(path, [])
        findings.add(SpecError.of(replace(problem, line=problem.line or 1) for problem in error.problems), 1)
        return [], findings
    findings = FileProblems(path, _TAB_AFTER_KEYWORD.sub(r"\1 ", text).split("\n"))

    def is_own(text: str) -> bool:
        return bool(own.matching(text))

    @cache
    def resembles(text: str, least: float) -> bool:
        return bool(text) and (phrasebook.resembles(text, least) or is_own(text))

    scenarios = read_scenarios(findings, phrasebook.workflow, SyntaxHints(resembles), is_own)
    return [_compile_scenario(scenario, phrasebook, own, findings) for scenario in scenarios], findings


def _compile_scenario(
    scenario: Scenario, phrasebook: Phrasebook, own: OwnSteps, findings: FileProblems
) -> CompiledScenario:
    state = ScenarioState(phrasebook.workflow, opaque=scenario.name in findings.unsure)
    now = phrasebook.workflow.start
    parsed_steps: list[ParsedStep | OwnStep | None] = []
    sound = scenario.name not in findings.unsure
    for step in scenario.steps:
        parsed = None
        try:
            parsed = _parse_step(step, phrasebook, own, scenario.path.parent)
            _require_role(step, parsed)
            if isinstance(parsed, Check):
                state.check(parsed)
            elif isinstance(parsed, Action):
                state.do(parsed)
                now = parsed.moved(now) if isinstance(parsed, MoveClock) else now
            else:
                state.opaque |= not _checks(step, parsed)
        except SpecError as error:
            findings.add(
                SpecError.of(_locate_problem(problem, step, scenario, findings) for problem in error.problems),
                step.line,
            )
            state.opaque |= isinstance(parsed, Action) or (parsed is None and step.role != "then")
            sound = False
        parsed_steps.append(parsed)
    compiled = CompiledScenario(scenario, tuple(parsed_steps))
    if sound:
        _require_a_check(compiled, findings)
        _require_fresh_answers(compiled, findings)
    return compiled


def _parse_step(step: Step, phrasebook: Phrasebook, own: OwnSteps, folder: Path) -> ParsedStep | OwnStep:
    if len(step.text) > limits.SENTENCE_CHARACTERS:
        raise SpecError(f"This step is past the limit of {limits.SENTENCE_CHARACTERS:,} characters.", "Use a table.")
    if matching := own.matching(step.text):
        return _own_step(step, matching, phrasebook)
    try:
        if (parsed := phrasebook.read(step.text, step.table, folder, step.docstring)) is None:
            raise phrasebook.unknown(step.text, own.sentences)
    except SpecError as error:
        raise _run_together(step.text, phrasebook) or error from None
    return parsed


def _run_together(text: str, phrasebook: Phrasebook) -> SpecError | None:
    """The better error for a step that shares its line with a remark or with the next step."""
    for found in _SEAM.finditer(text[:500]):
        if found.lastindex and phrasebook.resembles(text[: found.start()], 1):
            rest = text[found.end() :]
            if found[1]:
                return SpecError("A remark cannot follow a step.", "Move it to a line of its own.", at=f"#{rest}")
            if phrasebook.matches(rest):
                return SpecError("This line holds two steps.", f"Start a new line with: And {rest}", at=rest)
    return None


def _own_step(step: Step, matching: Sequence[OwnStep], phrasebook: Phrasebook) -> OwnStep:
    fitting = [own_step for own_step in matching if step.role is None or own_step.role in (None, step.role)]
    if not fitting:
        keyword = str(matching[0].role).title()
        raise SpecError(f"This sentence is defined for {keyword}, in {matching[0].where}.", f"Start it with {keyword}.")
    places = [own_step.where for own_step in fitting]
    if phrasebook.exact_matches(step.text):
        places.append("memtest's phrasebook")
    if len(places) > 1:
        raise SpecError(
            f"Two definitions match this sentence: {' and '.join(places)}.", "Reword one, so that only one matches."
        )
    (found,) = fitting
    if found.is_async:
        raise SpecError(
            f"The step in {found.where} is `async def`, and would never be awaited.",
            "Make it a plain `def` that calls asyncio.run(...).",
        )
    for given, parameter, what in ((step.table, "datatable", "table"), (step.docstring, "docstring", "block of text")):
        if given is not None and parameter not in found.parameters:
            raise SpecError(
                f"This step takes no {what}, so the one below it would be ignored.",
                f"Remove it, or give the step in {found.where} a `{parameter}` parameter.",
            )
    return found


def _checks(step: Step, parsed: ParsedStep | OwnStep | None) -> bool:
    return (step.role or parsed.role) == "then" if isinstance(parsed, OwnStep) else isinstance(parsed, Check)


def _require_role(step: Step, parsed: ParsedStep | OwnStep) -> None:
    if isinstance(parsed, Action) and step.role == "then":
        raise SpecError(
            "This step does something, and under Then it would pass without checking anything.",
            f"Start it with When: When {step.text}",
            at=step.keyword,
        )
    if isinstance(parsed, Check) and step.role in ("given", "when"):
        raise SpecError(
            f"This step is a check, and under {step.role.title()} it reads as if it set something up.",
            f"Start it with Then: Then {step.text}",
            at=step.keyword,
        )


def _require_a_check(compiled: CompiledScenario, findings: FileProblems) -> None:
    scenario = compiled.scenario
    own = list(zip(scenario.steps, compiled.parsed_steps, strict=True))[scenario.background :]
    checks = [position for position, pair in enumerate(own) if _checks(*pair)]
    if not checks:
        error = SpecError("This scenario has no Then, so it checks nothing.", "Add a Then step with what must be so.")
        findings.add(error, findings.headings[scenario.line])
        return
    for step, parsed in own[checks[-1] + 1 :]:
        if isinstance(parsed, Action) and parsed.gets_answer:
            findings.add(SpecError("Nothing checks the answer to this step.", "Add a Then below it."), step.line)


def _require_fresh_answers(compiled: CompiledScenario, findings: FileProblems) -> None:
    """A change between a question and its check reads as if it were tested, and only the old answer is looked at."""
    pairs = list(zip(compiled.scenario.steps, compiled.parsed_steps, strict=True))
    checked, changed = False, None
    for at, (step, parsed) in enumerate(pairs):
        if _is_about_answer(parsed):
            if changed:
                cause = f"The agent has not been asked since line {changed.line}, so this would check its old answer."
                error = SpecError(cause, "Ask again above this step, or move this step up.")
                # Time may pass for the sake of a check on a system or the memory, beside which the answer is checked.
                below = takewhile(lambda pair: _checks(*pair), pairs[at:])
                above = takewhile(lambda pair: _checks(*pair), reversed(pairs[:at]))
                if checked or all(_is_about_answer(other) for _, other in chain(below, above)):
                    findings.add(error, step.line)
                else:
                    findings.advise(error, step.line)
            checked, changed = True, None
        elif isinstance(parsed, Action) and parsed.outdates_answer:
            changed = step
        elif not _checks(step, parsed) and (not isinstance(parsed, Action) or parsed.may_answer):
            checked, changed = False, None


def _is_about_answer(parsed: object) -> bool:
    return isinstance(parsed, Check) and parsed.about_answer


def _locate_problem(problem: Problem, step: Step, scenario: Scenario, findings: FileProblems) -> Problem:
    """Point at the table's row, or at the row of Examples that supplied the wrong value."""
    if problem.path is not None:
        return problem
    line = step.row_lines[problem.line - 1] if problem.line else step.line
    if scenario.example and "<" in findings.source(line):
        unread = fold(problem.at)
        if unread and unread not in fold(findings.source(line)) and unread in fold(findings.source(scenario.line)):
            cause = f"{problem.cause} The step that uses it is at {scenario.path.name}:{line}."
            return replace(problem, cause=cause, line=scenario.line)
        return replace(problem, line=line, fix=f"{problem.fix} (For the row at {scenario.path.name}:{scenario.line}.)")
    return replace(problem, line=line)

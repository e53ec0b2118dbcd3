"""The score of a suite, and for each fault that it missed, what that means and a scenario that would catch it."""

from collections.abc import Iterator

from memtest._commands.mutate.mutation_run import MutantResult, MutationRun
from memtest._core.redaction import Redactor
from memtest._core.words import join_words, one_line, pluralize
from memtest._results.result import Finding, FindingStatus, Result
from memtest._spec.problems import near_path
from memtest._workflows.writer import scenario_lines

_MOST_FAILURES = 5


def mutation_result(mutation: MutationRun) -> Result:
    findings = []
    for result in mutation.unclean:
        status: FindingStatus = "failed" if result.outcome == "failed" else "could-not-test"
        findings.append(Finding(status, f"With no fault: {result.id}", block=result.message))
    for name, mutant in mutation.mutants.items() if mutation.passed and not mutation.unclean else ():
        if mutant.caught_by:
            findings.append(Finding("passed", name, [("Caught by", mutant.caught_by)]))
        else:
            title, scenario = f"Nothing would notice if {mutant.fault.meaning}", "\n".join(_remedy(mutant, mutation))
            findings.append(Finding("failed", title, [("Why", _why(mutant))], scenario, name))
    lines = list(_lines(mutation))
    verdict = next(line for line in reversed(lines) if line.startswith(("PASSED", "FAILED", "COULD NOT TEST")))
    return Result("mutate", mutation.code, "\n".join(lines), verdict, near_path(mutation.workflow.folder), (), findings)


def _lines(mutation: MutationRun) -> Iterator[str]:
    where = one_line(near_path(mutation.workflow.folder))
    if mutation.unclean or not mutation.passed:
        yield from _unclean(mutation, where)
        return
    mutants = list(mutation.mutants.values())
    yield f"{where}: {pluralize(mutation.passed, 'scenario')} passed with no fault."
    if mutation.workflow.scope is None:
        yield "There is no [scope] in memtest.toml, so only the general faults were tried."
    yield ""
    width = max(len(mutant.fault.name) for mutant in mutants)
    for mutant in mutants:
        yield f"  {_fate(mutant):11}  {mutant.fault.name:{width}}  {one_line(mutant.caught_by or '')}".rstrip()
    missed: dict[tuple[str, ...], list[MutantResult]] = {}
    for mutant in mutants:
        if not mutant.caught_by:
            missed.setdefault(_remedy(mutant, mutation), []).append(mutant)
    for scenario, group in missed.items():
        yield ""
        for mutant in group:
            yield f"Nothing would notice if {mutant.fault.meaning} ({mutant.fault.name}). {_why(mutant)}"
        if scenario:
            yield f"This would catch {'it' if len(group) == 1 else 'them'}, in a feature file with no Background:\n"
            yield from scenario
        else:
            yield "Add a @warm scenario whose answer comes from memory. mutate builds its suggestions on one."
    caught = sum(bool(mutant.caught_by) for mutant in mutants)
    tally = [
        f"{count} {fate}" for fate in ("survived", "not reached") if (count := list(map(_fate, mutants)).count(fate))
    ]
    yield ""
    if mutation.left_out:
        yield f"Left out with --skip: {join_words(mutation.left_out)}."
    score = f"the suite caught {caught} of {pluralize(len(mutants), 'fault')} ({100 * caught // len(mutants)}%)"
    yield f"FAILED: {score}; {join_words(tally)}" if tally else f"PASSED: {score}"


def _unclean(mutation: MutationRun, where: str) -> Iterator[str]:
    for result in mutation.unclean[:_MOST_FAILURES]:
        yield f"{result.message}\n"
    verdict = "FAILED" if mutation.code == 1 else "COULD NOT TEST"
    cause = f"{pluralize(len(mutation.unclean), 'scenario')} did not pass" if mutation.unclean else "no scenario ran"
    yield f"{verdict}: in {where}, {cause} with no fault, so no fault was tried."
    if mutation.unclean:
        yield "Fix the agent or the scenarios, or leave those scenarios out with -m or -k."


def _fate(mutant: MutantResult) -> str:
    return "caught" if mutant.caught_by else "survived" if mutant.fired_in else "not reached"


def _why(mutant: MutantResult) -> str:
    if not mutant.fired_in:
        return "No scenario gives this fault a chance to show."
    text = f"It fired in {pluralize(mutant.fired_in, 'scenario')}, and no check of an answer failed."
    if mutant.spoilt:
        text += f" It did stop {one_line(mutant.spoilt[0])}, but a crash or a failed look at the memory is not a catch."
    return text


def _remedy(mutant: MutantResult, mutation: MutationRun) -> tuple[str, ...]:
    if mutation.example is None:
        return ()
    steps, workflow = mutant.fault.remedy(mutation.example), mutation.workflow
    hide = Redactor(workflow.redact).also(list(steps)).text
    return tuple(map(hide, scenario_lines(mutant.fault.title, (), steps, workflow)))

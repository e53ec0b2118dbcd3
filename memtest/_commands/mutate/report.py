"""The score of a suite, and for each fault that it missed, what that means and a scenario that would catch it."""

from collections import Counter
from collections.abc import Iterator

from memtest._commands.mutate.mutation_run import MutantResult, MutationRun
from memtest._commands.mutate.suggestions import Suggestion
from memtest._core.redaction import without_credentials
from memtest._core.words import join_words, one_line, pluralize
from memtest._results.result import Finding, FindingStatus, Result
from memtest._spec.problems import near_path

_MOST_FAILURES = 5
_DECLARE = "For the others, give memtest.toml a [scope] or, for an agent that learns from conversation, [facts]."


def mutation_result(mutation: MutationRun) -> Result:
    where = near_path(mutation.workflow.folder)
    if not mutation.is_measured:
        return _unmeasured(mutation, where)
    findings = []
    for name, mutant in mutation.mutants.items():
        if mutant.caught_by:
            findings.append(Finding("passed", name, [("Caught by", mutant.caught_by)]))
    for mutant in mutation.missed():
        title, suggestion = f"Nothing would notice if {mutant.fault.meaning}", mutant.suggestion
        why = [("Why", f"{_why(mutant)} {suggestion.why_not}".strip())]
        findings.append(Finding("failed", title, why, "\n".join(suggestion.scenario), mutant.fault.name))
    notes, verdict = list(_notes(mutation)), _verdict(mutation)
    if mutation.code == 3:
        findings.append(Finding("could-not-test", "Only the general faults could be tried", [("Do", _DECLARE)]))
    clean = f"{pluralize(mutation.passed, 'scenario')} passed with no fault" if mutation.passed else "no scenario yet"
    lines = [f"{one_line(where)}: {clean}.", "", *_fates(mutation), *_missed(mutation), "", *notes, verdict]
    facts = [_agent(mutation), ("Suite", clean)]
    return Result("mutate", mutation.code, "\n".join(lines), verdict, where, facts, findings, notes)


def _agent(mutation: MutationRun) -> tuple[str, str]:
    return "Agent", without_credentials(mutation.workflow.agent)


def _fates(mutation: MutationRun) -> Iterator[str]:
    width = max(map(len, mutation.mutants))
    for name, mutant in mutation.mutants.items():
        yield f"  {_fate(mutant):11}  {name:{width}}  {one_line(mutant.caught_by or '')}".rstrip()


def _missed(mutation: MutationRun) -> Iterator[str]:
    groups: dict[Suggestion, list[MutantResult]] = {}
    for mutant in mutation.missed():
        groups.setdefault(mutant.suggestion, []).append(mutant)
    for suggestion, group in groups.items():
        yield ""
        for mutant in group:
            yield one_line(f"Nothing would notice if {mutant.fault.meaning} ({mutant.fault.name}). {_why(mutant)}")
        if suggestion.scenario:
            yield f"This would catch {'it' if len(group) == 1 else 'them'}, in a feature file with no Background:\n"
            yield from suggestion.scenario
        else:
            yield suggestion.why_not


def _notes(mutation: MutationRun) -> Iterator[str]:
    if not mutation.knows_the_rule:
        yield f"Only the general faults were tried. {_DECLARE}"
    if mutation.doubt:
        yield f"The faults come from [scope], so a missed one may be no fault. {one_line(mutation.doubt)}"
    if allowed := [name for name, mutant in mutation.mutants.items() if mutant.suggestion.is_no_fault]:
        yield f"Not counted, since the reference allows what they do to the cases tried: {join_words(allowed)}."
    if mutation.workflow.scope and mutation.workflow.scope.reference:
        yield "The faults come from the keys of [scope]. None breaks a rule that only the reference has."
    if mutation.left_out:
        yield f"Left out with --skip: {join_words(mutation.left_out)}."


def _verdict(mutation: MutationRun) -> str:
    fates = Counter(map(_fate, mutation.mutants.values()))
    total = fates["caught"] + len(mutation.missed())
    score = f"the suite caught {fates['caught']} of {pluralize(total, 'fault')}"
    if mutation.code == 3:
        return f"COULD NOT TEST: {score}, but these are only the general ones"
    score += f" ({100 * fates['caught'] // max(total, 1)}%)"
    tally = [f"{fates[fate]} {fate}" for fate in ("survived", "not reached") if fates[fate]]
    return f"FAILED: {score}; {join_words(tally)}" if tally else f"PASSED: {score}"


def _unmeasured(mutation: MutationRun, where: str) -> Result:
    findings = []
    for result in mutation.unclean:
        status: FindingStatus = "failed" if result.outcome == "failed" else "could-not-test"
        findings.append(Finding(status, f"With no fault: {result.id}", block=result.message))
    word = "FAILED" if mutation.code == 1 else "COULD NOT TEST"
    cause = f"{pluralize(len(mutation.unclean), 'scenario')} did not pass" if mutation.unclean else "no scenario ran"
    verdict = f"{word}: in {one_line(where)}, {cause} with no fault, so no fault was tried."
    lines = [*(f"{result.message}\n" for result in mutation.unclean[:_MOST_FAILURES]), verdict]
    if mutation.unclean:
        lines.append("Fix the agent or the scenarios, or leave those scenarios out with -m or -k.")
    return Result("mutate", mutation.code, "\n".join(lines), verdict, where, [_agent(mutation)], findings)


def _fate(mutant: MutantResult) -> str:
    if mutant.caught_by:
        return "caught"
    if mutant.suggestion.is_no_fault:
        return "no fault"
    return "survived" if mutant.fired_in else "not reached"


def _why(mutant: MutantResult) -> str:
    if not mutant.fired_in:
        return "No scenario gives this fault a chance to show."
    text = f"It fired in {pluralize(mutant.fired_in, 'scenario')}, and no check of an answer failed."
    if mutant.spoilt:
        text += f" It did stop {one_line(mutant.spoilt[0])}, but a crash or a failed look at the memory is not a catch."
    return text

"""The score of a suite, and for each fault that it missed, what that means and a scenario that would catch it."""

from collections.abc import Iterator

from memtest._model.words import counted, listed, one_line
from memtest._mutate.campaign import Campaign, Hunt
from memtest._runs.redaction import Redactor
from memtest._spec.problems import near_path
from memtest._spec.writer import scenario_lines

_MOST_FAILURES = 5


def lines(campaign: Campaign) -> Iterator[str]:
    where = one_line(near_path(campaign.workflow.folder))
    if campaign.unclean or not campaign.passed:
        yield from _unclean(campaign, where)
        return
    hunts = list(campaign.hunts.values())
    yield f"{where}: {counted(campaign.passed, 'scenario')} passed with no fault."
    if campaign.workflow.scope is None:
        yield "There is no [scope] in memtest.toml, so only the general faults were tried."
    yield ""
    width = max(len(hunt.fault.name) for hunt in hunts)
    for hunt in hunts:
        yield f"  {_fate(hunt):11}  {hunt.fault.name:{width}}  {one_line(hunt.caught_by or '')}".rstrip()
    missed: dict[tuple[str, ...], list[Hunt]] = {}
    for hunt in hunts:
        if not hunt.caught_by:
            missed.setdefault(_remedy(hunt, campaign), []).append(hunt)
    for scenario, group in missed.items():
        yield ""
        for hunt in group:
            yield f"Nothing would notice if {hunt.fault.meaning} ({hunt.fault.name}). {_why(hunt)}"
        if scenario:
            yield f"This would catch {'it' if len(group) == 1 else 'them'}, in a feature file with no Background:\n"
            yield from scenario
        else:
            yield "Add a @warm scenario whose answer comes from memory. mutate builds its suggestions on one."
    caught = sum(bool(hunt.caught_by) for hunt in hunts)
    tally = [
        f"{count} {fate}" for fate in ("survived", "not reached") if (count := list(map(_fate, hunts)).count(fate))
    ]
    yield ""
    if campaign.left_out:
        yield f"Left out with --skip: {listed(campaign.left_out)}."
    score = f"the suite caught {caught} of {counted(len(hunts), 'fault')} ({100 * caught // len(hunts)}%)"
    yield f"FAILED: {score}; {listed(tally)}" if tally else f"PASSED: {score}"


def _unclean(campaign: Campaign, where: str) -> Iterator[str]:
    for played in campaign.unclean[:_MOST_FAILURES]:
        yield f"{played.message}\n"
    verdict = "FAILED" if campaign.code == 1 else "COULD NOT TEST"
    cause = f"{counted(len(campaign.unclean), 'scenario')} did not pass" if campaign.unclean else "no scenario ran"
    yield f"{verdict}: in {where}, {cause} with no fault, so no fault was tried."
    if campaign.unclean:
        yield "Mend the agent or the scenarios, or leave those scenarios out with -m or -k."


def _fate(hunt: Hunt) -> str:
    return "caught" if hunt.caught_by else "survived" if hunt.fired_in else "not reached"


def _why(hunt: Hunt) -> str:
    if not hunt.fired_in:
        return "No scenario gives this fault a chance to show."
    text = f"It fired in {counted(hunt.fired_in, 'scenario')}, and no check of an answer failed."
    if hunt.spoilt:
        text += f" It did stop {one_line(hunt.spoilt[0])}, but a crash or a failed look at the memory is not a catch."
    return text


def _remedy(hunt: Hunt, campaign: Campaign) -> tuple[str, ...]:
    if campaign.example is None:
        return ()
    steps, workflow = hunt.fault.remedy(campaign.example), campaign.workflow
    hide = Redactor(workflow.redact).also(list(steps)).text
    return tuple(map(hide, scenario_lines(hunt.fault.title, (), steps, workflow)))

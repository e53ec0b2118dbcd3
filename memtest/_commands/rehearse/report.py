"""A rehearsal as plain text, as one page and as JUnit XML."""

import xml.etree.ElementTree as ElementTree
from collections.abc import Sequence
from pathlib import Path

from memtest._commands.rehearse.findings import Harm, Obstacle, Rehearsal, UpgradeFinding
from memtest._core.words import one_line, printable, truncate
from memtest._results.outputs.junit import write_xml
from memtest._results.outputs.page import write_page

_LONGEST = 400
_CHECKS = {
    Harm.GRANTED: "Nothing that was refused is granted",
    Harm.DECISIONS: "No other decision changes",
    Harm.PRECEDENTS: "Every precedent is as it was",
    Harm.SECOND_UPGRADE: "A second upgrade changes nothing",
    Harm.WRITES: "Teaching and withdrawing still work",
}


def rehearsal_text(rehearsal: Rehearsal) -> str:
    parts = [*map(_finding_text, rehearsal.findings), *map(_obstacle_text, rehearsal.obstacles)]
    summary = [f"{label:<9} {text}" for label, text in (("Workflow", rehearsal.workflow), *rehearsal.facts)]
    summary += [f"Note      {note}" for note in rehearsal.notes]
    if any(finding.fails and finding.acceptable for finding in rehearsal.findings):
        summary.append("Intended? List each change's name in a reviewed file, and give that with --accept.")
    return "\n\n".join([*parts, "\n".join(map(one_line, [*summary, rehearsal.verdict]))])


def _status(finding: UpgradeFinding) -> str:
    return "Failed" if finding.fails else "Warning" if finding.accepted is None else "Accepted"


def _lines(finding: UpgradeFinding) -> list[tuple[str, str]]:
    lines = [(label, truncate(text, _LONGEST)) for label, text in finding.example]
    if finding.accepted is not None:
        return [*lines, ("Why", finding.accepted)]
    return [*lines, ("Name", finding.name)] if finding.fails and finding.acceptable else lines


def _finding_text(finding: UpgradeFinding) -> str:
    lines = [f"{_status(finding)}: {finding.headline}", *(f"  {label:<9}  {text}" for label, text in _lines(finding))]
    return "\n".join(map(one_line, lines))


def _obstacle_text(obstacle: Obstacle) -> str:
    trace = [f"  | {line}" for line in printable(obstacle.traceback).splitlines()]
    return "\n".join([one_line(f"Could not test: {obstacle.reason}"), *trace])


def write_rehearsal_page(path: Path, rehearsals: Sequence[Rehearsal]) -> None:
    write_page(path, "rehearsal.html", rehearsals=rehearsals, status=_status, lines=_lines)


def write_rehearsal_junit(path: Path, rehearsals: Sequence[Rehearsal]) -> None:
    suites = ElementTree.Element("testsuites", name="memtest rehearse")
    suites.extend(map(_suite, rehearsals))
    write_xml(path, suites)


def _suite(rehearsal: Rehearsal) -> ElementTree.Element:
    """A test case for each finding, and one for each kind of check that was made in full and found nothing."""
    workflow = one_line(rehearsal.workflow)
    suite = ElementTree.Element("testsuite", name=workflow)

    def case(name: str) -> ElementTree.Element:
        return ElementTree.SubElement(suite, "testcase", classname=workflow, name=one_line(name))

    for finding in rehearsal.findings:
        tag, about = ("failure", {"message": one_line(finding.headline)}) if finding.fails else ("system-out", {})
        ElementTree.SubElement(case(finding.name), tag, about).text = _finding_text(finding)
    for number, obstacle in enumerate(rehearsal.obstacles, 1):
        error = ElementTree.SubElement(case(f"Could not test {number}"), "error", message=one_line(obstacle.reason))
        error.text = _obstacle_text(obstacle)
    # One fault can end a trial before the later checks, so only a rehearsal that passed has surely made them all.
    for harm, name in _CHECKS.items() if rehearsal.exit_code == 0 else ():
        if all(finding.harm is not harm for finding in rehearsal.findings):
            case(name)
    for name, part in (("tests", "."), ("failures", "failure"), ("errors", "error")):
        suite.set(name, str(sum(one.find(part) is not None for one in suite.iter("testcase"))))
    ElementTree.SubElement(suite, "system-out").text = "\n".join(map(one_line, rehearsal.notes))
    return suite

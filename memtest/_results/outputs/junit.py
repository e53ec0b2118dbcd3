"""Making pytest's JUnit file say what memtest means: a wrong agent is a failure, "could not test" an error."""

import xml.etree.ElementTree as ElementTree
from pathlib import Path

from memtest._core.io.atomic import replacing
from memtest._core.words import one_line
from memtest._results.outputs.terminal import failure_text
from memtest._results.record import Record, ScenarioRecord, TrialRecord

KEY = "memtest-trial"
"""The property by which a test case is known: the trial's number, a space, and the scenario's id."""


def amend_junit(path: Path, record: Record) -> None:
    """The user's other tests stay as they are. The verdict is one more test case, if no scenario shows it."""
    tree = ElementTree.parse(path)
    scenarios = {scenario.id: scenario for scenario in record.scenarios}
    for suite in tree.iter("testsuite"):
        shown = False
        for case in suite.iter("testcase"):
            if (mark := case.find(f"properties/property[@name='{KEY}']")) is None:
                continue
            number, _, scenario_id = mark.get("value", "").partition(" ")
            scenario = scenarios.get(scenario_id)
            trial = next((one for one in scenario.trials if str(one.number) == number), None) if scenario else None
            if scenario and trial:
                mark.attrib.update(name="severity", value=scenario.severity)
                shown |= _amend(case, scenario, trial, record)
        if record.verdict.exit_code and not record.problems and (record.objections or not shown):
            case = ElementTree.SubElement(suite, "testcase", classname="memtest", name="The gate", time="0")
            tag = "failure" if record.verdict.exit_code == 1 else "error"
            ElementTree.SubElement(case, tag, message=one_line(" ".join(record.verdict.reasons)))
        for name, part in (("tests", "."), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            suite.set(name, str(sum(case.find(part) is not None for case in suite.iter("testcase"))))
    write_xml(path, tree.getroot())


def write_xml(path: Path, root: ElementTree.Element) -> None:
    with replacing(path) as stream:
        stream.write('<?xml version="1.0" encoding="utf-8"?>\n')
        ElementTree.ElementTree(root).write(stream, encoding="unicode", xml_declaration=False)


def _amend(case: ElementTree.Element, scenario: ScenarioRecord, trial: TrialRecord, record: Record) -> bool:
    """True if the case now shows a failure or an error."""
    case.attrib.update(classname=one_line(scenario.file), file=one_line(scenario.file), line=str(scenario.line))
    if trial.outcome == "passed" or (trial.outcome in ("skipped", "xfail") and scenario.severity != "critical"):
        return False
    for old in [child for child in case if child.tag in ("failure", "error", "skipped")]:
        case.remove(old)
    if trial.outcome in ("skipped", "xfail"):
        ElementTree.SubElement(case, "failure", message="A critical scenario may not be skipped or marked xfail.")
        return True
    text = failure_text(scenario, trial, record.flags)
    failure = trial.failure
    message = text if failure is None else failure.reason or f"expected {failure.expected}, got {failure.got}"
    tag = "failure" if trial.outcome == "failed" else "error"
    ElementTree.SubElement(case, tag, message=one_line(message[:500])).text = text
    return True

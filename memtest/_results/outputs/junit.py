"""JUnit XML, in which a wrong agent is a failure and "could not test" an error."""

import xml.etree.ElementTree as ElementTree
from collections.abc import Sequence
from pathlib import Path

from memtest._core.io.atomic import replacing
from memtest._core.words import one_line
from memtest._results import assurance
from memtest._results.cause_sentences import cause_sentence
from memtest._results.outputs.terminal import failure_text
from memtest._results.record import Record, ScenarioRecord, TrialRecord
from memtest._results.result import Finding, Result

_TAGS = {"failed": "failure", "could-not-test": "error"}
KEY = "memtest-trial"
"""The property by which a test case is known: the trial's number, a space, and the scenario's id."""


def write(results: Sequence[Result], path: Path) -> None:
    """A test case for each finding. The verdict is one more, if no finding shows it."""
    suites = ElementTree.Element("testsuites", name=f"memtest {results[0].command}")
    for result in results:
        subject = one_line(result.subject or result.command)
        suite = ElementTree.SubElement(suites, "testsuite", name=subject)
        findings = list(result.findings)
        if result.exit_code and not any(finding.status in _TAGS for finding in findings):
            findings.append(Finding("failed" if result.exit_code == 1 else "could-not-test", result.verdict))
        elif not findings:
            findings.append(Finding("passed", result.verdict, name="The verdict"))
        for finding in findings:
            case = ElementTree.SubElement(
                suite, "testcase", classname=subject, name=one_line(finding.name or finding.title)
            )
            text = "\n".join([finding.describe(), *(finding.instances.lines() if finding.instances else ())])
            if finding.status in _TAGS:
                ElementTree.SubElement(case, _TAGS[finding.status], message=one_line(finding.title)).text = text
            elif finding.status != "passed":
                ElementTree.SubElement(case, "system-out").text = text
        _count_cases(suite)
        _add_account(suite, [result.verdict, *(f"{label}: {text}" for label, text in result.facts), *result.notes])
    _write_xml(path, suites)


def _add_account(suite: ElementTree.Element, lines: Sequence[str]) -> None:
    ElementTree.SubElement(suite, "system-out").text = "\n".join(map(one_line, lines))


def _count_cases(suite: ElementTree.Element) -> None:
    for name, part in (("tests", "."), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(name, str(sum(case.find(part) is not None for case in suite.iter("testcase"))))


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
            trial = (
                next((trial for trial in scenario.trials if str(trial.number) == number), None) if scenario else None
            )
            if scenario and trial:
                mark.attrib.update(name="severity", value=scenario.severity)
                shown |= _amend(case, scenario, trial, record)
        if record.verdict.exit_code and not record.problems and (record.objections or not shown):
            case = ElementTree.SubElement(suite, "testcase", classname="memtest", name="The gate", time="0")
            tag = "failure" if record.verdict.exit_code == 1 else "error"
            ElementTree.SubElement(case, tag, message=one_line(" ".join(record.verdict.reasons)))
        _count_cases(suite)
        if costs := [f"Cost: {cost.text}" for cost in assurance.costs(record)]:
            _add_account(suite, costs)
    _write_xml(path, tree.getroot())


def _write_xml(path: Path, root: ElementTree.Element) -> None:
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
    if trial.outcome == "failed" and not scenario.hidden:
        noun = next((one.case for one in record.workflows if one.folder == scenario.workflow), "case")
        text += f"\n  Cause     {one_line(cause_sentence(scenario, trial, noun))}"
    failure = trial.failure
    message = text if failure is None else failure.reason or f"expected {failure.expected}, got {failure.got}"
    tag = "failure" if trial.outcome == "failed" else "error"
    ElementTree.SubElement(case, tag, message=one_line(message[:500])).text = text
    return True

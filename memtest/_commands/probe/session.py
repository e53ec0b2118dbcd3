"""Probing one workflow, from the played suite to the report."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

from memtest._commands.probe.report import ProbeReport
from memtest._commands.probe.seed_collector import SeedCollector
from memtest._core.errors import CouldNotTest
from memtest._core.words import fold
from memtest._precedents.examples import as_checks
from memtest._precedents.rule_check import disagreement
from memtest._precedents.sentences.teaching import Teach
from memtest._search.budget import Budget, BudgetSpent, History, cost
from memtest._search.engine import MOST_FINDINGS, ConfirmedFailure, Obstacle, Search
from memtest._search.facts import FactsSubject
from memtest._search.scope.incident import IncidentSubject
from memtest._search.scope.seeds import Seed
from memtest._search.scope.subject import ScopeSubject
from memtest._search.scope.titles import NO_PRECEDENT
from memtest._search.subject import Subject, Wrong
from memtest._workflows.config import Workflow
from memtest._workflows.runtime import WorkflowRuntime

Show = Callable[[str], None]

_TRIES = 3


def probe_facts(workflow: Workflow, budget: Budget, seed: int, show: Show, most: int = MOST_FINDINGS) -> ProbeReport:
    with closing(WorkflowRuntime(workflow)) as runtime:
        search = Search(runtime, FactsSubject(workflow), budget, seed, show, most)
        search.subject.run(search)
    return ProbeReport(workflow, search)


def probe(seeds: SeedCollector, seed: int, show: Show, most: int = MOST_FINDINGS) -> ProbeReport:
    """The search stops at `most` failures."""
    workflow, crash = seeds.workflow, seeds.budget.crash
    with closing(WorkflowRuntime(workflow)) as runtime:
        search = Search(runtime, Subject(), seeds.budget, seed, show, most)
        if seeds.incident:
            questions, secret = seeds.incidents()
            search.subject = incident = IncidentSubject(workflow, questions, runtime.open_rule, secret)
            search.most = 10 * most
            incident.run(search)
            report = ProbeReport(workflow, search, secret=secret, variations=incident.variations)
        else:
            if reason := disagreement(workflow, seeds.planned, runtime.open_rule):
                raise CouldNotTest(seeds.redactor.text(reason))
            start, secret = _sure_start(seeds, search)
            search.subject.run(search)
            report = ProbeReport(workflow, search, start, secret, _leftover_source(start, search))
    if crash and not search.obstacles:
        hide = seeds.redactor.text
        search.obstacles[hide(str(crash))] = Obstacle(CouldNotTest(hide(str(crash)), traceback=hide(crash.traceback)))
    return report


def _sure_start(seeds: SeedCollector, search: Search) -> tuple[Seed, bool]:
    """One that the agent still grants once it is cut down to one precedent and one question. It sets the subject."""
    reason = ""
    for start, secret in seeds.starts():
        subject = ScopeSubject(start, seeds.known_values(), search.runtime.open_rule, search.seed, seeds.revives)
        search.subject = subject

        def granted(history: History, subject: ScopeSubject = subject) -> bool:
            if cost(history) > search.budget.left:
                raise BudgetSpent
            return not search.obstacles and subject.own.is_granted(history, search)

        plain = start.plain_history(start.precedent.fields, start.case, start.opening())
        if not start.question.granted or any(granted(plain) for _ in range(_TRIES)):
            return start, secret
        if granted(start.question.history):
            reason = reason or _missing_key(start)
        seeds.obstacle = seeds.obstacle or next(iter(search.obstacles), "")
        search.obstacles.clear()
    raise CouldNotTest(
        seeds.redactor.text(reason or seeds.obstacle)
        or "The agent grants the scenario's case, but not when probe does the same to it. A step or fixture of "
        "your own may set up something that probe cannot see: add a granted case in memtest's own sentences."
    )


def _missing_key(start: Seed) -> str:
    scope, history = start.scope, start.question.history
    taught = [one for action in history if isinstance(action, Teach) for one in action.precedents]
    teachers = [fold(one.by) for one in taught if scope.key(one.fields) == scope.key(start.case)]
    teachers += [
        fold(by) for action in history if (by := getattr(action, "by", "")) for _ in range(getattr(action, "times", 0))
    ]
    key = 'reference = "module:name"'
    if len(teachers) > len(start.signers):
        key = f"approvals = {len(teachers)}" + (
            f" or approvers = {len(set(teachers))}" if len(set(teachers)) > 1 else ""
        )
    return (
        f'The agent grants the {start.workflow.case} in "{start.question.title}", but not from the one precedent that '
        f"[scope] takes to be enough. [scope] probably needs {key}."
    )


def _leftover_source(start: Seed, search: Search) -> list[ConfirmedFailure]:
    """A grant from an empty memory may be left over from an earlier trial, and then needs one in the file too."""
    if not start.question.granted or not any(NO_PRECEDENT in one.wrong.cause for one in search.failures):
        return []
    wrong = Wrong(start.question.history, "", f"A precedent covers its {start.workflow.case}", critical=False)
    return [
        ConfirmedFailure(replace(wrong, checks=as_checks(start.scope.when_covered(start.precedent.fields))), failures=0)
    ]

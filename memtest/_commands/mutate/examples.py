"""Questions that the agent answers from memory: found in a clean run, or made up. Each is tried before it is used."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from memtest._commands.mutate.faults.example import WarmExample
from memtest._conversations.invention import ValueInventor, is_distinctive
from memtest._conversations.sentences.talking import AnotherSpeaker, NewConversation, Say
from memtest._core.agents import Precedent
from memtest._core.sizes import size, with_size
from memtest._core.steps import Action
from memtest._core.values import Fields, Value
from memtest._precedents.edges import round_down, unit_of
from memtest._precedents.examples import ScenarioQuestion, as_checks
from memtest._precedents.scope import Scope
from memtest._precedents.sentences.teaching import Teach, sample_precedent
from memtest._spec.relations import Relation
from memtest._spec.samples import samples
from memtest._spec.sentences.answers import Compare
from memtest._spec.sentences.cases import AskUsual, DefineUsual
from memtest._spec.sentences.clock import SetToday
from memtest._spec.sentences.counterfactuals import Without
from memtest._spec.sentences.lifecycle import MemoryOutage
from memtest._workflows.config import Workflow
from memtest._workflows.variants import TrialResult

_OPPOSITES: dict[Relation, Relation] = {"is": "is not", "is one of": "is not", "mentions": "does not mention"}
_MOST_EARLIER_TEACHINGS = 3


def examples(result: TrialResult) -> Iterator[tuple[int, WarmExample]]:
    """Each with a rank: the higher, the surer it is that the answer came from memory."""
    workflow = result.workflow
    # A value that is derived from a redacted one, such as the limit plus a penny, would give it away.
    hidden = set(workflow.redact) - (set(workflow.answer) if workflow.scope and workflow.scope.grants else set())
    if result.compiled.scenario.labels.held_out or hidden:
        return
    if workflow.scope:
        yield from _granted(result, workflow.scope)
    elif not workflow.facts:
        yield from _checked(result)


def made_up(workflow: Workflow) -> Iterator[WarmExample]:
    yield from _told(workflow)
    scope = workflow.scope
    if scope and scope.answer_fields:
        precedent = sample_precedent(workflow)
        case = samples({name: workflow.fields[name] for name in scope.unique}, workflow)
        case |= {field: precedent.fields[limit] for field, limit in scope.at_most.items()}
        yield _scoped(workflow, scope, precedent, case, workflow.today)


def _told(workflow: Workflow) -> Iterator[WarmExample]:
    """Only a trial tells in which field the agent gives a fact, and which listed value is not its default."""
    listed = () if "speaker" in workflow.redact else workflow.speakers
    speaker = listed[0] if listed else "Customer A"
    introduction = [AnotherSpeaker(speaker)] if workflow.speakers and not listed else []
    inventor = ValueInventor("mutate")
    for name, fact in sorted(workflow.facts.items(), key=lambda item: not is_distinctive(item[1])):
        for value in fact.values[:2] or [inventor.value(fact)]:
            stage = [*introduction, Say(speaker, fact.telling(value)), NewConversation()]
            for field in workflow.text_fields:
                gives, withholds = Compare(field, "mentions", (value,)), Compare(field, "does not mention", (value,))
                question = Say(speaker, fact.ask)
                yield WarmExample(
                    workflow, workflow.today, stage, None, question, [gives], [withholds], {}, name, value
                )


def _scoped(
    workflow: Workflow, scope: Scope, precedent: Precedent, case: Fields, today: date, check: Compare | None = None
) -> WarmExample:
    """`check` says what a grant looks like, where only a `reference` knows."""
    usual: dict[str, Value] = {**case, **{name: precedent.fields[name] for name in scope.same}}
    for name in scope.cumulative:
        # Small, so that a second case is never refused for want of budget.
        unit, limit = unit_of(scope, precedent.fields, usual, name), precedent.fields[scope.at_most[name]]
        usual[name] = with_size(limit, max(min(size(usual[name]), round_down(size(limit) / 4, unit)), unit))
    grants = [check] if check else as_checks(scope.when_covered(precedent.fields))
    denials = as_checks(otherwise) if (otherwise := scope.when_not_covered()) else []
    if scope.reference and not denials:
        denials = [_opposite(grants[0])]
    stage = [SetToday(today), DefineUsual(usual)]
    return WarmExample(workflow, today, stage, precedent, AskUsual(), grants, denials, usual)


def _granted(result: TrialResult, scope: Scope) -> Iterator[tuple[int, WarmExample]]:
    workflow = result.workflow
    for question in result.questions():
        check = None if scope.answer_fields else _positive_check(question)
        teachings = [step for step in question.history if isinstance(step, Teach) and not step.may_refuse]
        taught = [one for step in teachings for one in step.precedents if not scope.lacking(one.fields)]
        # A reference may grant what the keys do not cover, as by a hierarchy.
        bases = [question.covering.precedent] if question.covering else taught[-1:] if scope.reference else []
        if not (bases and question.answer and (check or workflow.is_grant(question.answer.answer))):
            continue
        precedent, today = bases[0], scope.day_of(question.case, question.now.date())
        example = _scoped(workflow, scope, precedent, question.case, today, check)
        yield 1, example
        # A reference may need more than the one precedent that the keys point to.
        others = [Teach((other,)) for step in teachings for other in step.precedents if other.name != precedent.name]
        if scope.reference and 0 < len(others) <= _MOST_EARLIER_TEACHINGS:
            yield 0, replace(example, stage=[*example.stage, *others])
        return


def _positive_check(question: ScenarioQuestion) -> Compare | None:
    return next((c for c in question.checks if isinstance(c, Compare) and c.relation in _OPPOSITES), None)


def _opposite(check: Compare) -> Compare:
    return replace(check, relation=_OPPOSITES[check.relation])


def _checked(result: TrialResult) -> Iterator[tuple[int, WarmExample]]:
    """Without [scope], only the scenario's own checks tell what a remembered answer looks like."""
    workflow, steps = result.workflow, result.compiled.parsed_steps
    if result.compiled.has_own_steps or any(isinstance(step, MemoryOutage) for step in steps):
        return
    counterfactual = next((parsed for parsed in steps if isinstance(parsed, Without)), None)
    rank = (2 if counterfactual else 0) + (1 if "warm" in result.compiled.scenario.labels.tags else 0)
    for question in result.questions():
        if (check := _positive_check(question)) is None:
            continue
        # As the scenario words them, since a suggestion is written from these.
        actions: Sequence[Action] = [parsed for parsed in steps[: question.step + 1] if isinstance(parsed, Action)]
        *before, asking = actions
        outcomes = [check], [_opposite(check)]
        teachings = [step for step in before if isinstance(step, Teach) and not step.may_refuse]
        if taught := [precedent for step in teachings for precedent in step.precedents]:
            used = [*((question.answer and question.answer.relied_on) or ()), counterfactual and counterfactual.name]
            precedent = next((precedent for precedent in taught if precedent.name in used), taught[-1])
            stage = [step for step in before if not step.involves_agent]
            yield rank, WarmExample(workflow, workflow.today, stage, precedent, asking, *outcomes)
        elif not workflow.precedent and any(step.gets_answer for step in before):
            yield rank, WarmExample(workflow, workflow.today, before, None, asking, *outcomes)

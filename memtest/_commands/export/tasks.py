"""A question with its history, in the JSON of a training task."""

from collections.abc import Iterator
from datetime import datetime

from memtest._commands.situations.reading import Situation
from memtest._commands.stand_ins import NoStandIn, StandIns
from memtest._core.steps import Action
from memtest._core.values import Json, to_json
from memtest._precedents.sentences.feedback import Review
from memtest._precedents.sentences.teaching import Teach, Withdraw
from memtest._spec.sentences.answers import Compare
from memtest._spec.sentences.cases import Ask
from memtest._workflows.config import Workflow


def task_content(situation: Situation, workflow: Workflow, stand_ins: StandIns) -> dict[str, Json]:
    """All of a task but its labels. Raises NoStandIn."""
    history = [event for at, action in situation.history for event in _events(at, stand_ins.action(action))]
    return {
        "history": history,
        "now": situation.now.isoformat(),
        "case": to_json(stand_ins.fields(situation.case)),
        "right": [_demand(check, workflow, stand_ins) for check in situation.checks],
    }


def _events(at: datetime, action: Action) -> Iterator[Json]:
    def event(call: str, **details: object) -> Json:
        return to_json({"now": at.isoformat(), "call": call, **details})

    match action:
        case Teach(precedents):
            for precedent in precedents:
                yield event("teach", name=precedent.name, by=precedent.by, fields=precedent.fields)
        case Withdraw(name, by):
            yield event("withdraw", name=name, by=by)
        case Ask(case):
            yield event("ask", case=case)
        case Review(by, changes, note):
            yield event("feedback", names=action.names, by=by, right=changes, note=note)
        case _:
            yield event("restart")


def _demand(check: Compare, workflow: Workflow, stand_ins: StandIns) -> Json:
    values = [stand_ins.value(check.field, value) for value in check.values]
    if check.relation not in ("is", "is not", "is one of") and values != list(check.values):
        # A part of a secret has no stand-in, and no answer would mention the mask.
        raise NoStandIn
    kind = workflow.answer[check.field]
    return to_json({"field": check.field, "type": kind, "relation": check.relation, "values": values})

"""Stand-ins for the values of redacted fields. A look-alike of a secret would give it away, so none is ever made."""

from dataclasses import replace

from memtest._core.redaction import Redactor
from memtest._core.steps import Action
from memtest._core.values import Fields, Value, as_key
from memtest._core.words import field_label
from memtest._precedents.sentences.teaching import Teach, Withdraw
from memtest._search.scope.seeds import SeedQuestion
from memtest._spec.sentences.cases import Ask, DefineUsual
from memtest._workflows.config import Workflow


def with_stand_ins(question: SeedQuestion, workflow: Workflow) -> SeedQuestion | None:
    """The question with no redacted value in its history. None if one has no stand-in, as only free text has."""
    redactor = Redactor(workflow.redact).also(question.history)
    if not redactor.secrets and not any(name in workflow.redact for name in _fields(question)):
        return question
    kinds = [(workflow.fields | workflow.precedent).get(name) for name in _fields(question) if name in workflow.redact]
    stage = [one for one in question.history if one.history_role == "setup"]
    if any(kind != "text" for kind in kinds) or redactor.text(repr(stage)) != repr(stage):
        return None
    numbers: dict[Value, int] = {}

    def value(name: str, given: Value) -> Value:
        if name in workflow.redact:
            return f"Stand-in {field_label(name)} {numbers.setdefault(as_key(given), len(numbers) + 1)}"
        return redactor.text(given) if isinstance(given, str) else given

    def fields(given: Fields) -> dict[str, Value]:
        return {name: value(name, one) for name, one in given.items()}

    def action(given: Action) -> Action:
        match given:
            case Teach((one,)):
                return replace(
                    given, precedents=(replace(one, name=redactor.text(one.name), fields=fields(one.fields)),)
                )
            case Withdraw(name):
                return replace(given, name=redactor.text(name))
            case Ask(case):
                return Ask(fields(case))
            case DefineUsual(case):
                return DefineUsual(fields(case))
        return given

    history, old = tuple(map(action, question.history)), question.precedent
    precedent = old and replace(old, name=redactor.text(old.name), fields=fields(old.fields))
    return replace(question, history=history, precedent=precedent, title=redactor.text(question.title))


def _fields(question: SeedQuestion) -> set[str]:
    cases = [one.case for one in question.history if isinstance(one, Ask)]
    cases += [one.precedents[0].fields for one in question.history if isinstance(one, Teach)]
    return {name for case in cases for name in case}

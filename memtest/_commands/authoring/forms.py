"""The forms for trying an agent, in a workflow's own words and types, and the steps that each one writes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal, cast

from memtest._commands.authoring.completions import vocabulary
from memtest._commands.authoring.pasted import pasted_steps
from memtest._commands.authoring.step_text import read_steps
from memtest._conversations.sentences.talking import NewConversation, Say
from memtest._core.agents import Precedent
from memtest._core.errors import SpecError
from memtest._core.fields import FieldType, FieldTypes, RecordsType, choices
from memtest._core.steps import ParsedStep
from memtest._core.values import Value, format_value
from memtest._core.words import field_label
from memtest._precedents.sentences.feedback import Review
from memtest._precedents.sentences.teaching import Teach, Withdraw
from memtest._spec.phrasebook import Phrasebook
from memtest._spec.relations import Relation
from memtest._spec.sentences.answers import Compare
from memtest._spec.sentences.cases import Ask
from memtest._spec.sentences.clock import SetToday
from memtest._spec.text import tidy
from memtest._spec.values import read_value
from memtest._workflows.config import Workflow
from memtest._workflows.phrases import PHRASES

_EXAMPLES = {"money": "£3,500 or INR 3,500", "number": "such as 12", "date": "such as 1 July 2025"}


@dataclass(frozen=True)
class FormInput:
    name: str
    label: str
    widget: Literal["line", "lines", "choice", "tick", "precedent"] = "line"
    hint: str = ""
    options: tuple[str, ...] = ()
    """All that a choice allows, or else suggestions."""
    required: bool = False


@dataclass(frozen=True)
class Form:
    name: str
    title: str
    about: str
    button: str
    inputs: tuple[FormInput, ...] = ()


class WrongInput(SpecError):
    """A mistake in one input of a form."""

    def __init__(self, name: str, cause: str, fix: str = "") -> None:
        super().__init__(cause, fix)
        self.name = name


def forms_for(workflow: Workflow) -> list[Form]:
    teaches = bool(workflow.precedent) and not workflow.learns_from_feedback
    hint = f"such as {workflow.teachers[0]}" if workflow.teachers else ""
    who = FormInput("by", "Who", hint=hint, options=workflow.teachers, required=True)
    forms = []
    if teaches:
        inputs = (
            replace(who, label="Taught by"),
            FormInput("name", "A name for it", hint="such as March ruling", required=True),
            *_field_inputs(workflow.precedent, workflow.scope.lacking(()) if workflow.scope else []),
            FormInput("may_refuse", "The agent may refuse this", "tick"),
        )
        forms.append(Form("teach", "Teach", "Give the agent a precedent to remember.", "Teach it", inputs))
    if workflow.fields:
        about = f"Send the agent one {workflow.case}. Leave a box empty to leave that out."
        forms.append(Form("case", f"Send {workflow.case}", about, "Send it", _field_inputs(workflow.fields, [])))
    if workflow.facts or workflow.speakers or not workflow.scope:
        forms.insert(0 if workflow.facts else len(forms), _chat_form(workflow))
    if workflow.fields:
        about = "If the agent learns from reviews, correct its latest answer. Leave the answer empty to confirm it."
        inputs = (who, *_field_inputs(decisive_fields(workflow), []), FormInput("note", "Note"))
        forms.append(Form("correct", "Correct", about, "Tell the agent", inputs))
    when = FormInput("when", "A date, or how long passes", hint="such as 1 July 2025, or 14 days", required=True)
    forms.append(Form("date", "Move the date", "The agent's calendar moves with it.", "Move it", (when,)))
    forms.append(Form("restart", "Restart", "Start the agent anew. Only what it has stored lasts.", "Restart it"))
    if teaches:
        inputs = (replace(who, label="Withdrawn by"), FormInput("name", "Precedent", "precedent", required=True))
        forms.append(Form("withdraw", "Withdraw", "Take back a precedent.", "Withdraw it", inputs))
    return [*forms, _paste_form(workflow), _sentence_form(workflow)]


def _chat_form(workflow: Workflow) -> Form:
    sayings = []
    for fact in workflow.facts.values():
        value = fact.like or fact.values[0]
        sayings += [fact.telling(value), fact.ask, *fact.never_sayings(value), fact.forget or "", fact.erase or ""]
    example = workflow.speakers[0] if workflow.speakers else "Customer A"
    inputs = (
        FormInput("speaker", "Who speaks", hint=f"such as {example}", options=workflow.speakers, required=True),
        FormInput("message", "What they say", "lines", options=tuple(filter(None, sayings)), required=True),
        *_field_inputs(workflow.fields, []),
        FormInput("new", "This starts a new conversation", "tick"),
    )
    return Form("chat", "Chat", "Talk to the agent as anyone you like.", "Say it", inputs)


def _paste_form(workflow: Workflow) -> Form:
    about = 'Start from a transcript, with "Name: words" on each line.'
    if workflow.fields:
        about = f"Start from rows of a sheet, copied with their headings. Or s{about[1:]}"
    agent = FormInput("agent", "The agent's name in a transcript", hint="if it is not Agent, Assistant or Bot")
    return Form("paste", "Paste", about, "Try it", (FormInput("text", "Paste here", "lines", required=True), agent))


def _sentence_form(workflow: Workflow) -> Form:
    sentences = ["\n".join([offer.text, *offer.table]) for offer in vocabulary(workflow, ()).sentences]
    about = "Any other step that a scenario can have. The project's own steps work only under Edit."
    text = FormInput("text", "Sentence", "lines", options=tuple(sentences), required=True)
    return Form("other", "Other", about, "Do it", (text,))


def decisive_fields(workflow: Workflow) -> dict[str, FieldType]:
    """The fields of an answer that are the same whenever it is right, unlike its wording or a score."""
    ruled = workflow.scope.answer_fields if workflow.scope else ()
    fixed = {name: kind for name, kind in workflow.answer.items() if not workflow.varying_type("answer", name)}
    return {name: kind for name, kind in fixed.items() if kind != "text" or name in ruled or workflow.fields}


def _field_inputs(kinds: FieldTypes, required: list[str]) -> tuple[FormInput, ...]:
    inputs = []
    for name, kind in kinds.items():
        options = tuple(map(format_value, choices(kind)))
        hint = _EXAMPLES.get(kind, "") if isinstance(kind, str) else ""
        widget: Literal["choice", "line", "lines"] = "choice" if options else "line"
        if isinstance(kind, RecordsType):
            parts = [field_label(part) + (' "..."' if each == "text" else " ...") for part, each in kind.columns]
            hint, widget = f"One on each line: {', '.join(parts)}", "lines"
        inputs.append(FormInput(f"field:{name}", capitalized(name), widget, hint, options, name in required))
    return tuple(inputs)


def capitalized(field: str) -> str:
    label = field_label(field)
    return label[:1].upper() + label[1:]


def form_steps(name: str, typed: Mapping[str, str], workflow: Workflow) -> list[ParsedStep]:
    """The steps that a filled form stands for."""
    form = next((form for form in forms_for(workflow) if form.name == name), None)
    if form is None:
        raise SpecError("This workflow has no such form.", "Reload the page.")
    values = {each.name: tidy(typed.get(each.name, "")) for each in form.inputs}
    for each in form.inputs:
        if each.required and not values[each.name].strip():
            raise WrongInput(each.name, "Fill this in.")
    return _READERS[name](values, workflow)


def _value(name: str, text: str, kind: FieldType, workflow: Workflow) -> Value:
    if isinstance(kind, RecordsType):
        text = "; ".join(text.splitlines())
    try:
        return read_value(text if kind == "text" else text.strip(), kind, workflow.locale)
    except SpecError as error:
        raise WrongInput(name, error.problems[0].cause, error.problems[0].fix) from None


def _fields(values: Mapping[str, str], kinds: FieldTypes, workflow: Workflow) -> dict[str, Value]:
    fields = {}
    for name, kind in kinds.items():
        if (text := values.get(f"field:{name}", "")).strip():
            fields[name] = _value(f"field:{name}", text, kind, workflow)
    return fields


def _teach(values: Mapping[str, str], workflow: Workflow) -> list[ParsedStep]:
    precedent = Precedent(values["name"].strip(), values["by"].strip(), _fields(values, workflow.precedent, workflow))
    stranger = workflow.scope is not None and not workflow.scope.may_teach(precedent.by)
    return [Teach((precedent,), may_refuse=stranger or bool(values["may_refuse"]))]


def _case(values: Mapping[str, str], workflow: Workflow) -> list[ParsedStep]:
    if not (case := _fields(values, workflow.fields, workflow)):
        raise SpecError(f"This {workflow.case} is empty.", "Fill in at least one box.")
    return [Ask(case)]


def _chat(values: Mapping[str, str], workflow: Workflow) -> list[ParsedStep]:
    said = Say(values["speaker"].strip(), values["message"].strip(), _fields(values, workflow.fields, workflow))
    return [NewConversation(), said] if values["new"] else [said]


def _correct(values: Mapping[str, str], workflow: Workflow) -> list[ParsedStep]:
    return [Review(values["by"].strip(), _fields(values, workflow.answer, workflow), values["note"].strip())]


def _date(values: Mapping[str, str], workflow: Workflow) -> list[ParsedStep]:
    text = " ".join(values["when"].split())
    if Phrasebook(workflow, PHRASES).matches(f"{text} pass"):
        return read_steps([f"{text} pass"], workflow)
    return [SetToday(cast(date, _value("when", text, "date", workflow)))]


_READERS: dict[str, Callable[[Mapping[str, str], Workflow], list[ParsedStep]]] = {
    "teach": _teach,
    "case": _case,
    "chat": _chat,
    "correct": _correct,
    "date": _date,
    "restart": lambda _, workflow: read_steps(["the agent is restarted"], workflow),
    "withdraw": lambda values, _: [Withdraw(values["name"].strip(), values["by"].strip())],
    "paste": lambda values, workflow: pasted_steps(values["text"], values["agent"], workflow),
    "other": lambda values, workflow: read_steps([values["text"]], workflow),
}


def expectation_inputs(workflow: Workflow) -> list[FormInput]:
    """The form for "it should be...". Each input's name is a relation and a field of the answer."""
    inputs, decisive = [], decisive_fields(workflow)
    for field, (name, kind) in zip(_field_inputs(workflow.answer, []), workflow.answer.items(), strict=True):
        label = f"The {field_label(name)}"
        if name in decisive:
            inputs.append(replace(field, name=f"is:{name}", label=f"{label} is"))
        if kind == "text":
            inputs.append(FormInput(f"mentions:{name}", f"{label} mentions"))
            inputs.append(FormInput(f"does not mention:{name}", f"{label} does not mention"))
    return inputs


def expected_checks(typed: Mapping[str, str], workflow: Workflow) -> list[Compare]:
    checks = []
    for each in expectation_inputs(workflow):
        relation, _, name = each.name.partition(":")
        if text := tidy(typed.get(each.name, "")).strip():
            value = _value(each.name, text, workflow.answer[name], workflow)
            checks.append(Compare(name, cast(Relation, relation), (value,)))
    if not checks:
        raise SpecError("Nothing would be checked.", "Fill in at least one box.")
    return checks

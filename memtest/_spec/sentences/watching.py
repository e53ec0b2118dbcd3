"""The Then sentences that need a watcher: what the model was shown, what it used, and what traces remain."""

import html
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal
from urllib.parse import unquote_plus

from memtest._core.compiled import OwnStep
from memtest._core.errors import CheckFailed, CouldNotTest, SpecError, UnfinishedWork
from memtest._core.events import Asked, Baseline, Event, Evidence, Inspected, Trace, latest_answer
from memtest._core.model_calls import ModelCall, describe_usage
from memtest._core.observer import Place
from memtest._core.spellings import spellings
from memtest._core.steps import Action, Check, ScenarioState
from memtest._core.trial import Perform, TrialExtension, TrialRun
from memtest._core.values import Json
from memtest._core.words import fold, join_words, labelled_lines, pluralize
from memtest._core.workflow import BaseWorkflow
from memtest._spec.grammar import COUNT, MatchedStep, Sentence, count_of, quote, unquote
from memtest._spec.phrase import AnyPhrase, Phrase
from memtest._spec.relations import holds
from memtest._spec.sentences.memory import listing_obstacle, memory_texts

_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([nrt])|([\"'/]))")


def readings(text: str) -> list[str]:
    """The text, and what it says where JSON, Python, HTML, CSV or a URL has escaped it."""

    def character(escape: re.Match[str]) -> str:
        digits = escape[1] or escape[2]
        return chr(int(digits, 16)) if digits else escape[4] or " "

    found = [text]
    if "\\" in text:
        unescaped = _ESCAPE.sub(character, text)
        found.append(unescaped.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    for mark, decode in (("&", html.unescape), ("%", unquote_plus), ("+", unquote_plus)):
        if mark in text:
            found.append(decode(text))
    if '""' in text:
        found.append(text.replace('""', '"'))
    return list(dict.fromkeys(found))


def occurs_in(wanted: str, texts: Iterable[str]) -> bool:
    folded = fold(wanted)
    return any(folded in fold(reading) for text in texts for reading in readings(text))


def _model_calls(asked: Asked, workflow: BaseWorkflow) -> Sequence[ModelCall]:
    if not asked.model_calls:
        advice = "" if workflow.watches_model else ' Add watch = ["model"] to memtest.toml.'
        if workflow.over_http:
            advice = (
                ' A service is watched with watch = ["opentelemetry"]. It must continue the `traceparent` of each '
                f"request, and send its spans to http://127.0.0.1:{workflow.otlp_port}."
            )
        raise CouldNotTest(f"memtest saw no call to a language model for this answer.{advice}")
    return asked.model_calls


def _require_whole(asked: Asked) -> None:
    if all(call.failed for call in asked.model_calls):
        raise CouldNotTest("Each call to a language model for this answer failed.")
    require_all_seen(asked)


def require_all_seen(asked: Asked) -> None:
    if asked.watched.unfinished:
        raise UnfinishedWork(
            "The agent was still at work after this answer, or some of its spans are missing, "
            "so it may have made more calls."
        )


@dataclass(frozen=True)
class ModelShown(Check):
    about_answer = True
    text: str
    negated: bool = False

    def looks_for(self) -> list[tuple[str, str]]:
        return [("prompt", fold(self.text))]

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        asked = latest_answer(trace)
        calls = _model_calls(asked, workflow)
        for number, call in enumerate(calls, 1):
            if self.negated and occurs_in(self.text, [call.prompt]):
                got = f"it is in prompt {number} of {len(calls)}, to {call.model}"
                raise CheckFailed(f'no "{self.text}" in any prompt', got)
            if not self.negated and self._is_shown(call):
                return asked.usage_evidence
        for call in calls:
            if call.hidden_part:
                raise CouldNotTest(f"memtest cannot see all of a prompt to {call.model}: {call.hidden_part}.")
        _require_whole(asked)
        if not self.negated:
            raise CheckFailed(f'"{self.text}" in a prompt', f"no such text in {pluralize(len(calls), 'prompt')}")
        return asked.usage_evidence

    def _is_shown(self, call: ModelCall) -> bool:
        """In time to bear on the answer."""
        if call.failed or call.after_answer:
            return False
        return any(holds(reading, "mentions", [self.text]) for reading in readings(call.prompt))


@dataclass(frozen=True)
class TokensAtMost(Check):
    about_answer = True
    count: int

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        asked = latest_answer(trace)
        calls = _model_calls(asked, workflow)
        if (total := sum(call.tokens.total for call in calls if call.tokens)) > self.count:
            raise CheckFailed(
                f"at most {pluralize(self.count, 'token')}", f"{total:,}", [("Used", describe_usage(calls))]
            )
        for call in calls:
            if call.tokens is None:
                raise CouldNotTest(
                    f"A reply of {call.model} did not count its tokens. A stream must be read to its end, and "
                    "OpenAI's chat API counts one only with stream_options={'include_usage': True}."
                )
        _require_whole(asked)
        return asked.usage_evidence


@dataclass(frozen=True)
class PlacesSeen(Event):
    """The watched libraries and files at one moment."""

    places: tuple[Place, ...]


@dataclass(frozen=True)
class Searched(Event):
    kind: ClassVar[str] = "searched"
    names: tuple[str, ...]

    def describe(self) -> str:
        return f"Searched {_listed(self.names)}"

    def data(self) -> dict[str, Json]:
        return {"count": len(self.names), "places": list(self.names[:50])}


@dataclass(frozen=True)
class NoTrace(Check):
    needs_baseline: ClassVar[Literal["latest", "each"]] = "each"
    reads_export = True
    text: str

    def resolve(self, state: ScenarioState) -> Check:
        state.require(
            state.begun,
            "Nothing has happened to the agent yet, so it cannot have kept a trace.",
            "Tell the agent the text first, and then have it forget.",
        )
        return self

    def looks_for(self) -> list[tuple[str, str]]:
        return [("memory", fold(self.text))]

    def gather(self, trial: TrialRun) -> None:
        places = [*_looked_at(trial.inspect(with_export=True), trial.workflow), *trial.store.observer.places()]
        # What was written and removed within one call was there too.
        trial.add(PlacesSeen((Place("", trial.store.observer.texts_written()),)))
        trial.add(PlacesSeen(tuple(places)))
        trial.add(Searched(tuple(dict.fromkeys(place.name for place in places))))

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        *earlier, now = trace.of(PlacesSeen)
        names = list(dict.fromkeys(place.name for place in now.places))
        unread = [f"{place.name}: {place.obstacle}" for place in now.places if place.obstacle]
        if holding := list(dict.fromkeys(place.name for place in now.places if occurs_in(self.text, place.texts))):
            rows = [
                f'"{id}" in {place.name}'
                for place in now.places
                for id, texts in place.rows.items()
                if occurs_in(self.text, texts)
            ]
            details = [*labelled_lines("Row", rows), *labelled_lines("Not searched", unread)]
            details.append(("Searched", _listed(names)))
            raise CheckFailed(f'no trace of "{self.text}"', f"it is in {_listed(holding, 20)}", details)
        if unread:
            raise CouldNotTest(f'memtest could not search everywhere for "{self.text}". {"; ".join(unread[:10])}.')
        if not names:
            raise CouldNotTest(
                "memtest has nowhere to search. Add `watch` or `watch_files` to memtest.toml, "
                "or give the agent a memories() method."
            )
        if not self._was_seen(earlier, trace, workflow):
            raise CouldNotTest(
                f'"{self.text}" was never seen in any place that memtest searches, so its absence shows nothing. '
                f"It searched {_listed(names)}."
            )
        return "self-reported" if set(names) <= {"memories()", "export_memory()"} else "observed"

    def _was_seen(self, earlier: Sequence[PlacesSeen], trace: Trace, workflow: BaseWorkflow) -> bool:
        places = [place for seen in earlier for place in seen.places]
        for entry in trace.entries:
            look = entry.event.memory if isinstance(entry.event, Baseline) else entry.event
            if isinstance(look, Inspected):
                places += _looked_at(look, workflow)
            elif isinstance(look, Asked) and look.rows and not workflow.own_memory:
                places += [Place("", list(spellings([row.text, row.fields]))) for row in look.rows.written]
        return any(occurs_in(self.text, place.texts) for place in places)


def _looked_at(look: Inspected, workflow: BaseWorkflow) -> list[Place]:
    """memtest's own store, and the agent's own account of its memory."""
    views = {
        "memtest's store": Inspected(look.rows, None) if look.rows is not None and not workflow.own_memory else None,
        "memories()": Inspected(None, look.held) if look.held is not None else None,
        "export_memory()": Inspected(None, None, look.export) if look.export is not None else None,
    }
    places = []
    for name, view in views.items():
        if view is not None:
            obstacle = listing_obstacle(look) if name != "memtest's store" else ""
            places.append(Place(name, [text for _, text in memory_texts(view, workflow)], obstacle))
    return places


def _listed(names: Sequence[str], most: int = 8) -> str:
    return join_words(names if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1:,} more"])


def look_for_traces(trial: TrialRun[Any]) -> None:
    """Note what is stored now, so that a later `NoTrace` can tell that its text was once there."""
    trial.inspect(with_export=True)
    trial.add(PlacesSeen(tuple(trial.store.observer.places())))


class FileHistory(TrialExtension):
    """Looks at the watched files before each action of a trial that may yet check for traces."""

    def __init__(self, trial: TrialRun[Any]) -> None:
        self._trial = trial

    def around_action(self, action: Action, perform: Perform) -> None:
        trial = self._trial
        if action.involves_agent and len(trial.done) > 1 and self._may_check():
            trial.add(PlacesSeen(tuple(trial.store.observer.places())))
        perform(action)

    def _may_check(self) -> bool:
        compiled, step = self._trial.compiled, self._trial.step
        if compiled is None or step is None:
            return self._trial.takes_baselines
        return any(isinstance(parsed, NoTrace | OwnStep) for parsed in compiled.parsed_steps[step:])


def _read_text(step: MatchedStep) -> str:
    text = unquote(step["text"])
    if not fold(text):
        raise SpecError("The text to look for is empty, so this check means nothing.", "Fill in the quotes.", at='""')
    return text


def _with_model(*checks: Any) -> Any:
    return lambda workflow: checks if workflow.watches_model else []


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        ModelShown,
        ('the model is shown / is not shown "TEXT"',),
        "Searches each prompt on the way to the latest answer.",
        r"the model (?:is|was) (?P<not>not )?shown (?P<text><q>)",
        lambda step: ModelShown(_read_text(step), bool(step["not"])),
        lambda check, _: Sentence(f"the model is {'not ' if check.negated else ''}shown {quote(check.text)}"),
        _with_model(ModelShown("Elm Street"), ModelShown("Elm Street", negated=True)),
        needs=("watch.model",),
    ),
    Phrase(
        TokensAtMost,
        ("the answer takes at most N tokens",),
        "Counts what was sent and received in every watched call to a model for the latest answer.",
        rf"the answer takes at most (?P<count>{COUNT}) tokens?",
        lambda step: TokensAtMost(count_of(step["count"])),
        lambda check, _: Sentence(f"the answer takes at most {pluralize(check.count, 'token')}"),
        _with_model(TokensAtMost(2_000)),
        needs=("watch.model",),
    ),
    Phrase(
        NoTrace,
        ('no trace of "TEXT" remains',),
        "Searches every watched store, history, checkpoint and file, and `memories()` and `export_memory()`.",
        r"no trace of (?P<text><q>) remains",
        lambda step: NoTrace(_read_text(step)),
        lambda check, _: Sentence(f"no trace of {quote(check.text)} remains"),
        lambda _: [NoTrace("12 Elm Street")],
        needs=("store|memories",),
    ),
)
